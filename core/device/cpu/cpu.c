#include "device/cpu/cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

struct vic_cpu_possession {
    void *object;
    void (*release)(void *object);
    vic_cpu_possession *next;
};

void *vic_cpu_own(vic_device *device, void *object, void (*release)(void *object)) {
    vic_cpu *cpu = (vic_cpu *)device;
    vic_cpu_possession *possession = object ? VIC_NEW(vic_cpu_possession, 1) : NULL;
    if (!possession) {
        release(object);
        return NULL;
    }
    *possession = (vic_cpu_possession){object, release, cpu->possessions};
    cpu->possessions = possession;
    return object;
}

bool vic_cpu_reserve(float **space, size_t *held, size_t floats, int copies) {
    if (floats <= *held)
        return true;
    floats = VIC_ROUND_UP(floats, 1024);
    float *larger = VIC_NEW(float, floats * copies);
    if (!larger)
        return false;
    free(*space);
    *space = larger;
    *held = floats;
    return true;
}

static void free_device(vic_device *device) {
    vic_cpu *cpu = (vic_cpu *)device;
    while (cpu->possessions) {
        vic_cpu_possession *possession = cpu->possessions;
        cpu->possessions = possession->next;
        possession->release(possession->object);
        free(possession);
    }
    free(cpu->scratch);
    free(cpu->stage);
    free(cpu);
}

static vic_status finish(vic_device *device, vic_error *error) {
    (void)device, (void)error;
    return VIC_OK;
}

static size_t free_memory(vic_device *device) {
    (void)device;
    return vic_physical_memory();
}

static void repeat(vic_device *device, void (*work)(const void *context), const void *context,
                   size_t size) {
    (void)device, (void)size;
    work(context);
}

static vic_buffer *make_buffer(vic_device *device, size_t bytes) {
    return vic_cpu_own(device, vic_alloc(bytes, 1), free);
}

static void upload(vic_device *device, vic_buffer *to, size_t offset, const void *from,
                   size_t bytes) {
    (void)device;
    memcpy((char *)to + offset, from, bytes);
}

static void download(vic_device *device, void *to, const vic_buffer *from, size_t offset,
                     size_t bytes) {
    (void)device;
    memcpy(to, (const char *)from + offset, bytes);
}

vic_device *vic_cpu_device_create(void) {
    vic_cpu *cpu = VIC_NEW(vic_cpu, 1);
    if (!cpu)
        return NULL;
    *cpu = (vic_cpu){
        .table =
            {
                .name = "cpu",
                .batch_pixels = 256 * 256, /* small images share the weights once in cache */
                .free = free_device,
                .finish = finish,
                .free_memory = free_memory,
                .repeat = repeat,
                .make_buffer = make_buffer,
                .upload = upload,
                .download = download,
                .map = vic_cpu_map,
                .blur = vic_cpu_blur,
                .peak_power = vic_cpu_peak_power,
                .make_convolver = vic_cpu_make_convolver,
                .convolve = vic_cpu_convolve,
                .transfer_floats = vic_cpu_transfer_floats,
                .transform_kernel = vic_cpu_transform_kernel,
                .make_binner = vic_cpu_make_binner,
                .bin_power = vic_cpu_bin_power,
                .make_wavelets = vic_cpu_make_wavelets,
                .analyse = vic_cpu_analyse,
                .synthesise = vic_cpu_synthesise,
                .map_coefficients = vic_cpu_map_coefficients,
                .make_filter = vic_cpu_make_filter,
                .filter = vic_cpu_filter,
                .normalise = vic_cpu_normalise,
                .attend = vic_cpu_attend,
                .make_trainable_filter = vic_cpu_make_trainable_filter,
                .refresh_filter = vic_cpu_refresh_filter,
                .filter_backward = vic_cpu_filter_backward,
                .normalise_backward = vic_cpu_normalise_backward,
                .attend_backward = vic_cpu_attend_backward,
                .multiply = vic_cpu_multiply,
            },
        .vector = VIC_SIMD_PICK(vic_vector_kernels),
        .filter = VIC_SIMD_PICK(vic_filter_kernels),
        .gradient = VIC_SIMD_PICK(vic_gradient_kernels),
        .attention = VIC_SIMD_PICK(vic_attention_kernels),
        .threads = omp_get_max_threads(),
    };
    return &cpu->table;
}
