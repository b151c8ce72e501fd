/* Prints the least seconds in which a warm GPU finds the mean and 5 samples of a problem like
   Galaxy10's: 128 x 128 pixels over 291 microarcseconds, seen by the paper's array. */
#include <stdio.h>

#include "diffusion/vicddpm.h"
#include "gpu/gpu.h"
#include "imager/imager.h"
#include "tests/support/simulated.h"

enum {
    SIDE = 128,
    SAMPLES = 5,
    RUNS = 8,
};

static vic_status measure(double *least, vic_error *error) {
    VIC_AUTO_PTR(vic_device) device = NULL;
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    VIC_TRY(vic_gpu_open(0, &device, error));
    VIC_TRY(vic_net_weights_open(NULL, &network, error));
    vic_simulation_settings s = simulation_of("eht-paper", "galaxy");
    double cell = 291e-6 * VIC_ARCSEC / SIDE;
    s.geometry = (vic_geometry){SIDE, SIDE, cell, cell};
    s.frequency = 230e9;
    s.noise = 1e-4;
    VIC_AUTO_PTR(vic_visibilities) visibilities = observe(s);
    vic_vicddpm_settings vicddpm = {
        .network = network, .steps = VIC_DEFAULT_MEAN_STEPS, .sample_count = SAMPLES};
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    VIC_TRY(vic_dataset_of(visibilities, &data, error));
    vic_imager_settings settings = {
        .geometry = s.geometry,
        .accuracy = 1e-4,
        .noise = s.noise,
        .skip_phase_check = true,
        .device = device,
        .deconvolver = vic_vicddpm_deconvolver(&vicddpm),
    };
    *least = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        VIC_AUTO_PTR(vic_images) images = NULL;
        VIC_TRY(vic_make_images(data, &settings, NULL, &images, error));
        *least = fmin(*least, images->seconds.deconvolution);
    }
    return VIC_OK;
}

int main(void) {
    double seconds = 0;
    vic_error error;
    if (measure(&seconds, &error) != VIC_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%.6f\n", seconds);
    return 0;
}
