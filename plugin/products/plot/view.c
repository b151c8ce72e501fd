#include "plugin/products/plot/view.h"

#include <float.h>
#include <stdbool.h>

#include "base/numbers.h"
#include "base/statistics.h"

/* In units of the noise. */
static const double emission_level = 6, lowest_shown = -2, least_softening = 5;
/* The window is this much wider than the emission, and at least so many beams and pixels wide. */
static const double window_margin = 1.3, least_beams = 6, least_pixels = 16;
/* A window wider than this part of the image is not worth the zoom. */
static const double widest_zoom = 0.7;
/* However low the noise, nothing fainter than this part of the peak counts as emission. */
static const double faintest_emission = 1e-5;

static void find_range(const float *row, int count, float *low, float *high) {
    float least = *low, most = *high;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int x = 0; x < count; x++) {
        least = VIC_MIN(row[x], least);
        most = VIC_MAX(row[x], most);
    }
    *low = least;
    *high = most;
}

/* A stretch of `wanted` pixels about `first` to `last`, within `side`. */
static void fit_side(int first, int last, double wanted, int side, int *start, int *length) {
    *length = (int)fmin(ceil(fmax(wanted, least_pixels)), side);
    *start = VIC_CLAMP((first + last + 1 - *length) / 2, 0, side - *length);
}

vic_window vic_choose_window(const float *pixels, vic_geometry geometry, vic_beam beam,
                             double noise) {
    vic_window whole = {0, 0, geometry.nx, geometry.ny}, window;
    int left = geometry.nx, right = -1, bottom = geometry.ny, top = -1;
    float level = emission_level * noise;
    for (int y = 0; y < geometry.ny; y++) {
        const float *row = pixels + (size_t)y * geometry.nx;
        if (!(vic_peak(row, geometry.nx) > level))
            continue;
        bottom = VIC_MIN(bottom, y);
        top = y;
        for (int x = 0; x < left; x++)
            left = fabsf(row[x]) > level ? x : left;
        for (int x = geometry.nx - 1; x > right; x--)
            right = fabsf(row[x]) > level ? x : right;
    }
    if (top < 0)
        return whole;
    double extent =
        fmax((right - left + 1) * geometry.cell_x, (top - bottom + 1) * geometry.cell_y);
    double side = fmax(window_margin * extent, least_beams * beam.major);
    fit_side(left, right, side / geometry.cell_x, geometry.nx, &window.x, &window.nx);
    fit_side(bottom, top, side / geometry.cell_y, geometry.ny, &window.y, &window.ny);
    bool is_small = window.nx < widest_zoom * whole.nx || window.ny < widest_zoom * whole.ny;
    return is_small ? window : whole;
}

/* The mean size of the values above `level`, or 0 if there are none. */
static double mean_emission(const float *corner, size_t row_length, vic_window window,
                            float level) {
    double sum = 0, count = 0;
    for (int y = 0; y < window.ny; y++)
        for (int x = 0; x < window.nx; x++) {
            float value = fabsf(corner[y * row_length + x]);
            if (value > level) {
                sum += value;
                count++;
            }
        }
    return count ? sum / count : 0;
}

vic_stretch vic_choose_stretch(const float *pixels, vic_geometry geometry, vic_window window,
                               double noise) {
    const float *corner = pixels + (size_t)window.y * geometry.nx + window.x;
    float low = FLT_MAX, high = 0;
    for (int y = 0; y < window.ny; y++)
        find_range(corner + (size_t)y * geometry.nx, window.nx, &low, &high);
    /* A pedestal, as from very short baselines, gets no colours unless it is all there is. */
    low = low < 0.99 * high ? low : fminf(low, 0);
    double peak = fmaxf(high, -low);
    if (!(peak > FLT_MIN && peak <= FLT_MAX))
        return (vic_stretch){.low = 0, .high = 1, .softening = 1};

    double level = fmax(emission_level * noise, faintest_emission * peak);
    /* About a quarter for a ring, and a few hundredths for a core with a jet. */
    double evenness = mean_emission(corner, geometry.nx, window, level) / peak;
    double softening = fmax(20 * pow(evenness, 3) * peak, least_softening * noise);
    /* Deep negatives, as of absorption, are shown whole; those of noise need few colours. */
    bool is_signed = -low > 0.5 * high;
    return (vic_stretch){
        .low = is_signed ? low : fmax(low, lowest_shown * noise),
        .high = high,
        .softening = evenness > 0 ? softening : peak,
    };
}
