/* The known lags are put back and the transform is clipped at 0 by turns, with momentum. */
#include "convolve/extension.h"

#include <stdlib.h>

#include "convolve/spectrum.h"

enum {
    TURNS = 10
};

/* Images here are periodic, with lag 0 first. */
static size_t place_of(vic_spectrum_grid grid, int x, int y) {
    return (size_t)(y < 0 ? y + grid.length_y : y) * grid.length_x +
           (x < 0 ? x + grid.length_x : x);
}

static float lag_of(vic_kernel kernel, int x, int y) {
    return kernel.values[(size_t)(kernel.ny / 2 + y) * kernel.nx + kernel.nx / 2 + x];
}

/* The transform of a symmetric image, which is its own inverse but for a factor. */
static void transform(vic_spectrum *spectrum, vic_spectrum_grid grid, float lowest, float factor,
                      float *image) {
    enum {
        BAND = 16
    };
    const float *cells = vic_spectrum_real_part(spectrum, image);
#pragma omp parallel for
    for (int top = 0; top < grid.length_y; top += BAND)
        for (int x = 0; x <= grid.length_x / 2; x++)
            for (int y = top; y < VIC_MIN(top + BAND, grid.length_y); y++) {
                float value = factor * VIC_MAX(cells[(size_t)x * grid.length_y + y], lowest);
                image[place_of(grid, x, y)] = value;
                if (x > 0 && 2 * x < grid.length_x)
                    image[place_of(grid, -x, -y)] = value;
            }
}

static void put_known_lags(vic_cut_kernel cut, vic_spectrum_grid grid, float *image) {
    for (int y = -cut.reach_y; y <= cut.reach_y; y++)
        for (int x = -cut.reach_x; x <= cut.reach_x; x++)
            image[place_of(grid, x, y)] = lag_of(cut.kernel, x, y);
}

vic_status vic_extend_kernel(vic_cut_kernel cut, float *out, vic_error *error) {
    int nx = cut.kernel.nx, ny = cut.kernel.ny;
    vic_spectrum_grid grid = vic_spectrum_grid_of(nx, ny);
    size_t count = (size_t)grid.length_x * grid.length_y;
    VIC_AUTO_PTR(vic_spectrum) spectrum = vic_spectrum_create(grid.length_x, grid.length_y);
    VIC_AUTO float *last = VIC_NEW_ZEROED(float, count);
    VIC_AUTO float *next = VIC_NEW_ZEROED(float, count);
    if (!spectrum || !last || !next)
        return VIC_OUT_OF_MEMORY(error);
    for (int turn = 0; turn < TURNS; turn++) {
        put_known_lags(cut, grid, next);
        transform(spectrum, grid, 0, 1, next);
        transform(spectrum, grid, -INFINITY, 1 / (float)count, next);
        float momentum = (float)turn / (float)(turn + 3);
#pragma omp parallel for simd
        for (size_t i = 0; i < count; i++) {
            float change = next[i] - last[i];
            last[i] = next[i];
            next[i] += momentum * change;
        }
    }
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++)
            *out++ = last[place_of(grid, x - nx / 2, y - ny / 2)];
    return VIC_OK;
}

/* The known lag that stands for this one: from the reach back to half of it, and out again. */
static int mirrored(int lag, int reach) {
    if (abs(lag) <= reach)
        return lag;
    int depth = VIC_MAX(reach / 2, 1), beyond = (abs(lag) - reach) % (2 * depth);
    int known = VIC_MAX(reach - VIC_MIN(beyond, 2 * depth - beyond), 0);
    return lag < 0 ? -known : known;
}

void vic_imitate_missing_lags(vic_cut_kernel cut, float *out) {
    for (int y = -cut.kernel.ny / 2; y < cut.kernel.ny / 2; y++)
        for (int x = -cut.kernel.nx / 2; x < cut.kernel.nx / 2; x++)
            *out++ = abs(x) <= cut.reach_x && abs(y) <= cut.reach_y
                         ? 0
                         : lag_of(cut.kernel, mirrored(x, cut.reach_x), mirrored(y, cut.reach_y));
}
