/* The operations that take cuFFT. */
#include "gpu/cuda/convolve.cuh"

extern "C" {
#include "base/fft.h"
#include "convolve/spectrum.h"
}

/* Of the batch that VIC_SCRATCH_IN holds. */
static vic_complex *transform(vic_card *card, int batch, padding p, float *padded) {
    vic_complex *cells = scratch<vic_complex>(card, VIC_SCRATCH_OUT, batch * p.cells());
    vic_card_transform(card, VIC_REAL_TO_HALF, p.length_x, p.length_y, batch, padded, cells);
    return cells;
}

static vic_complex *spectra_of(vic_card *card, int batch, padding p, vic_view images) {
    float *padded = scratch<float>(card, VIC_SCRATCH_IN, batch * p.points());
    for_each(card, batch, p.length_y, p.length_x, [=] __device__(int item, int y, int x) {
        padded[item * p.points() + size_t(y) * p.length_x + x] =
            x < p.nx && y < p.ny ? floats(images, item)[size_t(y) * p.nx + x] : 0;
    });
    return transform(card, batch, p, padded);
}

size_t vic_card_transfer_floats(vic_device *, const vic_device_convolver *convolver) {
    return convolver->shape.cells();
}

void vic_card_transform_kernel(vic_device *device, vic_device_convolver *convolver,
                               vic_kernel kernel, vic_view transfer) {
    vic_card *card = card_of(device);
    const vic_device_convolver c = *convolver;
    const padding p = c.shape;
    size_t count = size_t(kernel.nx) * kernel.ny;
    float *values = scratch<float>(card, VIC_SCRATCH_SPARE, count);
    float *wrapped = scratch<float>(card, VIC_SCRATCH_IN, p.points());
    vic_card_upload(card, values, kernel.values, count * sizeof *values);
    for_each(card, 1, p.length_y, p.length_x, [=] __device__(int, int y, int x) {
        int lag_x = x <= c.reach_x ? x : x - p.length_x;
        int lag_y = y <= c.reach_y ? y : y - p.length_y;
        wrapped[size_t(y) * p.length_x + x] =
            lag_x < -c.reach_x || lag_y < -c.reach_y
                ? 0
                : values[size_t(kernel.ny / 2 + lag_y) * kernel.nx + kernel.nx / 2 + lag_x];
    });
    const vic_complex *cells = transform(card, 1, p, wrapped);
    for_each(card, 1, p.length_y, p.half_x(), [=] __device__(int, int y, int x) {
        size_t cell = size_t(y) * p.half_x() + x;
        floats(transfer, 0)[c.is_fused ? size_t(x) * p.length_y + y : cell] =
            cells[cell].re / float(p.points());
    });
}

/* A lag and the opposite of another may share a place only if no two pixels are that far apart. */
vic_device_convolver *vic_card_make_convolver(vic_device *device, int nx, int ny,
                                              vic_kernel kernel) {
    int reach_x = vic_kernel_reach(nx, kernel.nx), reach_y = vic_kernel_reach(ny, kernel.ny);
    padding shape = {nx, ny, vic_card_fused_length(nx), vic_card_fused_length(ny)};
    bool is_fused = shape.points();
    if (!is_fused)
        shape = {nx, ny, vic_fft_good_length(nx + reach_x), vic_fft_good_length(ny + reach_y)};
    vic_device_convolver made = {shape, reach_x, reach_y, vic_make_view(device, 1, shape.cells()),
                                 is_fused};
    vic_card_transform_kernel(device, &made, kernel, made.transfer);
    return keep(card_of(device), made);
}

void vic_card_convolve(vic_device *device, int batch, vic_device_convolver *convolver,
                       vic_view transfers, vic_view in, vic_view out) {
    vic_card *card = card_of(device);
    const padding p = convolver->shape;
    if (!transfers.buffer)
        transfers = convolver->transfer;
    if (convolver->is_fused)
        return vic_card_convolve_fused(card, batch, p, transfers, in, out);
    vic_complex *cells = spectra_of(card, batch, p, in);
    for_each(card, batch, p.length_y, p.half_x(), [=] __device__(int item, int y, int x) {
        size_t at = size_t(y) * p.half_x() + x;
        float2 *cell = reinterpret_cast<float2 *>(cells) + item * p.cells() + at;
        float gain = floats(transfers, item)[at];
        *cell = {cell->x * gain, cell->y * gain};
    });
    float *padded = scratch<float>(card, VIC_SCRATCH_IN, batch * p.points());
    vic_card_transform(card, VIC_HALF_TO_REAL, p.length_x, p.length_y, batch, cells, padded);
    for_each(card, batch, p.ny, p.nx, [=] __device__(int item, int y, int x) {
        floats(out, item)[size_t(y) * p.nx + x] =
            padded[item * p.points() + size_t(y) * p.length_x + x];
    });
}

struct vic_device_binner {
    padding shape;
    int bin_count;
    const uint8_t *bin; /* in the order of cuFFT's cells */
};

static uint8_t *turned_bins(vic_card *card, padding p, const uint8_t *bin) {
    temporary<uint8_t> given(card, p.cells(), bin);
    const uint8_t *from = given.values;
    auto *to = static_cast<uint8_t *>(vic_card_keep(card, nullptr, p.cells()));
    for_each(card, 1, p.length_y, p.half_x(), [=] __device__(int, int y, int x) {
        to[size_t(y) * p.half_x() + x] = from[size_t(x) * p.length_y + y];
    });
    return to;
}

vic_device_binner *vic_card_make_binner(vic_device *device, int nx, int ny, const uint8_t *bin,
                                        int bin_count) {
    vic_card *card = card_of(device);
    vic_spectrum_grid grid = vic_spectrum_grid_of(nx, ny);
    padding shape = {nx, ny, grid.length_x, grid.length_y};
    return keep(card, vic_device_binner{shape, bin_count, turned_bins(card, shape, bin)});
}

/* A warp's cells lie in few bins, which it takes in turn. `parts` are [item][block][bin]. */
static __global__ void __launch_bounds__(THREADS)
    add_to_bins(vic_device_binner binner, const float2 *cells, float *parts) {
    __shared__ float of_warp[THREADS / WARP][UINT8_MAX + 1];
    await_turn();
    float *own = of_warp[threadIdx.x / WARP];
    int lane = threadIdx.x % WARP;
    for (int bin = lane; bin < binner.bin_count; bin += WARP)
        own[bin] = 0;
    __syncwarp();
    size_t count = binner.shape.cells();
    for (size_t first = blockIdx.x * THREADS; first < count; first += gridDim.x * THREADS) {
        size_t at = first + threadIdx.x;
        int bin = at < count ? binner.bin[at] : -1;
        float2 cell = at < count ? cells[blockIdx.y * count + at] : float2{};
        for (unsigned left = __ballot_sync(ALL_LANES, bin >= 0); left;) {
            int next = __shfl_sync(ALL_LANES, bin, __ffs(left) - 1);
            float sum = across_warp(bin == next ? cell.x * cell.x + cell.y * cell.y : 0);
            left &= __ballot_sync(ALL_LANES, bin != next);
            if (lane == 0)
                own[next] += sum;
        }
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < binner.bin_count; bin += THREADS) {
        float sum = 0;
        EACH(warp, THREADS / WARP)
            sum += of_warp[warp][bin];
        parts[(blockIdx.y * gridDim.x + blockIdx.x) * size_t(binner.bin_count) + bin] = sum;
    }
}

void vic_card_bin_power(vic_device *device, int batch, vic_device_binner *binner, vic_view image,
                        vic_view sums) {
    const size_t most_blocks = 1024;
    vic_card *card = card_of(device);
    auto *cells = reinterpret_cast<float2 *>(spectra_of(card, batch, binner->shape, image));
    size_t blocks = VIC_MIN(VIC_CEIL_DIV(binner->shape.cells(), THREADS), most_blocks);
    float *parts = scratch<float>(card, VIC_SCRATCH_SUMS, batch * blocks * binner->bin_count);
    launch(card, add_to_bins, {blocks, batch}, *binner, cells, parts);
    join_parts(card, batch, blocks, binner->bin_count, parts, sums);
}
