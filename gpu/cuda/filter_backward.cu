/* A filter's backward pass. The gradient of its input is another product. That of its weights comes
   from cuDNN or cuBLAS, which take both tensors as cells of bf16. */
#include "gpu/cuda/filter.cuh"

namespace {

constexpr int GROUP = 32, GROUP_LANES = GROUP / 4, TEAMS = THREADS / GROUP_LANES;
constexpr int AHEAD = 8, BAND = AHEAD * TEAMS; /* cells of a thread and of a block */

/* A thread's quads, TEAMS cells apart. */
template <bool is_scattered>
__device__ void read_cells(const cells &from, int nx, int first, int k, quad (&values)[AHEAD]) {
    const int across = TEAMS % nx, down = TEAMS / nx;
    int x = first % nx, y = first / nx;
    EACH(i, AHEAD) {
        EACH(c, is_scattered ? 4 : 1) {
            unsigned at = from.locate(x, y, k + c);
            if (is_scattered)
                values[i].at[c] = load_if(at != NOWHERE, from.item<float>() + at);
            else
                values[i] = load_quad_if(at != NOWHERE, from.item<float>() + at);
        }
        x += across;
        y += down + (x >= nx);
        x -= x >= nx ? nx : 0;
    }
}

/* Rounds a group of channels in a band of cells. Optionally it takes them back through a silu, and
   writes their sums to `parts`, as [item][band][channel]. */
template <bool is_scattered>
__global__ void __launch_bounds__(THREADS)
    round_cells(cells from, cells to, const bf16 *before_silu, float *parts) {
    __shared__ quad shares[THREADS];
    await_turn();
    const int groups = VIC_CEIL_DIV(to.channels, GROUP), band = blockIdx.x / groups;
    const int first_k = blockIdx.x % groups * GROUP, k = first_k + threadIdx.x % GROUP_LANES * 4;
    const int first = band * BAND + threadIdx.x / GROUP_LANES, last = to.nx * to.ny - 1;
    auto place = [&](int i) {
        return unsigned(min(first + i * TEAMS, last)) * to.channels + min(k, to.channels - 4);
    };
    quad values[AHEAD], sum = {};
    if (!is_scattered && from.form == cells::ROUNDED) {
        EACH(i, AHEAD)
            values[i] = load_quad_if(first + i * TEAMS <= last, from.item<bf16>() + place(i));
    } else {
        read_cells<is_scattered>(from, to.nx, first, k, values);
    }
    if (before_silu) {
        uint2 before[AHEAD];
        before_silu += blockIdx.y * to.stride;
        EACH(i, AHEAD)
            before[i] = *reinterpret_cast<const uint2 *>(before_silu + place(i));
        __syncwarp(); /* so that all are under way before the first is used */
        EACH(i, AHEAD)
            EACH(c, 4)
                values[i].at[c] *= silu_slope(widened(before[i]).at[c]);
    }
    EACH(i, AHEAD) {
        bf16 *into = to.item<bf16>() + place(i);
        if (first + i * TEAMS <= last && k < to.channels)
            store_quad(into, values[i]);
        EACH(c, 4)
            sum.at[c] += values[i].at[c];
    }
    if (!parts)
        return;
    shares[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= GROUP || first_k + threadIdx.x >= to.channels)
        return;
    float total = 0;
    EACH(team, TEAMS)
        total += reinterpret_cast<float *>(shares)[team * GROUP + threadIdx.x];
    parts[(blockIdx.y * (gridDim.x / groups) + band) * size_t(to.channels) + first_k +
          threadIdx.x] = total;
}

int band_count(int nx, int ny) {
    return VIC_CEIL_DIV(nx * ny, BAND);
}

cells spare_cells(vic_card *card, vic_scratch which, int batch, int nx, int ny, int channels) {
    cells c = rounded_cells(nullptr, nx, ny, channels);
    c.values = scratch<bf16>(card, which, batch * c.stride);
    return c;
}

void round(vic_card *card, int batch, cells from, cells to, const bf16 *before_silu, float *parts) {
    size_t blocks = size_t(band_count(to.nx, to.ny)) * VIC_CEIL_DIV(to.channels, GROUP);
    launch(card, from.form == cells::SCATTERED ? round_cells<true> : round_cells<false>,
           {blocks, batch}, from, to, before_silu, parts);
}

cells what_was_seen(vic_card *card, const vic_filter &f, vic_layer_size s,
                    const vic_filter_backward_operands &o) {
    cells in = cells_of(card, o.in, f.shape.stride > 1, o.in_is_hidden);
    if (o.in_is_hidden)
        return in;
    cells seen = spare_cells(card, VIC_SCRATCH_IN, s.batch, s.nx, s.ny, s.in);
    if (o.modulation.buffer)
        vic_card_modulate(card, s.batch, o.in, o.modulation, static_cast<bf16 *>(seen.values));
    else
        round(card, s.batch, in, seen, nullptr, nullptr);
    return seen;
}

} // namespace

static void add_weight_gradient(vic_card *card, vic_filter f, vic_layer_size s, void *x, void *y) {
    const int side = f.forward.side, depth = side * side * s.in;
    float *found = scratch<float>(card, VIC_SCRATCH_OUT, size_t(s.out) * depth);
    if (side == 1)
        vic_card_correlate_1x1(card, s, x, y, found);
    else
        vic_card_correlate_3x3(card, s, x, y, found);
    for_each(card, 1, s.out, depth, [=] __device__(int, int out, int k) {
        int tap = k % (side * side), in = k / (side * side), from = out * depth + tap * s.in + in;
        int at = f.master_index(out, in, tap % side, tap / side);
        if (at >= 0)
            floats(f.parameters.weight_gradient, 0)[at] +=
                side == 1 ? found[from] : __bfloat162float(reinterpret_cast<bf16 *>(found)[from]);
    });
}

static void add_bias_gradient(vic_card *card, vic_filter f, vic_layer_size s, const float *parts) {
    sum_columns(
        card, 1, s.batch * band_count(s.nx, s.ny), f.shape.out_channels,
        [=] __device__(int, int row, int k) { return parts[size_t(row) * s.out + k]; },
        [=] __device__(int, int k, float sum) {
            floats(f.parameters.bias_gradient, 0)[f.row(k)] += sum;
        });
}

void vic_card_filter_backward(vic_device *device, int batch, const vic_filter *filter,
                              const vic_filter_backward_operands *operands) {
    vic_card *card = card_of(device);
    const vic_filter &f = *filter;
    const vic_filter_backward_operands &o = *operands;
    const vic_layer_size s = {
        batch, f.cell_count(o.out_gradient.shape.nx), f.cell_count(o.out_gradient.shape.ny),
        VIC_ROUND_UP(f.in_depth(), OCTET), VIC_ROUND_UP(f.shape.out_channels, OCTET)};
    size_t part_count = size_t(batch) * band_count(s.nx, s.ny) * s.out;
    float *parts = f.parameters.bias_gradient.buffer
                       ? scratch<float>(card, VIC_SCRATCH_SUMS, part_count)
                       : nullptr;
    cells gradient = spare_cells(card, VIC_SCRATCH_SPARE, batch, s.nx, s.ny, s.out);
    round(card, batch, cells_of(card, o.out_gradient, f.shape.shuffle, o.out_gradient_is_hidden),
          gradient, reinterpret_cast<bf16 *>(floats(o.before_silu, 0)), parts);
    both(card, [&](int branch) {
        if (branch)
            return add_weight_gradient(card, f, s, what_was_seen(card, f, s, o).values,
                                       gradient.values);
        if (o.seen_gradient.buffer)
            vic_card_product(card, batch,
                             {f.backward,
                              s.nx,
                              s.ny,
                              gradient,
                              cells_of(card, {o.in.shape, o.seen_gradient}, f.shape.stride > 1,
                                       o.seen_gradient_is_hidden),
                              nullptr,
                              {},
                              o.accumulate ? o.seen_gradient : vic_view{}});
        if (parts)
            add_bias_gradient(card, f, s, parts);
    });
}
