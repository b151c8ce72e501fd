/* viclean compare: several deconvolvers on one data set. */
#ifndef VIC_COMPARE_COMPARISON_H
#define VIC_COMPARE_COMPARISON_H

#include <jansson.h>

#include "imager/imager.h"
#include "plugin/methods/methods.h"
#include "plugin/run/run.h"
#include "score/likeness.h"

enum {
    VIC_MOST_ENTRANTS = VIC_METHOD_MCMC + 1,
    VIC_PLOTTED_SAMPLES = 2500,
};

/* One deconvolver, and how it did. What was not scored is NaN. */
typedef struct {
    vic_method *method;
    vic_images *images;
    double seconds; /* from visibilities in memory to images */
    double withheld_chi_squared;
    vic_likeness likeness, likeness_at_beam;
    float amplitudes[VIC_PLOTTED_SAMPLES]; /* of its model, at the comparison's samples; Jy */
} vic_entrant;

typedef struct {
    char *name;
    vic_dataset *data;
    vic_entrant entrants[VIC_MOST_ENTRANTS];
    int count;
    float *truth, *truth_at_beam; /* on the first entrant's grid, and with its beam; or NULL */

    /* A few of the visibilities, as calibrated for the first entrant */
    struct {
        float u, v;      /* wavelengths */
        float amplitude; /* Jy */
    } samples[VIC_PLOTTED_SAMPLES];
    int sample_count;
} vic_comparison;

/* Each entrant's images, time, amplitudes and chi-squared on withheld data. */
vic_status vic_hold_contest(const vic_run *run, vic_imager_settings settings,
                            vic_comparison *comparison, vic_error *error);

vic_status vic_write_comparison_figure(const vic_comparison *comparison, const char *path,
                                       vic_error *error);

/* The entrants' figures, as a JSON array of objects. NULL without memory. */
json_t *vic_comparison_scores(const vic_comparison *comparison);
void vic_print_scores(FILE *out, const json_t *scores);

/* `summary` is what the JSON file holds, and `figure_path` a PNG file that goes into the page. */
vic_status vic_write_comparison_page(const json_t *summary, const char *figure_path,
                                     const char *path, vic_error *error);

#endif
