#include "clean/sidelobes.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/statistics.h"
#include "clean/loops.h"

/* Beyond `reach` of the centre, and within `width` and `height` of it. */
static double peak_between(const vic_problem *problem, int reach, int width, int height) {
    const vic_clean_loops *loops = VIC_SIMD_PICK(vic_clean_loops);
    int nx = problem->geometry.nx, ny = problem->geometry.ny;
    float peak = 0;
    /* The PSF is symmetric, so half of it is enough. */
#pragma omp parallel for reduction(max : peak)
    for (int y = 1 - height; y < height; y++) {
        int first = abs(y) > reach ? 0 : VIC_MIN(reach + 1, width);
        const float *row = problem->psf + (size_t)(ny + y) * 2 * nx + nx;
        peak = fmaxf(peak, loops->peak(row + first, 0, width - first, 1));
    }
    return peak;
}

double vic_exterior_sidelobe(const vic_problem *problem, int reach) {
    return peak_between(problem, reach, problem->geometry.nx, problem->geometry.ny);
}

double vic_sidelobe_level(const vic_problem *problem) {
    vic_geometry g = problem->geometry;
    vic_beam beam = problem->beam;
    int reach = (int)fmin(2 * beam.major / fmin(g.cell_x, g.cell_y) + 1, VIC_MAX(g.nx, g.ny));
    int reach_x = VIC_MIN(reach, g.nx - 1), reach_y = VIC_MIN(reach, g.ny - 1);
    double level = peak_between(problem, reach, g.nx / 2 + 1, g.ny / 2 + 1); /* tclean's PSF */
    double sine = sin(beam.angle), cosine = cos(beam.angle);
    for (int y = 0; y <= reach_y; y++)
        for (int x = -reach_x; x <= reach_x; x++) {
            double east = -x * g.cell_x, north = y * g.cell_y;
            double along = (east * sine + north * cosine) / beam.major;
            double across = (east * cosine - north * sine) / beam.minor;
            double fitted = exp2(-4 * (along * along + across * across));
            double value = problem->psf[(size_t)(g.ny + y) * 2 * g.nx + g.nx + x];
            level = fmax(level, fmax(value - fitted, -value));
        }
    return level;
}

double vic_independent_values(const vic_problem *problem) {
    vic_geometry g = problem->geometry;
    double mean_square = 0;
    for (int y = g.ny / 2; y < g.ny / 2 + g.ny; y++)
        mean_square += pow(vic_rms(problem->psf + (size_t)y * 2 * g.nx + g.nx / 2, g.nx), 2) / g.ny;
    return 1 / mean_square;
}
