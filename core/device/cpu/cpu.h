/* The CPU backend's state, and the entries of its table. Private to this folder. */
#ifndef VIC_DEVICE_CPU_CPU_H
#define VIC_DEVICE_CPU_CPU_H

#include "device/cpu/kernels.h"
#include "device/device.h"

typedef struct vic_cpu_possession vic_cpu_possession;

typedef struct {
    vic_device table;
    const vic_vector_kernels *vector;
    const vic_filter_kernels *filter;
    const vic_gradient_kernels *gradient;
    const vic_attention_kernels *attention;
    int threads;
    float *scratch; /* `scratch_floats` for each thread */
    size_t scratch_floats;
    float *stage; /* for the weights' gradients, and shared by the threads */
    size_t stage_floats;
    vic_cpu_possession *possessions;
} vic_cpu;

/* Hands `object` to the device, which releases it when freed. Returns it; or NULL, having released
   it, if it is NULL or memory is short. */
void *vic_cpu_own(vic_device *device, void *object, void (*release)(void *object));

/* Makes `*space` hold `copies` times at least `floats`, without keeping its contents. */
bool vic_cpu_reserve(float **space, size_t *held, size_t floats, int copies);

vic_item vic_cpu_item(const vic_map *map, int item);
void vic_cpu_map(vic_device *device, int batch, const vic_map *map);
void vic_cpu_blur(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                  vic_view out);

void vic_cpu_peak_power(vic_device *device, int batch, int nx, int ny, int tiles, vic_view image,
                        vic_buffer *registers, int result);

vic_device_convolver *vic_cpu_make_convolver(vic_device *device, int nx, int ny, vic_kernel kernel);
void vic_cpu_convolve(vic_device *device, int batch, vic_device_convolver *convolver,
                      vic_view transfers, vic_view in, vic_view out);
size_t vic_cpu_transfer_floats(vic_device *device, const vic_device_convolver *convolver);
void vic_cpu_transform_kernel(vic_device *device, vic_device_convolver *convolver,
                              vic_kernel kernel, vic_view transfer);
vic_device_binner *vic_cpu_make_binner(vic_device *device, int nx, int ny, const uint8_t *bin,
                                       int bin_count);
void vic_cpu_bin_power(vic_device *device, int batch, vic_device_binner *binner, vic_view image,
                       vic_view sums);

vic_device_wavelets *vic_cpu_make_wavelets(vic_device *device, int nx, int ny,
                                           vic_dictionary dictionary);
void vic_cpu_analyse(vic_device *device, int batch, vic_device_wavelets *wavelets, vic_view image,
                     vic_view coefficients);
void vic_cpu_synthesise(vic_device *device, int batch, vic_device_wavelets *wavelets,
                        vic_view coefficients, vic_view image);
bool vic_cpu_map_coefficients(vic_device *device, vic_device_wavelets *wavelets, vic_view image,
                              const vic_map *map, vic_view out);

vic_filter *vic_cpu_make_filter(vic_device *device, const vic_filter_shape *shape,
                                const float *weights, const float *bias);
void vic_cpu_filter(vic_device *device, int batch, const vic_filter *filter,
                    const vic_filter_operands *operands);
void vic_cpu_normalise(vic_device *device, int batch, vic_tensor in, vic_tensor out);
void vic_cpu_attend(vic_device *device, int batch, const vic_attention_operands *operands);

/* For the backward pass, from the forward one. A filter starts with nothing packed. */
vic_filter *vic_cpu_new_filter(vic_device *device, const vic_filter_shape *shape);
void vic_cpu_pack(const vic_cpu *cpu, vic_filter *filter, const float *weights, const float *bias);
vic_filter_job vic_cpu_filter_job(const vic_filter *filter, const vic_filter_operands *operands,
                                  int item);
vic_attention_job vic_cpu_attention_job(const vic_attention_operands *operands, int item);

vic_filter *vic_cpu_make_trainable_filter(vic_device *device, const vic_filter_shape *shape,
                                          const vic_filter_parameters *parameters);
void vic_cpu_refresh_filter(vic_device *device, vic_filter *filter);
void vic_cpu_filter_backward(vic_device *device, int batch, const vic_filter *filter,
                             const vic_filter_backward_operands *operands);
void vic_cpu_normalise_backward(vic_device *device, int batch,
                                const vic_normalise_backward_operands *operands);
void vic_cpu_attend_backward(vic_device *device, int batch,
                             const vic_attention_backward_operands *operands);
void vic_cpu_multiply(vic_device *device, int batch, const vic_product_operands *operands);

#endif
