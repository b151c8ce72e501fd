#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "prox/intervals.h"
#include "prox/mode.h"
#include "prox/structure.h"
#include "tests/support/backends.h"

enum {
    NX = 44, /* an odd side appears at the third level */
    NY = 36,
    PIXELS = NX * NY,
    BASELINES = 400,
    POINT = 10 * NX + 30,
};

/* Random baselines by direct sums, with a noise of 1 in the image. The exact response is the PSF's
   times `gain`, as a stand-in for the w-term. */
typedef struct {
    float psf[4 * PIXELS], sky[PIXELS], dirty[PIXELS], model[PIXELS], residual[PIXELS];
    vic_convolver *convolver;
    double gain;
    vic_problem problem;
} scene;

static void scene_free(scene *s) {
    vic_convolver_free(s->convolver);
    vic_device_free(s->problem.device);
    free(s);
}
VIC_DEFINE_AUTO(scene)

static vic_status respond(void *context, float *image, vic_error *error) {
    (void)error;
    scene *s = context;
    vic_convolve(s->convolver, image, image);
    vic_multiply(image, PIXELS, s->gain);
    return VIC_OK;
}

static vic_status residual_of(void *context, const float *model, float *residual,
                              vic_error *error) {
    memcpy(residual, model, PIXELS * sizeof *model);
    VIC_TRY(respond(context, residual, error));
    for (int i = 0; i < PIXELS; i++)
        residual[i] = ((scene *)context)->dirty[i] - residual[i];
    return VIC_OK;
}

static scene *observe_scene(float point, double gain) {
    scene *s = VIC_NEW_ZEROED(scene, 1);
    VIC_AUTO float *random = random_floats(4 * BASELINES, 5);
    for (const float *r = random; r < random + 4 * BASELINES; r += 4)
        for (int y = -NY; y < NY; y++)
            for (int x = -NX; x < NX; x++) {
                float phase = 0.5f * (r[0] * (float)x + r[1] * (float)y), cosine = cosf(phase);
                s->psf[(y + NY) * 2 * NX + x + NX] += cosine / BASELINES;
                if (x >= 0 && y >= 0)
                    s->residual[y * NX + x] +=
                        (r[2] * cosine + r[3] * sinf(phase)) / sqrtf(BASELINES);
            }
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++)
            s->sky[y * NX + x] = (float)(10 * exp(-(pow(x - 14, 2) + pow(y - 22, 2)) / 30));
    s->sky[POINT] += point;
    s->gain = gain;
    assert_ok(
        vic_convolver_create(NX, NY, (vic_kernel){s->psf, 2 * NX, 2 * NY}, &s->convolver, &error));
    memcpy(s->dirty, s->sky, sizeof s->sky);
    assert_ok(respond(s, s->dirty, &error));
    for (int i = 0; i < PIXELS; i++)
        s->residual[i] = s->dirty[i] += s->residual[i];
    s->problem = (vic_problem){.geometry = {NX, NY, 1e-6, 1e-6},
                               .psf = s->psf,
                               .noise = 1,
                               .noise_is_known = true,
                               .model = s->model,
                               .residual = s->residual,
                               .exact_residual = gain != 1 ? residual_of : NULL,
                               .exact_response = gain != 1 ? respond : NULL,
                               .corner_phase_error = fabs(gain - 1),
                               .context = s,
                               .device = device_under_test()};
    return s;
}

static vic_prior prior_of(vic_prior_kind kind) {
    return (vic_prior){kind, true, .dictionary = {VIC_SARA, VIC_WAVELET_LEVELS}};
}

static vic_outcome solve(scene *s, vic_mode_settings settings, vic_mode *mode) {
    vic_outcome outcome = {0};
    assert_ok(vic_find_mode(&s->problem, &settings, &outcome, mode, &error));
    assert_int_equal(outcome.stop_reason, VIC_STOP_CONVERGED);
    float exact[PIXELS];
    assert_ok(residual_of(s, s->model, exact, &error));
    for (int i = 0; i < PIXELS; i++)
        assert_near(s->residual[i], exact[i], 0.01 + 2e-6 * vic_peak(s->dirty, PIXELS));
    return outcome;
}

static void every_prior_recovers_the_sky(void **state) {
    (void)state;
    for (int kind = 0; kind <= VIC_PRIOR_ENTROPY; kind++) {
        VIC_AUTO_PTR(scene) s = observe_scene(0, 1);
        vic_mode mode;
        assert_near(solve(s, (vic_mode_settings){.prior = prior_of(kind)}, &mode).noise, 1, 0);
        assert_below(relative_error(s->model, s->sky, PIXELS), 0.2);
    }
}

static void a_bright_point_sharpens_to_one_pixel(void **state) {
    (void)state;
    VIC_AUTO_PTR(scene) s = observe_scene(1e5f, 1);
    vic_mode mode;
    vic_mode_settings sara = {.prior = prior_of(VIC_PRIOR_REWEIGHTED)};
    vic_outcome cold = solve(s, sara, &mode);
    assert_near(s->model[POINT], 1e5, 50);
    assert_below(vic_peak(s->residual, PIXELS), 6);
    assert_below(cold.iterations, 1500);
    assert_below(solve(s, sara, &mode).iterations, cold.iterations / 3.0);
}

static void a_wrong_psf_is_made_good(void **state) {
    (void)state;
    static const double gains[] = {1.1, 2.2}; /* by major cycles, and by giving up the PSF */
    for (size_t k = 0; k < VIC_COUNT(gains); k++) {
        VIC_AUTO_PTR(scene) s = observe_scene(0, gains[k]);
        vic_mode mode;
        solve(s, (vic_mode_settings){.prior = prior_of(VIC_PRIOR_REWEIGHTED)}, &mode);
        assert_below(relative_error(s->model, s->sky, PIXELS), 0.1);
    }
}

/* At the minimum the residual is the weight times the entropy's slope, which is odd. */
static void a_signed_plane_has_no_favoured_sign(void **state) {
    (void)state;
    VIC_AUTO_PTR(scene) s = observe_scene(-300, 1);
    VIC_AUTO_PTR(scene) mirrored = observe_scene(-300, 1);
    vic_multiply(mirrored->dirty, PIXELS, -1);
    vic_multiply(mirrored->residual, PIXELS, -1);
    s->problem.is_signed = mirrored->problem.is_signed = true;
    vic_mode mode;
    solve(s, (vic_mode_settings){.prior = prior_of(VIC_PRIOR_ENTROPY)}, &mode);
    solve(mirrored, (vic_mode_settings){.prior = prior_of(VIC_PRIOR_ENTROPY)}, &mode);
    vic_multiply(mirrored->model, PIXELS, -1);
    assert_below(relative_error(mirrored->model, s->model, PIXELS), 1e-3);
    assert_below(s->model[POINT], -100);
    assert_below(vic_rms(s->residual, PIXELS), 2);
}

static void an_empty_mask_leaves_the_plane_alone(void **state) {
    (void)state;
    VIC_AUTO_PTR(scene) s = observe_scene(0, 1);
    const uint8_t nowhere[PIXELS] = {0};
    s->problem.mask = nowhere;
    vic_outcome outcome = {0};
    vic_mode mode;
    assert_ok(vic_find_mode(&s->problem, &(vic_mode_settings){.prior = prior_of(0)}, &outcome,
                            &mode, &error));
    assert_int_equal(outcome.stop_reason, VIC_STOP_EMPTY_MASK);
    assert_memory_equal(s->residual, s->dirty, sizeof s->dirty);
}

static vic_landscape *landscape_of(scene *s, vic_prior_kind kind, float *allowed) {
    vic_mode mode;
    solve(s, (vic_mode_settings){.prior = prior_of(kind)}, &mode);
    for (int i = 0; i < PIXELS; i++)
        allowed[i] = 1;
    vic_landscape *landscape;
    assert_ok(vic_landscape_create(
        &(vic_minimum){NX, NY, s->psf, s->model, s->residual, allowed, mode.prior, 1}, &landscape,
        &error));
    return landscape;
}

static double rise_at(vic_landscape *landscape, const float *change) {
    vic_line line;
    assert_ok(vic_line_along(landscape, change, &line, &error));
    double rise = vic_line_at(&line, 1);
    free(line.start);
    return rise;
}

/* Footprints against whole transforms. A block that no constant suits is raised whole. */
static void intervals_end_on_the_margin(void **state) {
    (void)state;
    const int side = 7, across = VIC_CEIL_DIV(NX, side);
    for (int kind = 0; kind <= VIC_PRIOR_ENTROPY; kind++) {
        VIC_AUTO_PTR(scene) s = observe_scene(500, 1);
        float allowed[PIXELS], lower[PIXELS], upper[PIXELS];
        VIC_AUTO_PTR(vic_landscape) landscape = landscape_of(s, kind, allowed);
        double margin = vic_credible_margin(&landscape->minimum, 0.99);
        assert_ok(vic_local_intervals(landscape, side, margin, lower, upper, &error));
        for (int block = 0; block < across * VIC_CEIL_DIV(NY, side); block++) {
            float flattened[PIXELS] = {0}, raised[PIXELS] = {0};
            for (int i = 0; i < PIXELS; i++)
                if (i / NX / side * across + i % NX / side == block) {
                    flattened[i] = upper[i] - s->model[i];
                    raised[i] = 1;
                    assert_between(lower[i], 0, upper[i]);
                }
            vic_multiply(raised, PIXELS, vic_sum(flattened, PIXELS) / vic_sum(raised, PIXELS));
            double rise = rise_at(landscape, flattened);
            assert_near(rise < 1.001 * margin ? rise : rise_at(landscape, raised), margin,
                        1e-3 * margin);
        }
    }
}

static bool is_supported(vic_landscape *landscape, int centre) {
    uint8_t region[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        region[i] = abs(i % NX - centre % NX) <= 3 && abs(i / NX - centre / NX) <= 3;
    VIC_AUTO vic_patch *patch = vic_make_patch(region, NX, NY);
    float surrogate[PIXELS];
    vic_verdict verdict;
    assert_ok(vic_inpaint(patch, landscape->minimum.x, surrogate, &error));
    assert_below(surrogate[centre], 1);
    assert_ok(vic_test_by_minimum(landscape, patch, surrogate,
                                  vic_credible_margin(&landscape->minimum, 0.99), &verdict,
                                  &error));
    return verdict.is_supported;
}

static void a_planted_source_is_supported_and_a_planted_artefact_is_not(void **state) {
    (void)state;
    const int artefact = 28 * NX + 36;
    VIC_AUTO_PTR(scene) s = observe_scene(200, 1);
    float allowed[PIXELS];
    VIC_AUTO_PTR(vic_landscape) found = landscape_of(s, VIC_PRIOR_ANALYSIS, allowed);
    s->model[artefact] += 200;
    assert_ok(residual_of(s, s->model, s->residual, &error));
    VIC_AUTO_PTR(vic_landscape) doctored = NULL;
    assert_ok(vic_landscape_create(&found->minimum, &doctored, &error));
    assert_true(is_supported(doctored, POINT));
    assert_false(is_supported(doctored, artefact));
}

static void few_samples_give_students_interval(void **state) {
    (void)state;
    static const double counts[] = {2, 5, 1001}, quantiles[] = {12.706, 2.776, 1.962};
    for (size_t k = 0; k < VIC_COUNT(counts); k++) {
        vic_tally tally = {counts[k], {10, 3.3}, {counts[k] - 1, counts[k] - 1}};
        vic_verdict verdict = vic_test_by_samples(&tally, 0.95);
        assert_near(verdict.flux.high - 10, quantiles[k] * sqrt(1 + 1 / counts[k]), 2e-3);
        assert_int_equal(verdict.is_supported, k > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prior_recovers_the_sky),
        cmocka_unit_test(a_bright_point_sharpens_to_one_pixel),
        cmocka_unit_test(a_wrong_psf_is_made_good),
        cmocka_unit_test(a_signed_plane_has_no_favoured_sign),
        cmocka_unit_test(an_empty_mask_leaves_the_plane_alone),
        cmocka_unit_test(intervals_end_on_the_margin),
        cmocka_unit_test(a_planted_source_is_supported_and_a_planted_artefact_is_not),
        cmocka_unit_test(few_samples_give_students_interval),
    };
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
