/* A positive image fitted to scan averages, with the station gains solved for at every step.

   Its cost is half of chi-squared, plus the priors on the gains, plus that on the image
   (complexity.h). */
#ifndef VIC_SELFCAL_SKY_FIT_H
#define VIC_SELFCAL_SKY_FIT_H

#include "selfcal/batch.h"
#include "selfcal/field.h"
#include "selfcal/fourier_sum.h"

/* Fluxes are in units of the field's. */
typedef struct {
    vic_complex value;
    float variance; /* thermal, of each part */
    int a, b;       /* stations */
    size_t interval;
    bool is_within_site;
} vic_fit_point;

/* What all fits to one set of averages share. */
typedef struct {
    vic_search_field field;
    int station_count;
    size_t count, interval_count;
    vic_fit_point *points;
    double amplitude; /* the points' rms, those within a site aside */
    vic_fourier_sum *sum;
} vic_fit_data;

/* Of more than about `most` points, it takes intervals spread evenly through them. NULL if out of
   memory. */
vic_fit_data *vic_fit_data_create(const vic_averages *averages, double variance_scale,
                                  const vic_search_field *field, size_t most);
void vic_fit_data_free(vic_fit_data *data);
VIC_DEFINE_AUTO(vic_fit_data)

/* The unknowns are an array of floats: the square root of each pixel; that of the flux which only
   baselines within a site see; and the logarithm of each station's mean gain, scaled. */
size_t vic_sky_size(const vic_fit_data *data);

static inline size_t vic_sky_pixels(const vic_fit_data *data) {
    return (size_t)data->field.side * data->field.side;
}

static inline float vic_extended_flux(const vic_fit_data *data, const float *sky) {
    return sky[vic_sky_pixels(data)] * sky[vic_sky_pixels(data)];
}

float vic_mean_gain(const vic_fit_data *data, const float *sky, int station);

typedef struct {
    /* Noise added to each point in quadrature: a share of its own amplitude, for errors that do not
       close; and a share of the rms amplitude, which smooths the cost. */
    double systematic, floor;
    double strength; /* of the prior on the image */
    bool fits_amplitudes;
    const vic_gain_prior *priors; /* for each station, about its mean gain */
    int most_steps;
    double tolerance; /* of the cost */
} vic_fit_terms;

typedef struct {
    double cost, chi_squared; /* the latter is the sum */
} vic_fit_score;

/* The variance that a fit gives to a point. */
static inline double vic_fit_variance(const vic_fit_data *data, const vic_fit_terms *terms,
                                      vic_complex value, double thermal) {
    return thermal + pow(terms->systematic, 2) * vic_power(value) +
           pow(terms->floor * data->amplitude, 2);
}

/* One thread's work space. `data` must outlive it. NULL if out of memory. */
typedef struct vic_sky_fit vic_sky_fit;
vic_sky_fit *vic_sky_fit_create(const vic_fit_data *data);
void vic_sky_fit_free(vic_sky_fit *fit);
VIC_DEFINE_AUTO(vic_sky_fit)

/* Improves `sky`. The result depends on no earlier call. */
vic_fit_score vic_fit_sky(vic_sky_fit *fit, const vic_fit_terms *terms, float *sky);

/* The mean square of a station's log amplitude and phase in the last fit. */
void vic_fit_gain_scatter(const vic_sky_fit *fit, int station, double *amplitude, double *phase);

#endif
