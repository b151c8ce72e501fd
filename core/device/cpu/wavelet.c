/* Wavelet transforms: the threads share out each level's rows, for all bases at once. */
#include "device/cpu/wavelet.h"

#include <omp.h>
#include <stdlib.h>

#include "device/cpu/cpu.h"

enum {
    LEAST_SHARED = 96 * 96 /* fewer pixels than this are not worth a second thread */
};

struct vic_device_wavelets {
    vic_filter_bank bank;
    const vic_wavelet_kernels *kernels;
    float *coarse; /* for each basis, the low quarters of two levels in turn */
    size_t quarter;
};

vic_device_wavelets *vic_cpu_make_wavelets(vic_device *device, int nx, int ny,
                                           vic_dictionary dictionary) {
    size_t quarter = VIC_ROUND_UP((size_t)nx * ny / 4, 64);
    float *coarse = VIC_NEW(float, (quarter + quarter / 4) * vic_basis_count(dictionary));
    coarse = vic_cpu_own(device, coarse, free);
    vic_device_wavelets *made = vic_cpu_own(device, VIC_NEW(vic_device_wavelets, 1), free);
    if (!coarse || !made)
        return NULL;
    *made = (vic_device_wavelets){vic_filter_bank_of(dictionary, nx, ny),
                                  VIC_SIMD_PICK(vic_wavelet_kernels), coarse, quarter};
    return made;
}

static vic_wavelet_level level_of(const vic_device_wavelets *w, int basis, int depth, float *image,
                                  float *coefficients) {
    const vic_filter_bank *bank = &w->bank;
    float *own = w->coarse + basis * (w->quarter + w->quarter / 4);
    float *plane = coefficients + (size_t)basis * bank->nx * bank->ny;
    bool last = depth == bank->levels - 1;
    return (vic_wavelet_level){
        .nx = bank->nx >> depth,
        .ny = bank->ny >> depth,
        .taps = bank->bases[basis].taps,
        .scale = depth ? 1 : bank->scale,
        .block = depth ? own + (depth - 1) % 2 * w->quarter : image,
        .coarse = last ? plane : own + depth % 2 * w->quarter,
        .details = plane,
        .coarse_stride = bank->nx >> (last ? 0 : depth + 1),
        .detail_stride = bank->nx,
        .adds = !depth && basis,
    };
}

/* Every thread of a parallel region calls it. */
static void pass_level(const vic_device_wavelets *w, vic_wavelet_pass *const *passes, int depth,
                       float *image, float *coefficients) {
    const vic_filter_bank *bank = &w->bank;
    /* With a static schedule a thread has the same rows in each basis, so none need wait. */
    for (int basis = depth && !bank->bases[0].order; basis < bank->basis_count; basis++) {
        vic_wavelet_level level = level_of(w, basis, depth, image, coefficients);
#pragma omp for schedule(static) nowait
        for (int pair = 0; pair < (level.ny + 1) / 2; pair++)
            passes[bank->bases[basis].order](&level, pair);
    }
#pragma omp barrier
}

static int threads_for(const vic_device *device, const vic_filter_bank *bank) {
    bool large = (size_t)bank->nx * bank->ny >= LEAST_SHARED;
    return large ? ((const vic_cpu *)device)->threads : 1;
}

void vic_cpu_analyse(vic_device *device, int batch, vic_device_wavelets *w, vic_view image,
                     vic_view coefficients) {
#pragma omp parallel num_threads(threads_for(device, &w->bank))
    for (int item = 0; item < batch; item++)
        for (int depth = 0; depth < w->bank.levels; depth++)
            pass_level(w, w->kernels->split, depth, vic_cpu_floats(image, item),
                       vic_cpu_floats(coefficients, item));
}

void vic_cpu_synthesise(vic_device *device, int batch, vic_device_wavelets *w,
                        vic_view coefficients, vic_view image) {
#pragma omp parallel num_threads(threads_for(device, &w->bank))
    for (int item = 0; item < batch; item++)
        for (int depth = w->bank.levels - 1; depth >= 0; depth--)
            pass_level(w, w->kernels->merge, depth, vic_cpu_floats(image, item),
                       vic_cpu_floats(coefficients, item));
}

/* One basis's share of the result, which takes the place of its coefficients. */
static void map_basis(const vic_cpu *cpu, const vic_device_wavelets *w, int basis, float *image,
                      vic_formula formula, const vic_item *item) {
    int order = w->bank.bases[basis].order, levels = order ? w->bank.levels : 1;
    size_t pixels = (size_t)w->bank.nx * w->bank.ny;
    for (int depth = 0; depth < levels; depth++) {
        vic_wavelet_level level = level_of(w, basis, depth, image, item->v[1]);
        for (int pair = 0; pair < (level.ny + 1) / 2; pair++)
            w->kernels->split[order](&level, pair);
    }
    cpu->vector->formulas[formula](item, basis * pixels, (basis + 1) * pixels);
    for (int depth = levels - 1; depth >= 0; depth--) {
        vic_wavelet_level level =
            level_of(w, basis, depth, item->v[1] + basis * pixels, item->v[0]);
        level.adds = false;
        for (int pair = 0; pair < (level.ny + 1) / 2; pair++)
            w->kernels->merge[order](&level, pair);
    }
}

/* A thread takes whole bases, and always the same ones, so their coefficients stay in its cache.
   They are dealt to and fro from the dearest down, and added up in the order of a synthesis. */
bool vic_cpu_map_coefficients(vic_device *device, vic_device_wavelets *w, vic_view image,
                              const vic_map *map, vic_view out) {
    const vic_cpu *cpu = (vic_cpu *)device;
    int count = w->bank.basis_count, nx = w->bank.nx, ny = w->bank.ny;
    if (2 * cpu->threads > count)
        return false;
    const vic_item item = vic_cpu_item(map, 0);
#pragma omp parallel num_threads(cpu->threads)
    {
        int threads = omp_get_num_threads(), own = omp_get_thread_num();
        for (int k = 0; k < count; k++)
            if (k % (2 * threads) == own || k % (2 * threads) == 2 * threads - 1 - own)
                map_basis(cpu, w, count - 1 - k, vic_cpu_floats(image, 0), map->formula, &item);
#pragma omp barrier
#pragma omp for schedule(static) nowait
        for (int y = 0; y < ny; y++)
            w->kernels->add_up(item.v[1] + (size_t)y * nx, (size_t)nx * ny, count, nx,
                               vic_cpu_floats(out, 0) + (size_t)y * nx);
    }
    return true;
}
