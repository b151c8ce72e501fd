/* Vector operations, blurs and window sums, shared out among the threads. */
#include "base/geometry.h"
#include "device/cpu/cpu.h"

/* Pieces depend on the count alone, so that sums do not depend on the threads. */
enum {
    MOST_PIECES = 256,
    PIECE_MULTIPLE = 2048,
    LEAST_SHARED = 8192, /* fewer elements are not worth a second thread */
    MOST_TILES = VIC_MAX_IMAGE_SIDE / VIC_POWER_TILE,
};

vic_item vic_cpu_item(const vic_map *map, int item) {
    const double *registers = (const double *)map->registers;
    vic_item made = {.count = map->count, .key = map->key};
    made.key.chain += item;
    for (int k = 0; k < VIC_MAX_OPERANDS; k++)
        made.v[k] = vic_cpu_floats(map->operands[k], item);
    for (int k = 0; k < VIC_MAX_CONSTANTS; k++)
        made.c[k] = map->constants[k];
    for (int k = 0; k < VIC_MAX_SCALARS; k++)
        made.s[k] = registers && map->scalars[k]
                        ? (float)registers[item * VIC_REGISTER_COUNT + map->scalars[k]]
                        : 0;
    return made;
}

void vic_cpu_map(vic_device *device, int batch, const vic_map *map) {
    const vic_cpu *cpu = (vic_cpu *)device;
    size_t piece_size = VIC_ROUND_UP(VIC_CEIL_DIV(map->count, MOST_PIECES), PIECE_MULTIPLE);
    int piece_count = VIC_CEIL_DIV(map->count, piece_size);
    for (int k = 0; k < batch; k++) {
        double unwanted[VIC_REGISTER_COUNT] = {0};
        double *registers =
            map->registers ? (double *)map->registers + k * VIC_REGISTER_COUNT : unwanted;
        vic_item item = vic_cpu_item(map, k);
        vic_totals pieces[MOST_PIECES], totals = {0};
#pragma omp parallel for schedule(static) num_threads(cpu->threads) if (map->count >= LEAST_SHARED)
        for (int piece = 0; piece < piece_count; piece++)
            pieces[piece] = cpu->vector->formulas[map->formula](
                &item, piece * piece_size, VIC_MIN((piece + 1) * piece_size, map->count));
        for (int piece = 0; piece < piece_count; piece++) {
            totals.sum += pieces[piece].sum;
            totals.size = fmaxf(totals.size, pieces[piece].size);
        }
        registers[map->sum] = totals.sum;
        registers[map->largest] = totals.size;
    }
}

void vic_cpu_blur(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                  vic_view out) {
    const vic_cpu *cpu = (vic_cpu *)device;
    int radius = 3 * sigma;
    float taps[6 * VIC_MAX_BLUR + 1] = {0}, total = 0;
    for (int k = -radius; k <= radius; k++)
        total += taps[radius + k] = expf(-0.5f * (float)(k * k) / (float)(sigma * sigma));
    for (int k = 0; k <= 2 * radius; k++)
        taps[k] /= total;
#pragma omp parallel for collapse(2) schedule(static) num_threads(cpu->threads)
    for (int item = 0; item < batch; item++)
        for (int y = 0; y < ny; y++) {
            float line[VIC_MAX_IMAGE_SIDE + 6 * VIC_MAX_BLUR];
            cpu->vector->blur_row(vic_cpu_floats(in, item), nx, ny, y, taps, radius, line,
                                  vic_cpu_floats(out, item) + (size_t)y * nx);
        }
}

static double sum_of_squares(const float *image, int nx, int left, int right, int bottom, int top) {
    double sum = 0;
    for (int y = bottom; y < top; y++) {
        const float *row = image + (size_t)y * nx;
#pragma omp simd reduction(+ : sum)
        for (int x = left; x < right; x++)
            sum += row[x] * row[x];
    }
    return sum;
}

static double peak_power(const float *image, int nx, int ny, int tiles, int threads) {
    int across = VIC_CEIL_DIV(nx, VIC_POWER_TILE), down = VIC_CEIL_DIV(ny, VIC_POWER_TILE);
    float sums[MOST_TILES][MOST_TILES];
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int j = 0; j < down; j++)
        for (int i = 0; i < across; i++)
            sums[j][i] = (float)sum_of_squares(image, nx, nx * i / across, nx * (i + 1) / across,
                                               ny * j / down, ny * (j + 1) / down);
    int wide = VIC_MIN(tiles, across), high = VIC_MIN(tiles, down);
    double largest = 0;
    for (int j = 0; j + high <= down; j++)
        for (int i = 0; i + wide <= across; i++) {
            double sum = 0;
            for (int k = 0; k < wide * high; k++)
                sum += sums[j + k / wide][i + k % wide];
            largest = fmax(largest, sum);
        }
    return largest / ((double)nx * wide / across * ny * high / down);
}

void vic_cpu_peak_power(vic_device *device, int batch, int nx, int ny, int tiles, vic_view image,
                        vic_buffer *registers, int result) {
    for (int item = 0; item < batch; item++)
        ((double *)registers)[item * VIC_REGISTER_COUNT + result] =
            peak_power(vic_cpu_floats(image, item), nx, ny, tiles, ((vic_cpu *)device)->threads);
}
