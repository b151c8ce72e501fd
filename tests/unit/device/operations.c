/* Each operation of the device table against a plain sum in double precision. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/elementary.h"
#include "base/statistics.h"
#include "convolve/spectrum.h"
#include "tests/support/tensors.h"

static double silu(double x) {
    return x / (1 + exp(-x));
}

static double norm_of(const float *values, int count) {
    return sqrt(pow(vic_rms(values, count), 2) + VIC_NORM_EPSILON);
}

typedef struct {
    vic_filter_shape filter;
    vic_tensor_shape in, out;
    bool modulated, silu, accumulate;
} filter_case;

static void modulate(vic_tensor_shape shape, float *values, const float *modulation) {
    for (int pixel = 0; pixel < shape.nx * shape.ny; pixel++, values += shape.channels) {
        double norm = norm_of(values, shape.channels);
        for (int c = 0; c < shape.channels; c++)
            values[c] =
                silu(values[c] / norm * (1 + modulation[c]) + modulation[shape.channels + c]);
    }
}

static double filter_sum(const filter_case *t, const float *in, const float *taps, int x, int y) {
    vic_filter_shape f = t->filter;
    double sum = 0;
    for (int c = 0; c < f.in_channels; c++)
        for (int tap = 0; tap < f.side * f.side; tap++, taps++) {
            int from_x = x * f.stride - f.padding + tap % f.side;
            int from_y = y * f.stride - f.padding + tap / f.side;
            if (f.padding && (from_x < 0 || from_y < 0 || from_x >= t->in.nx || from_y >= t->in.ny))
                continue;
            sum += *taps * in[index_of(t->in, VIC_MIN(from_x, t->in.nx - 1),
                                       VIC_MIN(from_y, t->in.ny - 1), c)];
        }
    return sum;
}

static void filter_plainly(const filter_case *t, const float *in, const float *weights,
                           const float *bias, float *out) {
    int zoom = t->filter.shuffle ? 2 : 1;
    int taps = t->filter.in_channels * t->filter.side * t->filter.side;
    for (int y = 0; y < t->out.ny; y++)
        for (int x = 0; x < t->out.nx; x++)
            for (int c = 0; c < t->out.channels; c++) {
                int k = (c * zoom + y % zoom) * zoom + x % zoom;
                double sum = bias[k] + filter_sum(t, in, weights + k * taps, x / zoom, y / zoom);
                float *to = out + index_of(t->out, x, y, c);
                *to = (t->silu ? silu(sum) : sum) + (t->accumulate ? *to : 0);
            }
}

static void check_filter(const filter_case *t) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    vic_filter_shape f = t->filter;
    VIC_AUTO float *in = NULL, *out = NULL, *modulation = NULL;
    VIC_AUTO float *weights = random_floats(f.out_channels * f.in_channels * f.side * f.side, 1);
    VIC_AUTO float *bias = random_floats(f.out_channels, 2);
    vic_filter_operands operands = {.in = random_tensor(device, t->in, &in),
                                    .out = random_tensor(device, t->out, &out),
                                    .silu = t->silu};
    if (t->accumulate)
        operands.addend = operands.out.values;
    if (t->modulated)
        operands.modulation =
            random_tensor(device, (vic_tensor_shape){1, 1, 2 * f.in_channels, false}, &modulation)
                .values;
    device->filter(device, BATCH, device->make_filter(device, &f, weights, bias), &operands);

    for (int item = 0; item < BATCH; item++) {
        if (t->modulated)
            modulate(t->in, in + item * vic_tensor_floats(t->in),
                     modulation + item * 2 * f.in_channels);
        filter_plainly(t, in + item * vic_tensor_floats(t->in), weights, bias,
                       out + item * vic_tensor_floats(t->out));
    }
    assert_holds_products(device, operands.out, out);
}

static void check_filters(void) {
    static const filter_case cases[] = {
        {{16, 32, 3, 1, 1, false}, {37, 18, 16, false}, {37, 18, 32, false}, true, true, false},
        {{32, 48, 3, 1, 1, false}, {13, 11, 32, false}, {13, 11, 48, false}, false, false, true},
        {{16, 32, 3, 1, 1, false}, {1, 1, 16, false}, {1, 1, 32, false}, true, false, true},
        {{16, 8, 3, 1, 1, true}, {26, 15, 16, false}, {52, 30, 2, true}, false, false, false},
        {{12, 32, 4, 2, 1, false}, {74, 6, 12, true}, {37, 3, 32, false}, false, false, false},
        {{12, 32, 4, 2, 1, false}, {2, 2, 12, true}, {1, 1, 32, false}, false, false, false},
        {{16, 32, 2, 2, 0, false}, {7, 5, 16, false}, {4, 3, 32, false}, false, false, false},
        {{16, 128, 1, 1, 0, true}, {4, 3, 16, false}, {7, 5, 32, false}, false, false, true},
        {{26, 64, 1, 1, 0, false}, {64, 1, 26, false}, {64, 1, 64, false}, false, true, false},
    };
    for (size_t k = 0; k < VIC_COUNT(cases); k++)
        check_filter(&cases[k]);
}

static void filters_match_a_direct_sum(void **state) {
    (void)state;
    for_each_simd_level(check_filters);
}

enum {
    NX = 11,
    NY = 9,
    WIDTH = 2 * VIC_HEAD_CHANNELS,
    TOKENS = 5,
};

static void attend_plainly(const float *query, const float *keys, const float *token_keys,
                           int pixel, float *out) {
    double total = 0, mixture[VIC_HEAD_CHANNELS] = {0};
    for (int k = -TOKENS; k < NX * NY; k++) {
        if (k >= 0 && (k % NX / VIC_WINDOW_SIDE != pixel % NX / VIC_WINDOW_SIDE ||
                       k / NX / VIC_WINDOW_SIDE != pixel / NX / VIC_WINDOW_SIDE))
            continue;
        const float *key = k < 0 ? token_keys + (k + TOKENS) * 2 * WIDTH : keys + k * 2 * WIDTH;
        double score = 0;
        for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
            score += query[c] * key[c];
        double weight = exp(score / norm_of(query, VIC_HEAD_CHANNELS) /
                            norm_of(key, VIC_HEAD_CHANNELS) / sqrt(VIC_HEAD_CHANNELS));
        total += weight;
        for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
            mixture[c] += weight * key[WIDTH + c];
    }
    for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
        out[c] = mixture[c] / total;
}

static void check_attention(void) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *queries = NULL, *keys = NULL, *token_keys = NULL, *out = NULL;
    vic_attention_operands operands = {
        random_tensor(device, (vic_tensor_shape){NX, NY, WIDTH, false}, &queries),
        random_tensor(device, (vic_tensor_shape){NX, NY, 2 * WIDTH, false}, &keys),
        random_tensor(device, (vic_tensor_shape){TOKENS, 1, 2 * WIDTH, false}, &token_keys),
        random_tensor(device, (vic_tensor_shape){NX, NY, WIDTH, false}, &out),
    };
    device->attend(device, BATCH, &operands);
    for (int at = 0; at < BATCH * NX * NY * WIDTH; at += VIC_HEAD_CHANNELS) {
        int item = at / (NX * NY * WIDTH), head = at % WIDTH;
        attend_plainly(queries + at, keys + item * NX * NY * 2 * WIDTH + head,
                       token_keys + item * TOKENS * 2 * WIDTH + head, at / WIDTH % (NX * NY),
                       out + at);
    }
    assert_holds(device, operands.out, out);

    device->normalise(device, BATCH, operands.queries, operands.out);
    for (int at = 0; at < BATCH * NX * NY * WIDTH; at++)
        out[at] = queries[at] / norm_of(queries + at / WIDTH * WIDTH, WIDTH);
    assert_holds(device, operands.out, out);
}

static void attention_handles_partial_windows(void **state) {
    (void)state;
    for_each_simd_level(check_attention);
}

static void check_blur(void) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *in = NULL, *out = NULL;
    vic_tensor image = random_tensor(device, (vic_tensor_shape){NX, NY, 1, true}, &in);
    vic_tensor blurred = random_tensor(device, image.shape, &out);
    device->blur(device, BATCH, NX, NY, 2, image.values, blurred.values);
    for (int at = 0; at < BATCH * NX * NY; at++) {
        const float *plane = in + at / (NX * NY) * NX * NY;
        double sum = 0, total = 0;
        for (int dy = -6; dy <= 6; dy++)
            for (int dx = -6; dx <= 6; dx++) {
                int x = VIC_CLAMP(at % NX + dx, 0, NX - 1);
                int y = VIC_CLAMP(at / NX % NY + dy, 0, NY - 1);
                double tap = exp(-(dx * dx + dy * dy) / 8.0);
                sum += tap * plane[y * NX + x];
                total += tap;
            }
        out[at] = sum / total;
    }
    assert_holds(device, blurred, out);
}

static void blurs_repeat_the_edge(void **state) {
    (void)state;
    for_each_simd_level(check_blur);
}

static void peak_power_is_that_of_the_worst_window(void **state) {
    (void)state;
    int nx = 3 * VIC_POWER_TILE, ny = 10;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *values = VIC_NEW(float, BATCH * nx * ny);
    for (int i = 0; i < BATCH * nx * ny; i++)
        values[i] = i >= nx * ny ? 2 : (const float[]){1, -3, 5}[i % nx / VIC_POWER_TILE];
    vic_view image = vic_make_view(device, BATCH, nx * ny);
    vic_upload(device, image, values, BATCH * nx * ny);
    double results[BATCH][VIC_REGISTER_COUNT];
    vic_buffer *registers = device->make_buffer(device, sizeof results);
    device->peak_power(device, BATCH, nx, ny, 2, image, registers, 1);
    device->peak_power(device, BATCH, nx, ny, 4, image, registers, 2);
    device->download(device, results, registers, 0, sizeof results);
    assert_near(results[0][1], (9 + 25) / 2.0, 1e-5);
    assert_near(results[0][2], (1 + 9 + 25) / 3.0, 1e-5);
    assert_near(results[1][1], 4, 1e-5);
}

static void binned_power_matches_a_direct_transform(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *in = NULL, *out = NULL;
    vic_tensor image = random_tensor(device, (vic_tensor_shape){NX, NY, 1, true}, &in);
    vic_tensor sums = random_tensor(device, (vic_tensor_shape){7, 1, 1, true}, &out);
    vic_spectrum_grid grid = vic_spectrum_grid_of(NX, NY);
    VIC_AUTO uint8_t *bin = VIC_NEW(uint8_t, grid.cell_count);
    float expected[BATCH * 7] = {0};
    for (int cell = 0; cell < (int)grid.cell_count; cell++) {
        bin[cell] = cell / 3 % 7;
        int i = cell / grid.length_y, j = cell % grid.length_y;
        for (int item = 0; item < BATCH; item++) {
            double re = 0, im = 0;
            for (int y = 0; y < NY; y++)
                for (int x = 0; x < NX; x++) {
                    double turns = (double)i * x / grid.length_x + (double)j * y / grid.length_y;
                    re += in[(item * NY + y) * NX + x] * cos(2 * M_PI * turns);
                    im += in[(item * NY + y) * NX + x] * sin(2 * M_PI * turns);
                }
            expected[item * 7 + bin[cell]] += re * re + im * im;
        }
    }
    device->bin_power(device, BATCH, device->make_binner(device, NX, NY, bin, 7), image.values,
                      sums.values);
    assert_holds(device, sums, expected);
}

static void noise_is_keyed_by_chain_and_not_by_place_in_the_batch(void **state) {
    (void)state;
    size_t count = 20000;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *both = NULL, *second = VIC_NEW(float, count);
    vic_view v = random_tensor(device, (vic_tensor_shape){count, 1, 1, true}, &both).values;
    VIC_MAP(device, 2, count, NULL, add_noise, {v, v, v, v, v}, .constants = {0, 0, 0, 3},
            .key = {9, 4, 1});
    vic_download(device, both, v, 2 * count);
    VIC_MAP(device, 1, count, NULL, add_noise, {v, v, v, v, v}, .constants = {0, 0, 0, 3},
            .key = {9, 5, 1});
    vic_download(device, second, v, count);
    assert_memory_equal(second, both + count, count * sizeof *second);
    assert_near(vic_rms(both, 2 * count), 3, 0.04);
    assert_near(relative_error(both, second, count), M_SQRT2, 0.04);
}

/* Enough elements for many pieces. The second map reads the register that it writes. */
static void sums_and_largest_values_stay_in_registers(void **state) {
    (void)state;
    size_t count = 300001;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *x = NULL;
    vic_view in = random_tensor(device, (vic_tensor_shape){count, 1, 1, true}, &x).values;
    vic_view a = vic_make_view(device, BATCH, count), b = vic_make_view(device, BATCH, count);
    double results[BATCH][VIC_REGISTER_COUNT];
    vic_buffer *registers = device->make_buffer(device, sizeof results);
    vic_view s = vic_make_view(device, 1, count);
    vic_fill(device, 1, s, 1, count);
    VIC_MAP(device, BATCH, count, registers, solve_begin, {a, in, s}, .largest = 1, .sum = 2);
    VIC_MAP(device, BATCH, count, registers, solve_begin, {a, in, s}, .largest = 2);
    VIC_MAP(device, BATCH, count, registers, solve_scale, {a, s, b, b, in, in}, .scalars = {2},
            .sum = 2);
    for (int item = 0; item < BATCH; item++) {
        device->download(device, &results[item][1], registers,
                         sizeof(double) * (item * VIC_REGISTER_COUNT + 1), sizeof(double[2]));
        double peak = vic_peak(x + item * count, count), rms = vic_rms(x + item * count, count);
        assert_true(results[item][1] == peak);
        assert_near(results[item][2] / count / pow(rms / peak, 2), 1, 1e-6);
    }
}

typedef struct {
    vic_device *device;
    vic_view x;
    size_t factor;
} scaling;

static void scale(const void *context) {
    const scaling *s = context;
    VIC_MAP(s->device, 1, 1, NULL, combine, {s->x, s->x, s->x}, .constants = {s->factor, 0});
}

static void repeated_work_follows_its_context_and_its_data(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    scaling s = {device, vic_make_view(device, 1, 1), 0};
    for (int turn = 0; turn < 12; turn++) {
        float x = (float)turn;
        s.factor = 2 + turn % 3;
        vic_upload(device, s.x, &x, 1);
        device->repeat(device, scale, &s, sizeof s);
        vic_download(device, &x, s.x, 1);
        assert_int_equal(x, turn * s.factor);
    }
}

static void elementary_functions_match_libm(void **state) {
    (void)state;
    for (int k = -3000; k <= 3000; k++) {
        float x = (float)k / 40;
        double exact = x, power = expf(x);
        assert_near(vic_exp(x) / exp(exact), 1, 4e-7);
        assert_near(vic_log(power), log(power), 2e-7 * (1 + fabs(exact)));
        assert_near(vic_asinh(x), asinh(exact), 6e-7);
        assert_near(vic_sinh(x), sinh(exact), 5e-7 * cosh(exact));
        assert_near(vic_tanh(x), tanh(exact), 3e-7);
    }
    assert_true(vic_tanh(1e30f) == 1);
    assert_near(vic_silu(-1e4f), 0, 1e-30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_match_a_direct_sum),
        cmocka_unit_test(attention_handles_partial_windows),
        cmocka_unit_test(blurs_repeat_the_edge),
        cmocka_unit_test(peak_power_is_that_of_the_worst_window),
        cmocka_unit_test(binned_power_matches_a_direct_transform),
        cmocka_unit_test(noise_is_keyed_by_chain_and_not_by_place_in_the_batch),
        cmocka_unit_test(sums_and_largest_values_stay_in_registers),
        cmocka_unit_test(repeated_work_follows_its_context_and_its_data),
        cmocka_unit_test(elementary_functions_match_libm),
    };
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
