/* Wavelet transforms: the threads share out each level's rows, for all bases at once. */
#include "device/cpu/wavelet.h"

#include <stdlib.h>

#include "device/cpu/cpu.h"

enum {
    LEAST_SHARED = 1 << 14 /* fewer coefficients than this are not worth a second thread */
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
    bool large = (size_t)bank->nx * bank->ny * bank->basis_count > LEAST_SHARED;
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
