/* Intervals, averages, closures and the solver, on made-up data whose gains are known. */
#include "tests/support/testing.h"

#include <complex.h>
#include <stdlib.h>

#include "base/random.h"
#include "selfcal/closures.h"
#include "selfcal/interval.h"
#include "selfcal/scans.h"

/* Scans of 18 integrations of 10 s, every 10 minutes. */
enum {
    SCANS = 12,
    INTEGRATIONS = 18,
    BANDS = 2,
    CHANNELS = 2,
};

typedef struct {
    int stations;
    double noise;            /* of each part of a sample */
    double phase, amplitude; /* the gains' spreads */
    int steady;              /* integrations that share a gain */
    bool joins_bands;
} recipe;

typedef struct {
    recipe recipe;
    vic_visibilities *data;
    vic_timeline *timeline;
    vic_complex *model;
    vic_match *matches;
} observation;

#define AUTO_OBSERVATION __attribute__((cleanup(release))) observation

static void release(observation *o) {
    vic_visibilities_free(o->data);
    vic_timeline_free(o->timeline);
    free(o->model);
    free(o->matches);
}

static double complex draw(uint64_t stream, uint64_t element) {
    vic_complex value = vic_random_normal((vic_random_key){.seed = stream}, element);
    return value.re + I * value.im;
}

static double complex true_gain(recipe r, size_t integration, size_t band, int station) {
    double complex z =
        draw(1, (integration / r.steady * BANDS + (r.joins_bands ? 0 : band)) * 100 + station);
    return cexp(r.amplitude * creal(z) + I * r.phase * cimag(z));
}

/* Antennas have every third number, and some rows name theirs in falling order. */
static void add_row(observation *o, size_t integration, size_t band, int a, int b) {
    vic_visibilities *data = o->data;
    size_t scan = integration / INTEGRATIONS;
    double complex sky = 1 + 0.3 * draw(2, (scan * 100 + a) * 100 + b);
    double complex gain = true_gain(o->recipe, integration, band, a) *
                          conj(true_gain(o->recipe, integration, band, b));
    int sign = (a + b + integration) % 3 ? 1 : -1;
    data->rows[data->row_count++] =
        (vic_row){{sign * 100.0 * (b - a), sign * 70.0 * b, 0},
                  5e9 + 600.0 * scan + 10.0 * (integration % INTEGRATIONS),
                  data->sample_count,
                  band,
                  3 * (sign > 0 ? a : b),
                  3 * (sign > 0 ? b : a)};
    for (int c = 0; c < CHANNELS; c++) {
        size_t i = data->sample_count++;
        double complex value = gain * sky + o->recipe.noise * draw(3, i);
        data->value[i] = (vic_complex){creal(value), sign * cimag(value)};
        o->model[i] = (vic_complex){creal(sky), sign * cimag(sky)};
        data->weight_sum += data->weight[i] = pow(o->recipe.noise, -2);
    }
}

static observation observe(recipe r) {
    size_t rows = SCANS * INTEGRATIONS * BANDS * r.stations * (r.stations - 1) / 2;
    observation o = {r, VIC_NEW(vic_visibilities, 1), NULL,
                                VIC_NEW(vic_complex, rows * CHANNELS), VIC_NEW(vic_match, rows)};
    *o.data = (vic_visibilities){
        .band_count = BANDS,
        .bands = VIC_NEW(vic_channels, BANDS),
                         .rows = VIC_NEW(vic_row, rows),
                                         .value = VIC_NEW(vic_complex, rows * CHANNELS),
                                                          .weight = VIC_NEW(float, rows *CHANNELS),
                                                                            .usable_count =
                                                                                rows * CHANNELS};
    for (size_t band = 0; band < BANDS; band++) {
        o.data->bands[band] = (vic_channels){CHANNELS, VIC_NEW(double, CHANNELS)};
        for (int c = 0; c < CHANNELS; c++)
            o.data->bands[band].per_metre[c] = 100 + 2 * band + c;
        for (int a = 0; a < r.stations; a++)
            for (int b = a + 1; b < r.stations; b++)
                for (size_t i = 0; i < SCANS * INTEGRATIONS; i++)
                    add_row(&o, i, band, a, b);
    }
    assert_ok(vic_timeline_create(o.data, &o.timeline, &error));
    vic_match_rows(o.data, o.model, o.matches);
    return o;
}

static void spans_keep_within_scans_and_their_length(void **state) {
    (void)state;
    AUTO_OBSERVATION o = observe((recipe){4, 1, .steady = 1});
    const vic_timeline *t = o.timeline;
    assert_int_equal(t->count, SCANS * INTEGRATIONS);
    assert_int_equal(t->station_count, 4);
    assert_int_equal(t->antenna[3], 9);
    assert_near(t->step, 10, 1e-6);
    const struct {
        double length;
        size_t pieces;
    } cases[] = {{1, 18}, {10, 18}, {30, 6}, {100, 2}, {179, 2}, {180, 1}, {INFINITY, 1}};
    for (size_t k = 0; k < VIC_COUNT(cases); k++) {
        VIC_AUTO vic_spans *spans = vic_cut_spans(t, vic_scan_pause(t), cases[k].length);
        assert_int_equal(spans->count, SCANS * cases[k].pieces);
        for (size_t span = 0; span <= spans->count; span++)
            assert_int_equal(spans->first[span], span * INTEGRATIONS / cases[k].pieces);
    }
}

/* The rms error of the baselines' gains, from which the phase of reference cancels. */
static double gain_error(const observation *o, const vic_complex *gains) {
    int n = o->recipe.stations;
    double sum = 0;
    for (size_t cell = 0; cell < SCANS * INTEGRATIONS * BANDS; cell++)
        for (int s = 0; s < n; s++) {
            vic_complex found = vic_correlate(gains[cell * n + s], gains[cell * n + (s + 1) % n]);
            double complex truth =
                true_gain(o->recipe, cell / BANDS, cell % BANDS, s) *
                conj(true_gain(o->recipe, cell / BANDS, cell % BANDS, (s + 1) % n));
            sum += pow(cabs((found.re + I * found.im) / truth - 1), 2);
        }
    return sqrt(sum / vic_gain_count(o->timeline));
}

static void check_solver(void) {
    for (int stations = 3; stations < 20; stations *= 2) {
        AUTO_OBSERVATION o = observe((recipe){stations, 1e-3, 10, 0.3, .steady = 6});
        VIC_AUTO vic_complex *gains = vic_unit_gains(o.timeline);
        vic_gain_choice choice = {60, false, true, .prior = {0, 1}};
        assert_ok(
            vic_solve_chosen_gains(o.data, o.timeline, o.matches, choice, gains, NULL, &error));
        assert_below(gain_error(&o, gains), 1e-3);

        VIC_AUTO_PTR(vic_visibilities) calibrated = NULL;
        assert_ok(vic_apply_gains(o.data, o.timeline, gains, &calibrated, &error));
        double chi_squared = 0, values = 2.0 * o.data->sample_count;
        for (size_t i = 0; i < o.data->sample_count; i++)
            chi_squared +=
                calibrated->weight[i] * vic_power(vic_minus(calibrated->value[i], o.model[i]));
        double taken = (2 * stations - 1) * vic_gain_count(o.timeline) / (6.0 * stations);
        assert_near(chi_squared / (values - taken), 1, 0.06);
    }
}

static void any_gains_are_solved_for_to_the_noise(void **state) {
    (void)state;
    for_each_simd_level(check_solver);
}

static vic_gain_choice choose(const observation *o) {
    vic_gain_choice choice, wanted = {.fits_amplitudes = true};
    assert_ok(vic_choose_gains(o->data, o->timeline, o->matches, 1, wanted, &choice, &error));
    return choice;
}

static void the_interval_follows_the_gains_and_the_noise(void **state) {
    (void)state;
    const struct {
        recipe recipe;
        vic_gain_choice expected;
    } cases[] = {
        {{8, 0.3, 0, 0, 1, false}, {.length = 0}},
        {{8, 0.3, 0.2, 0.1, 1, false}, {10, false, .fits_amplitudes = true}},
        {{8, 0.6, 0.2, 0, 3, true}, {30, true, .fits_amplitudes = false}},
        {{8, 3, 0.3, 0, 18, false}, {180, false, .fits_amplitudes = false}},
    };
    for (size_t k = 0; k < VIC_COUNT(cases); k++) {
        AUTO_OBSERVATION o = observe(cases[k].recipe);
        vic_gain_choice choice = choose(&o);
        assert_near(choice.length, cases[k].expected.length, 1e-3);
        assert_int_equal(choice.joins_bands, cases[k].expected.joins_bands);
        assert_int_equal(choice.fits_amplitudes, cases[k].expected.fits_amplitudes);
        if (choice.length > 0)
            assert_near(1 / sqrtf(choice.prior.phase) / o.recipe.phase, 1, 0.2);
    }
}

static void a_wrong_model_is_not_taken_for_gains(void **state) {
    (void)state;
    AUTO_OBSERVATION o = observe((recipe){8, 0.01, .steady = 1});
    for (size_t i = 0; i < o.data->sample_count; i++) {
        const vic_row *row = &o.data->rows[i / CHANNELS];
        double complex error = 0.1 * draw(4, i / (INTEGRATIONS * CHANNELS));
        o.model[i].re += creal(error);
        o.model[i].im += row->antenna1 < row->antenna2 ? cimag(error) : -cimag(error);
    }
    vic_match_rows(o.data, o.model, o.matches);
    assert_near(choose(&o).length, 0, 0);
}

static vic_closure_fit closures_of(const observation *o, const vic_scans *scans) {
    VIC_AUTO_PTR(vic_averages) model = NULL;
    vic_closure_fit fit;
    assert_ok(vic_average(o->data, o->model, o->timeline, scans->spans, &model, &error));
    assert_ok(vic_fit_closures(scans->averages, model->points->value, scans->variance_scale, 0,
                               &fit, &error));
    return fit;
}

static void closures_see_the_sky_and_not_the_gains(void **state) {
    (void)state;
    AUTO_OBSERVATION o = observe((recipe){8, 0.1, 10, 0.2, .steady = INTEGRATIONS});
    VIC_AUTO_PTR(vic_scans) scans = NULL;
    assert_ok(
        vic_average_scans(o.data, o.timeline, (vic_scan_settings){.length = 600}, &scans, &error));
    assert_false(scans->is_steadied);
    assert_int_equal(scans->averages->points->row_count, SCANS * BANDS * 28);
    assert_near(vic_point_uv(scans->averages->points, 0, 1), 70 * 100.5, 1e-6);
    vic_closure_fit fit = closures_of(&o, scans);
    assert_near(fit.phase, 1, 0.25);
    assert_near(fit.amplitude, 1, 0.25);
    /* Eight stations have 21 independent closure phases, and 20 closure amplitudes. */
    assert_between(fit.phase_count, SCANS * BANDS * 19, SCANS * BANDS * 21);
    assert_between(fit.amplitude_count, SCANS * BANDS * 17, SCANS * BANDS * 20);

    for (size_t i = 0; i < o.data->sample_count; i++)
        o.model[i] = (vic_complex){1, 0};
    fit = closures_of(&o, scans);
    assert_above(fmin(fit.phase, fit.amplitude), 50);
}

static void phases_that_change_within_a_scan_are_steadied(void **state) {
    (void)state;
    AUTO_OBSERVATION o = observe((recipe){8, 0.1, 10, .steady = 1});
    VIC_AUTO_PTR(vic_scans) scans = NULL;
    assert_ok(
        vic_average_scans(o.data, o.timeline, (vic_scan_settings){.length = 600}, &scans, &error));
    assert_true(scans->is_steadied);
    assert_near(scans->variance_scale, 1, 0);
    vic_closure_fit fit = closures_of(&o, scans);
    assert_near(fit.phase, 1, 0.25);
    assert_near(fit.amplitude, 1, 0.25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_keep_within_scans_and_their_length),
        cmocka_unit_test(any_gains_are_solved_for_to_the_noise),
        cmocka_unit_test(the_interval_follows_the_gains_and_the_noise),
        cmocka_unit_test(a_wrong_model_is_not_taken_for_gains),
        cmocka_unit_test(closures_see_the_sky_and_not_the_gains),
        cmocka_unit_test(phases_that_change_within_a_scan_are_steadied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
