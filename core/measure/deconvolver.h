/* A method of deconvolution, as the imager and the other commands see it. */
#ifndef VIC_MEASURE_DECONVOLVER_H
#define VIC_MEASURE_DECONVOLVER_H

#include "measure/findings.h"
#include "measure/problem.h"

typedef struct {
    /* NULL stops at the dirty image. It may be called many times, and from several threads at once,
       each with a problem of its own. `outcome` starts as zeros. */
    vic_status (*run)(const void *settings, const vic_problem *problem, vic_outcome *outcome,
                      vic_findings *findings, vic_error *error);
    const void *settings; /* borrowed */

    bool has_likelihood;   /* and so is given naturally weighted problems */
    bool follows_spectrum; /* takes one Taylor term, and calls the problem's follow_spectrum */
    const char *work;      /* what its iterations count, such as "component" */
    double pixel_bytes;    /* of the host's memory, for each pixel and term */
    double patch_bytes;    /* more of it, for each of the first `patch_pixels` */
    double patch_pixels;
    double pixel_seconds; /* of one core, for the work that a GPU would take over */
    double pixel_device_bytes;
} vic_deconvolver;

static inline double vic_deconvolver_bytes(const vic_deconvolver *method, size_t pixels) {
    return method->pixel_bytes * (double)pixels +
           method->patch_bytes * fmin((double)pixels, method->patch_pixels);
}

#endif
