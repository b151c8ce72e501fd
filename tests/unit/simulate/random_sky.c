#include "simulate/random_sky.h"

#include <string.h>

#include "base/statistics.h"
#include "simulate/sky.h"
#include "tests/support/testing.h"

enum {
    NX = 38,
    NY = 24,
    PIXELS = NX * NY,
};

static void check_ridge(void) {
    const vic_shapes *shapes = VIC_SIMD_PICK(vic_shape_loops);
    float image[PIXELS] = {0};
    vic_axes axes = {20.3f, 11.6f, {0.8f, 0.6f}, {-1.2f, 1.6f}};
    vic_patch patch = {image, NX, 0, NX, 0, NY};
    double sum = shapes->add_ridge(patch, axes, (vic_ridge){.width = 3, .power = 2}, 2);
    assert_near(sum, M_PI * 3 * 1.5, 1e-3); /* a Gaussian's integral */
    assert_near(vic_sum(image, PIXELS), 2 * sum, 1e-3);

    memset(image, 0, sizeof image);
    shapes->add_ridge(patch, axes, (vic_ridge){7, 2, 1.3f, .inside = 0.4f}, 1);
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++) {
            double dx = x - 20.3, dy = y - 11.6;
            double offset = (hypot(0.8 * dx + 0.6 * dy, 1.6 * dy - 1.2 * dx) - 7) / 2;
            assert_near(image[y * NX + x],
                        exp(-pow(fabs(offset), 1.3)) + 0.4 / (1 + exp(2 * offset)), 1e-5);
        }
}

static void a_ridge_follows_its_formula(void **state) {
    (void)state;
    for_each_simd_level(check_ridge);
}

static void noise_has_the_variance_of_its_spectrum_in_every_column(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_plane_fft) fft = vic_plane_fft_create(4, 6);
    vic_dice dice = {0};
    for (int column = 0; column < fft->columns; column++) {
        float power[3 * 6] = {0};
        for (int row = 0; row < 6; row++)
            power[3 * row + column] = 0.5f;
        double variance = 0;
        for (int k = 0; k < 1000; k++) {
            memset(fft->modes, 0, fft->mode_count * sizeof *fft->modes);
            vic_add_noise_modes(fft, power, 2, &dice);
            vic_modes_to_image(fft);
            variance += pow(vic_rms(fft->image, 24), 2) / 1000;
        }
        assert_near(variance / (column == 1 ? 24 : 12), 1, 0.06);
    }
}

static void random_skies_differ_and_have_unit_flux_at_any_size(void **state) {
    (void)state;
    float sky[PIXELS], last[PIXELS] = {1};
    for (int seed = 0; seed < 200; seed++) {
        assert_ok(vic_draw_sky("random", (vic_geometry){2, 4, 1, 1}, seed, sky, &error));
        assert_near(vic_sum(sky, 8), 1, 1e-5);
        assert_ok(vic_draw_sky("random", (vic_geometry){NX, NY, 1, 1}, seed, sky, &error));
        assert_near(vic_sum(sky, PIXELS), 1, 1e-5);
        assert_above(relative_error(sky, last, PIXELS), 0.1);
        memcpy(last, sky, sizeof sky);
        assert_above(vic_quantile(sky, PIXELS, 0), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ridge_follows_its_formula),
        cmocka_unit_test(noise_has_the_variance_of_its_spectrum_in_every_column),
        cmocka_unit_test(random_skies_differ_and_have_unit_flux_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
