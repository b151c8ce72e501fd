#include "prox/stored.h"

#include <string.h>

enum {
    FORMAT = 1,
    MOST_LEVELS = 14,
};

enum {
    VERSION,
    KIND,
    POSITIVE,
    BASES,
    LEVELS,
    WEIGHT,
    KNEE,
    NOISE,
    FIGURE_COUNT,
};

static const struct {
    const char *name, *card, *comment;
    double low, high;
} figures[FIGURE_COUNT] = {
    [VERSION] = {"posterior_format", NULL, NULL, FORMAT, FORMAT},
    [KIND] = {"prior_kind", NULL, NULL, 0, VIC_PRIOR_ENTROPY},
    [POSITIVE] = {"prior_positive", NULL, NULL, 0, 1},
    [BASES] = {"prior_bases", NULL, NULL, 1, VIC_SARA},
    [LEVELS] = {"prior_levels", NULL, NULL, 1, MOST_LEVELS},
    [WEIGHT] = {"regularisation", "MAPREG", "weight of the prior, in units of the noise", 0, 1e30},
    [KNEE] = {"prior_knee", NULL, NULL, 1e-30, 1e30},
    [NOISE] = {"likelihood_noise", "MAPNOISE", "[Jy/beam] that noise, with natural weights", 1e-300,
               1e300},
};

static vic_minimum minimum_in(const float *planes, int nx, int ny, const float *psf,
                              vic_prior prior, double noise) {
    size_t pixels = (size_t)nx * ny;
    return (vic_minimum){nx,
                         ny,
                         psf,
                         planes + VIC_STORED_IMAGE * pixels,
                         planes + VIC_STORED_RESIDUAL * pixels,
                         planes + VIC_STORED_MASK * pixels,
                         prior,
                         noise};
}

vic_status vic_store_minimum(const vic_problem *problem, vic_prior prior, double noise,
                             vic_findings *findings, vic_minimum *minimum, vic_error *error) {
    size_t pixels = vic_pixel_count(problem->geometry);
    float *planes = vic_add_map(findings, "posterior", "", VIC_STORED_PLANES, pixels);
    if (!planes)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++) {
        planes[VIC_STORED_IMAGE * pixels + i] = (float)(problem->model[i] / noise);
        planes[VIC_STORED_RESIDUAL * pixels + i] = (float)(problem->residual[i] / noise);
        planes[VIC_STORED_MASK * pixels + i] = !problem->mask || problem->mask[i];
    }
    memcpy(planes + VIC_STORED_PSF * pixels, problem->psf + 2 * pixels,
           2 * pixels * sizeof *planes);
    const double values[FIGURE_COUNT] = {
        FORMAT,       prior.kind, prior.positive, prior.dictionary.bases, prior.dictionary.levels,
        prior.weight, prior.knee, noise};
    for (int k = 0; k < FIGURE_COUNT; k++)
        vic_add_figure(findings, (vic_found_figure){figures[k].name, figures[k].card,
                                                    figures[k].comment, .value = values[k]});
    *minimum =
        minimum_in(planes, problem->geometry.nx, problem->geometry.ny, problem->psf, prior, noise);
    return VIC_OK;
}

vic_status vic_recall_minimum(float *planes, int nx, int ny,
                              double (*figure)(const void *context, const char *name),
                              const void *context, const char *source, vic_minimum *minimum,
                              vic_error *error) {
    double values[FIGURE_COUNT];
    for (int k = 0; k < FIGURE_COUNT; k++) {
        values[k] = figure(context, figures[k].name);
        if (!(values[k] >= figures[k].low && values[k] <= figures[k].high))
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s has no %s that this version can use", source,
                            figures[k].name);
    }
    /* The PSF equals itself turned about its centre. */
    size_t pixels = (size_t)nx * ny, centre = 2 * pixels + nx;
    float *psf = planes + VIC_STORED_PLANES * pixels;
    memcpy(psf + 2 * pixels, planes + VIC_STORED_PSF * pixels, 2 * pixels * sizeof *psf);
    for (size_t i = 0; i < 2 * pixels; i++)
        psf[i] = 2 * centre - i < 4 * pixels ? psf[2 * centre - i] : 0;
    *minimum = minimum_in(planes, nx, ny, psf,
                          (vic_prior){.kind = (vic_prior_kind)values[KIND],
                                      .positive = values[POSITIVE] != 0,
                                      .weight = values[WEIGHT],
                                      .dictionary = {(unsigned)values[BASES], (int)values[LEVELS]},
                                      .knee = values[KNEE]},
                          values[NOISE]);
    return VIC_OK;
}
