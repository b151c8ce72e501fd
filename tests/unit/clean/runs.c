/* Whole runs of each algorithm: where they stop, and how they recover. */
#include <omp.h>
#include <string.h>

#include "base/random.h"
#include "base/statistics.h"
#include "observation.h"

#define NOISE 1e-4

enum {
    NX = 160,
    NY = 144,
};

/* 4 Jy in two points and two Gaussians. The tests share it, as it is slow to make. */
static observation *standard;

static int make_standard(void **state) {
    (void)state;
    standard = observation_create(NX, NY, 6000, 1);
    return 0;
}

static int free_standard(void **state) {
    (void)state;
    observation_free(standard);
    return 0;
}

static observation *observe_empty_sky(void) {
    vic_problem *p = &standard->problem;
    *p = (vic_problem){p->geometry, .psf = p->psf, .beam = p->beam, .model = p->model,
                       .residual = p->residual};
    memset(standard->sky, 0, standard->pixels * sizeof(float));
    observe(standard, NOISE);
    return standard;
}

static observation *observe_standard_sky(void) {
    observation *o = observe_empty_sky();
    add_gaussian(o, 30, 100, 0, 0.9);
    add_gaussian(o, 130, 20, 0, 0.1);
    add_gaussian(o, 90, 70, 5, 2);
    add_gaussian(o, 60, 40, 2, 1);
    observe(o, NOISE);
    return o;
}

static vic_outcome clean_to(const observation *o, vic_clean_algorithm algorithm, double threshold) {
    vic_clean_settings settings = default_settings(algorithm);
    settings.threshold = threshold;
    return run_clean(o, settings);
}

static void assert_residual_is_exact(const observation *o, float response) {
    VIC_AUTO float *expected = VIC_NEW(float, o->pixels);
    find_residual(o, o->problem.model, response, expected);
    for (size_t i = 0; i < o->pixels; i++)
        expected[i] -= o->problem.residual[i];
    assert_below(vic_peak(expected, o->pixels), 1e-5 * vic_peak(o->dirty, o->pixels));
}

static double model_error(const observation *o) {
    return relative_error(o->problem.model, o->sky, o->pixels);
}

static void a_threshold_is_met(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observation *o = observe_standard_sky();
        vic_outcome outcome = clean_to(o, algorithm, 2e-3);
        assert_int_equal(outcome.stop_reason, VIC_STOP_THRESHOLD);
        assert_int_equal(outcome.rollbacks, 0);
        assert_between(vic_peak(o->problem.residual, o->pixels), 1e-3, 2.02e-3);
        assert_near(vic_sum(o->problem.model, o->pixels), 4, 0.2);
        assert_below(model_error(o), algorithm == VIC_MULTISCALE ? 0.03 : 0.3);
        assert_residual_is_exact(o, 1);

        /* A second run goes on from that model. */
        assert_int_equal(clean_to(o, algorithm, 4e-3).iterations, 0);
        assert_above(clean_to(o, algorithm, 1e-3).iterations, 1);
        assert_residual_is_exact(o, 1);
    }
}

static void the_higher_of_threshold_and_nsigma_holds(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        vic_clean_settings settings = default_settings(algorithm);
        settings.nsigma = 15;
        settings.threshold = 0.1;
        observation *o = observe_empty_sky();
        add_gaussian(o, 50, 50, 0, 1);
        observe(o, NOISE);
        assert_int_equal(run_clean(o, settings).stop_reason, VIC_STOP_THRESHOLD);
        settings.threshold = NOISE;
        vic_outcome outcome = run_clean(o, settings);
        assert_int_equal(outcome.stop_reason, VIC_STOP_NSIGMA);
        assert_near(outcome.noise, NOISE, 0.1 * NOISE);
        assert_between(vic_peak(o->problem.residual, o->pixels) / outcome.noise, 12, 15.15);
    }
}

static void a_larger_cyclefactor_makes_more_cycles(void **state) {
    (void)state;
    vic_clean_settings settings = default_settings(VIC_CLARK);
    settings.threshold = 0.01;
    int cycles = run_clean(observe_standard_sky(), settings).cycles;
    settings.cyclefactor = 2.5;
    assert_above(run_clean(observe_standard_sky(), settings).cycles, 2 * cycles);
}

static void rounds_are_tcleans_cycles(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        vic_clean_settings settings = default_settings(algorithm);
        settings.threshold = 1e-3;
        settings.minpsffraction = 0.4;
        settings.major_cycles = 3;
        observation *o = observe_standard_sky();
        vic_outcome outcome = run_clean(o, settings);
        assert_int_equal(outcome.stop_reason, VIC_STOP_NMAJOR);
        assert_int_equal(outcome.round_count, 2);
        const vic_round *first = outcome.rounds, *last = first + 1;
        assert_int_equal(first->iterations + last->iterations, outcome.iterations);
        assert_near(first->start.peak_residual, vic_peak(o->dirty, o->pixels), 0);
        assert_near(last->start.model_flux, first->end.model_flux, 0);
        assert_near(last->end.model_flux, vic_sum(o->problem.model, o->pixels), 1e-6);
        assert_near(last->end.peak_residual, vic_peak(o->problem.residual, o->pixels), 0);
        assert_near(first->threshold / first->start.peak_residual, 0.4, 1e-6);
        assert_between(first->end.peak_residual / first->threshold, 0.85, 1.02);

        settings.cycleniter = 3;
        assert_int_equal(run_clean(observe_standard_sky(), settings).iterations, 6);
        settings.major_cycles = 0;
        settings.niter = 3 * VIC_MAX_ROUNDS + 30;
        outcome = run_clean(observe_standard_sky(), settings);
        assert_int_equal(outcome.stop_reason, VIC_STOP_NITER);
        assert_above(outcome.round_count, VIC_MAX_ROUNDS + 10);
        assert_above(outcome.rounds[VIC_MAX_ROUNDS - 1].iterations, 33);
    }
}

static void a_bias_favours_small_scales(void **state) {
    (void)state;
    vic_clean_settings settings = {VIC_MULTISCALE, 1, 0.1, 1e-9, 0, 1, 2, .scales = {0, 12}};
    observation *o = observe_empty_sky();
    add_gaussian(o, 90, 70, 4, 2);
    for (int biased = 0; biased <= 1; biased++) {
        observe(o, NOISE);
        settings.smallscalebias = 0.9 * biased;
        run_clean(o, settings);
        assert_true((o->problem.model[70 * NX + 94] == 0) == biased);
    }
}

/* A mosaic's residual is 0 beyond its primary beam. */
static void blank_pixels_do_not_lower_the_noise(void **state) {
    (void)state;
    uint8_t mask[NX * NY];
    observation *o = observe_empty_sky();
    for (size_t i = 0; i < o->pixels; i++) {
        mask[i] = i % NX < NX / 3;
        o->problem.residual[i] *= mask[i];
    }
    o->problem.mask = o->problem.observed = mask;
    vic_outcome outcome = clean_to(o, VIC_MULTISCALE, 0);
    assert_int_equal(outcome.iterations, 0);
    assert_near(outcome.noise, NOISE, 0.1 * NOISE);
}

static void it_runs_to_the_noise_whatever_it_is_told_that_is(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++)
        for (int power = -1; power <= 1; power++) {
            observation *o = observe_standard_sky();
            o->problem.noise = NOISE * pow(10, power);
            assert_int_equal(clean_to(o, algorithm, 0).stop_reason, VIC_STOP_NOISE);
            assert_between(vic_rms(o->problem.residual, o->pixels), 0.7 * NOISE, 1.5 * NOISE);
            assert_near(vic_sum(o->problem.model, o->pixels), 4, 0.04);
        }
}

static void pure_noise_and_nothing_are_left_alone(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observation *o = observe_empty_sky();
        assert_int_equal(clean_to(o, algorithm, 0).iterations, 0);
        o->problem.noise = NOISE / 10;
        assert_int_equal(clean_to(o, algorithm, 0).iterations, 0);
        observe(o, 0);
        vic_outcome outcome = clean_to(o, algorithm, 0);
        assert_int_equal(outcome.stop_reason, VIC_STOP_NOISE);
        assert_int_equal(outcome.cycles, 0);
    }
}

static void a_sky_hidden_by_its_sidelobes_is_found(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(48, 48, 40, 2);
    for (int i = 0; i < 6; i++)
        add_gaussian(o, 8 + 6 * i, 5 + i * 17 % 40, 0, 1);
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observe(o, 1e-3);
        assert_below(vic_peak(o->dirty, o->pixels), 5.5 * vic_robust_sigma(o->dirty, o->pixels));
        assert_int_equal(clean_to(o, algorithm, 0).stop_reason, VIC_STOP_NOISE);
        assert_below(vic_rms(o->problem.residual, o->pixels), 2e-3);
    }
}

static void data_without_noise_and_thresholds_out_of_reach_end(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(24, 20, 300, 3);
    add_gaussian(o, 10, 12, 0, 1);
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observe(o, 0);
        assert_int_equal(clean_to(o, algorithm, 0).stop_reason, VIC_STOP_NOISE);
        assert_below(model_error(o), 1e-5);

        /* No model gives a chequerboard. */
        observe(o, 0);
        for (size_t i = 0; i < o->pixels; i++)
            o->problem.residual[i] += (i + i / 24) % 2 ? 0.01F : -0.01F;
        assert_int_equal(clean_to(o, algorithm, 1e-12).stop_reason, VIC_STOP_STALLED);
    }
}

static void the_model_is_zero_outside_the_mask(void **state) {
    (void)state;
    uint8_t mask[NX * NY];
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++)
            mask[y * NX + x] = hypot(x - 75, y - 55) < 32 || (x == 30 && y == 100);
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observation *o = observe_standard_sky();
        o->problem.mask = mask;
        assert_int_equal(clean_to(o, algorithm, 0.01).stop_reason, VIC_STOP_THRESHOLD);
        for (size_t i = 0; i < o->pixels; i++)
            assert_true(mask[i] ? fabsf(o->problem.residual[i]) <= 0.0101 : !o->problem.model[i]);
        assert_near(o->problem.model[100 * NX + 30], 0.9, 0.02);
        assert_near(o->problem.residual[20 * NX + 130], 0.1, 0.01);
        assert_residual_is_exact(o, 1);

        o->problem.mask = (uint8_t[NX * NY]){0};
        assert_int_equal(clean_to(o, algorithm, 0).stop_reason, VIC_STOP_EMPTY_MASK);
    }
}

/* Visibilities that answer to the model `response` times as strongly as the PSF says. */
typedef struct {
    float response;
    int calls;
    bool fails;
} instrument;

static vic_status measure(void *context, const float *model, float *residual, vic_error *error) {
    instrument *in = context;
    in->calls++;
    if (in->fails)
        return VIC_OUT_OF_MEMORY(error);
    find_residual(standard, model, in->response, residual);
    return VIC_OK;
}

static observation *observe_with(instrument *in) {
    observation *o = observe_standard_sky();
    o->problem.exact_residual = measure;
    o->problem.context = in;
    return o;
}

static void the_visibilities_are_asked_as_often_as_the_psf_errs(void **state) {
    (void)state;
    static const struct {
        float response;
        double corner_phase_error;
        int least, most;
    } cases[] = {{1, 0, 1, 1}, {1, 1, 1, 2}, {1.2F, 1, 3, 10}, {0.6F, 0, 4, 30}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        instrument in = {.response = cases[i].response};
        observation *o = observe_with(&in);
        o->problem.corner_phase_error = cases[i].corner_phase_error;
        assert_int_equal(clean_to(o, VIC_MULTISCALE, 2e-3).stop_reason, VIC_STOP_THRESHOLD);
        assert_between(in.calls, cases[i].least, cases[i].most);
        assert_below(vic_peak(o->problem.residual, o->pixels), 2.02e-3);
        assert_residual_is_exact(o, in.response);
    }
}

static void a_cycle_that_diverges_is_retried_more_gently(void **state) {
    (void)state;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        instrument in = {.response = 4};
        observation *o = observe_with(&in);
        vic_outcome outcome = clean_to(o, algorithm, 0.01);
        assert_above(outcome.rollbacks, 1);
        assert_int_equal(outcome.stop_reason, VIC_STOP_THRESHOLD);
        assert_near(vic_sum(o->problem.model, o->pixels), 1, 0.15);
        assert_residual_is_exact(o, 4);
    }
}

static void what_cannot_converge_is_left_no_worse(void **state) {
    (void)state;
    static const float responses[] = {-1, 1e-3F, NAN};
    for (size_t i = 0; i < VIC_COUNT(responses); i++) {
        instrument in = {.response = responses[i]};
        observation *o = observe_with(&in);
        assert_int_equal(clean_to(o, VIC_CLARK, 0.01).stop_reason, VIC_STOP_STALLED);
        assert_below(vic_peak(o->problem.residual, o->pixels), vic_peak(o->dirty, o->pixels));
        assert_true(in.response > 0 || vic_peak(o->problem.model, o->pixels) == 0);
    }
}

static void a_psf_that_no_array_has_does_not_blow_up(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(32, 32, 500, 4);
    add_gaussian(o, 12, 16, 2, 1);
    o->psf[32 * 64 + 32 + 5] = o->psf[32 * 64 + 32 - 5] = -3;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        observe(o, 0);
        vic_outcome outcome = clean_to(o, algorithm, 1e-4);
        assert_int_equal(outcome.stop_reason, VIC_STOP_STALLED);
        assert_above(outcome.rollbacks, 1);
        assert_below(vic_peak(o->problem.residual, o->pixels), 2 * vic_peak(o->dirty, o->pixels));
    }
}

typedef struct {
    int calls, cancel_at, notes;
    double fraction;
} watcher;

static bool watch(void *context, const char *stage, double fraction) {
    watcher *w = context;
    assert_string_equal(stage, "cleaning");
    assert_between(fraction, w->fraction, 1);
    w->fraction = fraction;
    return ++w->calls != w->cancel_at;
}

static void count_note(void *context, const char *text) {
    assert_non_null(strstr(text, "is left out"));
    ((watcher *)context)->notes++;
}

static void progress_rises_and_failures_leave_an_exact_residual(void **state) {
    (void)state;
    vic_outcome outcome;
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        instrument in = {.response = 1.1F};
        watcher w = {.cancel_at = 3};
        vic_clean_settings settings = default_settings(algorithm);
        settings.threshold = 5e-3;
        observation *o = observe_with(&in);
        o->problem.progress = &(vic_progress){watch, NULL, &w};
        assert_refused(vic_clean(&o->problem, &settings, &outcome, &error), VIC_CANCELLED, "");
        assert_int_equal(w.calls, 3);
        assert_residual_is_exact(o, in.response);

        w = (watcher){0};
        in.fails = true;
        assert_refused(vic_clean(&o->problem, &settings, &outcome, &error), VIC_TOO_LARGE, "");
        assert_residual_is_exact(o, in.response);

        w = (watcher){0};
        in.fails = false;
        run_clean(o, settings);
        assert_true(w.calls > 3 && w.fraction == 1);
    }
}

static void requested_scales_are_the_only_ones(void **state) {
    (void)state;
    watcher w = {0};
    observation *o = observe_standard_sky();
    o->problem.progress = &(vic_progress){NULL, count_note, &w};
    vic_clean_settings settings = {VIC_MULTISCALE, -1, 0.1, 0.01, 0, 1, 2, .scales = {12, 500}};
    /* The points are out of their reach. */
    assert_int_equal(run_clean(o, settings).stop_reason, VIC_STOP_STALLED);
    assert_int_equal(w.notes, 1);
    assert_below(vic_peak(o->problem.model, o->pixels), 0.15);
}

static void bad_settings_and_images_are_refused(void **state) {
    (void)state;
    static const struct {
        vic_clean_settings settings;
        const char *words;
    } cases[] = {
        {{.gain = 0, .cyclefactor = 1}, "gain"},
        {{.gain = 1.5, .cyclefactor = 1}, "gain"},
        {{.gain = 1, .cyclefactor = 1, .threshold = -1}, "threshold"},
        {{.gain = 1, .cyclefactor = 1, .nsigma = NAN}, "nsigma"},
        {{.gain = 1}, "cyclefactor"},
        {{.gain = 1, .cyclefactor = 1, .scale_count = 17}, "at most 16"},
        {{VIC_MULTISCALE, .gain = 1, .cyclefactor = 1, .scale_count = 1, .scales = {-1}},
         "negative"},
        {{VIC_MULTISCALE, .gain = 1, .cyclefactor = 1, .scale_count = 1, .scales = {1e9}},
         "too large"},
    };
    vic_problem *problem = &observe_empty_sky()->problem;
    vic_outcome outcome;
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(vic_clean(problem, &cases[i].settings, &outcome, &error), VIC_BAD_PARAMETER,
                       cases[i].words);
    problem->residual[7] = NAN;
    vic_clean_settings settings = default_settings(VIC_CLARK);
    assert_refused(vic_clean(problem, &settings, &outcome, &error), VIC_BAD_INPUT, "not finite");
}

static void threads_do_not_change_the_result(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(256, 200, 300, 5);
    add_gaussian(o, 100, 120, 4, 1);
    VIC_AUTO float *first = VIC_NEW(float, o->pixels);
    int threads = omp_get_max_threads();
    for (vic_clean_algorithm algorithm = 0; algorithm <= VIC_MULTISCALE; algorithm++) {
        for (int count = 1; count <= 3; count += 2) {
            omp_set_num_threads(count);
            memcpy(first, o->problem.residual, o->pixels * sizeof *first);
            observe(o, NOISE);
            clean_to(o, algorithm, 0.01);
        }
        assert_memory_equal(first, o->problem.residual, o->pixels * sizeof *first);
    }
    omp_set_num_threads(threads);
}

static void random_problems_end_with_an_exact_residual(void **state) {
    (void)state;
    for (uint32_t trial = 0; trial < 90; trial++) {
        double r[8];
        for (size_t i = 0; i < VIC_COUNT(r); i++)
            r[i] = vic_random_uniform((vic_random_key){6, trial, 0}, i);
        int nx = 2 * (int)pow(50, r[0]), ny = 2 * (int)pow(50, r[1]);
        VIC_AUTO_PTR(observation) o = observation_create(nx, ny, (int)pow(300, r[2]), trial);
        add_gaussian(o, (int)(r[3] * nx), (int)(r[4] * ny), trial % 2 * 4 * r[5],
                     pow(1e12, r[6] - 0.5));
        observe(o, 1e-2 * pow(1e12, r[6] - 0.5));
        vic_clean_settings settings = default_settings(trial % 3);
        settings.gain = r[7];
        run_clean(o, settings);
        assert_residual_is_exact(o, 1);
        assert_below(vic_peak(o->problem.residual, o->pixels), 1.3 * vic_peak(o->dirty, o->pixels));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_threshold_is_met),
        cmocka_unit_test(the_higher_of_threshold_and_nsigma_holds),
        cmocka_unit_test(a_larger_cyclefactor_makes_more_cycles),
        cmocka_unit_test(rounds_are_tcleans_cycles),
        cmocka_unit_test(a_bias_favours_small_scales),
        cmocka_unit_test(blank_pixels_do_not_lower_the_noise),
        cmocka_unit_test(it_runs_to_the_noise_whatever_it_is_told_that_is),
        cmocka_unit_test(pure_noise_and_nothing_are_left_alone),
        cmocka_unit_test(a_sky_hidden_by_its_sidelobes_is_found),
        cmocka_unit_test(data_without_noise_and_thresholds_out_of_reach_end),
        cmocka_unit_test(the_model_is_zero_outside_the_mask),
        cmocka_unit_test(the_visibilities_are_asked_as_often_as_the_psf_errs),
        cmocka_unit_test(a_cycle_that_diverges_is_retried_more_gently),
        cmocka_unit_test(what_cannot_converge_is_left_no_worse),
        cmocka_unit_test(a_psf_that_no_array_has_does_not_blow_up),
        cmocka_unit_test(progress_rises_and_failures_leave_an_exact_residual),
        cmocka_unit_test(requested_scales_are_the_only_ones),
        cmocka_unit_test(bad_settings_and_images_are_refused),
        cmocka_unit_test(threads_do_not_change_the_result),
        cmocka_unit_test(random_problems_end_with_an_exact_residual),
    };
    return cmocka_run_group_tests(tests, make_standard, free_standard);
}
