/* Multi-term CLEAN, on a wide band whose images are summed fringe by fringe. */
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/statistics.h"
#include "observation.h"

#define NOISE 1e-4

enum {
    NX = 78,
    NY = 64,
    PIXELS = NX * NY,
    SAMPLES = 3000,
    MOST_TERMS = 4,
};

static const struct {
    int x, y;
    double sigma, terms[MOST_TERMS];
} sources[] = {{12, 50, 0, {1, -0.8, 0.5, 0.2}},
               {70, 9, 0, {-0.3, 0.2, 0, 0}},
               {44, 30, 3, {3, 4.5, -1, 0.4}}};

static float psfs[2 * MOST_TERMS - 1][4 * PIXELS];
static float model[MOST_TERMS][PIXELS], residual[MOST_TERMS][PIXELS];

/* The band is from -0.3 to 0.4 of the reference frequency away from it. */
static double offset_of(int sample) {
    return 0.7 * vic_random_uniform((vic_random_key){1, 2, 0}, sample) - 0.3;
}

static vic_complex baseline_of(int sample) {
    vic_complex uv = vic_random_normal((vic_random_key){1, 0, 0}, sample);
    double scale = UV_SIGMA * (1 + offset_of(sample));
    return (vic_complex){scale * uv.re, scale * uv.im};
}

static void make_psfs(void) {
    memset(psfs, 0, sizeof psfs);
    for (size_t m = 0; m < VIC_COUNT(psfs); m++)
        for (int k = 0; k < SAMPLES; k++)
            add_fringe(psfs[m], 2 * NX, 2 * NY, baseline_of(k),
                       (vic_complex){pow(offset_of(k), (double)m) / SAMPLES, 0});
}

static vic_complex visibility_of(int sample, int terms) {
    vic_complex uv = baseline_of(sample);
    vic_complex value = vic_random_normal((vic_random_key){1, 1, 0}, sample);
    double re = value.re * NOISE * sqrt(SAMPLES), im = value.im * NOISE * sqrt(SAMPLES);
    for (size_t s = 0; s < VIC_COUNT(sources); s++) {
        double flux = 0;
        for (int j = 0; j < terms; j++)
            flux += sources[s].terms[j] * pow(offset_of(sample), j);
        flux *= exp(-pow(sources[s].sigma * hypotf(uv.re, uv.im), 2) / 2);
        double phase = uv.re * (sources[s].x - 0.5 * NX) + uv.im * (sources[s].y - 0.5 * NY);
        re += flux * cos(phase);
        im -= flux * sin(phase);
    }
    return (vic_complex){re, im};
}

static vic_problem observe_terms(int terms) {
    memset(model, 0, sizeof model);
    memset(residual, 0, sizeof residual);
    for (int k = 0; k < SAMPLES; k++) {
        vic_complex value = visibility_of(k, terms);
        for (int j = 0; j < terms; j++) {
            double weight = pow(offset_of(k), j) / SAMPLES;
            add_fringe(residual[j], NX, NY, baseline_of(k),
                       (vic_complex){weight * value.re, weight * value.im});
        }
    }
    double width = VIC_FWHM_PER_SIGMA / UV_SIGMA * VIC_ARCSEC;
    return (vic_problem){{NX, NY, VIC_ARCSEC, VIC_ARCSEC},
                         terms,
                         *psfs,
                         .beam = {width, width, 0},
                         .noise = NOISE,
                         .model = *model,
                         .residual = *residual};
}

static float psf_at(int term, int x, int y) {
    return psfs[term][(NY + y) * 2 * NX + NX + x];
}

/* One iteration of Rau & Cornwell's minor cycle, for points and two terms. */
static void plain_iteration(double gain, double left[2][PIXELS], float taken[2][PIXELS]) {
    double a = psf_at(0, 0, 0), b = psf_at(1, 0, 0), c = psf_at(2, 0, 0);
    double best[2] = {0}, most = 0;
    int at = 0;
    for (int i = 0; i < PIXELS; i++) {
        double fit[2] = {(c * left[0][i] - b * left[1][i]) / (a * c - b * b),
                         (a * left[1][i] - b * left[0][i]) / (a * c - b * b)};
        double fall = fit[0] * left[0][i] + fit[1] * left[1][i];
        if (fall > most) {
            most = fall;
            at = i;
            memcpy(best, fit, sizeof best);
        }
    }
    for (int j = 0; j < 2; j++) {
        taken[j][at] += gain * best[j];
        for (int k = 0; k < 2; k++)
            for (int i = 0; i < PIXELS; i++)
                left[k][i] -= gain * best[j] * psf_at(j + k, i % NX - at % NX, i / NX - at / NX);
    }
}

static void check_components(void) {
    static double left[2][PIXELS];
    static float taken[2][PIXELS];
    vic_problem problem = observe_terms(2);
    memset(taken, 0, sizeof taken);
    for (int i = 0; i < 2 * PIXELS; i++)
        left[i / PIXELS][i % PIXELS] = problem.residual[i];
    vic_clean_settings settings = {VIC_CLARK, 120, 0.1, 1e-9, .cyclefactor = 1};
    for (int i = 0; i < settings.niter; i++)
        plain_iteration(settings.gain, left, taken);
    assert_ok(vic_clean(&problem, &settings, &(vic_outcome){0}, &error));
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < PIXELS; i++) {
            assert_near(model[k][i], taken[k][i], 2e-5);
            assert_near(residual[k][i], left[k][i], 2e-5);
        }
}

static void components_are_the_plain_algorithms(void **state) {
    (void)state;
    for_each_simd_level(check_components);
}

static double flux_near(int term, int x, int y, double radius) {
    double sum = 0;
    for (int row = 0; row < NY; row++)
        for (int column = 0; column < NX; column++)
            sum += hypot(column - x, row - y) < radius ? model[term][row * NX + column] : 0;
    return sum;
}

static void spectra_are_recovered(void **state) {
    (void)state;
    static const double tolerances[] = {0.01, 0.05, 0.3, 1};
    for (int terms = 2; terms <= MOST_TERMS; terms++) {
        vic_problem problem = observe_terms(terms);
        vic_clean_settings settings = default_settings(VIC_MULTISCALE);
        vic_outcome outcome;
        assert_ok(vic_clean(&problem, &settings, &outcome, &error));
        assert_int_equal(outcome.stop_reason, VIC_STOP_NOISE);
        assert_between(vic_rms(*residual, PIXELS), 0.6 * NOISE, 1.3 * NOISE);
        for (size_t s = 0; s < VIC_COUNT(sources); s++)
            for (int j = 0; j < terms; j++)
                assert_near(flux_near(j, sources[s].x, sources[s].y, 4 + 4 * sources[s].sigma),
                            sources[s].terms[j], tolerances[j] * fabs(sources[s].terms[0]));
    }
}

static void one_frequency_has_no_spectrum(void **state) {
    (void)state;
    vic_problem problem = observe_terms(2);
    for (int i = 0; i < 4 * PIXELS; i++) {
        psfs[1][i] = 0.1F * psfs[0][i];
        psfs[2][i] = 0.01F * psfs[0][i];
    }
    vic_clean_settings settings = default_settings(VIC_MULTISCALE);
    assert_refused(vic_clean(&problem, &settings, &(vic_outcome){0}, &error), VIC_BAD_PARAMETER,
                   "--nterms 1");
}

int main(void) {
    make_psfs();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_are_the_plain_algorithms),
        cmocka_unit_test(spectra_are_recovered),
        cmocka_unit_test(one_frequency_has_no_spectrum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
