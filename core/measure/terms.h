/* The polynomials in t = (frequency - reference) / reference that the weights make orthonormal. */
#ifndef VIC_MEASURE_TERMS_H
#define VIC_MEASURE_TERMS_H

enum {
    VIC_MAX_TERMS = 5
};

typedef struct {
    int count;
    double of[VIC_MAX_TERMS][VIC_MAX_TERMS]; /* [j][k]: polynomial j's coefficient of t^k */
} vic_polynomials;

/* `moments` are the weighted sums of t^k, for k below 2 count - 1. There are fewer than `count`
   polynomials if the data's frequencies cannot tell that many apart. */
vic_polynomials vic_orthonormal_polynomials(const double *moments, int count);

#endif
