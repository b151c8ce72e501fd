/* A measurement under one kind of weights, as the problem that a deconvolver is given. */
#ifndef VIC_IMAGER_POSING_H
#define VIC_IMAGER_POSING_H

#include "imager/response.h"
#include "imager/spectrum.h"

typedef struct {
    vic_measurement *measurement;
    vic_weight_kind kind;
    int terms;
    float *psf;                 /* double size, 2 terms - 1 planes */
    double noise;               /* Jy/beam */
    double noise_power;         /* what vic_residual_power gives for noise alone */
    vic_spectrum_fit *spectrum; /* NULL unless the imager fits the higher terms itself */
    vic_response *response;     /* of a mosaic; made on first use */
    struct vic_plane_job *job;  /* that they belong to; set when they are reviewed */
} vic_weighted_data;

void vic_weighted_data_clear(vic_weighted_data *data);

vic_status vic_make_psfs(vic_weighted_data *data, vic_geometry geometry, vic_error *error);

/* The sky that a deconvolver's `model` stands for, with the spectrum fitted to it. */
vic_model vic_weighted_model(const vic_weighted_data *data, const float *model);

/* Fills the PSF, the noise and the callbacks, which keep `data`. */
void vic_connect_problem(vic_weighted_data *data, bool psf_is_exact, vic_problem *problem);

#endif
