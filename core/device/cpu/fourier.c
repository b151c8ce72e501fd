/* The operations that take FFTs. */
#include <stdlib.h>
#include <string.h>

#include "convolve/spectrum.h"
#include "device/cpu/cpu.h"

static void release_convolver(void *convolver) {
    vic_convolver_free(convolver);
}

vic_device_convolver *vic_cpu_make_convolver(vic_device *device, int nx, int ny,
                                             vic_kernel kernel) {
    vic_convolver *convolver;
    vic_error out_of_memory;
    if (vic_convolver_create(nx, ny, kernel, &convolver, &out_of_memory) != VIC_OK)
        return NULL;
    return vic_cpu_own(device, convolver, release_convolver);
}

void vic_cpu_convolve(vic_device *device, int batch, vic_device_convolver *convolver,
                      vic_view transfers, vic_view in, vic_view out) {
    (void)device;
    for (int item = 0; item < batch; item++)
        vic_convolve_by((vic_convolver *)convolver, vic_cpu_floats(transfers, item),
                        vic_cpu_floats(in, item), vic_cpu_floats(out, item));
}

size_t vic_cpu_transfer_floats(vic_device *device, const vic_device_convolver *convolver) {
    (void)device;
    return vic_transfer_floats((const vic_convolver *)convolver);
}

void vic_cpu_transform_kernel(vic_device *device, vic_device_convolver *convolver,
                              vic_kernel kernel, vic_view transfer) {
    (void)device;
    vic_transform_kernel((vic_convolver *)convolver, kernel, vic_cpu_floats(transfer, 0));
}

struct vic_device_binner {
    vic_spectrum *spectrum;
    size_t cell_count;
    int bin_count;
    uint8_t bin[];
};

static void release_spectrum(void *spectrum) {
    vic_spectrum_free(spectrum);
}

vic_device_binner *vic_cpu_make_binner(vic_device *device, int nx, int ny, const uint8_t *bin,
                                       int bin_count) {
    size_t cell_count = vic_spectrum_grid_of(nx, ny).cell_count;
    vic_spectrum *spectrum = vic_cpu_own(device, vic_spectrum_create(nx, ny), release_spectrum);
    vic_device_binner *binner =
        vic_cpu_own(device, vic_alloc(1, sizeof *binner + cell_count), free);
    if (!spectrum || !binner)
        return NULL;
    *binner = (vic_device_binner){spectrum, cell_count, bin_count};
    memcpy(binner->bin, bin, cell_count);
    return binner;
}

void vic_cpu_bin_power(vic_device *device, int batch, vic_device_binner *binner, vic_view image,
                       vic_view sums) {
    (void)device;
    for (int item = 0; item < batch; item++) {
        const float *power = vic_spectrum_power(binner->spectrum, vic_cpu_floats(image, item));
        double totals[UINT8_MAX + 1] = {0};
        /* Neighbours mostly share a bin, and a run of them can be added up in a register. */
        for (size_t cell = 0; cell < binner->cell_count;) {
            uint8_t bin = binner->bin[cell];
            double run = 0;
            for (; cell < binner->cell_count && binner->bin[cell] == bin; cell++)
                run += power[cell];
            totals[bin] += run;
        }
        for (int bin = 0; bin < binner->bin_count; bin++)
            vic_cpu_floats(sums, item)[bin] = (float)totals[bin];
    }
}
