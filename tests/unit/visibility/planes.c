#include "tests/support/testing.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/visibility/made_source.h"
#include "visibility/load.h"
#include "visibility/planes.h"

#define CUBE(...) ((vic_request){.spectral = {.mode = VIC_SPECMODE_CUBE, __VA_ARGS__}})

static vic_status try_opening(made_source *made, vic_request request, vic_planes **planes,
                              vic_error *error) {
    return vic_planes_open(&(vic_source *){&made->source}, 1, &request, NULL, planes, error);
}

static vic_planes *open_planes(made_source *made, vic_request request) {
    vic_planes *planes = NULL;
    assert_ok(try_opening(made, request, &planes, &error));
    return planes;
}

static vic_dataset *read_plane(vic_planes *planes, size_t channel) {
    vic_dataset *dataset = NULL;
    assert_ok(vic_planes_read(planes, channel, 0, NULL, &dataset, &error));
    return dataset;
}

/* Any sample that is lost, doubled or moved changes it. */
static double fingerprint(const vic_dataset *dataset) {
    double sum = 0;
    for (size_t p = 0; p < dataset->part_count; p++) {
        const vic_visibilities *part = NULL;
        assert_ok(vic_dataset_part(dataset, p, &part, &error));
        double l = dataset->pointings[dataset->parts[p].pointing].l;
        for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++)
            for (size_t c = 0; c < part->bands[row->band].count; c++)
                sum += part->weight[row->first + c] * part->value[row->first + c].re *
                       cos(row->uvw[0] * part->bands[row->band].per_metre[c] + 100 * l);
    }
    return sum;
}

static void the_axis_is_laid_out_as_in_tclean(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 2);
    const struct {
        const char *spw, *start, *width;
        size_t count;
        double first, step; /* MHz; 299.792458 km/s is 1 MHz */
    } cases[] = {{"0", NULL, NULL, 8, 1000, 1},
                 {"0:2~5", "", "0", 4, 1002, 1},
                 {"0", "3", "2", 2, 1003.5, 2},
                 {"0", "5", "-2", 3, 1004.5, -2},
                 {"0", NULL, "2.5MHz", 3, 1000.75, 2.5},
                 {"0", NULL, "-2.5MHz", 3, 1006.25, -2.5},
                 {"0", "0.998GHz", NULL, 10, 998, 1},
                 {"0", "-899.377374 km/s", NULL, 4, 1003, -1},
                 {"0", "0m/s", "-599.584916km/s", 4, 1000, 2},
                 {"0", NULL, "599.584916km/s", 4, 1006.5, -2},
                 {"*", NULL, NULL, 108, 1000, 1},
                 {"*", "10", NULL, 6, 1102, 1}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        vic_request request =
            CUBE(.start = cases[i].start, .width = cases[i].width, .rest_frequency = 1e9);
        request.selection.spw = cases[i].spw;
        VIC_AUTO_PTR(vic_planes) planes = open_planes(made, request);
        vic_spectral_axis axis = vic_planes_layout(planes)->axis;
        assert_int_equal(axis.count, cases[i].count);
        assert_near(axis.start, 1e6 * cases[i].first, 1e-3);
        assert_near(axis.width, 1e6 * cases[i].step, 1e-3);
    }
    made->bands->rest_frequency = 1.004e9;
    VIC_AUTO_PTR(vic_planes)
    optical = open_planes(made, CUBE(.start = "1000km/s", .velocity_kind = VIC_VELOCITY_OPTICAL));
    assert_near(vic_planes_layout(optical)->axis.start, 1.004e9 / (1 + 1e6 / VIC_LIGHT_SPEED),
                1e-3);
}

static void an_axis_that_makes_no_sense_is_refused(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    const struct {
        vic_request request;
        vic_status status;
        const char *words;
    } cases[] = {{CUBE(.start = "2.5"), VIC_BAD_PARAMETER, "whole number of channels"},
                 {CUBE(.width = "3km"), VIC_BAD_PARAMETER, "whole number of channels"},
                 {CUBE(.start = "-20"), VIC_BAD_PARAMETER, "needs its unit"},
                 {CUBE(.width = "1km/s"), VIC_BAD_PARAMETER, "give restfreq"},
                 {CUBE(.start = "2GHz"), VIC_BAD_PARAMETER, "lies outside"},
                 {CUBE(.width = "-1GHz", .count = 2), VIC_BAD_PARAMETER, "positive frequencies"},
                 {CUBE(.width = "1Hz"), VIC_TOO_LARGE, "8000000 channels"},
                 {CUBE(.outframe = "REST"), VIC_BAD_PARAMETER, "source's frame"}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(try_opening(made, cases[i].request, &(vic_planes *){0}, &error),
                       cases[i].status, cases[i].words);
}

static void a_plane_is_interpolated_in_pieces(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    made->rows->weight[4 * 2] = 0;
    VIC_AUTO_PTR(vic_visibilities) all = NULL;
    assert_ok(vic_load_visibilities(&(vic_source *){&made->source}, 1, NULL, NULL, &all, &error));
    VIC_AUTO_PTR(vic_planes)
    planes = open_planes(made, CUBE(.start = "1003.1MHz", .width = "2.4MHz", .count = 4));
    VIC_AUTO_PTR(vic_dataset) plane = read_plane(planes, 0);
    const vic_visibilities *v = plane->whole;
    assert_int_equal(v->sample_count, 2 * MADE_BASELINES);
    assert_near(v->weight[0], 0, 0);
    for (size_t k = 1; k < v->sample_count; k++) {
        size_t below = k / 2 * MADE_CHANNELS + 2 + k % 2;
        double share = k % 2 ? 0.7 : 0.5;
        assert_near(v->bands->per_metre[k % 2] * VIC_LIGHT_SPEED, k % 2 ? 1003.7e6 : 1002.5e6,
                    1e-3);
        assert_near(v->weight[k], (1 - share) * all->weight[below] + share * all->weight[below + 1],
                    1e-5);
        assert_near(v->value[k].im,
                    (1 - share) * all->value[below].im + share * all->value[below + 1].im, 1e-5);
    }
    VIC_AUTO_PTR(vic_dataset) beyond = read_plane(planes, 2);
    assert_int_equal(beyond->usable_count + beyond->part_count, 0);
    assert_near(beyond->provenance.frequency, 1007.9e6, 1e-3);
}

static void nothing_is_interpolated_across_channels_left_out(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    vic_request request = CUBE(.start = "1000.5MHz", .count = 7);
    request.selection.spw = "0:0~2;5~7";
    VIC_AUTO_PTR(vic_planes) planes = open_planes(made, request);
    for (size_t channel = 0; channel < 7; channel++) {
        VIC_AUTO_PTR(vic_dataset) plane = read_plane(planes, channel);
        assert_int_equal(plane->usable_count, channel >= 2 && channel <= 4 ? 0 : MADE_BASELINES);
    }
}

static void a_plane_just_past_the_band_keeps_its_channel(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    VIC_AUTO_PTR(vic_visibilities) all = NULL;
    assert_ok(vic_load_visibilities(&(vic_source *){&made->source}, 1, NULL, NULL, &all, &error));
    VIC_AUTO_PTR(vic_planes)
    planes = open_planes(made, CUBE(.start = "999.95MHz", .width = "1.0125MHz", .count = 8));
    for (size_t channel = 0; channel < 8; channel += 7) {
        VIC_AUTO_PTR(vic_dataset) plane = read_plane(planes, channel);
        assert_int_equal(plane->usable_count, MADE_BASELINES);
        assert_near(plane->whole->value->re, all->value[channel].re, 0);
    }
}

static void nearest_planes_hold_each_sample_once(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 3);
    for (size_t r = 0; r < 3 * MADE_BASELINES; r++)
        made->rows[r].row.time += 1e6 * (double)(r % 7);
    for (int b = 0; b < 3; b++)
        memcpy(made->bands[b].spectral_frame, "TOPOCENT", sizeof made->bands[b].spectral_frame);
    vic_request request = CUBE(.start = "995MHz", .width = "3.33MHz", .count = 70,
                               .interpolation = VIC_INTERPOLATE_NEAREST);
    VIC_AUTO_PTR(vic_planes) planes = open_planes(made, request);
    VIC_AUTO_PTR(vic_dataset) all = NULL;
    assert_ok(vic_planes_read_all(planes, 0, VIC_ALONE, NULL, &all, &error));
    double sum = 0;
    for (size_t channel = 0; channel < 70; channel++) {
        VIC_AUTO_PTR(vic_dataset) plane = read_plane(planes, channel);
        sum += fingerprint(plane);
    }
    assert_int_equal(all->usable_count, 3 * MADE_BASELINES * MADE_CHANNELS);
    assert_near(sum, fingerprint(all), 1e-9);
}

static void turns_and_little_memory_give_the_same_planes(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(3, 1);
    vic_request request = CUBE(.start = "1007.2MHz", .width = "-0.6MHz", .count = 14);
    request.is_mosaic = true;
    double expected[14];
    VIC_AUTO_PTR(vic_planes) planes = open_planes(made, request);
    for (size_t channel = 0; channel < 14; channel++) {
        VIC_AUTO_PTR(vic_dataset) plane = read_plane(planes, channel);
        expected[channel] = fingerprint(plane);
    }
    request.memory = 1000;
    for (size_t first = 0; first < 11; first++) {
        VIC_AUTO_PTR(vic_planes) own = open_planes(made, request);
        vic_planes_take_turns(own, first, 11);
        for (size_t channel = first; channel < 14; channel += 11) {
            VIC_AUTO_PTR(vic_dataset) plane = read_plane(own, channel);
            assert_true(plane->is_streamed || expected[channel] == 0);
            assert_near(fingerprint(plane), expected[channel], 1e-6);
        }
    }
}

static void a_mosaic_keeps_pointings_and_dishes_apart(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(3, 1);
    for (int s = 0; s < MADE_STATIONS; s++)
        made->stations[s].diameter = s ? 12 : 3;
    VIC_AUTO_PTR(vic_planes)
    planes = open_planes(made, (vic_request){.is_mosaic = true, .centre_field = "11"});
    VIC_AUTO_PTR(vic_dataset) dataset = read_plane(planes, 0);
    assert_int_equal(dataset->pointing_count, 6);
    assert_int_equal(dataset->part_count, 6);
    for (size_t p = 0; p < 6; p++) {
        vic_dataset_pointing pointing = dataset->pointings[dataset->parts[p].pointing];
        double ra = p < 2 ? -0.01 : p < 4 ? 0 : 0.01;
        assert_near(pointing.l, cos(0.5) * sin(ra), 1e-12);
        assert_near(pointing.m, sin(0.5) * cos(0.5) * (cos(ra) - 1), 1e-12);
        assert_near(pointing.dish_diameter, p % 2 ? 12 : 6, 0);
        assert_int_equal(dataset->parts[p].sample_count, (p % 2 ? 6 : 4) * MADE_CHANNELS);
    }
}

/* The ranks take turns: a first round collects what each tells the others, and a second hands out
   the sums. */
static struct {
    double sums[200];
    bool is_collecting;
} exchange;

static void sum_in_turns(double *values, size_t count) {
    assert_true(count <= VIC_COUNT(exchange.sums));
    for (size_t i = 0; i < count && exchange.is_collecting; i++)
        exchange.sums[i] += values[i];
    if (!exchange.is_collecting)
        memcpy(values, exchange.sums, count * sizeof *values);
}

static double fingerprint_of_ranks(vic_planes *planes, int count, const vic_dataset *whole) {
    double sum = 0;
    memset(exchange.sums, 0, sizeof exchange.sums);
    for (int turn = 0; turn < 2 * count; turn++) {
        exchange.is_collecting = turn < count;
        vic_ranks ranks = {.rank = turn % count, .count = count, .sum_doubles = sum_in_turns};
        VIC_AUTO_PTR(vic_dataset) share = NULL;
        assert_ok(vic_planes_read_all(planes, 0, ranks, NULL, &share, &error));
        if (exchange.is_collecting)
            continue;
        assert_int_equal(share->usable_count, whole->usable_count);
        assert_int_equal(share->pointing_count, whole->pointing_count);
        assert_near(share->provenance.frequency, whole->provenance.frequency, 1e-3);
        assert_near(share->provenance.bandwidth, whole->provenance.bandwidth, 0);
        assert_near(share->provenance.start_time, whole->provenance.start_time, 0);
        sum += fingerprint(share) * share->ranks.count / count;
    }
    return sum;
}

static void ranks_share_the_rows_unless_one_would_have_none(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(3, 3);
    for (int s = 0; s < MADE_STATIONS; s++)
        made->stations[s].diameter = 12;
    for (size_t r = 0; r < 2 * MADE_BASELINES; r++)
        memset(made->rows[r].weight, 0, sizeof made->rows[r].weight);
    VIC_AUTO_PTR(vic_planes)
    planes = open_planes(made, (vic_request){.is_mosaic = true, .selection.spw = "0,2:1~2,4"});
    VIC_AUTO_PTR(vic_dataset) whole = read_plane(planes, 0);
    for (int count = 2; count <= 9; count++)
        assert_near(fingerprint_of_ranks(planes, count, whole), fingerprint(whole), 1e-9);
}

static void stations_of_one_name_are_one(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) first = make_source(1, 1);
    VIC_AUTO_PTR(made_source) second = make_source(1, 1);
    second->stations[0] = first->stations[3];
    second->stations[3] = (vic_station){.name = "New"};
    second->source.observation.station_count = 4;
    VIC_AUTO_PTR(vic_visibilities) v = NULL;
    assert_ok(vic_load_visibilities((vic_source *[]){&first->source, &second->source}, 2, NULL,
                                    NULL, &v, &error));
    const char *const names[] = {"Station no. 3", "Station no. 1", "Station no. 2", "New", "4"};
    assert_int_equal(v->station_count, MADE_STATIONS + 2);
    for (size_t r = 0; r < MADE_BASELINES; r++) {
        const vic_row *row = &v->rows[MADE_BASELINES + r];
        assert_int_equal(v->origins[row->band].file, 1);
        assert_string_equal(v->stations[row->antenna1].name, names[second->rows[r].row.antenna1]);
        assert_string_equal(v->stations[row->antenna2].name, names[second->rows[r].row.antenna2]);
    }
}

/* Texts spliced from pieces of real selections either select something or are refused by name. */
static void any_text_is_read_or_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {
        "0", "1", "12", "1e99", "-", "~", ":",   "/",    "&",          "&&",
        "!", ";", ",",  "*",    "@", "<", "^",   "[",    "]",          "(",
        ")", "'", " ",  "+",    "T", "m", "MHz", "km/s", "2017/04/27", "08:53:20"};
    VIC_AUTO_PTR(made_source) made = make_source(2, 2);
    VIC_AUTO float *draws = random_floats(7 * 6000, 9);
    size_t accepted = 0;
    for (size_t trial = 0; trial < 6000; trial++) {
        char text[100] = "";
        for (size_t k = 0; k <= trial / 7 % 7; k++)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s",
                     pieces[(size_t)fabsf(1e5f * draws[7 * trial + k]) % VIC_COUNT(pieces)]);
        vic_request request = CUBE(.rest_frequency = 1e9);
        const char **slots[] = {&request.selection.antenna, &request.selection.timerange,
                                &request.selection.field,   &request.selection.spw,
                                &request.centre_field,      &request.spectral.start,
                                &request.spectral.width};
        *slots[trial % VIC_COUNT(slots)] = text;
        VIC_AUTO_PTR(vic_planes) planes = NULL;
        vic_error error = {0};
        vic_status status = try_opening(made, request, &planes, &error);
        assert_true(status == VIC_OK || status == VIC_BAD_PARAMETER || status == VIC_TOO_LARGE);
        if (status == VIC_OK)
            vic_dataset_free(read_plane(planes, 0));
        accepted += status == VIC_OK;
    }
    assert_between(accepted, 100, 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_axis_is_laid_out_as_in_tclean),
        cmocka_unit_test(an_axis_that_makes_no_sense_is_refused),
        cmocka_unit_test(a_plane_is_interpolated_in_pieces),
        cmocka_unit_test(nothing_is_interpolated_across_channels_left_out),
        cmocka_unit_test(a_plane_just_past_the_band_keeps_its_channel),
        cmocka_unit_test(nearest_planes_hold_each_sample_once),
        cmocka_unit_test(turns_and_little_memory_give_the_same_planes),
        cmocka_unit_test(a_mosaic_keeps_pointings_and_dishes_apart),
        cmocka_unit_test(ranks_share_the_rows_unless_one_would_have_none),
        cmocka_unit_test(stations_of_one_name_are_one),
        cmocka_unit_test(any_text_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
