#include "tests/support/testing.h"

#include <omp.h>

#include "base/statistics.h"
#include "measure/weights.h"
#include "tests/support/direct_sum.h"

static const vic_geometry GEOMETRY = {24, 16, 1e-4, 2e-4};
/* It fills the grid to its edges. */
static const scatter SAMPLES = {150, 3, {5000, 2500, 100}, 0.2, 1};

static vic_status weigh(const vic_visibilities *visibilities, vic_weighting weighting,
                        float *weight, double *sum, vic_error *failure) {
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    VIC_AUTO_PTR(vic_weighter) weighter = NULL;
    VIC_TRY(vic_dataset_of(visibilities, &data, failure));
    VIC_TRY(vic_weighter_create(data, GEOMETRY, weighting, &weighter, failure));
    vic_weight_sums sums = vic_weigh(weighter, visibilities, data->pointings, weight);
    *sum = sums.tapered;
    return vic_check_taper(weighter, sums, failure);
}

static float *weights_of(const vic_visibilities *data, vic_weighting weighting, double *sum) {
    float *weight = random_floats(data->sample_count, 2);
    assert_ok(weigh(data, weighting, weight, sum, &error));
    return weight;
}

typedef struct {
    double u, v;
} point;

static point *points_of(const vic_visibilities *data) {
    point *points = VIC_NEW(point, data->sample_count);
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++)
        for (size_t channel = 0; channel < data->bands[row->band].count; channel++) {
            double per_metre = data->bands[row->band].per_metre[channel];
            points[row->first + channel] =
                (point){row->uvw[0] * per_metre, row->uvw[1] * per_metre};
        }
    return points;
}

/* On the whole plane, which repeats beyond Nyquist. */
static size_t cell_of(point at, int sign, bool centred) {
    long x = (long)floor(sign * at.u * GEOMETRY.nx * GEOMETRY.cell_x + 0.5 * centred) +
             100L * GEOMETRY.nx;
    long y = (long)floor(sign * at.v * GEOMETRY.ny * GEOMETRY.cell_y + 0.5 * centred) +
             100L * GEOMETRY.ny;
    return y % GEOMETRY.ny * GEOMETRY.nx + x % GEOMETRY.nx;
}

static void check_formula(const vic_visibilities *data, vic_weighting weighting) {
    VIC_AUTO point *points = points_of(data);
    VIC_AUTO double *density = VIC_NEW_ZEROED(double, vic_pixel_count(GEOMETRY));
    for (size_t k = 0; k < data->sample_count; k++) {
        density[cell_of(points[k], 1, weighting.centres_cells)] += data->weight[k];
        density[cell_of(points[k], -1, weighting.centres_cells)] += data->weight[k];
    }
    double squares = 0, sum = 0;
    for (size_t cell = 0; cell < vic_pixel_count(GEOMETRY); cell++)
        squares += density[cell] * density[cell];
    double f2 = pow(5 * pow(10, -weighting.robust), 2) / (squares / (2 * data->weight_sum));

    VIC_AUTO float *weight = weights_of(data, weighting, &sum);
    for (size_t k = 0; k < data->sample_count; k++) {
        double here = density[cell_of(points[k], 1, weighting.centres_cells)];
        double divisor = weighting.scheme == VIC_UNIFORM ? here : 1 + here * f2;
        double expected = data->weight[k] > 0 ? data->weight[k] / divisor : 0;
        assert_near(weight[k], expected, 1e-6 * expected);
    }
    assert_near(sum, vic_sum(weight, data->sample_count), 1e-12 * sum);
}

static void check_schemes(scatter samples, float scale) {
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(samples);
    for (size_t k = 0; k < data->sample_count; k++)
        data->weight[k] *= scale;
    recount_weights(data);
    check_formula(data, (vic_weighting){.scheme = VIC_UNIFORM});
    check_formula(data, (vic_weighting){.scheme = VIC_UNIFORM, .centres_cells = true});
    check_formula(data, (vic_weighting){.scheme = VIC_BRIGGS, .centres_cells = true});
    for (int halves = -4; halves <= 4; halves++)
        check_formula(data, (vic_weighting){.scheme = VIC_BRIGGS, .robust = halves / 2.0});
}

static void uniform_and_briggs_follow_tclean_at_any_scale_of_weight(void **state) {
    (void)state;
    check_schemes(SAMPLES, 1);
    check_schemes(SAMPLES, 1e-12F);
    check_schemes(SAMPLES, 1e13F);
}

static void long_rows_beyond_nyquist_count_where_they_alias(void **state) {
    (void)state;
    check_schemes((scatter){6, 700, {4e4, 4e4, 0}, 0.3, 3}, 1);
}

static void natural_weights_are_the_stored_ones(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(SAMPLES);
    double sum = 0;
    VIC_AUTO float *weight = weights_of(data, (vic_weighting){.scheme = VIC_NATURAL}, &sum);
    assert_memory_equal(weight, data->weight, data->sample_count * sizeof *weight);
    assert_near(sum, data->weight_sum, 1e-12 * sum);
}

static void the_taper_is_the_transform_of_its_gaussian_on_the_sky(void **state) {
    (void)state;
    vic_geometry sky = {48, 48, 3e-5, 3e-5};
    vic_weighting tapered = {VIC_BRIGGS, 0.5, .taper = {2.4e-4, 1.2e-4, 30 * VIC_DEGREE}};
    VIC_AUTO float *blob = VIC_NEW_ZEROED(float, vic_pixel_count(sky));
    blob[24 * 48 + 24] = (float)(1 / vic_beam_area(tapered.taper, sky));
    assert_ok(vic_convolve_with_beam(tapered.taper, sky, blob, blob, &error));

    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(SAMPLES);
    double sum = 0;
    VIC_AUTO float *plain =
        weights_of(data, (vic_weighting){VIC_BRIGGS, 0.5, .taper = {0, 0, 0}}, &sum);
    VIC_AUTO float *weight = weights_of(data, tapered, &sum);
    for (const vic_row *row = data->rows; row < data->rows + 40; row++) {
        double transform = 0;
        for (size_t pixel = 0; pixel < vic_pixel_count(sky); pixel++)
            transform += blob[pixel] * creal(fringe_at(data, row, 1, sky, pixel, false));
        size_t k = row->first + 1;
        assert_near(weight[k], plain[k] * transform, 1e-5 * plain[k]);
    }
    assert_near(sum, vic_sum(weight, data->sample_count), 1e-12 * sum);
}

static void weights_do_not_depend_on_the_thread_count(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities)
    data = scattered_visibilities((scatter){5000, 5, {3000, 900, 0}, 0.1, 4});
    vic_weighting weighting = {VIC_BRIGGS, 0, .taper = {1e-4, 1e-4, 0}};
    double sums[2];
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    VIC_AUTO float *one = weights_of(data, weighting, &sums[0]);
    omp_set_num_threads(3);
    VIC_AUTO float *three = weights_of(data, weighting, &sums[1]);
    omp_set_num_threads(threads);
    assert_memory_equal(one, three, data->sample_count * sizeof *one);
    assert_memory_equal(&sums[0], &sums[1], sizeof *sums);
}

static void refuses_a_wild_robust_and_a_taper_that_leaves_nothing(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(SAMPLES);
    VIC_AUTO float *weight = VIC_NEW(float, data->sample_count);
    vic_weighting wild = {.scheme = VIC_BRIGGS, .robust = 3}, wide = {.taper = {1, 1, 0}};
    double sum = 0;
    assert_refused(weigh(data, wild, weight, &sum, &error), VIC_BAD_PARAMETER, "robust");
    assert_refused(weigh(data, wide, weight, &sum, &error), VIC_BAD_PARAMETER, "taper");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_and_briggs_follow_tclean_at_any_scale_of_weight),
        cmocka_unit_test(long_rows_beyond_nyquist_count_where_they_alias),
        cmocka_unit_test(natural_weights_are_the_stored_ones),
        cmocka_unit_test(the_taper_is_the_transform_of_its_gaussian_on_the_sky),
        cmocka_unit_test(weights_do_not_depend_on_the_thread_count),
        cmocka_unit_test(refuses_a_wild_robust_and_a_taper_that_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
