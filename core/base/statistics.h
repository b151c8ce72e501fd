/* Scaling and statistics of float arrays, none of which depends on the thread count. */
#ifndef VIC_BASE_STATISTICS_H
#define VIC_BASE_STATISTICS_H

#include <stddef.h>
#include <stdint.h>

/* Multiplies in double, so the factor may lie outside a float's range. */
void vic_multiply(float *values, size_t count, double factor);

double vic_sum(const float *values, size_t count);
double vic_rms(const float *values, size_t count);

/* The largest absolute value; NaN if any value is not finite. */
float vic_peak(const float *values, size_t count);

/* The value with `fraction` of the others below it. Reorders `values`; `count` is at least 1. */
float vic_quantile(float *values, size_t count, double fraction);

/* 1.4826 times the median absolute deviation: the standard deviation of Gaussian noise, unmoved by
   sources. A large array is sampled evenly. */
double vic_robust_sigma(const float *values, size_t count);

/* The same, of those values whose element of `within` is nonzero. NULL stands for all. */
double vic_robust_sigma_within(const float *values, const uint8_t *within, size_t count);

#endif
