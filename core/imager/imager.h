/* From the visibilities of one plane to its images: weights, dirty image and PSF, deconvolution,
   restoration. */
#ifndef VIC_IMAGER_IMAGER_H
#define VIC_IMAGER_IMAGER_H

#include "imager/inquiry.h"
#include "measure/deconvolver.h"
#include "measure/weights.h"
#include "visibility/dataset.h"

typedef struct vic_imager_settings {
    vic_geometry geometry;
    vic_weighting weighting;
    /* Made with that weighting from other data, such as all of a cube's; NULL for the plane's own.
     */
    const vic_weighter *weighter;
    vic_gridder_kind gridder;
    double accuracy; /* of the gridder */
    double noise;    /* of the naturally weighted image, Jy/beam; 0 takes it from the data */
    int plane;       /* its place in a cube, from 0 */
    bool is_signed;  /* Stokes Q, U or V */
    /* Taylor terms in (frequency - reference) / reference. For a deconvolver that follows a
     * spectrum, 0 takes as many as the data call for. */
    int term_count;
    double reference_frequency; /* Hz; 0 for the provenance's */

    bool wants_primary_beam; /* if it can be known; a mosaic always has one */
    vic_beam_pattern pattern;
    double pblimit; /* below this primary beam, a mosaic is 0 and nothing is corrected */
    double pbmask;  /* the model stays where the primary beam is above this */
    bool pbcor;

    const uint8_t *mask; /* on `geometry`, nonzero where the model may be; NULL for everywhere */
    const float *start_model; /* `start_terms` planes, as `model` below; NULL for an empty sky */
    int start_terms;
    bool skip_phase_check; /* deconvolve even if the phases look uncalibrated */
    bool allows_repairs;   /* of the data, by vic_make_repaired_images */
    vic_inquiry inquiry;
    vic_deconvolver deconvolver;
    struct vic_device *device; /* for gridding and the deconvolver; NULL for the CPU */
    vic_ranks ranks;           /* that share the deconvolver's chains */
} vic_imager_settings;

/* Owns its images, which all lie on `geometry`. The sky in them is the apparent one: the true sky
   times `primary_beam`, under which the noise is even, as with tclean's flatnoise. */
typedef struct {
    vic_geometry geometry;
    vic_beam beam;
    /* Planes of `dirty`, `residual` and `image`, and of `model`, which may have more. `psf` has
       2 term_count - 1. The first is always the image at the reference frequency. */
    int term_count, model_term_count;
    double reference_frequency;            /* Hz */
    float *dirty, *psf, *residual, *image; /* Jy/beam; the PSF has a peak of 1 */
    float *model;                          /* Jy/pixel */

    /* Each of these may be NULL. */
    float *alpha, *alpha_error; /* the spectral index; NaN where the image is too faint */
    float *primary_beam;        /* with a peak of 1 */
    float *weight;              /* of a mosaic: the weighted mean of the squared primary beams */
    float *corrected; /* the first plane of `image` over the primary beam; NaN below pblimit */
    uint8_t *mask;    /* nonzero where the model was allowed */

    vic_findings findings;
    const float *std, *samples; /* the findings of those names, Jy/pixel; NULL if there are none */
    int sample_count;

    vic_outcome outcome;
    int major_cycles; /* returns to the visibilities after the dirty image */
    int w_planes;
    double weight_sums[2 * VIC_MAX_TERMS - 1]; /* tclean's sumwt, for each plane of `psf` */
    double jvm_factor;     /* the beam's volume over the PSF's, out to its first null */
    double flux;           /* sum of the model, Jy */
    double thermal_noise;  /* Jy/beam with the imaging weights, from the visibilities' scatter */
    double residual_rms;   /* Jy/beam, robust */
    double variance_scale; /* measured variance of a visibility over 1 / its stored weight */
    double chi_squared;    /* of the visibilities, per real value, with the measured variance */
    struct {
        double gridding, deconvolution, restoration;
    } seconds;
} vic_images;

/* About how much memory the images and their making need, beside the visibilities. */
double vic_imaging_bytes(const vic_imager_settings *settings);

/* `data` has a usable sample. Refuses, before allocating, a job that cannot fit in the machine's
   memory. Several threads may each make a plane at once. If ranks share the data, all call it, and
   each gets the same images. */
vic_status vic_make_images(const vic_dataset *data, const vic_imager_settings *settings,
                           const vic_progress *progress, vic_images **images, vic_error *error);
void vic_images_free(vic_images *images);
VIC_DEFINE_AUTO(vic_images)

#endif
