/* A dataset, seen through one image grid. Images are normalised by the sum of the weights, and so
   are in Jy/beam; those of a mosaic have the same noise everywhere. With several Taylor terms,
   plane k is made with the weights times t^k. If ranks share the data, all make each call. */
#ifndef VIC_IMAGER_MEASUREMENT_H
#define VIC_IMAGER_MEASUREMENT_H

#include "imager/facet.h"
#include "measure/problem.h"
#include "measure/weights.h"

typedef enum {
    VIC_IMAGING_WEIGHTS,
    VIC_STORED_WEIGHTS,
    VIC_WEIGHT_KINDS,
} vic_weight_kind;

/* What follows from one kind of weights. */
typedef struct {
    double sum;                            /* of the weights */
    double scale;                          /* what normalises an image */
    double variance;                       /* of an image, if the stored weights are right */
    double moments[2 * VIC_MAX_TERMS - 1]; /* the weighted means of t^k */

    /* These are NULL outside a mosaic. */
    float *weight;       /* the weighted mean of the squared patterns */
    float *primary_beam; /* its root, with a peak of 1 */
    float *gain;         /* 1 / that, and 0 below the limit */
} vic_sensitivity;

typedef struct vic_measurement vic_measurement;

/* `weighter` is NULL for the stored weights; it and `data` must outlive the measurement. A mosaic
   is 0 where its primary beam is below `pblimit`. */
vic_status vic_measurement_create(const vic_dataset *data, const vic_optics *optics,
                                  const vic_weighter *weighter, double pblimit,
                                  vic_measurement **measurement, vic_error *error);
void vic_measurement_free(vic_measurement *measurement);
VIC_DEFINE_AUTO(vic_measurement)

/* Without a weighter, both kinds are the same. */
const vic_sensitivity *vic_measurement_sensitivity(const vic_measurement *measurement,
                                                   vic_weight_kind kind);

void vic_measurement_set_accuracy(vic_measurement *measurement, double accuracy);

/* The most that any gridder has used so far. */
int vic_measurement_w_planes(const vic_measurement *measurement);
int vic_measurement_predictions(const vic_measurement *measurement);

/* Planes of Taylor terms, in Jy/pixel. A mosaic's include the primary beam of the weights' kind. */
typedef struct {
    const float *planes; /* NULL for an empty sky */
    int terms;
    vic_weight_kind kind;
} vic_model;

/* These two predict the model's visibilities, unless the last call already did and they are held.
 */
vic_status vic_residual_images(vic_measurement *measurement, vic_model model, int terms,
                               float *residuals, vic_error *error);

/* The sum of the stored weight times |data - model|^2. */
vic_status vic_residual_power(vic_measurement *measurement, vic_model model, double *power,
                              vic_error *error);

/* Fills a weight, of either sign, for each sample. */
typedef struct {
    void (*weigh)(void *context, const vic_visibilities *data, const vic_complex *residuals,
                  float *weights);
    void *context;
} vic_reweighting;

/* The first plane of vic_residual_images, normalised as that is, but under other weights. */
vic_status vic_reweighted_residual(vic_measurement *measurement, vic_model model,
                                   vic_reweighting reweighting, float *image, vic_error *error);

/* Replaces the `terms` planes of a sky by its dirty images. */
vic_status vic_sky_response(vic_measurement *measurement, vic_weight_kind kind, int terms,
                            float *sky, vic_error *error);

/* `count` planes on the doubled grid, as vic_facet_psfs. That of a mosaic is tapered, as the
   overlap of the pointings tapers the response of a typical pixel. */
vic_status vic_double_size_psfs(vic_measurement *measurement, vic_weight_kind kind, int count,
                                const vic_nodes *nodes, float *psfs, vic_error *error);

/* Replaces `count` planes by a mosaic's PSFs as tclean writes them: each pointing's own, at the
   image's centre, times its pattern. They stay as they are if no pointing sees the centre. */
vic_status vic_central_psfs(vic_measurement *measurement, int count, float *psfs, vic_error *error);

#endif
