#include "imager/spectrum.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "diffusion/solve.h"
#include "imager/response.h"

/* The share of a term's peak that its sidelobes may leave in the mean image, at worst. */
#define LEAKAGE 0.1

/* A term is taken up when its residual peaks at this many sigma, */
#define SIGNIFICANT 10.0
/* and at this share of the lower terms' peak. */
#define OUTSTANDING 0.5

/* How far a pixel's Taylor coefficients may stray from its neighbours', over its brightness. */
#define SPREAD 0.5

enum {
    MOST_AUTOMATIC_TERMS = 4,
    ITERATIONS = 16,
};

/* The planes go with the polynomials; those of a sky are in Jy/pixel. */
struct vic_spectrum_fit {
    vic_measurement *measurement;
    vic_geometry geometry;
    vic_beam beam;
    size_t pixels;
    vic_polynomials basis;
    int terms, least_terms;

    float *sky, *taylor, *scratch;
    float *known_sky, *known_residual; /* from the last return to the visibilities */
    float *ratio;                      /* of each plane of the sky to the first, over a beam */

    vic_response *response;
    bool distrusts_psf;
    vic_device *cpu; /* its solver takes all the planes as one image */
    vic_solver solver;
    vic_view s, d, hd;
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
                               .least_terms = VIC_MIN(terms, basis.count)};
    return VIC_OK;
}

void vic_spectrum_fit_free(vic_spectrum_fit *fit) {
    if (!fit)
        return;
    float *planes[] = {fit->sky,       fit->taylor,         fit->scratch,
                       fit->known_sky, fit->known_residual, fit->ratio};
    for (size_t k = 0; k < VIC_COUNT(planes); k++)
        free(planes[k]);
    vic_response_free(fit->response);
    vic_device_free(fit->cpu);
    free(fit);
}

int vic_spectrum_terms(const vic_spectrum_fit *fit) {
    return fit ? fit->terms : 1;
}

/* A sky's planes become Taylor terms, or if `adjoint`, Taylor residuals become the polynomials'. It
   may be in place. */
static void change_basis(const vic_spectrum_fit *fit, int terms, bool adjoint, const float *in,
                         float *out) {
    size_t pixels = fit->pixels;
    for (int n = 0; n < terms; n++) {
        int to = adjoint ? terms - 1 - n : n;
        for (int m = 0; m < terms - n; m++) {
            int from = adjoint ? to - m : to + m;
            float factor = (float)(adjoint ? fit->basis.of[to][from] : fit->basis.of[from][to]);
            const float *plane = in + from * pixels;
            float *sum = out + to * pixels;
#pragma omp parallel for simd
            for (size_t i = 0; i < pixels; i++)
                sum[i] = factor * plane[i] + (m ? sum[i] : 0);
        }
    }
}

vic_model vic_spectrum_model(vic_spectrum_fit *fit, const float *mean) {
    if (fit->terms == 1)
        return (vic_model){mean, 1, VIC_STORED_WEIGHTS};
    memmove(fit->sky, mean, fit->pixels * sizeof *mean);
    change_basis(fit, fit->terms, false, fit->sky, fit->taylor);
    return (vic_model){fit->taylor, fit->terms, VIC_STORED_WEIGHTS};
}

static vic_status find_residuals(vic_spectrum_fit *fit, const float *mean, int terms,
                                 float *residuals, vic_error *error) {
    VIC_TRY(vic_residual_images(fit->measurement, vic_spectrum_model(fit, mean), terms, residuals,
                                error));
    change_basis(fit, terms, true, residuals, residuals);
    return VIC_OK;
}

static vic_status return_to_data(vic_spectrum_fit *fit, const float *mean, vic_error *error) {
    VIC_TRY(find_residuals(fit, mean, fit->terms, fit->known_residual, error));
    memcpy(fit->known_sky, fit->sky, fit->terms * fit->pixels * sizeof(float));
    return VIC_OK;
}

vic_status vic_spectrum_residual(vic_spectrum_fit *fit, const float *mean, float *residual,
                                 vic_error *error) {
    VIC_TRY(return_to_data(fit, mean, error));
    memcpy(residual, fit->known_residual, fit->pixels * sizeof *residual);
    return VIC_OK;
}

static vic_status respond(void *context, float *planes, vic_error *error) {
    vic_spectrum_fit *fit = context;
    change_basis(fit, fit->terms, false, planes, planes);
    if (fit->distrusts_psf)
        VIC_TRY(vic_sky_response(fit->measurement, VIC_STORED_WEIGHTS, fit->terms, planes, error));
    else
        vic_apply_response(fit->response, planes);
    change_basis(fit, fit->terms, true, planes, planes);
    return VIC_OK;
}

static vic_status add_terms(vic_spectrum_fit *fit, int terms, const float *mean, vic_error *error) {
    size_t floats = terms * fit->pixels;
    float **planes[] = {&fit->sky,       &fit->taylor,         &fit->scratch,
                        &fit->known_sky, &fit->known_residual, &fit->ratio};
    for (size_t k = 0; k < VIC_COUNT(planes); k++) {
        VIC_AUTO float *old = *planes[k];
        if (!(*planes[k] = VIC_NEW_ZEROED(float, floats)))
            return VIC_OUT_OF_MEMORY(error);
        if (old)
            memcpy(*planes[k], old, fit->terms * fit->pixels * sizeof *old);
    }
    fit->terms = terms;
    vic_device_free(fit->cpu);
    if (!(fit->cpu = vic_cpu_device_create()) ||
        !vic_solver_init(&fit->solver, fit->cpu, NULL, floats, 1))
        return VIC_OUT_OF_MEMORY(error);
    fit->s = vic_make_view(fit->cpu, 1, floats);
    fit->d = vic_make_view(fit->cpu, 1, floats);
    fit->hd = vic_make_view(fit->cpu, 1, floats);
    if (!fit->s.buffer || !fit->d.buffer || !fit->hd.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_response_free(vic_steal(&fit->response));
    VIC_TRY(
        vic_response_create(fit->measurement, VIC_STORED_WEIGHTS, terms, &fit->response, error));
    return return_to_data(fit, mean, error);
}

/* Takes up the next term if the visibilities show it above what the others have left. */
static vic_status look_for_term(vic_spectrum_fit *fit, const vic_spectrum_step *step,
                                vic_error *error) {
    int next = fit->terms;
    VIC_AUTO float *residuals = VIC_NEW(float, (next + 1) * fit->pixels);
    if (!residuals)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(find_residuals(fit, step->model, next + 1, residuals, error));
    double least =
        fmax(SIGNIFICANT * step->noise, OUTSTANDING * vic_peak(residuals, next * fit->pixels));
    if (vic_peak(residuals + next * fit->pixels, fit->pixels) > least)
        return add_terms(fit, next + 1, step->model, error);
    return VIC_OK;
}

/* Sets the solver's right-hand side and prior, in units of the noise. */
static vic_status pose(vic_spectrum_fit *fit, const vic_spectrum_step *step, vic_error *error) {
    size_t pixels = fit->pixels, floats = fit->terms * pixels;
    float *planes = fit->scratch, per_noise = (float)(1 / step->noise);
    for (size_t i = 0; i < floats; i++)
        planes[i] = fit->sky[i] - fit->known_sky[i];
    VIC_TRY(respond(fit, planes, error));
    for (size_t i = 0; i < floats; i++)
        planes[i] = (fit->known_residual[i] - planes[i]) * per_noise;
    vic_upload(fit->cpu, fit->solver.remainder, planes, floats);

    /* No pixel is freer than the residual calls for, or the brightest would take every iteration.
     */
    float most = vic_peak(planes, floats);
    for (int term = 0; term < fit->terms; term++) {
        float spread = (float)(SPREAD / fit->basis.of[term][term]) * per_noise;
        for (size_t i = 0; i < pixels; i++) {
            float freedom = term || !step->freedom ? spread * fabsf(fit->sky[i]) : step->freedom[i];
            planes[term * pixels + i] = VIC_MIN(freedom, most);
        }
    }
    vic_upload(fit->cpu, fit->s, planes, floats);
    return VIC_OK;
}

/* The mean is solved for too, since the terms mimic each other, but is left to the deconvolver. */
static vic_status solve(vic_spectrum_fit *fit, const vic_spectrum_step *step, vic_error *error) {
    size_t floats = fit->terms * fit->pixels;
    VIC_TRY(pose(fit, step, error));
    vic_exact_operator joint = {.problem =
                                    &(vic_problem){.exact_response = respond, .context = fit},
                                .image = fit->scratch};
    vic_solver solver = fit->solver;
    solver.exact = &joint;
    vic_solve(&solver, 1, step->iterations ? step->iterations : ITERATIONS, fit->s,
              solver.remainder, fit->d, fit->hd);
    VIC_TRY(vic_exact_operator_status(&joint, error));
    vic_download(fit->cpu, fit->scratch, fit->d, floats);
    for (size_t i = fit->pixels; i < floats; i++)
        fit->sky[i] += (float)step->noise * fit->scratch[i];
    return VIC_OK;
}

static vic_status learn_ratios(vic_spectrum_fit *fit, vic_error *error) {
    size_t pixels = fit->pixels;
    const float *level = fit->ratio; /* the first plane has no other use */
    float per_peak = 1 / fmaxf(vic_peak(fit->sky, pixels), 1e-30F);
    for (int term = 0; term < fit->terms; term++) {
        float *out = fit->ratio + term * pixels;
        for (size_t i = 0; i < pixels; i++)
            out[i] = fit->sky[term * pixels + i] * copysignf(per_peak, fit->sky[i]);
        VIC_TRY(vic_convolve_with_beam(fit->beam, fit->geometry, out, out, error));
        for (size_t i = 0; term && i < pixels; i++)
            out[i] /= VIC_MAX(level[i], 0) + 1e-5F; /* clear of the convolution's rounding */
    }
    return VIC_OK;
}

vic_status vic_fit_spectrum(vic_spectrum_fit *fit, const vic_spectrum_step *step,
                            vic_error *error) {
    size_t pixels = fit->pixels;
    if (fit->terms < fit->least_terms)
        VIC_TRY(add_terms(fit, fit->least_terms, step->model, error));
    else if (fit->terms < fit->basis.count && !step->keeps_terms)
        VIC_TRY(look_for_term(fit, step, error));
    if (fit->terms == 1)
        return VIC_OK;

    fit->distrusts_psf = step->distrusts_psf;
    memcpy(fit->sky, step->model, pixels * sizeof(float));
    for (size_t start = pixels; !step->is_settled && start < fit->terms * pixels; start += pixels)
        for (size_t i = 0; i < pixels; i++)
            fit->sky[start + i] = fit->ratio[start + i] * fit->sky[i];
    VIC_TRY(solve(fit, step, error));
    VIC_TRY(learn_ratios(fit, error));

    memset(fit->scratch, 0, pixels * sizeof(float));
    memcpy(fit->scratch + pixels, fit->sky + pixels, (fit->terms - 1) * pixels * sizeof(float));
    VIC_TRY(respond(fit, fit->scratch, error));
    memcpy(step->response, fit->scratch, pixels * sizeof(float));
    return VIC_OK;
}
