/* Deconvolving a plane that another imager made: there are no visibilities to go back to, and its
   PSF lacks the longer lags. */
#ifndef VIC_IMAGER_FOREIGN_H
#define VIC_IMAGER_FOREIGN_H

#include "imager/imager.h"

/* All arrays are the caller's. */
typedef struct {
    vic_geometry geometry; /* the sides may be odd */
    int term_count;
    const float *residual; /* Jy/beam, `term_count` planes; NaN where there are no data */
    const float *model;    /* Jy/pixel, as many: what `residual` is of. NULL for none */
    const float *psf;      /* 2 term_count - 1 planes */
    int psf_nx, psf_ny;
    const vic_beam *beam;      /* NULL to fit one */
    const uint8_t *mask;       /* NULL for everywhere */
    const float *primary_beam; /* may be NULL */
    double pbmask;
    double noise; /* Jy/beam; 0 to measure it */
    bool is_signed;
    int plane;
    vic_deconvolver deconvolver;
    struct vic_device *device;
} vic_foreign_plane;

/* Gives the model, residual and restored image with their figures and findings, and a mask if the
   model was limited by more than the lack of data. */
vic_status vic_deconvolve_foreign(const vic_foreign_plane *plane, const vic_progress *progress,
                                  vic_images **images, vic_error *error);

#endif
