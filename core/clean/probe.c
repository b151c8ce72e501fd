#include "clean/probe.h"

#include "base/statistics.h"
#include "clean/scales.h"
#include "clean/sidelobes.h"

/* Scatter over thermal noise: what is worth a probe, and what may be errors worth sparing. */
#define EXCESS_TO_PROBE 1.25
#define EXCESS_OF_ERRORS 3
/* A probe succeeds if it lowers the scatter to this part. */
#define SUCCESS 0.9
/* With few independent values in the image, the scatter says little: even a lone source may not
   stand out from it. With very few, a sound model has much negative flux too, and only the thermal
   noise is a guide. */
#define FEW_VALUES 1000
#define VERY_FEW_VALUES 100

/* At about the beam's resolution, where a correction to brighter emission is not negative flux. */
static void sum_model(const vic_problem *problem, vic_probe *probe) {
    vic_geometry g = problem->geometry;
    int side = (int)fmin(ceil(vic_beam_pixels(problem)), g.nx);
    for (int top = 0; top < g.ny; top += side)
        for (int left = 0; left < g.nx; left += side) {
            const float *block = problem->model + left;
            double sum = 0;
            for (int y = top; y < VIC_MIN(top + side, g.ny); y++)
                sum += vic_sum(block + (size_t)y * g.nx, VIC_MIN(side, g.nx - left));
            probe->positive += fmax(sum, 0);
            probe->negative += fmax(-sum, 0);
        }
}

/* With few baselines, a probe can lower the scatter by fitting calibration errors. It then adds
   much negative flux, and about as much positive. */
static bool has_fitted_errors(const vic_probe *before, const vic_probe *after) {
    double positive = after->positive - before->positive;
    double negative = after->negative - before->negative;
    return before->negative > 0 && negative > 0.25 * before->negative &&
           negative > 0.7 * positive && positive > 0.5 * negative;
}

bool vic_probe_again(vic_probe *probe, const vic_problem *problem, double scatter, double thermal,
                     bool has_found_sky) {
    bool is_first = probe->noise == 0;
    if (is_first ? scatter <= EXCESS_TO_PROBE * thermal : probe->noise <= thermal)
        return false;
    double values = vic_independent_values(problem);
    bool is_promising = is_first ? has_found_sky : scatter < SUCCESS * probe->scatter;
    if (values >= FEW_VALUES && !is_promising)
        return false;
    vic_probe next = {.noise = is_first ? scatter : fmax(fmin(probe->noise, scatter), thermal),
                      .scatter = scatter};
    sum_model(problem, &next);
    if (values > VERY_FEW_VALUES && scatter > EXCESS_OF_ERRORS * thermal &&
        has_fitted_errors(probe, &next))
        return false;
    *probe = next;
    return true;
}
