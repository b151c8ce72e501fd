#include "clean/scales.h"

#include <stdlib.h>
#include <string.h>

#include "clean/shape.h"

/* A lattice has at least this many steps to the radius of its scales. */
#define LEAST_LATTICE_RADIUS 3.5
#define FIRST_SCALE_IN_BEAMS 1.2
#define LAST_SCALE_OF_IMAGE 0.25
/* A PSF that is cut short misjudges larger scales than this, whose bowls it does not hold. */
#define LAST_SCALE_IN_DOUBT 0.04
/* How well the data must measure a scale, beside the best measured, if chosen here or requested. */
#define AUTOMATIC_SENSITIVITY 0.1
#define REQUESTED_SENSITIVITY 1e-3
/* 0.5 would lower chi-squared fastest. A little less spares the bowls that large scales dig. */
#define WEIGHT_EXPONENT 0.47F
/* A small-scale bias of 1 leaves the largest scale this much weight. */
#define LEAST_BIAS_FACTOR 1e-3
/* The part of a component's flux that must lie within the image, or as in tclean within a mask. */
#define LEAST_COVER 0.98F
#define LEAST_MASK_COVER 0.9F

vic_status vic_pyramid_build(vic_pyramid *pyramid, vic_plane base, int count, vic_error *error) {
    vic_plane *levels = pyramid->levels;
    levels[0] = base;
    for (int i = 1; i < count; i++) {
        if (!levels[i].values)
            VIC_TRY(vic_plane_allocate(&levels[i], vic_coarser(&levels[i - 1]), error));
        VIC_TRY(vic_plane_decimate(&levels[i - 1], &levels[i], error));
    }
    return VIC_OK;
}

void vic_pyramid_release(vic_pyramid *pyramid) {
    for (int i = 1; i < VIC_MAX_LEVELS; i++)
        vic_plane_release(&pyramid->levels[i]);
}

double vic_beam_pixels(const vic_problem *problem) {
    vic_geometry g = problem->geometry;
    return sqrt(problem->beam.major * problem->beam.minor / (g.cell_x * g.cell_y));
}

static int compare_sizes(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static int requested_sizes(const vic_problem *problem, const vic_clean_settings *settings,
                           double *sizes) {
    double sorted[VIC_MAX_SCALES];
    memcpy(sorted, settings->scales, sizeof sorted);
    qsort(sorted, settings->scale_count, sizeof *sorted, compare_sizes);
    int count = 0;
    for (int i = 0; i < settings->scale_count; i++) {
        double size = sorted[i] > 1 ? sorted[i] : 0;
        if (2 * size > VIC_MIN(problem->geometry.nx, problem->geometry.ny))
            vic_note(problem->progress, "scale %g is left out: it is over half the image", size);
        else if (!count || size > sizes[count - 1])
            sizes[count++] = size;
    }
    return count;
}

static int automatic_sizes(const vic_problem *problem, double *sizes) {
    double first = VIC_MAX(round(FIRST_SCALE_IN_BEAMS * vic_beam_pixels(problem)), 3);
    double last = (problem->psf_doubt ? LAST_SCALE_IN_DOUBT : LAST_SCALE_OF_IMAGE) *
                  VIC_MIN(problem->geometry.nx, problem->geometry.ny);
    int count = 1;
    sizes[0] = 0;
    for (; ldexp(first, count - 1) <= last; count++)
        sizes[count] = ldexp(first, count - 1);
    return count;
}

static int level_of(double size) {
    return size < LEAST_LATTICE_RADIUS ? 0 : ilogb(size / LEAST_LATTICE_RADIUS);
}

/* The scale's kernel on the lattice `level`, which is no finer than its own. */
static vic_status coarsen_kernel(const vic_scale *scale, int level, vic_plane *kernel,
                                 vic_error *error) {
    VIC_TRY(vic_plane_allocate(kernel, scale->kernel, error));
    vic_plane_copy(&scale->kernel, kernel);
    for (int at = scale->level; at < level; at++) {
        VIC_AUTO_PLANE finer = *kernel;
        VIC_TRY(vic_plane_allocate(kernel, vic_square(finer.nx / 4 + 2), error));
        VIC_TRY(vic_plane_decimate(&finer, kernel, error));
        for (size_t i = 0; i < vic_plane_size(kernel); i++)
            kernel->values[i] *= 4;
    }
    return VIC_OK;
}

vic_status vic_scales_overlap(const vic_scales *scales, const vic_scale *smaller,
                              const vic_scale *larger, int psf, const vic_plane *out,
                              vic_error *error) {
    VIC_AUTO_PLANE kernel = {0};
    VIC_TRY(coarsen_kernel(smaller, larger->level, &kernel, error));
    VIC_AUTO_PLANE once = {0};
    VIC_TRY(vic_plane_allocate(&once, vic_square(out->nx / 2 + kernel.nx / 2), error));
    VIC_TRY(
        vic_plane_filter(&scales->psfs[psf].levels[larger->level], &larger->kernel, &once, error));
    return vic_plane_filter(&once, &kernel, out, error);
}

static void release_scale(vic_scale *scale) {
    vic_plane_release(&scale->shape);
    vic_plane_release(&scale->kernel);
    for (int k = 0; scale->size > 0 && k < scale->basis.count; k++)
        vic_plane_release(&scale->terms[k]);
    if (scale->basis.count > 1)
        vic_plane_release(&scale->view);
    free(scale->states);
    free(scale->observed);
}

/* Sets the kernel, the response and the basis. `sensitivity` is the mean transfer of the PSF at the
   spatial frequencies of the scale. */
static vic_status measure_scale(const vic_scales *scales, vic_scale *scale, double *sensitivity,
                                vic_error *error) {
    VIC_TRY(vic_make_shape(ldexp(scale->size, -scale->level), &scale->kernel, error));
    float responses[VIC_MAX_PSF_TERMS] = {0};
    for (int m = 0; m < 2 * scales->term_count - 1; m++)
        VIC_TRY(vic_scales_overlap(scales, scale, scale, m, &(vic_plane){&responses[m], 0, 0, 1, 1},
                                   error));
    scale->response = responses[0];
    scale->basis = vic_make_term_basis(responses, scales->term_count);
    double power = 0;
    for (size_t i = 0; i < vic_plane_size(&scale->kernel); i++)
        power += scale->kernel.values[i] * scale->kernel.values[i];
    *sensitivity = ldexp(scale->response / power, 2 * scale->level);
    return VIC_OK;
}

static vic_status add_measured_scales(vic_scales *scales, const double *sizes, int count,
                                      bool requested, const vic_progress *progress,
                                      vic_error *error) {
    double best = 1; /* the point's */
    for (int i = 0; i < count; i++) {
        vic_scale *scale = &scales->scales[scales->count++];
        *scale = (vic_scale){.size = sizes[i], .level = level_of(sizes[i])};
        double sensitivity;
        VIC_TRY(measure_scale(scales, scale, &sensitivity, error));
        best = VIC_MAX(best, sensitivity);
        if (sensitivity >= best * (requested ? REQUESTED_SENSITIVITY : AUTOMATIC_SENSITIVITY))
            continue;
        release_scale(&scales->scales[--scales->count]);
        if (!requested)
            break;
        vic_note(progress, "scale %g is left out: the data do not measure it", sizes[i]);
    }
    return VIC_OK;
}

static vic_status prepare_scale(vic_scale *scale, const vic_problem *problem, vic_error *error) {
    vic_plane lattice = vic_image_plane(problem->geometry, NULL, 0);
    for (int level = 0; level < scale->level; level++)
        lattice = vic_coarser(&lattice);
    VIC_TRY(vic_make_shape(scale->size, &scale->shape, error));
    for (int k = 0; k < scale->basis.count; k++)
        if (scale->size > 0)
            VIC_TRY(vic_plane_allocate(&scale->terms[k], lattice, error));
        else
            scale->terms[k] = vic_image_plane(problem->geometry, problem->residual, k);
    if (scale->basis.count > 1)
        VIC_TRY(vic_plane_allocate(&scale->view, lattice, error));
    else
        scale->view = scale->terms[0];
    scale->states = VIC_NEW_ZEROED(uint8_t, vic_plane_size(&lattice));
    return scale->states ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_status sample_observed(vic_scale *scale, const uint8_t *observed, vic_geometry g,
                                  vic_error *error) {
    uint8_t *out = scale->observed = VIC_NEW(uint8_t, vic_plane_size(&scale->view));
    if (!out)
        return VIC_OUT_OF_MEMORY(error);
    for (int y = 0; y < scale->view.ny << scale->level; y += 1 << scale->level)
        for (int x = 0; x < scale->view.nx << scale->level; x += 1 << scale->level)
            *out++ = x < g.nx && y < g.ny && observed[(size_t)y * g.nx + x];
    return VIC_OK;
}

static void weigh_scales(vic_scales *scales, double bias) {
    double largest = VIC_MAX(scales->scales[scales->count - 1].size, 1);
    for (vic_scale *scale = scales->scales; scale < scales->scales + scales->count; scale++)
        scale->weight = powf(scale->response, -WEIGHT_EXPONENT) *
                        (float)fmax(1 - bias * scale->size / largest, LEAST_BIAS_FACTOR);
}

static vic_status allow_scale(vic_scale *scale, const vic_pyramid *mask, float least,
                              vic_error *error) {
    const vic_plane *cover = &mask->levels[scale->level];
    if (scale->size > 0) {
        VIC_TRY(vic_plane_filter(cover, &scale->kernel, &scale->view, error));
        cover = &scale->view;
    }
    const float *values = cover->values;
    uint8_t *states = scale->states;
    size_t count = vic_plane_size(cover);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint8_t state = values[i] >= least ? VIC_ALLOWED : VIC_FORBIDDEN;
        states[i] = VIC_MAX(states[i], state);
    }
    return VIC_OK;
}

static int level_count(const vic_scales *scales) {
    return scales->scales[scales->count - 1].level + 1;
}

vic_status vic_scales_allow(vic_scales *scales, const vic_problem *problem, vic_error *error) {
    VIC_AUTO_PLANE mask = {0};
    VIC_TRY(vic_plane_allocate(&mask, vic_image_plane(problem->geometry, NULL, 0), error));
    for (size_t i = 0; i < vic_plane_size(&mask); i++)
        mask.values[i] = !problem->mask || problem->mask[i];
    __attribute__((cleanup(vic_pyramid_release))) vic_pyramid pyramid = {0};
    VIC_TRY(vic_pyramid_build(&pyramid, mask, level_count(scales), error));
    float least = problem->mask ? LEAST_MASK_COVER : LEAST_COVER;
    for (int i = 0; i < scales->count; i++)
        VIC_TRY(allow_scale(&scales->scales[i], &pyramid, least, error));
    return VIC_OK;
}

static vic_status build_psfs(vic_scales *scales, const vic_problem *problem, int levels,
                             vic_error *error) {
    float centres[VIC_MAX_PSF_TERMS] = {0};
    for (int m = 0; m < 2 * scales->term_count - 1; m++) {
        vic_plane psf = vic_image_plane(vic_doubled(problem->geometry), (float *)problem->psf, m);
        psf.left = -problem->geometry.nx;
        psf.top = -problem->geometry.ny;
        centres[m] = *vic_plane_at(&psf, 0, 0);
        VIC_TRY(vic_pyramid_build(&scales->psfs[m], psf, levels, error));
    }
    int measured = vic_make_term_basis(centres, scales->term_count).measured;
    if (measured < scales->term_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the data's frequencies cannot tell %d Taylor terms apart: use --nterms %d",
                        scales->term_count, measured);
    return VIC_OK;
}

vic_status vic_scales_create(const vic_problem *problem, const vic_clean_settings *settings,
                             vic_scales **result, vic_error *error) {
    VIC_AUTO_PTR(vic_scales) scales = VIC_NEW_ZEROED(vic_scales, 1);
    if (!scales)
        return VIC_OUT_OF_MEMORY(error);
    scales->loops = VIC_SIMD_PICK(vic_clean_loops);
    scales->term_count = vic_terms_of(problem);
    bool multiscale = settings->algorithm == VIC_MULTISCALE;
    bool requested = multiscale && settings->scale_count > 0;
    double sizes[VIC_MAX_SCALES] = {0};
    int count = requested    ? requested_sizes(problem, settings, sizes)
                : multiscale ? automatic_sizes(problem, sizes)
                             : 1;
    VIC_TRY(build_psfs(scales, problem, level_of(sizes[VIC_MAX(count - 1, 0)]) + 1, error));
    VIC_TRY(add_measured_scales(scales, sizes, count, requested, problem->progress, error));
    if (!scales->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "every one of the scales is too large for the image or the data");
    weigh_scales(scales, settings->smallscalebias);
    for (int k = 0; k < scales->term_count; k++)
        scales->residuals[k].levels[0] = vic_image_plane(problem->geometry, problem->residual, k);
    for (int i = 0; i < scales->count; i++)
        VIC_TRY(prepare_scale(&scales->scales[i], problem, error));
    for (int i = 0; problem->observed && i < scales->count; i++)
        VIC_TRY(sample_observed(&scales->scales[i], problem->observed, problem->geometry, error));
    VIC_TRY(vic_scales_allow(scales, problem, error));
    *result = vic_steal(&scales);
    return VIC_OK;
}

void vic_scales_free(vic_scales *scales) {
    if (!scales)
        return;
    for (int i = 0; i < scales->count; i++)
        release_scale(&scales->scales[i]);
    for (int m = 0; m < VIC_MAX_PSF_TERMS; m++)
        vic_pyramid_release(&scales->psfs[m]);
    for (int k = 0; k < VIC_MAX_TERMS; k++)
        vic_pyramid_release(&scales->residuals[k]);
    free(scales);
}

static void find_strengths(const vic_scale *scale, const vic_clean_loops *loops) {
#pragma omp parallel for if (scale->level == 0)
    for (int y = 0; y < scale->view.ny; y++) {
        const float *rows[VIC_MAX_TERMS];
        for (int k = 0; k < scale->basis.count; k++)
            rows[k] = vic_plane_at(&scale->terms[k], 0, y);
        loops->strengths(&scale->basis, rows, vic_plane_at(&scale->view, 0, y), scale->view.nx);
    }
}

vic_status vic_scales_look(vic_scales *scales, vic_error *error) {
    for (vic_pyramid *p = scales->residuals; p < scales->residuals + scales->term_count; p++)
        VIC_TRY(vic_pyramid_build(p, p->levels[0], level_count(scales), error));
    for (vic_scale *scale = scales->scales; scale < scales->scales + scales->count; scale++) {
        for (int k = 0; scale->size > 0 && k < scales->term_count; k++)
            VIC_TRY(vic_plane_filter(&scales->residuals[k].levels[scale->level], &scale->kernel,
                                     &scale->terms[k], error));
        if (scales->term_count > 1)
            find_strengths(scale, scales->loops);
        scale->extremes = scales->loops->extremes(scale->view.values, scale->states,
                                                  (int)vic_plane_size(&scale->view));
    }
    return VIC_OK;
}

void vic_scales_settle(vic_scales *scales, uint8_t from, uint8_t to) {
    for (int s = 0; s < scales->count; s++) {
        uint8_t *states = scales->scales[s].states;
        size_t count = vic_plane_size(&scales->scales[s].view);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            states[i] = states[i] == from ? to : states[i];
    }
}
