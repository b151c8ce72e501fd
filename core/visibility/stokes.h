/* Which samples are usable, and their Stokes parameters. */
#ifndef VIC_VISIBILITY_STOKES_H
#define VIC_VISIBILITY_STOKES_H

#include "visibility/source.h"

/* What an image plane shows. */
typedef struct {
    vic_correlation stokes; /* I, Q, U, V or a parallel hand */
    bool is_pseudo;         /* I from one hand where the other is flagged */
} vic_observable;

#define VIC_PLAIN_I ((vic_observable){VIC_STOKES_I, false})

typedef enum {
    VIC_HALF_SUM,
    VIC_HALF_DIFFERENCE,
    VIC_HALF_DIFFERENCE_OVER_I,
    VIC_HALF_SUM_OR_EITHER,
} vic_mixing;

/* Where a product is among a band's correlations. */
typedef struct {
    int count;         /* 2: made of two; 1: the product itself, or a lone hand for I; 0: none */
    int first, second; /* indices; equal if there is one */
    int stride;        /* correlations in a sample */
    vic_mixing mixing;
} vic_hands;

vic_hands vic_find_hands(const vic_band *band, vic_observable product);

/* Reads a list such as "IQUV", "XXYY" or "pseudoI". Returns its length, or 0. */
int vic_parse_products(const char *text, vic_observable products[VIC_MAX_CORRELATIONS]);

/* What a product of 1 Jy adds to a correlation. A hand's image says nothing of the others. */
vic_complex vic_share_of_correlation(vic_correlation product, vic_correlation correlation);

/* tclean's rule, for the first `count` samples of `chunk`: each correlation gets the mean weight of
   the parallel hands, and is flagged if any is. With pseudo-I, no flag spreads. */
void vic_pool_hands(const vic_band *band, vic_observable product, size_t count, vic_chunk *chunk);

/* One product of a chunk's samples, each [row][channel]. An unusable sample is 0 in all three. */
typedef struct {
    vic_complex *value;
    float *weight;
    float *scatter; /* weight |d|^2 / 2, where d is half the difference of the hands */
} vic_stokes;

/* Turns the first `count` samples of `chunk` into the product, in `stokes`. */
void vic_make_stokes(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes *stokes);

/* With room for any contents of `chunk`. */
vic_status vic_stokes_create(const vic_chunk *chunk, vic_stokes **result, vic_error *error);
void vic_stokes_free(vic_stokes *stokes);
VIC_DEFINE_AUTO(vic_stokes)

/* Beyond these a number is damage, not data. The tests below are also false for NaN. */
#define VIC_LONGEST_BASELINE 1e10  /* metres */
#define VIC_HIGHEST_FREQUENCY 1e16 /* Hz */
#define VIC_MOST_ANTENNAS 65536U
#define VIC_LATEST_TIME 1e11 /* seconds since MJD 0 */

static inline bool vic_usable_frequency(double frequency) {
    return frequency > 0 && frequency < VIC_HIGHEST_FREQUENCY;
}

static inline bool vic_usable_time(double time) {
    return time > 0 && time < VIC_LATEST_TIME;
}

static inline bool vic_undamaged_row(const vic_chunk_row *row) {
    return ((unsigned)row->antenna1 | (unsigned)row->antenna2) < VIC_MOST_ANTENNAS &&
           fabs(row->uvw[0]) + fabs(row->uvw[1]) + fabs(row->uvw[2]) < VIC_LONGEST_BASELINE;
}

#endif
