#include "clean/scales.h"

#include <stdlib.h>
#include <string.h>

#include "clean/shape.h"

/* A lattice has at least this many steps to the radius of its scales. */
#define LEAST_LATTICE_RADIUS 3.5
#define FIRST_SCALE_IN_BEAMS 1.2
#define LAST_SCALE_OF_IMAGE 0.25
/* How well the data must measure a scale, beside the best measured, if chosen here or requested. */
#define AUTOMATIC_SENSITIVITY 0.1
#define REQUESTED_SENSITIVITY 1e-3
/* 0.5 would lower chi-squared fastest. A little less spares the bowls that large scales dig. */
#define WEIGHT_EXPONENT 0.47F
/* The part of a component's flux that must lie within the mask and the image. */
#define LEAST_COVER 0.98

vic_status vic_pyramid_build(vic_pyramid *pyramid, vic_plane base, int count, vic_error *error) {
    vic_plane *levels = pyramid->levels;
    levels[0] = base;
    for (int i = 1; i < count; i++) {
        if (!levels[i].values)
            VIC_TRY(vic_plane_allocate(&levels[i], vic_coarser(&levels[i - 1]), error));
        VIC_TRY(vic_plane_decimate(&levels[i - 1], &levels[i], error));
    }
    pyramid->count = count;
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
    double last = LAST_SCALE_OF_IMAGE * VIC_MIN(problem->geometry.nx, problem->geometry.ny);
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
                              const vic_scale *larger, const vic_plane *out, vic_error *error) {
    VIC_AUTO_PLANE kernel = {0};
    VIC_TRY(coarsen_kernel(smaller, larger->level, &kernel, error));
    VIC_AUTO_PLANE once = {0};
    VIC_TRY(vic_plane_allocate(&once, vic_square(out->nx / 2 + kernel.nx / 2), error));
    VIC_TRY(vic_plane_filter(&scales->psf.levels[larger->level], &larger->kernel, &once, error));
    return vic_plane_filter(&once, &kernel, out, error);
}

static void release_scale(vic_scale *scale) {
    vic_plane_release(&scale->shape);
    vic_plane_release(&scale->kernel);
    if (scale->size > 0)
        vic_plane_release(&scale->view);
    free(scale->states);
}

/* Sets the kernel and the response. `sensitivity` is the mean transfer of the PSF at the spatial
   frequencies of the scale. */
static vic_status measure_scale(const vic_scales *scales, vic_scale *scale, double *sensitivity,
                                vic_error *error) {
    VIC_TRY(vic_make_shape(ldexp(scale->size, -scale->level), &scale->kernel, error));
    VIC_TRY(vic_scales_overlap(scales, scale, scale, &(vic_plane){&scale->response, 0, 0, 1, 1},
                               error));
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

static vic_status prepare_scale(vic_scale *scale, const vic_pyramid *mask, float *residual,
                                vic_error *error) {
    const vic_plane *lattice = &mask->levels[scale->level];
    scale->weight = powf(scale->response, -WEIGHT_EXPONENT);
    VIC_TRY(vic_make_shape(scale->size, &scale->shape, error));
    if (scale->size > 0) {
        VIC_TRY(vic_plane_allocate(&scale->view, *lattice, error));
        VIC_TRY(vic_plane_filter(lattice, &scale->kernel, &scale->view, error));
    } else {
        scale->view = *lattice;
        scale->view.values = residual;
    }
    const float *cover = scale->size > 0 ? scale->view.values : lattice->values;
    size_t count = vic_plane_size(lattice);
    uint8_t *states = scale->states = VIC_NEW(uint8_t, count);
    if (!states)
        return VIC_OUT_OF_MEMORY(error);
    float least = LEAST_COVER;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        states[i] = cover[i] >= least ? VIC_ALLOWED : VIC_FORBIDDEN;
    return VIC_OK;
}

static vic_status prepare_scales(vic_scales *scales, const vic_problem *problem, vic_error *error) {
    vic_plane image = {problem->residual, 0, 0, problem->geometry.nx, problem->geometry.ny};
    VIC_AUTO_PLANE mask = {0};
    VIC_TRY(vic_plane_allocate(&mask, image, error));
    for (size_t i = 0; i < vic_plane_size(&mask); i++)
        mask.values[i] = !problem->mask || problem->mask[i];
    /* The residual's pyramid is not yet in use. */
    int levels = scales->count ? scales->scales[scales->count - 1].level + 1 : 1;
    VIC_TRY(vic_pyramid_build(&scales->residual, mask, levels, error));
    for (int i = 0; i < scales->count; i++)
        VIC_TRY(prepare_scale(&scales->scales[i], &scales->residual, problem->residual, error));
    scales->residual.levels[0] = image;
    return VIC_OK;
}

vic_status vic_scales_create(const vic_problem *problem, const vic_clean_settings *settings,
                             vic_scales **result, vic_error *error) {
    VIC_AUTO_PTR(vic_scales) scales = VIC_NEW_ZEROED(vic_scales, 1);
    if (!scales)
        return VIC_OUT_OF_MEMORY(error);
    scales->loops = VIC_SIMD_PICK(vic_clean_loops);
    bool multiscale = settings->algorithm == VIC_MULTISCALE;
    bool requested = multiscale && settings->scale_count > 0;
    double sizes[VIC_MAX_SCALES] = {0};
    int count = requested    ? requested_sizes(problem, settings, sizes)
                : multiscale ? automatic_sizes(problem, sizes)
                             : 1;
    int nx = problem->geometry.nx, ny = problem->geometry.ny;
    vic_plane psf = {(float *)problem->psf, -nx, -ny, 2 * nx, 2 * ny};
    VIC_TRY(
        vic_pyramid_build(&scales->psf, psf, level_of(sizes[VIC_MAX(count - 1, 0)]) + 1, error));
    VIC_TRY(add_measured_scales(scales, sizes, count, requested, problem->progress, error));
    if (!scales->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "every one of the scales is too large for the image or the data");
    VIC_TRY(prepare_scales(scales, problem, error));
    *result = vic_steal(&scales);
    return VIC_OK;
}

void vic_scales_free(vic_scales *scales) {
    if (!scales)
        return;
    for (int i = 0; i < scales->count; i++)
        release_scale(&scales->scales[i]);
    vic_pyramid_release(&scales->psf);
    vic_pyramid_release(&scales->residual);
    free(scales);
}

vic_status vic_scales_look(vic_scales *scales, vic_error *error) {
    vic_pyramid *residual = &scales->residual;
    VIC_TRY(vic_pyramid_build(residual, residual->levels[0], residual->count, error));
    for (vic_scale *scale = scales->scales; scale < scales->scales + scales->count; scale++) {
        if (scale->size > 0)
            VIC_TRY(vic_plane_filter(&residual->levels[scale->level], &scale->kernel, &scale->view,
                                     error));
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
