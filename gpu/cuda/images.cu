/* Blurs and window sums. */
#include "gpu/cuda/sums.cuh"

namespace {

__global__ void square_tiles(int nx, int ny, int across, int down, vic_view image, double *sums) {
    int i = blockIdx.x % across, j = blockIdx.x / across;
    const float *pixels = floats(image, blockIdx.y);
    int left = nx * i / across, right = nx * (i + 1) / across;
    double sum = 0;
    for (int y = ny * j / down + threadIdx.x / WARP; y < ny * (j + 1) / down; y += THREADS / WARP)
        for (int x = left + threadIdx.x % WARP; x < right; x += WARP)
            sum += pixels[size_t(y) * nx + x] * pixels[size_t(y) * nx + x];
    sum = across_block(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

__global__ void find_worst_window(int across, int down, int wide, int high, double area,
                                  const double *sums, double *results) {
    sums += blockIdx.y * across * down;
    double worst = 0;
    for (int corner = threadIdx.x; corner < across * down; corner += THREADS) {
        if (corner % across + wide > across || corner / across + high > down)
            continue;
        double sum = 0;
        for (int j = 0; j < high; j++)
            for (int i = 0; i < wide; i++)
                sum += sums[corner + j * across + i];
        worst = fmax(worst, sum);
    }
    worst = across_block(worst, largest_of{});
    if (threadIdx.x == 0)
        results[blockIdx.y * VIC_REGISTER_COUNT] = worst / area;
}

} // namespace

void vic_card_peak_power(vic_device *device, int batch, int nx, int ny, int tiles, vic_view image,
                         vic_buffer *registers, int result) {
    vic_card *card = card_of(device);
    int across = VIC_CEIL_DIV(nx, VIC_POWER_TILE), down = VIC_CEIL_DIV(ny, VIC_POWER_TILE);
    int wide = VIC_MIN(tiles, across), high = VIC_MIN(tiles, down);
    double *sums = scratch<double>(card, VIC_SCRATCH_SUMS, size_t(batch) * across * down);
    launch(card, square_tiles, across * down, batch, THREADS, nx, ny, across, down, image, sums);
    launch(card, find_worst_window, 1, batch, THREADS, across, down, wide, high,
           double(nx) * wide / across * ny * high / down, sums,
           reinterpret_cast<double *>(registers) + result);
}

/* One pass of a blur, along x or along y. */
static void blur_along(vic_card *card, int batch, int nx, int ny, int sigma, bool along_x,
                       vic_view in, vic_view out) {
    for_each(card, batch, ny, nx, [=] __device__(int item, int y, int x) {
        const float *pixels = floats(in, item);
        float sum = 0, total = 0, per_square = -0.5f / float(sigma * sigma);
        for (int k = -3 * sigma; k <= 3 * sigma; k++) {
            size_t row = along_x ? y : VIC_CLAMP(y + k, 0, ny - 1);
            float tap = expf(per_square * float(k * k));
            sum += tap * pixels[row * nx + (along_x ? VIC_CLAMP(x + k, 0, nx - 1) : x)];
            total += tap;
        }
        floats(out, item)[size_t(y) * nx + x] = sum / total;
    });
}

void vic_card_blur(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                   vic_view out) {
    vic_card *card = card_of(device);
    size_t pixels = size_t(nx) * ny;
    float *between = scratch<float>(card, VIC_SCRATCH_IN, batch * pixels);
    vic_view half_done = {reinterpret_cast<vic_buffer *>(between), 0, pixels};
    blur_along(card, batch, nx, ny, sigma, false, in, half_done);
    blur_along(card, batch, nx, ny, sigma, true, half_done, out);
}
