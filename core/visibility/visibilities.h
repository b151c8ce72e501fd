/* The visibilities of one Stokes parameter and one phase centre, in memory. */
#ifndef VIC_VISIBILITY_VISIBILITIES_H
#define VIC_VISIBILITY_VISIBILITIES_H

#include <stdint.h>

#include "visibility/source.h"

/* The selected channels of one band of one file. */
typedef struct {
    size_t count;
    double *per_metre; /* frequency / c: a row's uvw times this is in wavelengths */
} vic_channels;

/* Where those channels came from. */
typedef struct {
    int file, window; /* index among the sources, and the number that --spw selects by */
    double *width;    /* Hz, one for each channel; may be negative */
} vic_band_origin;

typedef struct {
    double uvw[3];  /* metres, with the sign as stored */
    double time;    /* seconds since MJD 0, UTC */
    uint32_t first; /* index of its first sample; one follows for each of its channels */
    uint32_t band;  /* index into `bands` */
    int32_t antenna1, antenna2; /* indices into `stations`, if there are any */
} vic_row;

/* What an image's header says of its data. */
typedef struct {
    vic_field field;
    char telescope[VIC_NAME_SIZE], observer[VIC_NAME_SIZE];
    char spectral_frame[9]; /* as FITS SPECSYS */
    double frequency;       /* weighted mean, Hz */
    double bandwidth;       /* from the lowest channel edge to the highest, Hz; above 0 */
    double start_time;      /* seconds since MJD 0, UTC */
    double dish_diameter;   /* the smallest, metres; 0 if unknown */
    double integration;     /* seconds; 0 if unknown */
} vic_provenance;

/* Rows are in the order read, and `first` rises with them. An unusable sample has weight 0 and
   value 0; everything is finite. Owns its arrays. */
typedef struct {
    vic_provenance provenance;
    size_t band_count, row_count, sample_count;
    vic_channels *bands;
    vic_row *rows;
    vic_complex *value; /* Jy */
    float *weight;      /* as stored: 1 / variance of each part, up to an unknown factor */
    size_t usable_count;
    double weight_sum;
    /* That factor according to the half difference d of the parallel hands, which holds no Stokes
       I: sum(weight^2 |d|^2 / 2) / sum(weight), over the samples made of two hands. 0 if there are
       none, or if the hands are copies of each other. */
    double hand_variance_scale;

    /* What is loaded from sources has these; made-up visibilities may leave them empty. Stations of
       one name in several files are one, and those that no table describes are named by number. */
    vic_band_origin *origins; /* one for each band */
    size_t station_count;
    vic_station *stations;
} vic_visibilities;

void vic_visibilities_free(vic_visibilities *visibilities);
VIC_DEFINE_AUTO(vic_visibilities)

/* Moves the two frequencies, in Hz, apart until they hold the centres of all the channels. */
void vic_cover_channels(const vic_visibilities *visibilities, double *lowest, double *highest);

#endif
