/* The operations that take FFTs. */
#include "gpu/cuda/sums.cuh"

extern "C" {
#include "base/fft.h"
#include "convolve/spectrum.h"
}

/* An image, and the transform that it is padded to. */
struct padding {
    int nx, ny, length_x, length_y;
    __host__ __device__ int half_x() const {
        return length_x / 2 + 1;
    }
    __host__ __device__ size_t points() const {
        return size_t(length_x) * length_y;
    }
    __host__ __device__ size_t cells() const {
        return size_t(half_x()) * length_y;
    }
};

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

/* A transfer is the real part of the kernel's spectrum, over the number of points. */
struct vic_device_convolver {
    padding shape;
    int reach_x, reach_y;
    vic_view transfer;
};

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
        floats(transfer, 0)[cell] = cells[cell].re / float(p.points());
    });
}

/* A lag and the opposite of another may share a place only if no two pixels are that far apart. */
vic_device_convolver *vic_card_make_convolver(vic_device *device, int nx, int ny,
                                              vic_kernel kernel) {
    int reach_x = vic_kernel_reach(nx, kernel.nx), reach_y = vic_kernel_reach(ny, kernel.ny);
    padding shape = {nx, ny, vic_fft_good_length(nx + reach_x), vic_fft_good_length(ny + reach_y)};
    vic_device_convolver made = {shape, reach_x, reach_y, vic_make_view(device, 1, shape.cells())};
    vic_card_transform_kernel(device, &made, kernel, made.transfer);
    return keep(card_of(device), made);
}

void vic_card_convolve(vic_device *device, int batch, vic_device_convolver *convolver,
                       vic_view transfers, vic_view in, vic_view out) {
    vic_card *card = card_of(device);
    const padding p = convolver->shape;
    if (!transfers.buffer)
        transfers = convolver->transfer;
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

/* A thread for each bin looks through a bunch of cells, which its whole warp reads at once. */
void vic_card_bin_power(vic_device *device, int batch, vic_device_binner *binner, vic_view image,
                        vic_view sums) {
    vic_card *card = card_of(device);
    const uint8_t *bin = binner->bin;
    size_t count = binner->shape.cells();
    const vic_complex *cells = spectra_of(card, batch, binner->shape, image);
    sum_columns(
        card, batch, count, binner->bin_count,
        [=] __device__(int item, size_t at, int which) {
            vic_complex cell = cells[item * count + at];
            return bin[at] == which ? cell.re * cell.re + cell.im * cell.im : 0.0f;
        },
        [=] __device__(int item, int which, float sum) { floats(sums, item)[which] = sum; });
}
