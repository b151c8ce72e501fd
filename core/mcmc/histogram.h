/* Quantiles of many quantities in bounded memory: a histogram for each, whose bins are narrow
   within its expected spread about 0, and widen in proportion beyond. */
#ifndef VIC_MCMC_HISTOGRAM_H
#define VIC_MCMC_HISTOGRAM_H

#include <stddef.h>

enum {
    VIC_BINS = 64
};

/* The arrays are the caller's. */
typedef struct {
    size_t count;
    const float *spreads; /* above 0; quantiles are good for one that is wrong by tenfold */
    float *counts;        /* VIC_BINS for each quantity, and zeros at first */
} vic_histograms;

/* Adds values `begin` to `end` of a draw. */
void vic_histograms_add(const vic_histograms *histograms, const float *values, size_t begin,
                        size_t end);

/* `least` is a bound that no value is below, or minus infinity. */
double vic_histogram_quantile(const vic_histograms *histograms, size_t quantity, double fraction,
                              double least);

#endif
