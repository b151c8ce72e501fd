#include "imager/spectrum.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "diffusion/solve.h"

/* The share of a term's peak that its sidelobes may leave in the mean image, at worst. */
#define LEAKAGE 0.1

/* A term is taken up when its residual peaks at this many sigma, and above the lower terms'. */
#define SIGNIFICANT 10.0

/* How far a pixel's Taylor coefficients may stray from its neighbours', over its brightness. */
#define SPREAD 0.5

enum {
    MOST_AUTOMATIC_TERMS = 4,
    ITERATIONS = 16,
    LOOK_EVERY = 3, /* steps, for a term that has not shown so far */
};

/* Planes are in units of the polynomials; those named for a sky are in Jy/pixel. */
struct vic_spectrum_fit {
    vic_measurement *measurement;
    vic_geometry geometry;
    vic_beam beam;
    size_t pixels;
    vic_polynomials basis;
    int terms, least_terms, steps;

    float *sky, *taylor;
    float *known_sky, *known_residual; /* from the last return to the visibilities */
    float *ratio;                      /* of each plane of the sky to the first, over a beam */
    float *scratch;                    /* two planes */

    vic_device *device, *own_device;
    vic_solver solver;
    vic_view blocks[VIC_MAX_TERMS][VIC_MAX_TERMS]; /* the PSFs' transfers, for each pair of terms */
    vic_view s, rhs, d, hd;
};

vic_status vic_spectrum_fit_create(vic_measurement *measurement, const vic_problem *problem,
                                   int terms, double peak_snr, vic_spectrum_fit **fit,
                                   vic_error *error) {
    const double *moments = vic_measurement_sensitivity(measurement, VIC_STORED_WEIGHTS)->moments;
    double spread = sqrt(fmax(moments[2] - moments[1] * moments[1], 0));
    int most = VIC_MAX(terms, 1);
    while (!terms && most < MOST_AUTOMATIC_TERMS && LEAKAGE * peak_snr * pow(spread, most) > 1)
        most++;
    vic_polynomials basis = vic_orthonormal_polynomials(moments, most);
    *fit = NULL;
    if (basis.count < 2)
        return VIC_OK;
    if (!(*fit = VIC_NEW(vic_spectrum_fit, 1)))
        return VIC_OUT_OF_MEMORY(error);
    **fit = (vic_spectrum_fit){measurement,
                               problem->geometry,
                               problem->beam,
                               vic_pixel_count(problem->geometry),
                               basis,
                               .terms = 1,
                               .least_terms = VIC_MIN(terms, basis.count),
                               .device = problem->device};
    return VIC_OK;
}

void vic_spectrum_fit_free(vic_spectrum_fit *fit) {
    if (!fit)
        return;
    free(fit->sky);
    free(fit->taylor);
    free(fit->known_sky);
    free(fit->known_residual);
    free(fit->ratio);
    free(fit->scratch);
    vic_device_free(fit->own_device);
    free(fit);
}

bool vic_has_spectrum(const vic_spectrum_fit *fit) {
    return fit && fit->terms > 1;
}

/* out = the sum of `count` planes, each times its factor. `out` may be the last of them. */
static void mix(const float *planes, const double *factors, int count, size_t pixels, float *out) {
#pragma omp parallel for
    for (size_t i = 0; i < pixels; i++) {
        double sum = 0;
        for (int k = 0; k < count; k++)
            sum += factors[k] * planes[k * pixels + i];
        out[i] = (float)sum;
    }
}

vic_model vic_spectrum_model(vic_spectrum_fit *fit, const float *mean) {
    if (mean != fit->sky)
        memcpy(fit->sky, mean, fit->pixels * sizeof *mean);
    for (int k = 0; k < fit->terms; k++) {
        double factors[VIC_MAX_TERMS];
        for (int j = 0; j < fit->terms; j++)
            factors[j] = fit->basis.of[j][k];
        mix(fit->sky, factors, fit->terms, fit->pixels, fit->taylor + k * fit->pixels);
    }
    return (vic_model){fit->taylor, fit->terms, VIC_STORED_WEIGHTS};
}

static vic_status find_residuals(vic_measurement *measurement, vic_model model,
                                 const vic_polynomials *basis, int terms, size_t pixels,
                                 float *residuals, vic_error *error) {
    VIC_TRY(vic_residual_images(measurement, model, terms, residuals, error));
    for (int j = terms - 1; j > 0; j--)
        mix(residuals, basis->of[j], j + 1, pixels, residuals + j * pixels);
    return VIC_OK;
}

static vic_status return_to_data(vic_spectrum_fit *fit, const float *mean, vic_error *error) {
    vic_model model = vic_spectrum_model(fit, mean);
    memcpy(fit->known_sky, fit->sky, fit->terms * fit->pixels * sizeof(float));
    return find_residuals(fit->measurement, model, &fit->basis, fit->terms, fit->pixels,
                          fit->known_residual, error);
}

vic_status vic_spectrum_residual(vic_spectrum_fit *fit, const float *mean, float *residual,
                                 vic_error *error) {
    VIC_TRY(return_to_data(fit, mean, error));
    memcpy(residual, fit->known_residual, fit->pixels * sizeof *residual);
    return VIC_OK;
}

static vic_status make_room(vic_spectrum_fit *fit, vic_kernel psf, vic_error *error) {
    float **planes[] = {&fit->sky,   &fit->taylor, &fit->known_sky, &fit->known_residual,
                        &fit->ratio, &fit->scratch};
    for (size_t k = 0; k < VIC_COUNT(planes); k++)
        if (!(*planes[k] = VIC_NEW_ZEROED(float, (planes[k] == &fit->scratch ? 2 : fit->basis.count) * fit->pixels)))
            return VIC_OUT_OF_MEMORY(error);
    if (!fit->device && !(fit->device = fit->own_device = vic_cpu_device_create()))
        return VIC_OUT_OF_MEMORY(error);
    vic_device *device = fit->device;
    vic_view *views[] = {&fit->s, &fit->rhs, &fit->d, &fit->hd};
    for (size_t k = 0; k < VIC_COUNT(views); k++)
        if (!(*views[k] = vic_make_view(device, 1, fit->pixels)).buffer)
            return VIC_OUT_OF_MEMORY(error);
    vic_device_convolver *convolver =
        device->make_convolver(device, fit->geometry.nx, fit->geometry.ny, psf);
    if (!convolver || !vic_solver_init(&fit->solver, device, convolver, fit->pixels, 1))
        return VIC_OUT_OF_MEMORY(error);
    return VIC_OK;
}

static vic_status add_terms(vic_spectrum_fit *fit, int terms, const float *mean, vic_error *error) {
    size_t size = 4 * fit->pixels;
    int count = 2 * terms - 1;
    VIC_AUTO float *psfs = VIC_NEW(float, (count + 1) * size);
    if (!psfs)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_double_size_psfs(fit->measurement, VIC_STORED_WEIGHTS, count, psfs, error));
    vic_kernel kernel = {psfs, 2 * fit->geometry.nx, 2 * fit->geometry.ny};
    if (fit->terms == 1)
        VIC_TRY(make_room(fit, kernel, error));
    kernel.values = psfs + count * size;
    vic_device *device = fit->device;
    for (int j = fit->terms; j < terms; j++)
        for (int k = 0; k <= j; k++) {
            double factors[2 * VIC_MAX_TERMS - 1] = {0};
            for (int a = 0; a <= j; a++)
                for (int b = 0; b <= k; b++)
                    factors[a + b] += fit->basis.of[j][a] * fit->basis.of[k][b];
            mix(psfs, factors, j + k + 1, size, psfs + count * size);
            vic_view block =
                vic_make_view(device, 1, device->transfer_floats(device, fit->solver.psf));
            if (!block.buffer)
                return VIC_OUT_OF_MEMORY(error);
            device->transform_kernel(device, fit->solver.psf, kernel, block);
            fit->blocks[j][k] = fit->blocks[k][j] = block;
        }
    fit->terms = terms;
    return return_to_data(fit, mean, error);
}

/* Takes up the next term if the visibilities show it above what the others have left. */
static vic_status look_for_term(vic_spectrum_fit *fit, const vic_spectrum_step *step,
                                vic_error *error) {
    int next = fit->terms;
    VIC_AUTO float *residuals = VIC_NEW(float, (next + 1) * fit->pixels);
    if (!residuals)
        return VIC_OUT_OF_MEMORY(error);
    vic_model model = next > 1 ? vic_spectrum_model(fit, step->model)
                               : (vic_model){step->model, 1, VIC_STORED_WEIGHTS};
    VIC_TRY(find_residuals(fit->measurement, model, &fit->basis, next + 1, fit->pixels, residuals,
                           error));
    double others = vic_peak(residuals, next * fit->pixels);
    if (vic_peak(residuals + next * fit->pixels, fit->pixels) >
        fmax(SIGNIFICANT * step->noise, 0.5 * others))
        return add_terms(fit, next + 1, step->model, error);
    return VIC_OK;
}

/* Adds `factor` times the response of term `to` to `sky`, a plane of term `from`, to `rhs`. */
static void add_response(const vic_spectrum_fit *fit, int to, int from, const float *sky,
                         double factor) {
    vic_device *device = fit->device;
    vic_upload(device, fit->d, sky, fit->pixels);
    device->convolve(device, 1, fit->solver.psf, fit->blocks[to][from], fit->d, fit->d);
    VIC_MAP(device, 1, fit->pixels, NULL, combine, {fit->rhs, fit->rhs, fit->d},
            .constants = {1, (float)factor});
}

/* Leaves in `rhs` the residual of a term, in units of the noise. */
static void pose_term(const vic_spectrum_fit *fit, int term, double noise) {
    size_t pixels = fit->pixels;
    mix(fit->known_residual + term * pixels, &(double){1 / noise}, 1, pixels, fit->scratch);
    vic_upload(fit->device, fit->rhs, fit->scratch, pixels);
    for (int k = 0; k < fit->terms; k++) {
        for (size_t i = 0; i < pixels; i++)
            fit->scratch[i] = fit->sky[k * pixels + i] - fit->known_sky[k * pixels + i];
        add_response(fit, term, k, fit->scratch, -1 / noise);
    }
}

static void solve_term(vic_spectrum_fit *fit, int term, double noise) {
    size_t pixels = fit->pixels;
    float *plane = fit->sky + term * pixels;
    pose_term(fit, term, noise);
    float spread = (float)(SPREAD / fit->basis.of[term][term] / noise);
    for (size_t i = 0; i < pixels; i++)
        fit->scratch[i] = spread * fabsf(fit->sky[i]);
    vic_upload(fit->device, fit->s, fit->scratch, pixels);
    fit->solver.transfers = fit->blocks[term][term];
    vic_solve(&fit->solver, 1, ITERATIONS, fit->s, fit->rhs, fit->d, fit->hd);
    vic_download(fit->device, fit->scratch, fit->d, pixels);
    for (size_t i = 0; i < pixels; i++)
        plane[i] += (float)noise * fit->scratch[i];
}

static vic_status learn_ratios(vic_spectrum_fit *fit, vic_error *error) {
    size_t pixels = fit->pixels;
    float *power = fit->scratch;
    double per_peak = 1 / fmax(vic_peak(fit->sky, pixels), 1e-30);
    for (int term = 0; term < fit->terms; term++) {
        float *out = term ? fit->ratio + term * pixels : power;
        for (size_t i = 0; i < pixels; i++)
            out[i] =
                (float)(fit->sky[term * pixels + i] * per_peak) * (fit->sky[i] < 0 ? -1.F : 1.F);
        VIC_TRY(vic_convolve_with_beam(fit->beam, fit->geometry, out, out, error));
        for (size_t i = 0; term && i < pixels; i++)
            out[i] /= fmaxf(power[i], 0) + 1e-5F; /* clear of the convolution's rounding */
    }
    return VIC_OK;
}

vic_status vic_fit_spectrum(vic_spectrum_fit *fit, const vic_spectrum_step *step,
                            vic_error *error) {
    size_t pixels = fit->pixels;
    if (fit->terms < fit->least_terms)
        VIC_TRY(add_terms(fit, fit->least_terms, step->model, error));
    else if (fit->terms < fit->basis.count && (step->is_settled || ++fit->steps % LOOK_EVERY == 0))
        VIC_TRY(look_for_term(fit, step, error));
    if (fit->terms == 1)
        return VIC_OK;

    memcpy(fit->sky, step->model, pixels * sizeof(float));
    for (size_t i = pixels; !step->is_settled && i < fit->terms * pixels; i++)
        fit->sky[i] = fit->ratio[i] * fit->sky[i % pixels];
    if (step->distrusts_psf)
        VIC_TRY(return_to_data(fit, fit->sky, error));
    for (int term = 1; term < fit->terms; term++)
        solve_term(fit, term, step->noise);
    VIC_TRY(learn_ratios(fit, error));

    vic_fill(fit->device, 1, fit->rhs, 0, pixels);
    for (int term = 1; term < fit->terms; term++)
        add_response(fit, 0, term, fit->sky + term * pixels, 1);
    vic_download(fit->device, step->response, fit->rhs, pixels);
    return fit->device->finish(fit->device, error);
}
