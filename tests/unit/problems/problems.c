#include "problems/problems.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "measure/gridder/gridder.h"
#include "problems/pictures.h"
#include "problems/thin.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"

enum {
    SIDE = 32,
    PIXELS = SIDE * SIDE,
    PSF_CENTRE = 2 * SIDE * SIDE + SIDE,
};

typedef struct {
    float truth[PIXELS], dirty[PIXELS], psf[4 * PIXELS];
    vic_sky_prior prior;
} problem;

static const vic_problems_settings made_up = {SIDE, .seed = 7, .made_up_share = 1};

static problem *draw(vic_problems_settings settings, uint64_t first, int count) {
    VIC_AUTO_PTR(vic_problems) problems = NULL;
    assert_ok(vic_problems_create(&settings, &problems, &error));
    problem *drawn = VIC_NEW(problem, count);
    VIC_AUTO vic_training_problem *out = VIC_NEW(vic_training_problem, count);
    VIC_AUTO uint64_t *indices = VIC_NEW(uint64_t, count);
    for (int k = 0; k < count; k++) {
        out[k] = (vic_training_problem){drawn[k].truth, drawn[k].dirty, .psf = drawn[k].psf};
        indices[k] = first + k;
    }
    vic_draw_listed_problems(problems, indices, count, out);
    for (int k = 0; k < count; k++)
        drawn[k].prior = out[k].prior;
    return drawn;
}

static void a_problem_depends_on_its_seed_and_index_alone(void **state) {
    (void)state;
    int threads = omp_get_max_threads();
    omp_set_num_threads(3);
    VIC_AUTO problem *together = draw(made_up, 100, 24);
    omp_set_num_threads(1);
    VIC_AUTO problem *later = draw(made_up, 110, 14);
    omp_set_num_threads(threads);
    assert_memory_equal(together + 10, later, 14 * sizeof *later);

    VIC_AUTO_PTR(vic_problems) problems = NULL;
    assert_ok(vic_problems_create(&made_up, &problems, &error));
    vic_training_problem out = {later->truth, later->dirty, .psf = later->psf};
    vic_draw_listed_problems(problems, (uint64_t[]){103}, 1, &out);
    assert_memory_equal(later->dirty, together[3].dirty, sizeof later->dirty);
    vic_draw_listed_problems(problems, (uint64_t[]){103 + (1ULL << 32)}, 1, &out);
    assert_above(relative_error(later->truth, together[3].truth, PIXELS), 0.5);

    vic_problems_settings reseeded = made_up;
    reseeded.seed++;
    VIC_AUTO problem *other = draw(reseeded, 100, 1);
    assert_above(relative_error(other->truth, together->truth, PIXELS), 0.5);
}

/* By a direct sum. */
static double noise_at(const problem *p, int x, int y) {
    double response = 0;
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            response +=
                (double)p->truth[j * SIDE + i] * p->psf[PSF_CENTRE + (y - j) * 2 * SIDE + (x - i)];
    return p->dirty[y * SIDE + x] - response;
}

static void the_noise_has_the_psf_as_its_covariance(void **state) {
    (void)state;
    enum {
        COUNT = 500
    };
    vic_problems_settings settings = made_up;
    settings.faultless = true;
    VIC_AUTO problem *problems = draw(settings, 0, COUNT);
    double squares = 0, differences = 0;
    for (const problem *p = problems; p < problems + COUNT; p++) {
        assert_near(p->psf[PSF_CENTRE], 1, 1e-5);
        assert_near(p->psf[PSF_CENTRE + 4 * SIDE + 3], p->psf[PSF_CENTRE - 4 * SIDE - 3], 1e-5);
        for (int at = 1; at < SIDE; at += 14) {
            double here = noise_at(p, at, at), near = noise_at(p, at + 2, at - 1);
            squares += here * here;
            differences += pow(here - near, 2) / (2 - 2 * p->psf[PSF_CENTRE - 2 * SIDE + 2]);
        }
    }
    assert_near(squares / (3 * COUNT), 1, 0.12);
    assert_near(differences / (3 * COUNT), 1, 0.12);
}

static void problems_are_as_varied_as_stated(void **state) {
    (void)state;
    enum {
        COUNT = 500
    };
    VIC_AUTO problem *problems = draw(made_up, 0, COUNT);
    double priors[3] = {0}, faulty = 0;
    float peaks[COUNT];
    for (int k = 0; k < COUNT; k++) {
        problem *p = &problems[k];
        priors[p->prior] += 1.0 / COUNT;
        peaks[k] = vic_peak(p->dirty, PIXELS);
        faulty += fabs(noise_at(p, SIDE / 2, SIDE / 2)) > 8;
        float peak = vic_peak(p->truth, PIXELS), least = vic_quantile(p->truth, PIXELS, 0);
        assert_between(peak, 1e-6, 1e10);
        if (p->prior != VIC_SKY_SIGNED) /* a point between pixels dips by up to 11% */
            assert_above(least, -0.2 * peak);
    }
    assert_near(priors[VIC_SKY_SIGNED], 0.1, 0.04);
    assert_near(priors[VIC_SKY_FILLED], 0.036, 0.025);
    assert_between(faulty / COUNT, 0.02, 0.2);
    assert_between(vic_quantile(peaks, COUNT, 0.5), 300, 1400);
    assert_between(vic_quantile(peaks, COUNT, 1), 5e4, 1.001e5);
}

/* Of the lags near the centre, where moving samples to the nearest mode matters least. */
static double psf_misfit(const float *psf, const float *expected) {
    double largest = 0;
    for (int dy = -4; dy <= 4; dy++)
        for (int i = PSF_CENTRE + dy * 2 * SIDE - 4, end = i + 8; i <= end; i++)
            largest = fmax(largest, fabsf(psf[i] - expected[i] / expected[PSF_CENTRE]));
    return largest;
}

static void some_problems_are_extreme_on_request(void **state) {
    (void)state;
    enum {
        COUNT = 400
    };
    vic_problems_settings settings = made_up;
    for (int extremes = 0; extremes < 2; extremes++) {
        settings.extremes = extremes;
        VIC_AUTO problem *drawn = draw(settings, 0, COUNT);
        int deep = 0;
        for (const problem *p = drawn; p < drawn + COUNT; p++) {
            assert_below(vic_peak(p->dirty, PIXELS), 3.01e6);
            assert_near(p->psf[PSF_CENTRE], 1, 1e-4);
            deep += vic_peak(p->dirty, PIXELS) > 1.01e5;
        }
        assert_near(deep, extremes * COUNT / 25.0, extremes ? 12 : 0.5);
    }
}

static void a_files_coverage_gives_its_psf(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe(simulation_of("eht2017", "point"));
    vic_problems_settings settings = made_up;
    settings.visibilities = data;
    settings.cell = 6e-6 * VIC_ARCSEC;
    VIC_AUTO problem *p = draw(settings, 0, 2);
    vic_geometry doubled = {2 * SIDE, 2 * SIDE, settings.cell, settings.cell};
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    float expected[4 * PIXELS];
    assert_ok(vic_gridder_create(data, doubled, 1e-4, VIC_W_IGNORED, &gridder, &error));
    assert_ok(vic_grid(gridder, data->weight, NULL, expected, &error));
    assert_below(psf_misfit(p[0].psf, expected), 0.05);
    assert_below(psf_misfit(p[1].psf, expected), 0.05);

    VIC_AUTO_PTR(vic_visibilities) thin = vic_thin_visibilities(data, 2000);
    assert_above(data->usable_count, 4000);
    assert_int_equal(thin->usable_count, 2000);
    VIC_AUTO_PTR(vic_gridder) thinned = NULL;
    assert_ok(vic_gridder_create(thin, doubled, 1e-4, VIC_W_IGNORED, &thinned, &error));
    assert_ok(vic_grid(thinned, thin->weight, NULL, expected, &error));
    assert_below(psf_misfit(p[0].psf, expected), 0.12);
}

/* The mean square baseline, from the PSF's curvature, in cycles a pixel. */
static double mean_square_frequency(const char *array, double cell) {
    vic_problems_settings settings = made_up;
    settings.array = array;
    settings.cell = cell;
    VIC_AUTO problem *problems = draw(settings, 0, 8);
    double fall = 0;
    for (const problem *p = problems; p < problems + 8; p++)
        fall += 2 - p->psf[PSF_CENTRE + 1] - p->psf[PSF_CENTRE + 2 * SIDE];
    return fall / 8 / (2 * M_PI * M_PI);
}

static void a_named_array_has_its_own_resolution(void **state) {
    (void)state;
    /* The VLA's configurations are 3.28 times apart, and B has an rms baseline of about 4 km. */
    double cell = VIC_ARCSEC, b = sqrt(mean_square_frequency("vla-b", cell));
    assert_between(b / cell * VIC_LIGHT_SPEED / 1.5e9, 2500, 4500);
    assert_near(sqrt(mean_square_frequency("vla-c", 3.28 * cell)) / b, 1, 0.05);
    assert_between(mean_square_frequency("meerkat", 0), 1e-5, 0.25); /* which is thinned */
    assert_between(mean_square_frequency("eht2017", 0), 1e-7, 0.25);
}

static vic_gallery *gallery_of(const vic_collection *collections, size_t count) {
    vic_problems_settings settings = {SIDE, .collections = collections, .collection_count = count};
    vic_gallery *gallery = NULL;
    assert_ok(vic_gallery_create(&settings, &gallery, &error));
    return gallery;
}

static void collections_are_drawn_by_their_shares_and_keep_their_pixels(void **state) {
    (void)state;
    static const float blank[PIXELS], spot[PIXELS] = {[3 * SIDE + 8] = 4e-9f};
    const float flat[6] = {5, 5, 5, 5, 5, 5};
    const vic_picture spots[] = {{blank, SIDE, SIDE}, {spot, SIDE, SIDE}}, flats[] = {{flat, 3, 2}};
    const vic_collection collections[] = {{"spots", 3, spots, 2}, {"flats", 1, flats, 1}};
    VIC_AUTO_PTR(vic_gallery) gallery = gallery_of(collections, 2);
    vic_sky_mixture skies = vic_plain_skies(gallery);
    vic_dice dice = {0};
    float image[PIXELS];
    int flat_count = 0, places[PIXELS] = {0}, orientations = 0;
    for (int k = 0; k < 400; k++) {
        assert_true(skies.paint_picture(skies.context, &dice, image));
        double sum = vic_sum(image, PIXELS);
        flat_count += sum > 2;
        assert_near(sum, sum > 2 ? PIXELS : 1, 1e-2);
        for (int i = 0; sum < 2 && i < PIXELS; i++)
            orientations += image[i] > 0.99f && !places[i]++;
    }
    assert_near(flat_count, 100, 30);
    assert_int_equal(orientations, 8);
}

static void a_large_picture_is_not_missed(void **state) {
    (void)state;
    VIC_AUTO float *pixels = VIC_NEW_ZEROED(float, 701 * 450);
    pixels[200 * 701 + 333] = 1;
    pixels[203 * 701 + 330] = -1e20f; /* counts as 0, and so does not ring */
    vic_collection collection = {"point", 1, &(vic_picture){pixels, 701, 450}, 1};
    VIC_AUTO_PTR(vic_gallery) gallery = gallery_of(&collection, 1);
    vic_sky_mixture skies = vic_varied_skies(gallery);
    vic_dice dice = {0};
    float image[PIXELS];
    int seen = 0, whole = 0;
    for (int k = 0; k < 100; k++) {
        whole += skies.paint_picture(skies.context, &dice, image);
        seen += vic_peak(image, PIXELS) > 0.05f;
        assert_below(vic_peak(image, PIXELS), 1.2);
    }
    assert_above(seen, 90);
    assert_near(whole, 50, 15);
}

#define assert_change_refused(change, status, words)                                         \
    do {                                                                                     \
        float pixels[4] = {0, 1, 0, 0};                                                      \
        vic_collection collection = {"own.fits", 1, &(vic_picture){pixels, 2, 2}, 1};        \
        vic_problems_settings s = {SIDE, .collections = &collection, .collection_count = 1}; \
        VIC_AUTO_PTR(vic_problems) problems = NULL;                                          \
        (change);                                                                            \
        assert_refused(vic_problems_create(&s, &problems, &error), status, words);           \
    } while (0)

static void bad_skies_and_settings_are_refused(void **state) {
    (void)state;
    assert_change_refused(pixels[3] = NAN, VIC_BAD_INPUT,
                          "sky 1 of own.fits has pixels that are NaN");
    assert_change_refused(pixels[3] = INFINITY, VIC_BAD_INPUT, "or infinite");
    assert_change_refused(pixels[1] = -1, VIC_BAD_INPUT, "own.fits holds no sky");
    assert_change_refused(collection.share = 0, VIC_BAD_PARAMETER, "the share of own.fits");
    assert_change_refused(s.collection_count = 0, VIC_BAD_PARAMETER, "no skies");
    assert_change_refused(s.side = 33, VIC_BAD_PARAMETER, "33 pixels wide");
    assert_change_refused(s.array = "vlaa", VIC_BAD_PARAMETER, "neither a file nor");
    assert_change_refused(s.cell = VIC_ARCSEC, VIC_BAD_PARAMETER, "a cell needs an array");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_problem_depends_on_its_seed_and_index_alone),
        cmocka_unit_test(the_noise_has_the_psf_as_its_covariance),
        cmocka_unit_test(problems_are_as_varied_as_stated),
        cmocka_unit_test(some_problems_are_extreme_on_request),
        cmocka_unit_test(a_files_coverage_gives_its_psf),
        cmocka_unit_test(a_named_array_has_its_own_resolution),
        cmocka_unit_test(collections_are_drawn_by_their_shares_and_keep_their_pixels),
        cmocka_unit_test(a_large_picture_is_not_missed),
        cmocka_unit_test(bad_skies_and_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
