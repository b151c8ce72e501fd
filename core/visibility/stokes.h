/* Which samples are usable, and their Stokes I. */
#ifndef VIC_VISIBILITY_STOKES_H
#define VIC_VISIBILITY_STOKES_H

#include "visibility/source.h"

/* Where Stokes I is among a band's correlations. */
typedef struct {
    int count;         /* 2: the mean of two parallel hands; 1: I itself or a lone hand; 0: none */
    int first, second; /* indices; equal if there is one */
    int stride;        /* correlations in a sample */
} vic_hands;

vic_hands vic_find_hands(const vic_band *band);

/* Stokes I of a chunk's samples, each [row][channel]. An unusable sample is 0 in all three. */
typedef struct {
    vic_complex *value;
    float *weight;
    float *scatter; /* weight |d|^2 / 2, where d is half the difference of the hands */
} vic_stokes_i;

/* Turns the first `count` samples of `chunk` into Stokes I, in `stokes`. */
void vic_make_stokes_i(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes_i *stokes);

/* With room for any contents of `chunk`. */
vic_status vic_stokes_i_create(const vic_chunk *chunk, vic_stokes_i **result, vic_error *error);
void vic_stokes_i_free(vic_stokes_i *stokes);
VIC_DEFINE_AUTO(vic_stokes_i)

/* Beyond these a number is damage, not data. The tests below are also false for NaN. */
#define VIC_LONGEST_BASELINE 1e10  /* metres */
#define VIC_HIGHEST_FREQUENCY 1e16 /* Hz */
#define VIC_LATEST_TIME 1e11       /* seconds since MJD 0 */

static inline bool vic_usable_frequency(double frequency) {
    return frequency > 0 && frequency < VIC_HIGHEST_FREQUENCY;
}

static inline bool vic_usable_time(double time) {
    return time > 0 && time < VIC_LATEST_TIME;
}

static inline bool vic_usable_row(const vic_chunk_row *row) {
    return row->antenna1 != row->antenna2 &&
           fabs(row->uvw[0]) + fabs(row->uvw[1]) + fabs(row->uvw[2]) < VIC_LONGEST_BASELINE;
}

#endif
