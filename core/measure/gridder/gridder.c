#include "measure/gridder/gridder.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "measure/gridder/gridding.h"
#include "measure/gridder/planes.h"

enum {
    PATCH_CELLS = VIC_TILE_REACH * VIC_TILE_REACH,
    SHORT_SUM = 1024, /* samples that single precision adds up without loss of accuracy */
};

struct vic_gridder {
    vic_grid_design design;
    vic_tiles *tiles;
    const vic_sample_loops *samples;
    const vic_screen_loops *screens;
    /* What undoes each window, for each column and row. */
    double *x_correction, *y_correction;
    const vic_gridding *device; /* NULL on the CPU */
    vic_device_gridder *on_device;
};

static double *make_correction(const vic_uv_axis *axis, int pixels) {
    double *correction = VIC_NEW(double, pixels + 1);
    /* The sign alternates because the grid's origin is at its middle. */
    for (int half = pixels / 2, offset = 0; correction && offset <= half; offset++)
        correction[half - offset] = correction[half + offset] =
            (offset % 2 ? -1 : 1) /
            vic_kaiser_transform(&axis->window, (double)offset / axis->length);
    return correction;
}

vic_status vic_gridder_create(const vic_visibilities *visibilities, vic_geometry geometry,
                              double accuracy, vic_w_mode w_mode, vic_gridder **gridder,
                              vic_error *error) {
    return vic_gridder_create_about(visibilities, geometry, (vic_cosines){0}, accuracy, w_mode,
                                    gridder, error);
}

vic_status vic_gridder_create_about(const vic_visibilities *visibilities, vic_geometry geometry,
                                    vic_cosines centre, double accuracy, vic_w_mode w_mode,
                                    vic_gridder **gridder, vic_error *error) {
    VIC_AUTO_PTR(vic_gridder) made = VIC_NEW_ZEROED(vic_gridder, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(
        vic_design_grid(visibilities, geometry, centre, accuracy, w_mode, &made->design, error));
    VIC_TRY(vic_tiles_create(visibilities, &made->design, &made->tiles, error));
    made->samples = VIC_SIMD_PICK(vic_samples);
    made->screens = VIC_SIMD_PICK(vic_screens);
    made->x_correction = make_correction(&made->design.u, geometry.nx);
    made->y_correction = make_correction(&made->design.v, geometry.ny);
    if (!made->x_correction || !made->y_correction)
        return VIC_OUT_OF_MEMORY(error);
    *gridder = vic_steal(&made);
    return VIC_OK;
}

void vic_gridder_free(vic_gridder *gridder) {
    if (!gridder)
        return;
    if (gridder->on_device)
        gridder->device->free(gridder->on_device);
    vic_tiles_free(gridder->tiles);
    free(gridder->x_correction);
    free(gridder->y_correction);
    free(gridder);
}

vic_status vic_gridder_move(vic_gridder *gridder, vic_device *device, vic_error *error) {
    gridder->device = device ? device->gridding : NULL;
    if (!gridder->device)
        return VIC_OK;
    return gridder->device->create(device, &gridder->design, gridder->tiles, &gridder->on_device,
                                   error);
}

int vic_gridder_w_planes(const vic_gridder *gridder) {
    return gridder->design.w.method == VIC_W_NONE ? 0 : gridder->design.w.planes;
}

static void clear_beyond_horizon(vic_geometry geometry, int y, float *row) {
    int half = geometry.nx / 2, dy = y - geometry.ny / 2;
    double m = dy * geometry.cell_y;
    for (int dx = half; dx >= 0 && pow(dx * geometry.cell_x, 2) + m * m >= 1; dx--) {
        row[half - dx] = 0;
        if (dx < half)
            row[half + dx] = 0;
    }
}

/* Divides out the windows, in the rows that are used: all, if `row_used` is NULL. `out` may be
   `in`. */
static void correct(const vic_gridder *gridder, const float *in, const bool *row_used, float *out) {
    const vic_grid_design *design = &gridder->design;
    size_t nx = design->geometry.nx;
    bool has_window = design->w.method == VIC_W_WINDOW;
#pragma omp parallel for schedule(dynamic, 16)
    for (int y = 0; y < design->geometry.ny; y++) {
        double depth[2 * VIC_MAX_IMAGE_SIDE];
        if (row_used && !row_used[y])
            continue;
        if (has_window)
            gridder->screens->find_depths(design, y, depth);
        gridder->screens->correct(design, has_window ? depth : NULL, gridder->y_correction[y],
                                  gridder->x_correction, in + y * nx, out + y * nx);
        if (design->has_horizon)
            clear_beyond_horizon(design->geometry, y, out + y * nx);
    }
}

static void clear_in_parallel(void *memory, size_t bytes) {
    enum {
        PIECE = 2 << 20
    };
#pragma omp parallel for if (bytes > PIECE)
    for (size_t start = 0; start < bytes; start += PIECE)
        memset((char *)memory + start, 0, VIC_MIN(PIECE, bytes - start));
}

/* What a call of vic_grid works on. */
typedef struct {
    const vic_gridder *gridder;
    const float *weight;
    const vic_complex *value;
    vic_w_planes *planes;
    vic_complex *patches; /* two for each thread, all 0 between jobs */
} spreading;

static void spread(const spreading *work, const vic_job *job, const vic_patch *patch) {
    const vic_gridder *gridder = work->gridder;
    gridder->samples->spread(&gridder->design, gridder->tiles, job, work->weight, work->value,
                             patch);
}

/* Sums a job in the thread's own patch for the planes of `target`, in stages that keep sums short.
 */
static vic_patch spread_apart(const spreading *work, const vic_job *job, const vic_patch *target) {
    size_t size = (size_t)vic_batch_capacity(work->planes) * PATCH_CELLS;
    vic_patch total = {work->patches + 2 * size * omp_get_thread_num(), VIC_TILE_REACH, PATCH_CELLS,
                       target->first_plane, target->plane_count};
    vic_patch stage = total;
    stage.cells += size;
    for (vic_job piece = *job; piece.begin < job->end; piece.begin = piece.end) {
        piece.end = piece.begin;
        vic_take_samples(&piece.end, job->end, SHORT_SUM);
        spread(work, &piece, &stage);
        work->gridder->samples->drain(&stage, &total);
    }
    return total;
}

/* The planes of its tile that a job, which is not empty, reaches. */
static vic_patch reached_patch(const spreading *work, const vic_job *job) {
    vic_patch patch = vic_patch_of(work->planes, job);
    int first = VIC_MAX(patch.first_plane, job->begin->segment);
    int end = VIC_MIN(patch.first_plane + patch.plane_count,
                      job->end[-1].segment + work->gridder->design.w.taps.count);
    patch.cells += (first - patch.first_plane) * patch.plane_stride;
    patch.first_plane = first;
    patch.plane_count = end - first;
    return patch;
}

/* Every cell receives its terms in an order that the plan alone decides. */
static void spread_batch(const spreading *work) {
    const vic_tiles *tiles = work->gridder->tiles;
    const size_t *start = tiles->group_start;
#pragma omp parallel
    {
        for (int group = VIC_FIRST_COLOUR; group < VIC_JOB_GROUPS; group++) {
#pragma omp for schedule(dynamic)
            for (size_t index = start[group]; index < start[group + 1]; index++) {
                vic_job job = vic_job_in_batch(work->planes, &tiles->jobs[index]);
                if (job.begin == job.end)
                    continue;
                vic_patch patch = reached_patch(work, &job);
                spread(work, &job, &patch);
            }
        }
#pragma omp for schedule(dynamic) ordered
        for (size_t index = start[VIC_FULL_JOBS]; index < start[VIC_FULL_JOBS + 1]; index++) {
            vic_job job = vic_job_in_batch(work->planes, &tiles->jobs[index]);
            if (job.begin == job.end)
                continue;
            vic_patch patch = reached_patch(work, &job);
            vic_patch sum = spread_apart(work, &job, &patch);
#pragma omp ordered
            work->gridder->samples->drain(&sum, &patch);
        }
    }
}

static vic_status grid_on_cpu(const vic_gridder *gridder, const float *weight,
                              const vic_complex *value, float *image, vic_error *error) {
    VIC_AUTO_PTR(vic_w_planes)
    planes =
        vic_w_planes_create(&gridder->design, gridder->tiles, gridder->screens, VIC_FFT_FORWARD);
    if (!planes)
        return VIC_OUT_OF_MEMORY(error);
    size_t patch_count = (size_t)2 * omp_get_max_threads() * vic_batch_capacity(planes);
    VIC_AUTO vic_complex *patches = VIC_NEW_ZEROED(vic_complex, patch_count * PATCH_CELLS);
    if (!patches)
        return VIC_OUT_OF_MEMORY(error);

    clear_in_parallel(image, vic_pixel_count(gridder->design.geometry) * sizeof *image);
    while (vic_next_batch(planes)) {
        vic_clear_batch(planes);
        spread_batch(&(spreading){gridder, weight, value, planes, patches});
        vic_batch_to_image(planes, image);
    }
    return VIC_OK;
}

vic_status vic_grid(const vic_gridder *gridder, const float *weight, const vic_complex *value,
                    float *image, vic_error *error) {
    VIC_TRY(gridder->device ? gridder->device->grid(gridder->on_device, weight, value, image, error)
                            : grid_on_cpu(gridder, weight, value, image, error));
    correct(gridder, image, NULL, image);
    return VIC_OK;
}

static void find_used_rows(vic_geometry geometry, const float *image, bool *row_used) {
#pragma omp parallel for
    for (int y = 0; y < geometry.ny; y++) {
        const float *row = image + (size_t)y * geometry.nx;
        int x = 0;
        while (x < geometry.nx && row[x] == 0)
            x++;
        row_used[y] = x < geometry.nx;
    }
}

static void interpolate_batch(const vic_gridder *gridder, const vic_w_planes *planes,
                              vic_complex *value) {
    const vic_tiles *tiles = gridder->tiles;
#pragma omp parallel for schedule(dynamic)
    for (size_t index = 0; index < tiles->group_start[VIC_JOB_GROUPS]; index++) {
        vic_job job = vic_job_in_batch(planes, &tiles->jobs[index]);
        if (job.begin == job.end)
            continue;
        vic_patch patch = vic_patch_of(planes, &job);
        gridder->samples->interpolate(&gridder->design, tiles, &job, &patch, value);
    }
}

static vic_status degrid_on_cpu(const vic_gridder *gridder, const float *image, vic_complex *value,
                                vic_error *error) {
    vic_geometry geometry = gridder->design.geometry;
    VIC_AUTO_PTR(vic_w_planes)
    planes =
        vic_w_planes_create(&gridder->design, gridder->tiles, gridder->screens, VIC_FFT_BACKWARD);
    VIC_AUTO float *corrected = VIC_NEW(float, vic_pixel_count(geometry));
    VIC_AUTO bool *row_used = VIC_NEW(bool, geometry.ny);
    if (!planes || !corrected || !row_used)
        return VIC_OUT_OF_MEMORY(error);

    size_t sample_count = gridder->tiles->visibilities->sample_count;
    if (gridder->tiles->usable_count < sample_count)
        clear_in_parallel(value, sample_count * sizeof *value);
    find_used_rows(geometry, image, row_used);
    correct(gridder, image, row_used, corrected);
    while (vic_next_batch(planes)) {
        vic_image_to_batch(planes, corrected, row_used);
        interpolate_batch(gridder, planes, value);
    }
    return VIC_OK;
}

vic_status vic_degrid(const vic_gridder *gridder, const float *image, vic_complex *value,
                      vic_error *error) {
    if (!gridder->device)
        return degrid_on_cpu(gridder, image, value, error);
    VIC_AUTO float *corrected = VIC_NEW(float, vic_pixel_count(gridder->design.geometry));
    if (!corrected)
        return VIC_OUT_OF_MEMORY(error);
    correct(gridder, image, NULL, corrected);
    return gridder->device->degrid(gridder->on_device, corrected, value, error);
}
