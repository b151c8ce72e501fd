/* Prints the median seconds of one VIC-DDPM step, and of its two halves: step SIDE [STEPS [gpu]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "diffusion/chain.h"
#include "gpu/gpu.h"

enum {
    MOST_STEPS = 1000
};

/* A step's time does not depend on the sky: this is a point source under a Gaussian PSF. */
static vic_status pose(vic_chains *chains, vic_device *device, int side, vic_error *error) {
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    VIC_TRY(vic_net_weights_open(NULL, &weights, error));
    VIC_AUTO float *psf = VIC_NEW(float, (size_t)4 * side * side);
    VIC_AUTO float *dirty = VIC_NEW(float, (size_t)side * side);
    if (!psf || !dirty)
        return VIC_OUT_OF_MEMORY(error);
    for (int y = 0; y < 2 * side; y++)
        for (int x = 0; x < 2 * side; x++)
            psf[(size_t)y * 2 * side + x] =
                (float)exp(-fmin(30, (pow(x - side, 2) + pow(y - side, 2)) / 8));
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            dirty[y * side + x] = 1000 * psf[(size_t)(y + side / 2) * 2 * side + x + side / 2];
    VIC_TRY(vic_chains_init(chains, device, weights, (vic_kernel){psf, 2 * side, 2 * side}, NULL,
                            VIC_SKY_POSITIVE, 1, error));
    vic_upload(device, chains->dirty, dirty, chains->pixels);
    vic_chains_start(chains);
    return VIC_OK;
}

int main(int argc, char **argv) {
    int side = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 13;
    bool on_gpu = argc > 3;
    if ((on_gpu && strcmp(argv[3], "gpu") != 0) || side < 2 || side % 2 ||
        side > VIC_MAX_IMAGE_SIDE || steps < 1 || steps > MOST_STEPS) {
        fputs("usage: step SIDE [STEPS [gpu]]\n", stderr);
        return 2;
    }
    double began = vic_seconds();
    VIC_AUTO_PTR(vic_device) device = on_gpu ? NULL : vic_cpu_device_create();
    vic_chains chains;
    vic_error error = {.message = "out of memory"};
    if ((on_gpu && vic_gpu_open(0, &device, &error) != VIC_OK) || !device ||
        pose(&chains, device, side, &error) != VIC_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    double set_up = vic_seconds() - began;

    float whole[MOST_STEPS], solving[MOST_STEPS];
    for (int step = 0; step < steps; step++) {
        began = vic_seconds();
        vic_chains_observe(&chains, 1, 0, step);
        device->finish(device, &error);
        solving[step] = (float)(vic_seconds() - began);
        vic_chains_denoise(&chains, 1);
        if (device->finish(device, &error) != VIC_OK) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        whole[step] = (float)(vic_seconds() - began);
    }
    printf("{\"step\": %.6f, \"solve\": %.6f, \"set_up\": %.6f}\n", vic_quantile(whole, steps, 0.5),
           vic_quantile(solving, steps, 0.5), set_up);
    return 0;
}
