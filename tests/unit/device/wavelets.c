#include "tests/support/testing.h"

#include <stdlib.h>

#include "tests/support/tensors.h"

/* For a batch; the caller frees the result. */
static float *transform(vic_device *device, bool analyse, vic_dictionary dictionary, int nx, int ny,
                        const float *in) {
    size_t pixels = (size_t)nx * ny, count = pixels * vic_basis_count(dictionary);
    size_t in_count = analyse ? pixels : count, out_count = analyse ? count : pixels;
    vic_device_wavelets *wavelets = device->make_wavelets(device, nx, ny, dictionary);
    vic_view from = vic_make_view(device, BATCH, in_count);
    vic_view to = vic_make_view(device, BATCH, out_count);
    vic_upload(device, from, in, BATCH * in_count);
    vic_fill(device, BATCH, to, NAN, out_count);
    (analyse ? device->analyse : device->synthesise)(device, BATCH, wavelets, from, to);
    float *out = VIC_NEW(float, BATCH * out_count);
    vic_download(device, out, to, BATCH * out_count);
    assert_ok(device->finish(device, &error));
    return out;
}

/* pywt.coeffs_to_array(pywt.wavedec2(image, "dbK", "periodization", 3)), at four places. */
static void check_against_pywavelets(void) {
    enum {
        NX = 32,
        NY = 16,
        PIXELS = NX * NY
    };
    static const int places[] = {NX + 2, NX + 12, 6 * NX + 3, 15 * NX + 31};
    static const float expected[VIC_MAX_WAVELET_ORDER][4] = {
        {-0.375000f, -1.000000f, -7.250000f, -2.000000f},
        {-1.347266f, 3.941997f, 6.957581f, -7.956329f},
        {-2.987859f, -6.842807f, 0.791959f, -8.200658f},
        {-2.997343f, 5.732459f, -9.342752f, -0.521325f},
        {-0.984223f, 0.028826f, 13.774614f, -2.181663f},
        {-3.563316f, 1.583575f, -8.218755f, -7.574189f},
        {-1.922434f, -0.731628f, 2.159513f, -1.182417f},
        {-1.504898f, 0.856017f, 4.133407f, 9.390016f},
    };
    float image[BATCH * PIXELS] = {0};
    for (int i = 0; i < PIXELS; i++)
        image[PIXELS + i] = (float)(i * i % 17 - 8);
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *all = transform(device, true, (vic_dictionary){VIC_SARA, 3}, NX, NY, image);
    const float *second = all + VIC_MAX_BASES * PIXELS;
    for (int k = 0; k < 4; k++) {
        assert_near(3 * second[places[k]], image[PIXELS + places[k]], 1e-5);
        for (int order = 1; order <= VIC_MAX_WAVELET_ORDER; order++)
            assert_near(3 * second[order * PIXELS + places[k]], expected[order - 1][k], 2e-5);
    }
}

static void coefficients_are_those_of_pywavelets(void **state) {
    (void)state;
    for_each_simd_level(check_against_pywavelets);
}

static double dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void check_frame(vic_dictionary dictionary, int nx, int ny) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    size_t pixels = (size_t)BATCH * nx * ny, count = pixels * vic_basis_count(dictionary);
    VIC_AUTO float *x = random_floats(pixels, 1);
    VIC_AUTO float *c = random_floats(count, 2);
    VIC_AUTO float *analysed = transform(device, true, dictionary, nx, ny, x);
    VIC_AUTO float *on_cpu = transform(cpu, true, dictionary, nx, ny, x);
    VIC_AUTO float *back = transform(device, false, dictionary, nx, ny, analysed);
    VIC_AUTO float *synthesised = transform(device, false, dictionary, nx, ny, c);
    assert_below(relative_error(analysed, on_cpu, count), 1e-6);
    assert_below(relative_error(back, x, pixels), 1e-6);
    assert_near(dot(analysed, c, count), dot(x, synthesised, pixels), 1e-5 * sqrt((double)count));
}

static void check_frames(void) {
    static const int sizes[][2] = {{2, 2}, {6, 4}, {14, 22}, {64, 64}, {150, 38}};
    static const vic_dictionary dictionaries[] = {
        {VIC_DIRAC, 1}, {1 << 8, 4}, {1 << 1, 9}, {1 << 2 | 1 << 5, 1}, {VIC_SARA, 5}};
    for (size_t size = 0; size < VIC_COUNT(sizes); size++)
        for (size_t k = 0; k < VIC_COUNT(dictionaries); k++)
            check_frame(dictionaries[k], sizes[size][0], sizes[size][1]);
}

static void synthesis_is_the_adjoint_and_the_inverse_at_any_size(void **state) {
    (void)state;
    for_each_simd_level(check_frames);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coefficients_are_those_of_pywavelets),
        cmocka_unit_test(synthesis_is_the_adjoint_and_the_inverse_at_any_size),
    };
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
