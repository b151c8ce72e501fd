#include "clean/plane.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "clean/loops.h"

enum {
    BAND_ROWS = 16,
    HALF_BAND_RADIUS = 5,
    HALF_BAND_TAPS = 7,
    THREADED_PIXELS = 1 << 15,
};

/* Lagrange's six-point interpolation to the midpoint, as a low-pass filter of sum 2. */
static const vic_tap half_band[HALF_BAND_TAPS] = {
    {-5, 3 / 256.0F},  {-3, -25 / 256.0F}, {-1, 150 / 256.0F}, {0, 1},
    {1, 150 / 256.0F}, {3, -25 / 256.0F},  {5, 3 / 256.0F}};

vic_plane vic_coarser(const vic_plane *plane) {
    int left = plane->left >> 1, right = (plane->left + plane->nx) >> 1;
    int top = plane->top >> 1, bottom = (plane->top + plane->ny) >> 1;
    return (vic_plane){NULL, left, top, right - left + 1, bottom - top + 1};
}

vic_status vic_plane_allocate(vic_plane *plane, vic_plane extent, vic_error *error) {
    *plane = extent;
    plane->values = VIC_NEW(float, vic_plane_size(&extent));
    return plane->values ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

void vic_plane_release(vic_plane *plane) {
    free(plane->values);
    plane->values = NULL;
}

void vic_plane_copy(const vic_plane *in, const vic_plane *out) {
    int first = VIC_MAX(in->left, out->left);
    int count = VIC_MIN(in->left + in->nx, out->left + out->nx) - first;
    for (int y = out->top; y < out->top + out->ny; y++) {
        memset(vic_plane_at(out, out->left, y), 0, out->nx * sizeof(float));
        if (count > 0 && y >= in->top && y < in->top + in->ny)
            memcpy(vic_plane_at(out, first, y), vic_plane_at(in, first, y), count * sizeof(float));
    }
}

/* A filter that works on one band of output rows at a time, from a padded copy of its input. */
typedef struct band_filter {
    int step;   /* input points to an output point */
    int radius; /* in input points */
    const vic_tap *taps;
    int tap_count;
    /* `in` is the input under the first output; `line` has room for a row of the copy. */
    void (*make_row)(const struct band_filter *filter, const float *in, float *line, float *out,
                     int count);
    const vic_clean_loops *loops;
} band_filter;

static int padded_width(int count, int step, int radius) {
    return VIC_ROUND_UP(step * count + 2 * radius, 16);
}

static vic_status run_bands(const band_filter *filter, const vic_plane *in, const vic_plane *out,
                            vic_error *error) {
    int step = filter->step, radius = filter->radius, width = padded_width(out->nx, step, radius);
    size_t room = (size_t)width * (step * BAND_ROWS + 2 * radius + 1);
    int threads = vic_plane_size(out) < THREADED_PIXELS ? 1 : omp_get_max_threads();
    VIC_AUTO float *scratch = VIC_NEW(float, room * threads);
    if (!scratch)
        return VIC_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads)
    for (int top = out->top; top < out->top + out->ny; top += BAND_ROWS) {
        int rows = VIC_MIN(BAND_ROWS, out->top + out->ny - top);
        float *line = scratch + room * omp_get_thread_num();
        vic_plane band = {line + width, step * out->left - radius, step * top - radius, width,
                          step * rows + 2 * radius};
        vic_plane_copy(in, &band);
        for (int y = top; y < top + rows; y++)
            filter->make_row(filter, vic_plane_at(&band, step * out->left, step * y), line,
                             vic_plane_at(out, out->left, y), out->nx);
    }
    return VIC_OK;
}

static void filter_row(const band_filter *filter, const float *in, float *line, float *out,
                       int count) {
    memset(line, 0, count * sizeof *line);
    filter->loops->add_taps(line, in, filter->taps, filter->tap_count, count);
    memcpy(out, line, count * sizeof *out);
}

vic_status vic_plane_filter(const vic_plane *in, const vic_plane *kernel, const vic_plane *out,
                            vic_error *error) {
    VIC_AUTO vic_tap *taps = VIC_NEW(vic_tap, vic_plane_size(kernel));
    if (!taps)
        return VIC_OUT_OF_MEMORY(error);
    int radius = kernel->nx / 2, count = 0, width = padded_width(out->nx, 1, radius);
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            if (*vic_plane_at(kernel, x, y) != 0)
                taps[count++] = (vic_tap){y * width + x, *vic_plane_at(kernel, x, y)};
    band_filter filter = {1, radius, taps, count, filter_row, VIC_SIMD_PICK(vic_clean_loops)};
    return run_bands(&filter, in, out, error);
}

static void decimate_row(const band_filter *filter, const float *in, float *line, float *out,
                         int count) {
    int width = 2 * (count + HALF_BAND_RADIUS);
    memset(line, 0, width * sizeof *line);
    filter->loops->add_taps(line, in - HALF_BAND_RADIUS, filter->taps, HALF_BAND_TAPS, width);
    const float *centre = line + HALF_BAND_RADIUS;
#pragma omp simd
    for (int x = 0; x < count; x++) {
        float sum = 0;
#pragma GCC unroll 8
        for (int i = 0; i < HALF_BAND_TAPS; i++)
            sum += half_band[i].weight * centre[2 * x + half_band[i].offset];
        out[x] = sum;
    }
}

vic_status vic_plane_decimate(const vic_plane *in, const vic_plane *out, vic_error *error) {
    vic_tap down[HALF_BAND_TAPS];
    for (int i = 0; i < HALF_BAND_TAPS; i++)
        down[i] = (vic_tap){half_band[i].offset * padded_width(out->nx, 2, HALF_BAND_RADIUS),
                            half_band[i].weight / 4};
    band_filter filter = {
        2, HALF_BAND_RADIUS, down, HALF_BAND_TAPS, decimate_row, VIC_SIMD_PICK(vic_clean_loops)};
    return run_bands(&filter, in, out, error);
}

vic_status vic_plane_interpolate(const vic_plane *in, const vic_plane *out, vic_error *error) {
    enum {
        RADIUS = HALF_BAND_RADIUS
    };
    float weights[(2 * RADIUS + 1) * (2 * RADIUS + 1)] = {0};
    vic_plane kernel = vic_square(RADIUS);
    kernel.values = weights;
    for (const vic_tap *y = half_band; y < half_band + HALF_BAND_TAPS; y++)
        for (const vic_tap *x = half_band; x < half_band + HALF_BAND_TAPS; x++)
            *vic_plane_at(&kernel, x->offset, y->offset) = x->weight * y->weight;

    VIC_AUTO_PLANE spread = {0};
    VIC_TRY(vic_plane_allocate(
        &spread, (vic_plane){NULL, 2 * in->left, 2 * in->top, 2 * in->nx, 2 * in->ny}, error));
    memset(spread.values, 0, vic_plane_size(&spread) * sizeof(float));
    for (int y = in->top; y < in->top + in->ny; y++)
        for (int x = in->left; x < in->left + in->nx; x++)
            *vic_plane_at(&spread, 2 * x, 2 * y) = *vic_plane_at(in, x, y);
    return vic_plane_filter(&spread, &kernel, out, error);
}
