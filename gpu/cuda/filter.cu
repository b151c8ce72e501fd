/* Learned convolutions, forward and backward. Tensors stay in float between operations. A kernel
   stages the input as bf16, a library multiplies, and another kernel finishes the output.

   A padded 3 x 3 filter goes to cuDNN. For any other, each output pixel's patch of the input is
   staged as one row of a matrix, which goes to cuBLAS. */
#include "gpu/cuda/channels.cuh"

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;

/* Channels are padded with zeros to a multiple of this, as tensor cores want. */
constexpr int GROUP = 8;

struct alignas(GROUP * sizeof(bf16)) group {
    bf16 channel[GROUP];
};

struct vic_filter {
    vic_filter_shape shape;
    vic_filter_parameters parameters;
    bool is_convolution;
    int in, out;   /* channels, padded */
    bf16 *weights; /* [out][y][x][in] */
};

/* A filter at work. Its products are for nx x ny pixels, before any shuffle. */
struct work {
    vic_filter f;
    int batch, nx, ny;
    int side, stride, padding; /* of the patch that is staged for a pixel */

    __host__ __device__ size_t pixels() const {
        return size_t(nx) * ny;
    }
    __host__ __device__ size_t rows() const {
        return batch * pixels();
    }
    __host__ __device__ size_t row(int item, int x, int y) const {
        return item * pixels() + size_t(y) * nx + x;
    }
    __host__ __device__ int depth() const {
        return side * side * f.in;
    }
};

static work work_of(const vic_filter *f, int batch, vic_tensor_shape out) {
    int zoom = f->shape.shuffle ? 2 : 1;
    work w = {*f, batch, VIC_CEIL_DIV(out.nx, zoom), VIC_CEIL_DIV(out.ny, zoom), 1, 1, 0};
    if (!f->is_convolution) {
        w.side = f->shape.side;
        w.stride = f->shape.stride;
        w.padding = f->shape.padding;
    }
    return w;
}

static __device__ size_t index_of(vic_tensor_shape s, int x, int y, int channel) {
    size_t pixel = size_t(y) * s.nx + x;
    return s.planar ? size_t(channel) * s.nx * s.ny + pixel : pixel * s.channels + channel;
}

static __host__ __device__ size_t weight_count(const vic_filter &f) {
    return size_t(f.out) * f.shape.side * f.shape.side * f.in;
}

/* Where the master arrays have the weight that is packed at `tap` * f.in + `in` of row `out`. */
static __device__ size_t master_index(const vic_filter &f, int out, int tap, int in) {
    return (size_t(out) * f.shape.in_channels + in) * f.shape.side * f.shape.side + tap;
}

void vic_card_refresh_filter(vic_device *device, vic_filter *filter) {
    const vic_filter f = *filter;
    int depth = f.shape.side * f.shape.side * f.in;
    for_each(card_of(device), 1, f.out, depth, [=] __device__(int, int out, int k) {
        int tap = k / f.in, in = k % f.in;
        bool is_real = out < f.shape.out_channels && in < f.shape.in_channels;
        f.weights[size_t(out) * depth + k] = __float2bfloat16(
            is_real ? floats(f.parameters.weights, 0)[master_index(f, out, tap, in)] : 0);
    });
}

vic_filter *vic_card_make_trainable_filter(vic_device *device, const vic_filter_shape *shape,
                                           const vic_filter_parameters *parameters) {
    vic_filter f = {*shape,
                    *parameters,
                    shape->side == 3 && shape->stride == 1 && shape->padding == 1,
                    VIC_ROUND_UP(shape->in_channels, GROUP),
                    VIC_ROUND_UP(shape->out_channels, GROUP),
                    nullptr};
    vic_card *card = card_of(device);
    f.weights = static_cast<bf16 *>(vic_card_keep(card, nullptr, weight_count(f) * sizeof(bf16)));
    return keep(card, f);
}

vic_filter *vic_card_make_filter(vic_device *device, const vic_filter_shape *shape,
                                 const float *weights, const float *bias) {
    vic_card *card = card_of(device);
    size_t count = size_t(shape->out_channels) * shape->in_channels * shape->side * shape->side;
    float *master = scratch<float>(card, VIC_SCRATCH_SPARE, count);
    vic_card_upload(card, master, weights, count * sizeof *weights);
    vic_filter_parameters parameters = {};
    parameters.weights.buffer = reinterpret_cast<vic_buffer *>(master);
    if (bias)
        parameters.bias.buffer = static_cast<vic_buffer *>(
            vic_card_keep(card, bias, shape->out_channels * sizeof *bias));
    vic_filter *filter = vic_card_make_trainable_filter(device, shape, &parameters);
    if (filter) {
        vic_card_refresh_filter(device, filter);
        filter->parameters.weights = {};
    }
    return filter;
}

static void stage_patches(vic_card *card, work w, vic_tensor in, group *staged) {
    int per_tap = w.f.in / GROUP, per_row = w.depth() / GROUP;
    for_each(card, w.batch, w.pixels(), per_row, [=] __device__(int item, int pixel, int k) {
        int tap = k / per_tap, first = k % per_tap * GROUP;
        int x = pixel % w.nx * w.stride - w.padding + tap % w.side;
        int y = pixel / w.nx * w.stride - w.padding + tap / w.side;
        bool is_inside = !w.padding || (x >= 0 && y >= 0 && x < in.shape.nx && y < in.shape.ny);
        x = VIC_MIN(x, in.shape.nx - 1);
        y = VIC_MIN(y, in.shape.ny - 1);
        group g;
        for (int c = 0; c < GROUP; c++)
            g.channel[c] =
                __float2bfloat16(is_inside && first + c < in.shape.channels
                                     ? floats(in.values, item)[index_of(in.shape, x, y, first + c)]
                                     : 0);
        staged[(item * w.pixels() + pixel) * per_row + k] = g;
    });
}

static void stage_modulated(vic_card *card, work w, vic_tensor in, vic_view modulation,
                            bf16 *staged) {
    int channels = in.shape.channels;
    for_each_pixel(card, w.batch, in, [=] __device__(int item, size_t pixel, int lane, float norm) {
        const float *values = floats(in.values, item) + pixel * channels;
        bf16 *row = staged + (item * w.pixels() + pixel) * channels;
        for (int c = lane; c < channels; c += WARP)
            row[c] = __float2bfloat16(
                vic_silu(modulated(values[c] * norm, floats(modulation, item), c, channels)));
    });
}

static bf16 *stage_input(vic_card *card, work w, vic_tensor in, vic_view modulation) {
    bf16 *staged = scratch<bf16>(card, VIC_SCRATCH_IN, w.rows() * w.depth());
    if (modulation.buffer)
        stage_modulated(card, w, in, modulation, staged);
    else
        stage_patches(card, w, in, reinterpret_cast<group *>(staged));
    return staged;
}

/* What a library has found: cuDNN gives bf16, and cuBLAS float. */
struct found {
    void *values;
    bool is_bf16;
    __device__ float operator[](size_t i) const {
        return is_bf16 ? __bfloat162float(static_cast<bf16 *>(values)[i])
                       : static_cast<float *>(values)[i];
    }
};

/* The one of x and y that the pass finds is not read. */
static found run_pass(vic_card *card, const work &w, vic_pass pass, bf16 *x, bf16 *y) {
    size_t count = pass == VIC_FIND_W ? weight_count(w.f)
                                      : w.rows() * (pass == VIC_FIND_X ? w.depth() : w.f.out);
    size_t size = w.f.is_convolution ? sizeof(bf16) : sizeof(float);
    void *result = vic_card_scratch(card, VIC_SCRATCH_OUT, count * size);
    void *at_x = pass == VIC_FIND_X ? result : x, *at_y = pass == VIC_FIND_Y ? result : y;
    void *at_w = pass == VIC_FIND_W ? result : w.f.weights;
    if (w.f.is_convolution)
        vic_card_conv3x3(card, {w.batch, w.nx, w.ny, w.f.in, w.f.out, pass}, at_x, at_w, at_y);
    else
        vic_card_gemm(card, pass, w.rows(), w.depth(), w.f.out, at_x, at_w, at_y);
    return {result, w.f.is_convolution};
}

void vic_card_filter(vic_device *device, int batch, const vic_filter *filter,
                     const vic_filter_operands *operands) {
    vic_card *card = card_of(device);
    const vic_filter_operands o = *operands;
    const vic_tensor_shape s = o.out.shape;
    const work w = work_of(filter, batch, s);
    found y = run_pass(card, w, VIC_FIND_Y, stage_input(card, w, o.in, o.modulation), nullptr);

    int pixels = s.nx * s.ny, minor = s.planar ? pixels : s.channels;
    for_each(card, batch, s.planar ? s.channels : pixels, minor,
             [=] __device__(int item, int j, int i) {
                 int pixel = s.planar ? i : j, k = s.planar ? j : i;
                 if (w.f.shape.shuffle) {
                     int row = pixel / s.nx, column = pixel % s.nx;
                     k = 4 * k + 2 * (row % 2) + column % 2;
                     pixel = row / 2 * w.nx + column / 2;
                 }
                 size_t at = size_t(j) * minor + i;
                 float value = y[(item * w.pixels() + pixel) * w.f.out + k];
                 if (w.f.parameters.bias.buffer)
                     value += floats(w.f.parameters.bias, 0)[k];
                 if (o.before_silu.buffer)
                     floats(o.before_silu, item)[at] = value;
                 if (o.silu)
                     value = vic_silu(value);
                 if (o.addend.buffer)
                     value += floats(o.addend, item)[at];
                 floats(o.out.values, item)[at] = value;
             });
}

/* Of channel k of a pixel's products, before the shuffle. */
static __device__ float product_gradient(const work &w, const vic_tensor &gradient, int item,
                                         int pixel, int k) {
    if (!w.f.shape.shuffle)
        return floats(gradient.values, item)[index_of(gradient.shape, pixel, 0, k)];
    int x = 2 * (pixel % w.nx) + k % 2, y = 2 * (pixel / w.nx) + k / 2 % 2;
    return floats(gradient.values, item)[index_of(gradient.shape, x, y, k / 4)];
}

static bf16 *stage_gradient(vic_card *card, work w, vic_tensor gradient) {
    group *staged = scratch<group>(card, VIC_SCRATCH_SPARE, w.rows() * w.f.out / GROUP);
    int per_row = w.f.out / GROUP;
    for_each(card, w.batch, w.pixels(), per_row, [=] __device__(int item, int pixel, int which) {
        group g;
        for (int c = 0, k = which * GROUP; c < GROUP; c++, k++)
            g.channel[c] = __float2bfloat16(
                k < w.f.shape.out_channels ? product_gradient(w, gradient, item, pixel, k) : 0);
        staged[(item * w.pixels() + pixel) * per_row + which] = g;
    });
    return reinterpret_cast<bf16 *>(staged);
}

static void add_parameter_gradients(vic_card *card, work w, found dw, vic_tensor gradient) {
    const vic_filter f = w.f;
    int taps = f.shape.side * f.shape.side;
    for_each(card, 1, f.shape.out_channels, f.shape.in_channels * taps,
             [=] __device__(int, int out, int k) {
                 int in = k / taps, tap = k % taps;
                 floats(f.parameters.weight_gradient, 0)[master_index(f, out, tap, in)] +=
                     dw[(size_t(out) * taps + tap) * f.in + in];
             });
    if (f.parameters.bias_gradient.buffer)
        sum_columns(
            card, 1, w.rows(), f.shape.out_channels,
            [=] __device__(int, size_t row, int k) {
                unsigned pixels = w.pixels(), item = unsigned(row) / pixels;
                return product_gradient(w, gradient, item, unsigned(row) - item * pixels, k);
            },
            [=] __device__(int, int k, float sum) {
                floats(f.parameters.bias_gradient, 0)[k] += sum;
            });
}

void vic_card_filter_backward(vic_device *device, int batch, const vic_filter *filter,
                              const vic_filter_backward_operands *operands) {
    vic_card *card = card_of(device);
    const vic_filter_backward_operands o = *operands;
    const work w = work_of(filter, batch, o.out_gradient.shape);
    bf16 *x = stage_input(card, w, o.in, o.modulation);
    bf16 *dy = stage_gradient(card, w, o.out_gradient);
    add_parameter_gradients(card, w, run_pass(card, w, VIC_FIND_W, x, dy), o.out_gradient);
    if (!o.seen_gradient.buffer)
        return;

    /* The patches do not overlap, so each input pixel is one tap of one row. */
    found dx = run_pass(card, w, VIC_FIND_X, nullptr, dy);
    const vic_tensor_shape s = o.in.shape;
    for_each(card, batch, s.nx * s.ny, s.channels, [=] __device__(int item, int pixel, int c) {
        int column = pixel % s.nx, row = pixel / s.nx;
        int tap = row % w.stride * w.side + column % w.stride;
        float *to = floats(o.seen_gradient, item) + size_t(pixel) * s.channels + c;
        *to = dx[w.row(item, column / w.stride, row / w.stride) * w.depth() + tap * w.f.in + c] +
              (o.accumulate ? *to : 0);
    });
}
