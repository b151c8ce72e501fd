/* The operations that training adds to the device table, each against a plain sum. */
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/tensors.h"

static vic_tensor_shape row_of(size_t count) {
    return (vic_tensor_shape){1, 1, (int)count, false};
}

static double dot(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static double normaliser(const float *values, int count) {
    return 1 / sqrt(dot(values, values, count) / count + VIC_NORM_EPSILON);
}

static double swish(double x) {
    return x / (1 + exp(-x));
}

/* Channel c of one pixel, normalised, and modulated unless `modulation` is NULL. */
static double seen_value(const float *pixel, int channels, const float *modulation, int c) {
    double normal = pixel[c] * normaliser(pixel, channels);
    return modulation ? swish(normal * (1.0 + modulation[c]) + modulation[channels + c]) : normal;
}

/* ---- Filters ---- */

typedef struct {
    vic_filter_shape filter;
    vic_tensor_shape in, out;
    enum {
        NO_GRADIENT,
        WRITTEN,
        ADDED
    } seen_gradient;
    bool modulated, has_bias;
} backward_case;

/* One item's arrays on the host; the weights and their gradients are those of all. */
typedef struct {
    float *seen, *out_gradient, *seen_gradient;
    float *weights, *weight_gradient, *bias_gradient;
} plain_filter;

static void pass_back_one_output(const backward_case *t, plain_filter p, int x, int y, int c) {
    vic_filter_shape f = t->filter;
    int zoom = f.shuffle ? 2 : 1, row = (c * zoom + y % zoom) * zoom + x % zoom;
    float gradient = p.out_gradient[index_of(t->out, x, y, c)];
    p.bias_gradient[row] += gradient;
    for (int tap = 0; tap < f.side * f.side; tap++) {
        int from_x = x / zoom * f.stride - f.padding + tap % f.side;
        int from_y = y / zoom * f.stride - f.padding + tap / f.side;
        bool inside = from_x >= 0 && from_y >= 0 && from_x < t->in.nx && from_y < t->in.ny;
        for (int in = 0; inside && in < f.in_channels; in++) {
            size_t pixel = index_of(t->in, from_x, from_y, in);
            int weight = (row * f.in_channels + in) * f.side * f.side + tap;
            p.weight_gradient[weight] += gradient * p.seen[pixel];
            p.seen_gradient[pixel] += gradient * p.weights[weight];
        }
    }
}

static void pass_back_plainly(const backward_case *t, plain_filter p, const float *modulation) {
    size_t in_floats = vic_tensor_floats(t->in), channels = t->in.channels;
    VIC_AUTO float *modulated = VIC_NEW(float, BATCH * in_floats);
    for (size_t i = 0; t->modulated && i < BATCH * in_floats; i++)
        modulated[i] = seen_value(p.seen + i - i % channels, channels,
                                  modulation + i / in_floats * 2 * channels, i % channels);
    p.seen = t->modulated ? modulated : p.seen;
    if (t->seen_gradient != ADDED)
        memset(p.seen_gradient, 0, BATCH * in_floats * sizeof(float));
    for (int item = 0; item < BATCH; item++) {
        for (int y = 0; y < t->out.ny; y++)
            for (int x = 0; x < t->out.nx; x++)
                for (int c = 0; c < t->out.channels; c++)
                    pass_back_one_output(t, p, x, y, c);
        p.seen += in_floats;
        p.seen_gradient += in_floats;
        p.out_gradient += vic_tensor_floats(t->out);
    }
}

static void check_backward(const backward_case *t) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *in = NULL, *modulation = NULL, *out_gradient = NULL, *seen_gradient = NULL;
    VIC_AUTO float *weights = NULL, *weight_gradient = NULL, *bias = NULL, *bias_gradient = NULL;
    /* The master arrays are the first item of these; the second must stay as it is. */
    vic_tensor_shape taps = row_of(vic_weight_count(t->filter));
    vic_tensor weight_sums = random_tensor(device, taps, &weight_gradient);
    vic_tensor bias_sums = random_tensor(device, row_of(t->filter.out_channels), &bias_gradient);
    vic_filter_parameters master = {
        .weights = vic_item_view(random_tensor(device, taps, &weights).values, 0),
        .weight_gradient = vic_item_view(weight_sums.values, 0),
    };
    if (t->has_bias) {
        master.bias = vic_item_view(random_tensor(device, bias_sums.shape, &bias).values, 0);
        master.bias_gradient = vic_item_view(bias_sums.values, 0);
    }
    vic_tensor seen = random_tensor(device, t->in, &seen_gradient);
    vic_view scales = random_tensor(device, row_of(2 * t->in.channels), &modulation).values;
    vic_filter_backward_operands operands = {
        .in = random_tensor(device, t->in, &in),
        .modulation = t->modulated ? scales : VIC_NO_VIEW,
        .out_gradient = random_tensor(device, t->out, &out_gradient),
        .seen_gradient = t->seen_gradient ? seen.values : VIC_NO_VIEW,
        .accumulate = t->seen_gradient == ADDED,
    };
    vic_filter *filter = device->make_trainable_filter(device, &t->filter, &master);
    device->refresh_filter(device, filter);
    device->filter_backward(device, BATCH, filter, &operands);

    pass_back_plainly(
        t, (plain_filter){in, out_gradient, seen_gradient, weights, weight_gradient, bias_gradient},
        modulation);
    assert_holds_products(device, weight_sums, weight_gradient);
    if (t->has_bias)
        assert_holds(device, bias_sums, bias_gradient);
    if (t->seen_gradient)
        assert_holds_products(device, seen, seen_gradient);
}

static void check_backward_filters(void) {
    static const backward_case cases[] = {
        {{16, 16, 3, 1, 1, false}, {53, 18, 16, false}, {53, 18, 16, false}, WRITTEN, true, true},
        {{32, 48, 3, 1, 1, false}, {5, 7, 32, false}, {5, 7, 48, false}, ADDED, false, false},
        {{16, 32, 3, 1, 1, false}, {1, 1, 16, false}, {1, 1, 32, false}, WRITTEN, true, true},
        {{16, 8, 3, 1, 1, true}, {10, 7, 16, false}, {20, 14, 2, true}, WRITTEN, false, true},
        {{16, 1, 3, 1, 1, false}, {9, 6, 16, false}, {9, 6, 1, false}, WRITTEN, true, true},
        {{12, 32, 4, 2, 1, false}, {74, 4, 12, true}, {37, 2, 32, false}, NO_GRADIENT, false, true},
        {{2, 16, 3, 1, 1, false}, {35, 9, 2, true}, {35, 9, 16, false}, NO_GRADIENT, false, true},
        {{64, 32, 2, 2, 0, false}, {8, 6, 64, false}, {4, 3, 32, false}, ADDED, false, false},
        {{32, 64, 1, 1, 0, true}, {4, 3, 32, false}, {8, 6, 16, false}, WRITTEN, false, false},
        {{26, 64, 1, 1, 0, false},
         {83, 1, 26, false},
         {83, 1, 64, false},
         NO_GRADIENT,
         false,
         true},
        {{48, 32, 1, 1, 0, false}, {1, 1, 48, false}, {1, 1, 32, false}, ADDED, false, true},
    };
    for (size_t k = 0; k < VIC_COUNT(cases); k++)
        check_backward(&cases[k]);
}

static void filters_pass_gradients_back(void **state) {
    (void)state;
    for_each_simd_level(check_backward_filters);
}

/* It is checked against an ordinary filter, which has its own test. */
static void a_trainable_filter_follows_its_weights_and_passes_back_through_silu(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    vic_filter_shape shape = {16, 16, 3, 1, 1, false};
    vic_tensor_shape image = {6, 5, 16, false};
    size_t count = BATCH * vic_tensor_floats(image), taps = vic_weight_count(shape);
    VIC_AUTO float *in = NULL, *out = NULL, *gradient = NULL, *sums = NULL, *weights = NULL;
    vic_view master = random_tensor(device, row_of(taps), &weights).values;
    vic_filter *filter = device->make_trainable_filter(
        device, &shape,
        &(vic_filter_parameters){.weights = vic_item_view(master, 0),
                                 .weight_gradient = vic_make_view(device, 1, taps)});
    device->refresh_filter(device, filter);
    vic_copy(device, 1, master, vic_item_view(master, 1), taps);
    device->refresh_filter(device, filter);

    vic_filter_operands plain = {.in = random_tensor(device, image, &in),
                                 .out = random_tensor(device, image, &sums)};
    device->filter(device, BATCH, device->make_filter(device, &shape, weights + taps, NULL),
                   &plain);
    vic_download(device, sums, plain.out.values, count);
    vic_filter_operands full = {.in = plain.in,
                                .out = random_tensor(device, image, &out),
                                .silu = true,
                                .before_silu = vic_make_view(device, BATCH, count / BATCH)};
    device->filter(device, BATCH, filter, &full);
    for (size_t i = 0; i < count; i++)
        out[i] = swish(sums[i]);
    assert_holds_products(device, full.out, out);

    vic_filter_backward_operands back = {.in = plain.in,
                                         .out_gradient = random_tensor(device, image, &gradient),
                                         .seen_gradient = full.out.values,
                                         .before_silu = full.before_silu};
    device->filter_backward(device, BATCH, filter, &back);
    vic_download(device, out, full.out.values, count);
    for (size_t i = 0; i < count; i++)
        gradient[i] *= (swish(sums[i] + 1e-5) - swish(sums[i] - 1e-5)) / 2e-5;
    vic_upload(device, back.out_gradient.values, gradient, count);
    back.before_silu = VIC_NO_VIEW;
    device->filter_backward(device, BATCH, filter, &back);
    assert_holds_products(device, full.out, out);
}

/* ---- Normalising ---- */

/* The slope of gradient . seen with respect to `*variable`, by a central difference. */
static double slope(const float *pixel, int channels, const float *modulation,
                    const float *gradient, float *variable) {
    float start = *variable, ends[] = {start - 1e-4f, start + 1e-4f};
    double sums[2] = {0};
    for (int k = 0; k < 2; k++) {
        *variable = ends[k];
        for (int c = 0; c < channels; c++)
            sums[k] += gradient[c] * seen_value(pixel, channels, modulation, c);
    }
    *variable = start;
    return (sums[1] - sums[0]) / (ends[1] - ends[0]);
}

static void check_normalise(bool modulated) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    vic_tensor_shape shape = {7, 5, 16, false};
    int channels = shape.channels, floats = (int)vic_tensor_floats(shape);
    VIC_AUTO float *in = NULL, *modulation = NULL, *gradient = NULL, *in_gradient = NULL;
    VIC_AUTO float *scale_gradient = NULL;
    vic_view scales = random_tensor(device, row_of(2 * channels), &modulation).values;
    vic_tensor scale_sums = random_tensor(device, row_of(2 * channels), &scale_gradient);
    vic_normalise_backward_operands operands = {
        .in = random_tensor(device, shape, &in),
        .modulation = modulated ? scales : VIC_NO_VIEW,
        .out_gradient = random_tensor(device, shape, &gradient).values,
        .in_gradient = random_tensor(device, shape, &in_gradient).values,
        .modulation_gradient = modulated ? scale_sums.values : VIC_NO_VIEW,
    };
    device->normalise_backward(device, BATCH, &operands);

    memset(scale_gradient, 0, sizeof(float) * BATCH * 2 * channels);
    for (int at = 0; at < BATCH * floats; at += channels) {
        int first = at / floats * 2 * channels;
        float *own = modulated ? modulation + first : NULL;
        for (int c = 0; c < channels; c++)
            in_gradient[at + c] += slope(in + at, channels, own, gradient + at, in + at + c);
        for (int c = 0; modulated && c < 2 * channels; c++)
            scale_gradient[first + c] += slope(in + at, channels, own, gradient + at, own + c);
    }
    assert_holds(device, (vic_tensor){shape, operands.in_gradient}, in_gradient);
    if (modulated)
        assert_holds(device, scale_sums, scale_gradient);
}

static void check_both_normalisations(void) {
    check_normalise(false);
    check_normalise(true);
}

static void normalising_matches_finite_differences(void **state) {
    (void)state;
    for_each_simd_level(check_both_normalisations);
}

/* ---- Attention ---- */

enum {
    NX = 10,
    NY = 3,
    HEAD = VIC_HEAD_CHANNELS,
    WIDTH = 2 * HEAD,
    MOST_KEYS = NX * NY + VIC_ATTENDED_TOKENS,
};

/* A query or a key, with its gradient. A key's value lies WIDTH further on. */
typedef struct {
    const float *values;
    float *gradient;
} head;

/* Adds `pull` times the gradient of the cosine-like score a . b with respect to a. */
static void pull_towards(head a, head b, double pull) {
    double of_a = normaliser(a.values, HEAD), of_b = normaliser(b.values, HEAD);
    double along = dot(a.values, b.values, HEAD) * of_a * of_a / HEAD;
    for (int c = 0; c < HEAD; c++)
        a.gradient[c] += pull * of_a * of_b / sqrt(HEAD) * (b.values[c] - along * a.values[c]);
}

static void attend_back_plainly(head query, const head *keys, int count, const float *gradient) {
    double weights[MOST_KEYS], total = 0, mean = 0;
    for (int k = 0; k < count; k++) {
        weights[k] = exp(dot(query.values, keys[k].values, HEAD) * normaliser(query.values, HEAD) *
                         normaliser(keys[k].values, HEAD) / sqrt(HEAD));
        total += weights[k];
        mean += weights[k] * dot(gradient, keys[k].values + WIDTH, HEAD);
    }
    for (int k = 0; k < count; k++) {
        double share = weights[k] / total;
        double pull = share * (dot(gradient, keys[k].values + WIDTH, HEAD) - mean / total);
        pull_towards(query, keys[k], pull);
        pull_towards(keys[k], query, pull);
        for (int c = 0; c < HEAD; c++)
            keys[k].gradient[WIDTH + c] += share * gradient[c];
    }
}

/* The queries, the pixels' keys and values, and the tokens'. */
static void attend_all_back_plainly(float *const *values, float *const *gradients, int token_count,
                                    const float *out_gradient) {
    for (int at = 0; at < BATCH * NX * NY * WIDTH; at += HEAD) {
        int item = at / (NX * NY * WIDTH), window = at / WIDTH % NX / VIC_WINDOW_SIDE, count = 0;
        head keys[MOST_KEYS];
        for (int k = -token_count; k < NX * NY; k++) {
            int part = k < 0 ? 2 : 1,
                key = k < 0 ? (item + 1) * token_count + k : item * NX * NY + k;
            int from = key * 2 * WIDTH + at % WIDTH;
            if (k < 0 || k % NX / VIC_WINDOW_SIDE == window)
                keys[count++] = (head){values[part] + from, gradients[part] + from};
        }
        attend_back_plainly((head){values[0] + at, gradients[0] + at}, keys, count,
                            out_gradient + at);
    }
}

static void check_attention(int token_count) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    vic_tensor_shape shapes[] = {
        {NX, NY, WIDTH, false}, {NX, NY, 2 * WIDTH, false}, {token_count, 1, 2 * WIDTH, false}};
    int parts = token_count ? 3 : 2;
    float *values[3] = {0}, *gradients[3] = {0};
    vic_tensor in[3] = {0}, sums[3] = {0};
    for (int k = 0; k < parts; k++) {
        in[k] = random_tensor(device, shapes[k], &values[k]);
        sums[k] = random_tensor(device, shapes[k], &gradients[k]);
        memset(gradients[k], 0, BATCH * vic_tensor_floats(shapes[k]) * sizeof(float));
    }
    VIC_AUTO float *out = NULL, *out_gradient = NULL;
    vic_attention_backward_operands operands = {
        {in[0], in[1], in[2], random_tensor(device, shapes[0], &out)},
        random_tensor(device, shapes[0], &out_gradient).values,
        sums[0].values,
        sums[1].values,
        sums[2].values,
    };
    device->attend(device, BATCH, &operands.forward);
    device->attend_backward(device, BATCH, &operands);
    attend_all_back_plainly(values, gradients, token_count, out_gradient);
    for (int k = 0; k < parts; k++) {
        assert_holds(device, sums[k], gradients[k]);
        free(values[k]);
        free(gradients[k]);
    }
}

static void check_attention_with_any_tokens(void) {
    check_attention(0);
    check_attention(5);
    check_attention(VIC_ATTENDED_TOKENS);
}

static void attention_passes_gradients_back(void **state) {
    (void)state;
    for_each_simd_level(check_attention_with_any_tokens);
}

/* ---- The rest ---- */

static void check_product(vic_product_operands p) {
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *a = NULL, *b = NULL, *out = NULL;
    vic_tensor result = random_tensor(device, row_of(p.rows * p.columns), &out);
    p.a = random_tensor(device, row_of(p.rows * p.depth), &a).values;
    p.b = random_tensor(device, row_of(p.depth * p.columns), &b).values;
    p.out = result.values;
    if (p.beta == 0)
        vic_fill(device, BATCH, p.out, NAN, p.rows * p.columns);
    device->multiply(device, BATCH, &p);
    for (int at = 0; at < BATCH * p.rows * p.columns; at++) {
        int item = at / (p.rows * p.columns), i = at / p.columns % p.rows, j = at % p.columns;
        const float *left = a + item * p.rows * p.depth, *right = b + item * p.depth * p.columns;
        double sum = 0;
        for (int k = 0; k < p.depth; k++)
            sum += (double)left[p.transpose_a ? k * p.rows + i : i * p.depth + k] *
                   right[p.transpose_b ? j * p.depth + k : k * p.columns + j];
        out[at] = p.alpha * sum + p.beta * out[at];
    }
    assert_holds_products(device, result, out);
}

static void check_products(void) {
    for (int k = 0; k < 4; k++)
        check_product((vic_product_operands){.rows = k % 3 ? 23 : 200,
                                             .columns = 37,
                                             .depth = k % 3 ? 150 : 9,
                                             .transpose_a = k & 1,
                                             .transpose_b = k & 2,
                                             .alpha = 2,
                                             .beta = k < 2 ? 0 : -3});
}

static void products_take_any_shape_and_order(void **state) {
    (void)state;
    for_each_simd_level(check_products);
}

static void each_item_can_have_its_own_kernel(void **state) {
    (void)state;
    enum {
        LAGS = 4 * NX * NY
    };
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *kernels = random_floats((BATCH + 1) * LAGS, 1), *in = NULL, *out = NULL;
    const float *own = kernels + BATCH * LAGS;
    vic_device_convolver *convolver =
        device->make_convolver(device, NX, NY, (vic_kernel){own, 2 * NX, 2 * NY});
    size_t floats = device->transfer_floats(device, convolver);
    vic_view made = vic_make_view(device, 1, floats),
             transfers = vic_make_view(device, BATCH, floats);
    for (int item = 0; item < BATCH; item++) {
        device->transform_kernel(device, convolver,
                                 (vic_kernel){kernels + item * LAGS, 2 * NX, 2 * NY}, made);
        vic_copy(device, 1, vic_item_view(transfers, item), made, floats);
    }
    vic_tensor image = random_tensor(device, (vic_tensor_shape){NX, NY, 1, true}, &in);
    vic_tensor result = random_tensor(device, image.shape, &out);
    for (int shared = 0; shared < 2; shared++) {
        device->convolve(device, BATCH, convolver, shared ? VIC_NO_VIEW : transfers, image.values,
                         result.values);
        for (int at = 0; at < BATCH * NX * NY; at++) {
            int item = at / (NX * NY);
            const float *origin = (shared ? own : kernels + item * LAGS) + NY * 2 * NX + NX;
            out[at] = 0;
            for (int from = 0; from < NX * NY; from++) {
                int lag = (at / NX % NY - from / NX) * 2 * NX + at % NX - from % NX;
                out[at] += in[item * NX * NY + from] * (origin[lag] + origin[-lag]) / 2;
            }
        }
        assert_holds(device, result, out);
    }
}

static void silu_passes_gradients_back(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *x = NULL, *gradient = NULL;
    vic_tensor sums = random_tensor(device, row_of(100), &gradient);
    VIC_MAP(device, BATCH, 100, NULL, silu_backward,
            {sums.values, random_tensor(device, sums.shape, &x).values});
    for (int i = 0; i < BATCH * 100; i++)
        gradient[i] *= (swish(x[i] + 1e-5) - swish(x[i] - 1e-5)) / 2e-5;
    assert_holds(device, sums, gradient);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_pass_gradients_back),
        cmocka_unit_test(a_trainable_filter_follows_its_weights_and_passes_back_through_silu),
        cmocka_unit_test(normalising_matches_finite_differences),
        cmocka_unit_test(attention_passes_gradients_back),
        cmocka_unit_test(products_take_any_shape_and_order),
        cmocka_unit_test(each_item_can_have_its_own_kernel),
        cmocka_unit_test(silu_passes_gradients_back),
    };
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
