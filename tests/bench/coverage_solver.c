/* coverage_curve.py's way into the library. Images are floats, on standard input and output.

   coverage_solver draw SIDE SEED INDEX           writes the prior, truth, dirty, PSF
   coverage_solver solve SIDE SEED PRIOR SAMPLES  reads dirty, PSF; writes the mean, std, samples */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "problems/problems.h"

static int whole(const char *word) {
    return (int)strtol(word, NULL, 10);
}

static vic_status put(const float *values, size_t count, vic_error *error) {
    if (fwrite(values, sizeof *values, count, stdout) != count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "cannot write the images");
    return VIC_OK;
}

static vic_status draw(const vic_problems_settings *settings, int index, vic_error *error) {
    VIC_AUTO_PTR(vic_problems) problems = NULL;
    VIC_TRY(vic_problems_create(settings, &problems, error));
    size_t pixels = (size_t)settings->side * settings->side;
    VIC_AUTO float *out = VIC_NEW(float, 1 + 6 * pixels);
    if (!out)
        return VIC_OUT_OF_MEMORY(error);
    vic_training_problem problem = {
        .truth = out + 1, .dirty = out + 1 + pixels, .psf = out + 1 + 2 * pixels};
    vic_draw_listed_problems(problems, &(uint64_t){index}, 1, &problem);
    out[0] = (float)problem.prior;
    return put(out, 1 + 6 * pixels, error);
}

static vic_status solve(int side, vic_vicddpm_settings settings, vic_error *error) {
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    VIC_TRY(vic_net_weights_open(NULL, &network, error));
    settings.network = network;
    size_t pixels = (size_t)side * side, written = (2 + (size_t)settings.sample_count) * pixels;
    VIC_AUTO float *in = VIC_NEW(float, 5 * pixels), *out = VIC_NEW_ZEROED(float, written);
    if (!in || !out)
        return VIC_OUT_OF_MEMORY(error);
    if (fread(in, sizeof *in, 5 * pixels, stdin) != 5 * pixels)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "expected a dirty image and its PSF");
    vic_problem problem = {.geometry = {.nx = side, .ny = side},
                           .psf = in + pixels,
                           .noise = 1,
                           .model = out,
                           .residual = in};
    vic_outcome outcome;
    VIC_TRY(vic_vicddpm(&problem, &settings, out + pixels, out + 2 * pixels, &outcome, error));
    return put(out, written, error);
}

static vic_status run(int count, char **words, vic_error *error) {
    if (count == 6 && !strcmp(words[1], "solve"))
        return solve(whole(words[2]),
                     (vic_vicddpm_settings){.seed = whole(words[3]),
                                            .sky = (vic_sky_prior)whole(words[4]),
                                            .sample_count = whole(words[5]),
                                            .steps = VIC_DEFAULT_MEAN_STEPS},
                     error);
    if (count != 5 || strcmp(words[1], "draw") != 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "this program is for tests/bench/coverage_curve.py");
    return draw(&(vic_problems_settings){.side = whole(words[2]),
                                         .seed = whole(words[3]),
                                         .made_up_share = 1},
                whole(words[4]), error);
}

int main(int argc, char **argv) {
    vic_error error = {0};
    if (run(argc, argv, &error) == VIC_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
