/* auto-multithresh, alone and within CLEAN. */
#include <string.h>

#include "base/statistics.h"
#include "mask/morphology.h"
#include "tests/unit/clean/observation.h"

#define NOISE 1e-3

enum {
    NX = 128,
    NY = 96,
    PIXELS = NX * NY,
};

static const vic_automask_settings tcleans = {
    3, 5, 1.5, 0, 1, 0.3, 0.01, -1, 75, true, .fastnoise = true};

static void read_picture(const char *picture, uint8_t *mask) {
    for (size_t i = 0; picture[i]; i++)
        mask[i] = picture[i] == '#';
}

static void islands_are_pruned_and_grown(void **state) {
    (void)state;
    vic_geometry geometry = {.nx = 8, .ny = 3};
    const char *picture = "##.#..##"
                          "#.#.#..#"
                          "###..###";
    uint8_t mask[24], seeds[24] = {[0] = 1, [3] = 1, [13] = 1}, expected[24];
    uint32_t queue[24];
    read_picture(picture, mask);
    vic_prune_mask(geometry, 6.5, queue, mask);
    read_picture("##......"
                 "#.#....."
                 "###.....",
                 expected);
    assert_memory_equal(mask, expected, sizeof mask);

    read_picture(picture, mask);
    vic_grow_mask(geometry, seeds, 2, queue, mask);
    read_picture("##.#...."
                 "#...#..."
                 "#....##.",
                 expected);
    assert_memory_equal(mask, expected, sizeof mask);
}

static observation *observe_sources(void) {
    observation *o = observation_create(NX, NY, 5000, 1);
    add_gaussian(o, 20, 20, 0, 1);
    add_gaussian(o, 100, 30, 0, 0.02);
    add_gaussian(o, 60, 60, 4, 0.5);
    add_gaussian(o, 110, 80, 0, -0.05);
    observe(o, NOISE);
    return o;
}

static vic_outcome clean_within(observation *o, vic_automask_settings automask, double threshold,
                                uint8_t *mask) {
    vic_clean_settings settings = default_settings(VIC_MULTISCALE);
    settings.threshold = threshold;
    settings.automask = &automask;
    vic_outcome outcome = {0};
    assert_ok(vic_clean_and_mask(&o->problem, &settings, mask, &outcome, &error));
    for (size_t i = 0; i < PIXELS; i++)
        assert_true(mask[i] || o->problem.model[i] == 0);
    return outcome;
}

static void the_mask_follows_the_residual_down(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observe_sources();
    uint8_t mask[PIXELS];
    for (int to_noise = 0; to_noise <= 1; to_noise++) {
        observe(o, NOISE);
        vic_outcome outcome = clean_within(o, tcleans, to_noise ? 0 : 2 * NOISE, mask);
        assert_int_equal(outcome.stop_reason, to_noise ? VIC_STOP_NOISE : VIC_STOP_THRESHOLD);
        assert_true(mask[20 * NX + 20] && mask[30 * NX + 100] && mask[60 * NX + 70]);
        assert_false(mask[80 * NX + 110]);
        assert_below(outcome.rounds[0].start.mask_pixels, 150);
        assert_between(vic_mask_size(mask, PIXELS), 400, 1000);
        assert_near(vic_sum(o->problem.model, PIXELS), 1.5, 0.04);
    }
}

static void absorption_is_masked_on_request_and_in_signed_planes(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observe_sources();
    uint8_t mask[PIXELS];
    for (int is_signed = 0; is_signed <= 1; is_signed++) {
        vic_automask_settings settings = tcleans;
        settings.negativethreshold = is_signed ? 0 : 7;
        settings.fastnoise = is_signed;
        o->problem.is_signed = is_signed;
        observe(o, NOISE);
        clean_within(o, settings, 2 * NOISE, mask);
        assert_near(o->problem.residual[80 * NX + 110], 0, 2.1 * NOISE);
    }
}

static void a_given_mask_is_the_limit_or_the_start(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observe_sources();
    uint8_t given[PIXELS], mask[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        given[i] = i % NX < 40;
    o->problem.mask = given;
    for (int is_start = 0; is_start <= 1; is_start++) {
        vic_automask_settings settings = tcleans;
        settings.starts_from_mask = is_start;
        observe(o, NOISE);
        clean_within(o, settings, 5 * NOISE, mask);
        assert_true(mask[20 * NX + 20]);
        assert_int_equal(mask[60 * NX + 60], is_start);
        assert_int_equal(mask[90 * NX + 5], is_start);
    }
}

static void noise_and_empty_planes_get_no_mask(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(NX, NY, 1000, 2);
    uint8_t mask[PIXELS];
    for (int has_noise = 0; has_noise <= 1; has_noise++) {
        observe(o, has_noise * NOISE);
        assert_int_equal(clean_within(o, tcleans, NOISE, mask).stop_reason, VIC_STOP_EMPTY_MASK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(islands_are_pruned_and_grown),
        cmocka_unit_test(the_mask_follows_the_residual_down),
        cmocka_unit_test(absorption_is_masked_on_request_and_in_signed_planes),
        cmocka_unit_test(a_given_mask_is_the_limit_or_the_start),
        cmocka_unit_test(noise_and_empty_planes_get_no_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
