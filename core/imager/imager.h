/* From visibilities to images: weights, dirty image and PSF, deconvolution, restoration. */
#ifndef VIC_IMAGER_IMAGER_H
#define VIC_IMAGER_IMAGER_H

#include "clean/clean.h"
#include "diffusion/vicddpm.h"
#include "measure/weights.h"

typedef enum {
    VIC_DECONVOLVE_NONE,
    VIC_DECONVOLVE_CLEAN,
    VIC_DECONVOLVE_VICDDPM,
} vic_deconvolver;

typedef struct {
    vic_geometry geometry;
    vic_weighting weighting;
    double accuracy;       /* of the gridder */
    double noise;          /* of the naturally weighted image, Jy/beam; 0 takes it from the data */
    const uint8_t *mask;   /* on `geometry`, nonzero where the model may be; NULL for everywhere */
    bool skip_phase_check; /* deconvolve even if the phases look uncalibrated */
    vic_device *device;    /* for gridding and vicddpm; NULL for the CPU */
    vic_deconvolver deconvolver;
    vic_clean_settings clean;
    vic_vicddpm_settings vicddpm;
} vic_imager_settings;

/* Owns its images, which all lie on `geometry`. */
typedef struct {
    vic_geometry geometry;
    vic_beam beam;
    float *dirty, *psf, *residual, *image; /* Jy/beam; the PSF has a peak of 1 */
    float *model;                          /* Jy/pixel */
    float *std;                            /* Jy/pixel; NULL unless the deconvolver gives one */
    float *samples;                        /* Jy/pixel, `sample_count` images; NULL if none */
    int sample_count;

    vic_outcome outcome;
    int major_cycles; /* returns to the visibilities after the dirty image */
    int w_planes;
    double flux;           /* sum of the model, Jy */
    double thermal_noise;  /* Jy/beam with the imaging weights, from the visibilities' scatter */
    double residual_rms;   /* Jy/beam, robust */
    double variance_scale; /* measured variance of a visibility over 1 / its stored weight */
    double chi_squared;    /* of the visibilities, per real value, with the measured variance */
    struct {
        double gridding, deconvolution, restoration;
    } seconds;
} vic_images;

/* Refuses, before allocating, a job that cannot fit in the machine's memory. */
vic_status vic_make_images(const vic_visibilities *visibilities,
                           const vic_imager_settings *settings, const vic_progress *progress,
                           vic_images **images, vic_error *error);
void vic_images_free(vic_images *images);
VIC_DEFINE_AUTO(vic_images)

#endif
