/* expected.safetensors holds one 64 x 64 problem as PyTorch solves it with the shipped weights. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "diffusion/chain.h"
#include "net/safetensors.h"

enum {
    SIDE = 64,
    PIXELS = SIDE * SIDE,
};

static float *expected(const char *name, size_t rows, size_t count) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    float *values = VIC_NEW(float, count);
    assert_ok(vic_safetensors_open(source_path("tests/unit/diffusion/expected.safetensors"), &file,
                                   &error));
    assert_ok(vic_safetensors_read(file, name, rows, count, values, &error));
    return values;
}

static double mismatch(const vic_chains *chains, vic_view view, const char *name, size_t rows,
                       size_t count) {
    VIC_AUTO float *ours = VIC_NEW(float, count), *theirs = expected(name, rows, count);
    vic_download(chains->device, ours, view, count);
    double difference = relative_error(ours, theirs, count);
    print_message("%-6s %-7s differs by %.1e\n", vic_simd_name(vic_simd()), name, difference);
    return difference;
}

static void upload_expected(const vic_chains *chains, vic_view view, const char *name, size_t rows,
                            size_t count) {
    VIC_AUTO float *values = expected(name, rows, count);
    vic_upload(chains->device, view, values, count);
}

static void set_up_problem(vic_chains *chains, vic_device *device) {
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    assert_ok(vic_net_weights_open(NULL, &weights, &error));
    /* The stored PSF has its peak in the corner. */
    VIC_AUTO float *stored = expected("psf", 2 * SIDE, 4 * PIXELS);
    VIC_AUTO float *psf = VIC_NEW(float, 4 * PIXELS);
    for (int i = 0; i < 4 * PIXELS; i++)
        psf[i] = stored[i ^ SIDE ^ (2 * PIXELS)];
    assert_ok(vic_chains_init(chains, device, weights, (vic_kernel){psf, 2 * SIDE, 2 * SIDE}, NULL,
                              VIC_SKY_POSITIVE, 1, &error));
    upload_expected(chains, chains->dirty, "dirty", SIDE, PIXELS);
}

static void check_network(const vic_chains *chains) {
    const vic_network *network = &chains->network;
    vic_chains_start(chains);
    vic_chains_observe(chains, 1, 0, 0);
    assert_below(mismatch(chains, network->images, "images", 12, 12 * PIXELS), 1e-4);
    assert_below(mismatch(chains, network->tokens, "tokens", 64, 64 * 26), 1e-4);
    assert_below(mismatch(chains, network->scalars, "scalars", 16, 16), 1e-5);

    upload_expected(chains, network->images, "images", 12, 12 * PIXELS);
    vic_network_run(network, 1);
    assert_below(mismatch(chains, network->output, "output", 2, 2 * PIXELS), 1e-5);
}

static void check_steps(const vic_chains *chains) {
    vic_chains_start(chains);
    for (int step = 0; step < 12; step++) {
        vic_chains_observe(chains, 1, 0, step);
        vic_chains_denoise(chains, 1);
        if (step == 0) {
            assert_below(mismatch(chains, chains->x, "x1", SIDE, PIXELS), 5e-5);
            assert_below(mismatch(chains, chains->sd, "sd1", SIDE, PIXELS), 5e-5);
        }
    }
    assert_below(mismatch(chains, chains->x, "x12", SIDE, PIXELS), 5e-4);
    assert_below(mismatch(chains, chains->sd, "sd12", SIDE, PIXELS), 5e-4);
}

static void check_all(void) {
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    vic_chains chains;
    set_up_problem(&chains, device);
    check_network(&chains);
    check_steps(&chains);
}

static void agrees_with_pytorch_to_rounding(void **state) {
    (void)state;
    for_each_simd_level(check_all);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_pytorch_to_rounding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
