/* The expected values are from the measures tool of CASA 6.7. */
#include "tests/support/testing.h"

#include <erfa.h>

#include "visibility/direction.h"
#include "visibility/doppler.h"

static void doppler_factors_are_casas(void **state) {
    (void)state;
    const char *const names[] = {"GEO", "BARY", "lsrk", "LSRD", "GALACTO", "LGROUP", "CMB"};
    const struct {
        double time, speeds[VIC_COUNT(names)]; /* c (factor - 1) from TOPO, m/s */
    } cases[] = {
        {5184018000,
         {-284.041, -5747.168, -10496.565, -10200.349, 1771.871, 31706.103, -294165.958}},
        {5011260480, {-262.930, 1616.705, -3132.810, -2836.586, 9135.928, 39070.895, -286809.170}}};
    vic_station vla = {.position = {-1601185.4, -5041977.5, 3554875.9}};
    vic_observation observation = {.station_count = 2,
                                   .stations = (vic_station[]){vla, {.name = ""}}};
    double axes[3][3];
    vic_axes_of(&(vic_field){.ra = M_PI, .dec = M_PI / 6}, axes);
    vic_rest_frame site = vic_rest_frame_of("TOPOCENT", &observation);
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        for (size_t k = 0; k < VIC_COUNT(names); k++) {
            vic_rest_frame frame =
                vic_rest_frame_of(vic_spectral_frame_named(names[k]), &observation);
            double factor = vic_doppler_factor(&frame, axes[2], cases[i].time) /
                            vic_doppler_factor(&site, axes[2], cases[i].time);
            assert_near(VIC_LIGHT_SPEED * (factor - 1), cases[i].speeds[k], 0.2);
        }
}

static void directions_convert_as_in_casa(void **state) {
    (void)state;
    const struct {
        vic_frame frame;
        double ra, dec, icrs_ra, icrs_dec, milliarcsec;
    } cases[] = {{VIC_FRAME_J2000, 3, 0.5, 2.999999953308, 0.499999924910, 0.01},
                 {VIC_FRAME_J2000, 1, -1.2, 0.999999800795, -1.199999928653, 0.01},
                 {VIC_FRAME_B1950, 3, 0.5, 3.011539186823, 0.495187867115, 100},
                 {VIC_FRAME_B1950, 1, -1.2, 1.000703527319, -1.197375569112, 100}};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        double axes[3][3], expected[3];
        vic_axes_of(&(vic_field){.ra = cases[i].ra, .dec = cases[i].dec, .frame = cases[i].frame},
                    axes);
        eraS2c(cases[i].icrs_ra, cases[i].icrs_dec, expected);
        assert_below(eraSepp(axes[2], expected) / VIC_ARCSEC * 1e3, cases[i].milliarcsec);
    }
}

static void a_shift_there_and_back_changes_nothing(void **state) {
    (void)state;
    VIC_AUTO float *draws = random_floats(700, 3);
    for (const float *d = draws; d < draws + 700; d += 7) {
        vic_field a = {.ra = d[0], .dec = atanf(3 * d[1]), .frame = (d - draws) % 3};
        vic_field b = {
            .ra = d[2], .dec = d == draws ? M_PI_2 : atanf(d[3]), .frame = (d - draws) % 2};
        vic_shift there = vic_shift_between(&a, &b), back = vic_shift_between(&b, &a);
        double uvw[3] = {d[4], d[5], d[6]}, length = eraPm(uvw), delay = vic_shift_row(&there, uvw);
        assert_near(eraPm(uvw), length, 1e-12);
        assert_near(vic_shift_row(&back, uvw), -delay, 1e-12);
        for (int i = 0; i < 3; i++)
            assert_near(uvw[i], d[4 + i], 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doppler_factors_are_casas),
        cmocka_unit_test(directions_convert_as_in_casa),
        cmocka_unit_test(a_shift_there_and_back_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
