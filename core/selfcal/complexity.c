#include "selfcal/complexity.h"

#include <math.h>

#include "selfcal/fourier_sum.h"

/* Of an e-fold, in units of half of chi-squared. */
#define ROUGHNESS_PRICE 50.0
#define SPREAD_PRICE 140.0
#define FLUX_PRICE 15.0

/* Square pixels: it keeps the second moment of a point above 0. */
#define PIXEL_MOMENT 0.5f

typedef struct {
    double flux, x, y, moment, roughness; /* the last two are not divided by the flux */
} moments;

static const float empty_row[VIC_SUM_MOST_SIDE];

/* The sky is empty beyond the edges. */
static moments measure(int side, const float *root) {
    moments m = {0};
    for (int y = 0; y < side; y++) {
        const float *row = root + y * side, *below = y ? row - side : empty_row;
        float flux = 0, first = 0, second = 0,
              rough = row[0] * row[0] + row[side - 1] * row[side - 1];
#pragma omp simd reduction(+ : flux, first, second, rough)
        for (int x = 0; x < side; x++) {
            float pixel = row[x] * row[x], at = x - side / 2.0f, rise = row[x] - below[x];
            flux += pixel;
            first += pixel * at;
            second += pixel * at * at;
            rough += rise * rise;
        }
#pragma omp simd reduction(+ : rough)
        for (int x = 1; x < side; x++)
            rough += (row[x] - row[x - 1]) * (row[x] - row[x - 1]);
        double at = y - side / 2.0;
        m.flux += flux;
        m.x += first;
        m.y += flux * at;
        m.moment += second + flux * at * at;
        m.roughness += rough + (y == side - 1 ? flux : 0);
    }
    m.x /= m.flux;
    m.y /= m.flux;
    m.moment += m.flux * (PIXEL_MOMENT - m.x * m.x - m.y * m.y);
    return m;
}

double vic_detail_width(int side, const float *root) {
    moments m = measure(side, root);
    return VIC_FWHM_PER_SIGMA * sqrt(m.flux / (2 * m.roughness));
}

double vic_price_complexity(int side, const float *root, double strength, float *gradient) {
    moments m = measure(side, root);
    float smoothing = 2 * strength * ROUGHNESS_PRICE / m.roughness;
    float gathering = 2 * strength * SPREAD_PRICE / m.moment;
    float dimming = 2 * strength * (FLUX_PRICE - ROUGHNESS_PRICE - SPREAD_PRICE) / m.flux;
    float centre = m.x + side / 2.0;
    for (int y = 0; y < side; y++) {
        const float *row = root + y * side, *below = y ? row - side : empty_row;
        const float *above = y < side - 1 ? row + side : empty_row;
        float *out = gradient + y * side, height = y - side / 2.0 - m.y;
        float own = 4 * smoothing + gathering * (height * height + PIXEL_MOMENT) + dimming;
#pragma omp simd
        for (int x = 0; x < side; x++)
            out[x] += (own + gathering * (x - centre) * (x - centre)) * row[x] -
                      smoothing * (below[x] + above[x]);
#pragma omp simd
        for (int x = 1; x < side - 1; x++)
            out[x] -= smoothing * (row[x - 1] + row[x + 1]);
        out[0] -= smoothing * row[1];
        out[side - 1] -= smoothing * row[side - 2];
    }
    return strength * (ROUGHNESS_PRICE * log(m.roughness / m.flux) +
                       SPREAD_PRICE * log(m.moment / m.flux) + FLUX_PRICE * log(m.flux));
}
