#include "clean/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/statistics.h"
#include "clean/terms.h"
#include "mask/morphology.h"

/* The PSF's own error, from gridding, beside its peak. */
#define GRIDDING_ERROR 1e-5
/* A source's PSF is right at the source and wrong in its sidelobes, by a phase that grows with the
   distance of either from the centre. This stands for the sidelobes' squared distance. */
#define SIDELOBE_OFFSET 0.1
#define PHASE_ERROR_SCALE 0.3
enum {
    BANDS = 64 /* sums are made band by band, so that threads do not change them */
};

/* For flux whose mean squared distance from the centre is `distance` of a corner's. In a mosaic,
   the primary beams change the sidelobes by about their own size, wherever the flux is. */
static double error_rate_at(const vic_ledger *ledger, double distance) {
    const vic_problem *problem = ledger->problem;
    double phase =
        problem->observed ? 1 : fmin(problem->corner_phase_error * (distance + SIDELOBE_OFFSET), 1);
    return GRIDDING_ERROR + PHASE_ERROR_SCALE * ledger->sidelobe * phase;
}

static void save(vic_ledger *ledger) {
    size_t bytes = ledger->values * sizeof(float);
    memcpy(ledger->exact_model, ledger->problem->model, bytes);
    memcpy(ledger->exact_residual, ledger->problem->residual, bytes);
}

void vic_ledger_revert(vic_ledger *ledger) {
    if (ledger->is_exact)
        return;
    size_t bytes = ledger->values * sizeof(float);
    memcpy(ledger->problem->model, ledger->exact_model, bytes);
    memcpy(ledger->problem->residual, ledger->exact_residual, bytes);
    ledger->is_exact = true;
    ledger->forecast = 0;
}

/* NULL for the first PSF's, which is the convolver's own. */
static float *transfer_of(const vic_ledger *ledger, int psf) {
    return psf ? ledger->transfers + (psf - 1) * vic_transfer_floats(ledger->convolver) : NULL;
}

static vic_status transform_psfs(vic_ledger *ledger, vic_error *error) {
    vic_geometry g = ledger->problem->geometry;
    vic_kernel kernel = {ledger->problem->psf, 2 * g.nx, 2 * g.ny};
    VIC_TRY(vic_convolver_create(g.nx, g.ny, kernel, &ledger->convolver, error));
    int others = 2 * (vic_terms_of(ledger->problem) - 1);
    if (!others)
        return VIC_OK;
    ledger->transfers = VIC_NEW(float, others * vic_transfer_floats(ledger->convolver));
    ledger->one_change = VIC_NEW(float, vic_pixel_count(g));
    if (!ledger->transfers || !ledger->one_change)
        return VIC_OUT_OF_MEMORY(error);
    for (int psf = 1; psf <= others; psf++) {
        kernel.values += 4 * vic_pixel_count(g);
        vic_transform_kernel(ledger->convolver, kernel, transfer_of(ledger, psf));
    }
    return VIC_OK;
}

vic_status vic_ledger_create(const vic_problem *problem, double sidelobe, vic_ledger **result,
                             vic_error *error) {
    VIC_AUTO_PTR(vic_ledger) ledger = VIC_NEW(vic_ledger, 1);
    if (!ledger)
        return VIC_OUT_OF_MEMORY(error);
    size_t values = vic_pixel_count(problem->geometry) * vic_terms_of(problem);
    *ledger = (vic_ledger){problem, .values = values, .is_exact = true, .sidelobe = sidelobe,
                           .correction = 1};
    if (problem->exact_residual) {
        ledger->exact_model = VIC_NEW(float, values);
        ledger->exact_residual = VIC_NEW(float, values);
        if (!ledger->exact_model || !ledger->exact_residual)
            return VIC_OUT_OF_MEMORY(error);
        save(ledger);
        ledger->error_rate = error_rate_at(ledger, 1.0 / 3); /* flux spread evenly */
    }
    ledger->scratch = VIC_NEW(float, values);
    if (!ledger->scratch)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(transform_psfs(ledger, error));
    *result = vic_steal(&ledger);
    return VIC_OK;
}

void vic_ledger_free(vic_ledger *ledger) {
    if (!ledger)
        return;
    vic_convolver_free(ledger->convolver);
    free(ledger->transfers);
    free(ledger->scratch);
    free(ledger->one_change);
    free(ledger->doubt_transfer);
    free(ledger->first_model);
    free(ledger->exact_model);
    free(ledger->exact_residual);
    free(ledger);
}

float vic_masked_peak(const vic_problem *problem, const float *image) {
    size_t count = vic_pixel_count(problem->geometry);
    if (!problem->mask)
        return vic_peak(image, count);
    float peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = VIC_MAX(problem->mask[i] ? fabsf(image[i]) : 0, peak);
    return peak;
}

/* What a step of the model does. */
typedef struct {
    double improvement; /* the fall of chi-squared, in some unit */
    double flux;        /* the sum of |step| */
    double spread;      /* the same, weighted by the squared angle from the centre */
    float change;       /* the largest change of the residual */
} effect;

static effect combine(effect a, effect b) {
    return (effect){a.improvement + b.improvement, a.flux + b.flux, a.spread + b.spread,
                    fmaxf(a.change, b.change)};
}

static effect subtract_row(vic_geometry g, int y, const float *step, const float *change,
                           float *residual) {
    float improvement = 0, flux = 0, spread = 0;
#pragma omp simd reduction(+ : improvement, flux, spread)
    for (int x = 0; x < g.nx; x++) {
        float after = residual[x] - change[x], offset = x - 0.5F * g.nx;
        improvement += step[x] * (residual[x] + after);
        flux += fabsf(step[x]);
        spread += fabsf(step[x]) * offset * offset;
        residual[x] = after;
    }
    double north = (y - 0.5 * g.ny) * g.cell_y;
    return (effect){improvement, flux, spread * g.cell_x * g.cell_x + flux * north * north,
                    vic_peak(change, g.nx)};
}

/* `change` is the step convolved by the PSF. */
static effect subtract(vic_geometry g, const float *step, const float *change, float *residual) {
    effect bands[BANDS] = {0}, sum = {0};
#pragma omp parallel for
    for (int band = 0; band < BANDS; band++)
        for (int y = band * g.ny / BANDS; y < (band + 1) * g.ny / BANDS; y++) {
            size_t at = (size_t)y * g.nx;
            bands[band] =
                combine(bands[band], subtract_row(g, y, step + at, change + at, residual + at));
        }
    for (int band = 0; band < BANDS; band++)
        sum = combine(sum, bands[band]);
    return sum;
}

static void add(float *to, const float *values, float sign, size_t count) {
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        to[i] += sign * values[i];
}

static double error_rate(const vic_ledger *ledger, effect e) {
    vic_geometry g = ledger->problem->geometry;
    double corner = hypot(g.nx * g.cell_x, g.ny * g.cell_y) / 2;
    return error_rate_at(ledger, e.spread / (e.flux * corner * corner));
}

static effect subtract_from_term(vic_ledger *ledger, const float *step, int term) {
    const vic_problem *problem = ledger->problem;
    size_t pixels = vic_pixel_count(problem->geometry), start = term * pixels;
    float *change = ledger->scratch + start;
    vic_convolve_by(ledger->convolver, transfer_of(ledger, term), step, change);
    for (int k = 1; k < vic_terms_of(problem); k++) {
        vic_convolve_by(ledger->convolver, transfer_of(ledger, term + k), step + k * pixels,
                        ledger->one_change);
        add(change, ledger->one_change, 1, pixels);
    }
    return subtract(problem->geometry, step + start, change, problem->residual + start);
}

bool vic_ledger_try(vic_ledger *ledger, const float *step) {
    const vic_problem *problem = ledger->problem;
    effect e = subtract_from_term(ledger, step, 0);
    for (int term = 1; term < vic_terms_of(problem); term++)
        e.improvement += subtract_from_term(ledger, step, term).improvement;
    ledger->change = e.change;
    ledger->error_rate = problem->exact_residual ? error_rate(ledger, e) : 0;
    return e.improvement > 0;
}

void vic_ledger_keep(vic_ledger *ledger, const float *step) {
    add(ledger->problem->model, step, 1, ledger->values);
    ledger->is_exact = !ledger->problem->exact_residual;
    ledger->forecast += ledger->error_rate * ledger->change;
}

void vic_ledger_undo(vic_ledger *ledger) {
    add(ledger->problem->residual, ledger->scratch, 1, ledger->values);
}

vic_status vic_ledger_doubt(vic_ledger *ledger, double *doubt, vic_error *error) {
    const vic_problem *problem = ledger->problem;
    vic_geometry g = problem->geometry;
    size_t pixels = vic_pixel_count(g);
    if (!ledger->doubt_transfer) {
        ledger->doubt_transfer = VIC_NEW(float, vic_transfer_floats(ledger->convolver));
        ledger->first_model = VIC_NEW(float, pixels);
        if (!ledger->doubt_transfer || !ledger->first_model)
            return VIC_OUT_OF_MEMORY(error);
        memcpy(ledger->first_model, problem->model, pixels * sizeof(float));
        vic_transform_kernel(ledger->convolver,
                             (vic_kernel){problem->psf_doubt, 2 * g.nx, 2 * g.ny},
                             ledger->doubt_transfer);
    }
    for (size_t i = 0; i < pixels; i++)
        ledger->scratch[i] = problem->model[i] - ledger->first_model[i];
    vic_convolve_by(ledger->convolver, ledger->doubt_transfer, ledger->scratch, ledger->scratch);
    for (size_t i = 0; problem->mask && i < pixels; i++)
        ledger->scratch[i] = problem->mask[i] ? ledger->scratch[i] : 0;
    double share = (double)VIC_MAX(vic_mask_size(problem->mask, pixels), 1) / (double)pixels;
    *doubt = vic_rms(ledger->scratch, pixels) / sqrt(share);
    return VIC_OK;
}

/* Chi-squared is quadratic in the model, so its slopes at the two ends of a step give its fall. A
   slope that has steepened is no chi-squared's. */
static bool improves_on_last(const vic_ledger *ledger, const float *exact) {
    double first_slope = 0, last_slope = 0;
    for (size_t i = 0; i < ledger->values; i++) {
        double step = ledger->problem->model[i] - ledger->exact_model[i];
        first_slope += step * ledger->exact_residual[i];
        last_slope += step * exact[i];
    }
    return fabs(last_slope) < first_slope;
}

vic_status vic_ledger_verify(vic_ledger *ledger, double ceiling, bool *kept, vic_error *error) {
    const vic_problem *problem = ledger->problem;
    size_t count = ledger->values;
    float *exact = ledger->scratch;
    VIC_TRY(problem->exact_residual(problem->context, problem->model, exact, error));
    bool has_improved = improves_on_last(ledger, exact);
    add(problem->residual, exact, -1, count);
    double found = vic_masked_peak(problem, problem->residual);
    if (isfinite(found) && ledger->forecast > 0)
        ledger->correction = found / ledger->forecast;

    *kept = has_improved && vic_masked_peak(problem, exact) <= ceiling;
    if (!*kept) {
        vic_ledger_revert(ledger);
        return VIC_OK;
    }
    memcpy(problem->residual, exact, count * sizeof *exact);
    save(ledger);
    ledger->is_exact = true;
    ledger->forecast = 0;
    return VIC_OK;
}
