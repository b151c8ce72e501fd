/* Blurs and window sums. */
#include "gpu/cuda/sums.cuh"

namespace {

constexpr int SQUARERS = 1024;

__global__ void __launch_bounds__(SQUARERS)
    square_tiles(int nx, int ny, int across, int down, vic_view image, double *sums) {
    await_turn();
    int i = blockIdx.x % across, j = blockIdx.x / across;
    const float *pixels = floats(image, blockIdx.y);
    int left = nx * i / across, right = nx * (i + 1) / across;
    double sum = 0;
    for (int y = ny * j / down + threadIdx.x / WARP; y < ny * (j + 1) / down; y += SQUARERS / WARP)
        for (int x = left + threadIdx.x % WARP; x < right; x += WARP)
            sum += pixels[size_t(y) * nx + x] * pixels[size_t(y) * nx + x];
    sum = across_block(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

__global__ void find_worst_window(int across, int down, int wide, int high, double area,
                                  const double *sums, double *results) {
    await_turn();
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

constexpr int BLUR_TILE = WARP, MOST_BLURRED = BLUR_TILE + 6 * VIC_MAX_BLUR;

struct gaussian {
    int reach;
    float taps[3 * VIC_MAX_BLUR + 1];

    __device__ float at(const float *middle, int step) const {
        float sum = taps[0] * *middle;
        for (int k = 1; k <= reach; k++)
            sum += taps[k] * (middle[k * step] + middle[-k * step]);
        return sum;
    }
};

__global__ void __launch_bounds__(THREADS)
    blur_tiles(int nx, int ny, const __grid_constant__ gaussian g, vic_view in, vic_view out) {
    __shared__ float pixels[MOST_BLURRED][MOST_BLURRED], half_done[MOST_BLURRED][BLUR_TILE];
    await_turn();
    int across = VIC_CEIL_DIV(nx, BLUR_TILE), side = BLUR_TILE + 2 * g.reach;
    int left = blockIdx.x % across * BLUR_TILE, top = blockIdx.x / across * BLUR_TILE;
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const float *from = floats(in, blockIdx.y);
#pragma unroll
    for (int j = 0; j < MOST_BLURRED; j += THREADS / WARP)
#pragma unroll
        for (int i = 0; i < MOST_BLURRED; i += WARP) {
            int x = left + i + lane - g.reach, y = top + j + warp - g.reach;
            if (i + lane < side && j + warp < side)
                pixels[j + warp][i + lane] =
                    from[size_t(VIC_CLAMP(y, 0, ny - 1)) * nx + VIC_CLAMP(x, 0, nx - 1)];
        }
    __syncthreads();
    for (int j = warp; j < side; j += THREADS / WARP)
        half_done[j][lane] = g.at(&pixels[j][lane + g.reach], 1);
    __syncthreads();
    for (int j = warp; j < BLUR_TILE && top + j < ny && left + lane < nx; j += THREADS / WARP)
        floats(out, blockIdx.y)[size_t(top + j) * nx + left + lane] =
            g.at(&half_done[j + g.reach][lane], BLUR_TILE);
}

} // namespace

void vic_card_peak_power(vic_device *device, int batch, int nx, int ny, int tiles, vic_view image,
                         vic_buffer *registers, int result) {
    vic_card *card = card_of(device);
    int across = VIC_CEIL_DIV(nx, VIC_POWER_TILE), down = VIC_CEIL_DIV(ny, VIC_POWER_TILE);
    int wide = VIC_MIN(tiles, across), high = VIC_MIN(tiles, down);
    double *sums = scratch<double>(card, VIC_SCRATCH_SUMS, size_t(batch) * across * down);
    launch(card, square_tiles, {size_t(across) * down, batch, SQUARERS}, nx, ny, across, down,
           image, sums);
    launch(card, find_worst_window, {1, batch}, across, down, wide, high,
           double(nx) * wide / across * ny * high / down, sums,
           reinterpret_cast<double *>(registers) + result);
}

void vic_card_blur(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                   vic_view out) {
    gaussian g = {3 * sigma, {}};
    float total = -1;
    for (int k = 0; k <= g.reach; k++)
        total += 2 * (g.taps[k] = expf(-0.5f * float(k * k) / float(sigma * sigma)));
    for (float &tap : g.taps)
        tap /= total;
    size_t tiles = size_t(VIC_CEIL_DIV(nx, BLUR_TILE)) * VIC_CEIL_DIV(ny, BLUR_TILE);
    launch(card_of(device), blur_tiles, {tiles, batch}, nx, ny, g, in, out);
}
