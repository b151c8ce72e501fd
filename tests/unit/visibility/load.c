#include "tests/support/testing.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/visibility/made_source.h"
#include "visibility/load.h"
#include "visibility/packer.h"
#include "visibility/survey.h"

enum {
    RR,
    RL,
    LR,
    LL
};
enum {
    BAND_SAMPLES = MADE_BASELINES * MADE_CHANNELS
};

static char notes[2000];

static void keep_note(void *context, const char *text) {
    (void)context;
    snprintf(notes + strlen(notes), sizeof notes - strlen(notes), "%s\n", text);
}

/* `other` may be NULL. */
static vic_status try_loading(made_source *made, made_source *other, vic_selection selection,
                              vic_visibilities **result, vic_error *error) {
    vic_source *sources[] = {&made->source, other ? &other->source : NULL};
    *notes = '\0';
    return vic_load_visibilities(sources, other ? 2 : 1, &selection,
                                 &(vic_progress){.note = keep_note}, result, error);
}

static vic_visibilities *load(made_source *made, made_source *other, vic_selection selection) {
    vic_visibilities *result = NULL;
    assert_ok(try_loading(made, other, selection, &result, &error));
    return result;
}

#define ALL ((vic_selection){0})
#define FIELD(text) ((vic_selection){.field = (text)})
#define SPW(text) ((vic_selection){.spw = (text)})
#define UVRANGE(text) ((vic_selection){.uvrange = (text)})
#define assert_not_loaded(made, other, selection, status, words)                                  \
    assert_refused(try_loading(made, other, selection, &(vic_visibilities *){0}, &error), status, \
                   words)
#define assert_noted(words) assert_contains_at(notes, words, __FILE__, __LINE__)

static void flag_rows(made_source *made, size_t first, size_t count) {
    for (size_t r = first; r < first + count; r++)
        memset(made->rows[r].weight, 0, sizeof made->rows[r].weight);
}

static void stokes_i_is_the_mean_of_the_parallel_hands(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 2);
    VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, ALL);
    assert_int_equal(v->usable_count, 2 * BAND_SAMPLES);
    double sum = 0, frequency = 0, scatter = 0;
    for (size_t k = 0; k < v->sample_count; k++) {
        size_t r = k / MADE_CHANNELS, c = k % MADE_CHANNELS;
        const vic_complex *value = made->rows[r].value + 4 * c;
        const float *w = made->rows[r].weight + 4 * c;
        double weight = 4.0 * w[RR] * w[LL] / (w[RR] + w[LL]);
        double hertz = made->frequency[r / MADE_BASELINES][c];
        assert_int_equal(v->rows[r].first + c, k);
        assert_memory_equal(v->rows[r].uvw, made->rows[r].row.uvw, sizeof v->rows[r].uvw);
        assert_near(v->bands[v->rows[r].band].per_metre[c] * VIC_LIGHT_SPEED, hertz, 1e-3);
        assert_near(v->weight[k] / weight, 1, 1e-6);
        assert_near(v->value[k].re, (value[RR].re + value[LL].re) / 2, 1e-6);
        assert_near(v->value[k].im, (value[RR].im + value[LL].im) / 2, 1e-6);
        double d = hypotf(value[RR].re - value[LL].re, value[RR].im - value[LL].im) / 2;
        sum += weight;
        frequency += weight * hertz;
        scatter += weight * weight * d * d / 2;
    }
    assert_near(v->weight_sum / sum, 1, 1e-6);
    assert_near(v->hand_variance_scale / (scatter / sum), 1, 1e-6);
    assert_near(v->provenance.frequency, frequency / sum, 10);
    assert_near(v->provenance.bandwidth, 108e6, 1);
    assert_near(v->provenance.start_time, 5e9, 0);
    assert_near(v->provenance.dish_diameter, 21, 0);
    assert_string_equal(v->provenance.spectral_frame, "LSRK");
}

static void one_hand_keeps_its_own_weight(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    vic_band *band = made->bands;
    band->correlation_count = 2;
    band->correlations[0] = VIC_XY;
    for (int lone = 0; lone < 2; lone++) {
        band->correlations[1] = lone ? VIC_YY : VIC_STOKES_I;
        VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, ALL);
        assert_near(v->weight[2], made->rows->weight[5], 0);
        assert_near(v->value[2].im, made->rows->value[5].im, 0);
        assert_near(v->hand_variance_scale, 0, 0);
        assert_int_equal(strstr(notes, "YY is the only parallel hand") != NULL, lone);
    }
    band->correlations[1] = VIC_YX;
    assert_not_loaded(made, NULL, ALL, VIC_BAD_INPUT, "only XY, YX");
}

static void weights_of_any_size_are_kept(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    const float sizes[] = {1e-35f, 1e35f};
    for (size_t c = 0; c < VIC_COUNT(sizes); c++)
        made->rows->weight[4 * c + RR] = made->rows->weight[4 * c + LL] = sizes[c];
    VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, ALL);
    for (size_t c = 0; c < VIC_COUNT(sizes); c++)
        assert_near(v->weight[c] / sizes[c], 2, 1e-6);
}

static void damaged_numbers_poison_nothing(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    made_row *rows = made->rows;
    rows[0].value[RR].re = NAN;
    rows[0].value[4 + LL].im = -INFINITY;
    rows[0].weight[8 + RR] = NAN;
    rows[0].weight[12 + LL] = INFINITY;
    rows[0].weight[16 + RR] = rows[0].weight[16 + LL] = -1;
    rows[0].value[20 + RL].re = rows[0].weight[20 + LR] = NAN; /* cross hands do not matter */
    rows[0].row.time = NAN;
    rows[1].row.uvw[2] = NAN;
    rows[2].row.uvw[0] = 1e300;
    rows[3].row.antenna2 = rows[3].row.antenna1;
    flag_rows(made, 4, 1);
    made->frequency[0][6] = -1e9;
    made->frequency[0][7] = made->width[0] = NAN;

    VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, ALL);
    assert_int_equal(v->row_count, 6);
    assert_int_equal(v->usable_count, 6 * 6 - 5);
    for (size_t k = 0; k < 5; k++)
        assert_true(v->weight[k] == 0 && v->value[k].re == 0 && v->value[k].im == 0);
    assert_true(isfinite(v->weight_sum + v->hand_variance_scale + v->rows->time));
    assert_near(v->provenance.bandwidth, 5.5e6, 1);
    assert_near(v->provenance.start_time, rows[5].row.time, 0);
    assert_noted("invalid uvw coordinates or antenna numbers: 2");

    VIC_AUTO_PTR(vic_survey) survey = NULL;
    assert_ok(vic_survey_source(&made->source, NULL, &survey, &error));
    assert_int_equal(survey->total.usable_count, v->usable_count);
    assert_int_equal(survey->fields->sample_count, BAND_SAMPLES - MADE_CHANNELS);
    assert_near(survey->total.end_time, rows[9].row.time, 0);
}

static void the_default_field_is_the_first_with_usable_data(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(3, 1);
    flag_rows(made, 0, MADE_BASELINES);
    VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, ALL);
    assert_int_equal(v->provenance.field.id, 11);
    assert_int_equal(v->sample_count, BAND_SAMPLES);
    assert_noted("field 11 (M87 jet)");
    assert_not_loaded(made, NULL, FIELD("10"), VIC_BAD_INPUT, "flagged");
    flag_rows(made, 0, 3 * MADE_BASELINES);
    assert_not_loaded(made, NULL, ALL, VIC_BAD_INPUT, "flagged");
}

static void fields_are_selected_as_people_type_them(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(3, 1);
    const struct {
        const char *text;
        int id;
    } cases[] = {{" ", 10},      {" 11 ", 11},      {"12~20", 12},  {">11", 12},   {"<11", 10},
                 {"3c286", 10},  {"M87 jet", 11},   {"*jet", 11},   {"m87 *", 11}, {"M87[b]", 12},
                 {"3C2?6,", 10}, {"'M87 jet'", 11}, {"10, 3C*", 10}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, FIELD(cases[i].text));
        assert_int_equal(v->provenance.field.id, cases[i].id);
        assert_int_equal(v->usable_count, BAND_SAMPLES);
    }
    const char *missing[] = {"0", "M31", "10,M31", ",", "10.5"};
    for (size_t i = 0; i < VIC_COUNT(missing); i++)
        assert_not_loaded(made, NULL, FIELD(missing[i]), VIC_BAD_PARAMETER, "10 (3C286), 11 (M87");
    VIC_AUTO_PTR(vic_visibilities) both = load(made, NULL, FIELD("M87*"));
    assert_int_equal(both->usable_count, 2 * BAND_SAMPLES);
    assert_noted("fields up to 30.17 arcmin apart");
}

static void files_are_matched_by_phase_centre(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) first = make_source(3, 1);
    VIC_AUTO_PTR(made_source) second = make_source(1, 2);
    vic_field *field = second->fields;
    *field = (vic_field){.id = 0, .name = "other", .ra = first->fields[1].ra, .dec = -0.5};
    const char *ways[] = {NULL, "11", "other"};
    for (size_t i = 0; i < VIC_COUNT(ways); i++) {
        VIC_AUTO_PTR(vic_visibilities) v = load(first, second, FIELD(ways[i]));
        assert_int_equal(v->usable_count, 3 * BAND_SAMPLES);
        assert_near(v->rows->time, first->rows[MADE_BASELINES].row.time, 0);
    }
    VIC_AUTO_PTR(vic_visibilities) one_window = load(first, second, SPW("2"));
    assert_int_equal(one_window->usable_count, BAND_SAMPLES);
    assert_not_loaded(first, second, FIELD("10"), VIC_BAD_INPUT, "no field with the phase centre");

    field->dec += 0.05 * VIC_ARCSEC;
    vic_visibilities_free(load(first, second, ALL));
    field->frame = VIC_FRAME_B1950;
    assert_not_loaded(first, second, ALL, VIC_BAD_INPUT, "no field with the phase centre");
}

static void channels_are_selected_as_in_casa(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 3);
    const struct {
        const char *text;
        unsigned channels; /* a byte for each band, from the right */
    } cases[] = {{"*", 0xffffff},
                 {"0~3", 0x00ffff},
                 {" 0 , 4 ,", 0xff00ff},
                 {">0", 0xffff00},
                 {"<=2", 0x00ffff},
                 {"2:1~3;6", 0x004e00},
                 {"2 : 1 ~ 3 ; 6", 0x004e00},
                 {"*:4~56", 0xf0f0f0},
                 {"0:1~7^3,4:^2", 0x550092},
                 {"0:0~2,0:2~4", 0x00001f},
                 {"0~2:>5", 0x00c0c0},
                 {"*:1006~1101MHz", 0x0003c0},
                 {"*:1.001~1.003ghz", 0x00000e},
                 {"2:1101000kHz~1.107GHz^2", 0x00aa00},
                 {"*:1203.4MHz", 0x080000},
                 {"1.1~1.2GHz", 0xffff00}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, SPW(cases[i].text));
        unsigned found = 0;
        for (const vic_row *row = v->rows; row < v->rows + v->row_count; row += MADE_BASELINES)
            for (size_t k = 0; k < v->bands[row->band].count; k++) {
                long step = lround(v->bands[row->band].per_metre[k] * VIC_LIGHT_SPEED / 1e6) - 1000;
                const vic_complex *value =
                    made->rows[step / 100 * MADE_BASELINES].value + step % 100 * 4;
                assert_near(v->value[row->first + k].re, (value[RR].re + value[LL].re) / 2, 1e-6);
                found |= 1U << (step / 100 * 8 + step % 100);
            }
        assert_int_equal(found, cases[i].channels);
    }
    const char *missing[] = {"1", "0,7", "0:8~9", "0:1;99", "*:5~6GHz"};
    for (size_t i = 0; i < VIC_COUNT(missing); i++)
        assert_not_loaded(made, NULL, SPW(missing[i]), VIC_BAD_PARAMETER, "2 (channels 0~7, 1100~");
    const char *malformed[] = {"a", "-1", "0.5", "3~1", "0:", ":1", "0:1^0", "0:1~2m", "0-3", ","};
    for (size_t i = 0; i < VIC_COUNT(malformed); i++)
        assert_not_loaded(made, NULL, SPW(malformed[i]), VIC_BAD_PARAMETER, "is not a selection");
}

static void baselines_are_selected_by_length(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    /* 300 m is 1000.7 wavelengths in channel 0, and one more in each channel after it. */
    const struct {
        const char *text;
        size_t samples;
    } cases[] = {{"150~450", 24},        {"0.15 ~ 0.45 KM", 24}, {"150m~0.45km", 24},
                 {"<250m, >850m", 32},   {"500m:25%", 24},       {"<1003lambda", 19},
                 {">1.003 klambda", 61}, {"0~1e-3Mlambda", 16},  {"0~1glambda", 80}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_visibilities) v = load(made, NULL, UVRANGE(cases[i].text));
        assert_int_equal(v->usable_count, cases[i].samples);
    }
    assert_not_loaded(made, NULL, UVRANGE(">5km"), VIC_BAD_PARAMETER, "from 100 m to 1 km");
    const char *malformed[] = {"100", "9~1km", "1~2GHz", "1m~2klambda", "~", "1~2~3", ">", ","};
    for (size_t i = 0; i < VIC_COUNT(malformed); i++)
        assert_not_loaded(made, NULL, UVRANGE(malformed[i]), VIC_BAD_PARAMETER, "rising range");
}

static void a_source_that_cannot_restart_is_read_once(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(2, 3);
    made->source.restart = NULL;
    VIC_AUTO_PTR(vic_visibilities)
    v = load(made, NULL, ((vic_selection){.field = "11", .spw = "2"}));
    assert_int_equal(v->usable_count, BAND_SAMPLES);
    assert_near(v->rows->time, made->rows[4 * MADE_BASELINES].row.time, 0);

    made->source.observation.row_count = VIC_MAX_PART_SAMPLES;
    assert_not_loaded(made, NULL, ALL, VIC_TOO_LARGE, "the limit is 2000000000");
}

static void a_centre_that_gives_no_true_coordinates_is_refused(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    made->fields->dec = NAN;
    assert_not_loaded(made, NULL, ALL, VIC_BAD_INPUT, "no valid phase centre");
    *made->fields = (vic_field){.other_frame = "AZEL"};
    assert_not_loaded(made, NULL, ALL, VIC_BAD_INPUT, "'AZEL'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stokes_i_is_the_mean_of_the_parallel_hands),
        cmocka_unit_test(one_hand_keeps_its_own_weight),
        cmocka_unit_test(weights_of_any_size_are_kept),
        cmocka_unit_test(damaged_numbers_poison_nothing),
        cmocka_unit_test(the_default_field_is_the_first_with_usable_data),
        cmocka_unit_test(fields_are_selected_as_people_type_them),
        cmocka_unit_test(files_are_matched_by_phase_centre),
        cmocka_unit_test(channels_are_selected_as_in_casa),
        cmocka_unit_test(baselines_are_selected_by_length),
        cmocka_unit_test(a_source_that_cannot_restart_is_read_once),
        cmocka_unit_test(a_centre_that_gives_no_true_coordinates_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
