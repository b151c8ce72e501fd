/* Making the planes, one after another or side by side. */
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/image/imaging.h"
#include "plugin/parameters/text.h"
#include "plugin/selfcal/selfcal.h"

/* Above this, one plane keeps the threads busy by itself. */
static const size_t most_pixels_side_by_side = 1 << 20;

/* Phases are calibrated or not in all channels alike, so only about this many are checked. */
static const int checked_channels = 4;

typedef struct {
    vic_imaging *work;
    vic_device *gpu; /* NULL for the CPU */
    int count;       /* of this rank's planes */
    atomic_int done;
    atomic_bool must_stop;
    int failed_plane; /* the first; the plane count if none has */
    vic_error failure;
} loop;

/* What one plane of several tells, on whichever thread. */
typedef struct {
    loop *all;
    bool is_callers_thread;
    char **notes;
} listener;

static bool hear_advance(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    const listener *ear = context;
    loop *all = ear->all;
    vic_error unused;
    if (ear->is_callers_thread && vic_advance(&all->work->progress, "imaging planes",
                                              (double)all->done / all->count, &unused) != VIC_OK)
        all->must_stop = true;
    return !all->must_stop;
}

static void hear_note(void *context, const char *text) {
    char **notes = ((listener *)context)->notes;
    char *longer = vic_new_text("%s%s\n", *notes ? *notes : "", text);
    if (!longer)
        return;
    free(*notes);
    *notes = longer;
}

static vic_status run_imager(loop *all, const vic_dataset *data, vic_imager_settings settings,
                             const vic_progress *progress, vic_images **images, vic_error *error) {
    const vic_arguments *arguments = all->work->arguments;
    settings.device = all->gpu;
    vic_status status =
        vic_make_calibrated_images(arguments, data, &settings, progress, images, error);
    /* A failure of the GPU's is the cause of any other. */
    if (!all->gpu || status == VIC_OK || status == VIC_CANCELLED ||
        all->gpu->finish(all->gpu, error) == VIC_OK)
        return status;
    /* Ranks that make a plane together cannot start it again alone. */
    bool is_shared = !all->work->is_cube && all->work->mpi.ranks.count > 1;
    if (is_shared || !vic_falls_back(arguments, error, progress))
        return error->status;
    vic_device_free(vic_steal(&all->gpu));
    settings.device = NULL;
    return vic_make_calibrated_images(arguments, data, &settings, progress, images, error);
}

static vic_status image_plane(loop *all, int plane, const vic_dataset *data,
                              const vic_progress *progress, vic_images **images, vic_error *error) {
    vic_imaging *work = all->work;
    const vic_image_axes *axes = &work->axes;
    vic_imager_settings settings = work->settings;
    int channels = axes->channel_count;
    settings.plane = plane;
    settings.is_signed = vic_is_signed_stokes(axes->stokes[plane / channels]);
    settings.skip_phase_check |=
        plane >= channels || plane % VIC_CEIL_DIV(channels, checked_channels);

    VIC_AUTO uint8_t *mask = NULL;
    VIC_AUTO float *start = NULL;
    if (work->masks)
        VIC_TRY(vic_masks_draw(work->masks, axes, plane, progress, &mask, error));
    if (work->start)
        VIC_TRY(vic_draw_start_model(work->start, axes, plane, progress, &start,
                                     &settings.start_terms, error));
    settings.mask = mask;
    settings.start_model = start;
    return run_imager(all, data, settings, progress, images, error);
}

static vic_status make_plane(loop *all, int plane, const vic_progress *progress, vic_error *error) {
    vic_run *run = all->work->run;
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    VIC_AUTO_PTR(vic_images) images = NULL;
    VIC_TRY(vic_read_plane_data(all->work, plane, progress, &data, error));
    if (!data->usable_count)
        return VIC_OK;
    size_t mark = vic_device_mark(all->gpu);
    VIC_TRY(image_plane(all, plane, data, progress, &images, error));
    vic_device_release_since(all->gpu, mark);
    if (vic_plane_count(&all->work->axes) > 1)
        return vic_results_put(run->results, plane, images, data, error);
    run->images = vic_steal(&images);
    run->results->axes.geometry = run->images->geometry; /* self-calibration may have chosen it */
    return vic_results_put(run->results, plane, run->images, data, error);
}

static void make_one_of_several(loop *all, int plane, bool is_callers_thread) {
    listener ear = {all, is_callers_thread, &all->work->run->results->planes[plane].notes};
    vic_progress progress = {hear_advance, hear_note, &ear};
    vic_error failure;
    if (!vic_makes_plane(all->work, plane) || !hear_advance(&ear, NULL, 0))
        return;
    bool is_resumed = all->work->run->results->planes[plane].figures.is_made;
    vic_status status = is_resumed ? VIC_OK : make_plane(all, plane, &progress, &failure);
    all->done++;
    if (status == VIC_OK || status == VIC_CANCELLED)
        return;
    all->must_stop = true;
#pragma omp critical(vic_plane_failure)
    if (plane < all->failed_plane) {
        all->failed_plane = plane;
        all->failure = failure;
    }
}

/* A plane on each thread spends no time in waiting, but each needs its memory. */
static int planes_at_once(const loop *all) {
    const vic_imaging *work = all->work;
    int threads = omp_get_max_threads(), count = VIC_MIN(threads, all->count);
    bool is_small = vic_pixel_count(work->axes.geometry) <= most_pixels_side_by_side;
    bool fits = count * vic_imaging_bytes(&work->settings) <
                0.5 * (double)vic_memory_limit(work->arguments);
    return work->is_cube && !all->gpu && is_small && fits && 2 * count > threads ? count : 1;
}

static vic_status make_several(loop *all, vic_error *error) {
    int planes = all->failed_plane = vic_plane_count(&all->work->axes),
        workers = planes_at_once(all);
    if (workers == 1) {
        for (int plane = 0; plane < planes; plane++)
            make_one_of_several(all, plane, true);
    } else {
#pragma omp parallel num_threads(workers)
        {
            omp_set_num_threads(1);
#pragma omp for schedule(dynamic)
            for (int plane = 0; plane < planes; plane++)
                make_one_of_several(all, plane, omp_get_thread_num() == 0);
        }
    }
    if (all->failed_plane < planes)
        return VIC_FAIL(error, all->failure.status, "%s: %s",
                        VIC_PLANE_NAME(&all->work->axes, all->failed_plane), all->failure.message);
    return all->must_stop ? VIC_FAIL(error, VIC_CANCELLED, "interrupted") : VIC_OK;
}

static void loop_clear(loop *all) {
    vic_device_free(all->gpu);
}

vic_status vic_make_planes(vic_imaging *work, vic_error *error) {
    __attribute__((cleanup(loop_clear))) loop all = {.work = work};
    int planes = vic_plane_count(&work->axes);
    for (int plane = 0; plane < planes; plane++)
        all.count += vic_makes_plane(work, plane);
    const char *scratch = work->record.format == VIC_PRODUCTS_NONE ? NULL : work->name;
    if (!work->run->results)
        VIC_TRY(vic_results_create(&work->axes, scratch, &work->run->results, error));
    if (!all.count)
        return VIC_OK;
    vic_workload workload = {all.count * work->workload.cpu_seconds, work->workload.bytes};
    VIC_TRY(vic_open_gpu(work->arguments, workload, &work->progress, &all.gpu, error));
    return planes == 1 ? make_plane(&all, 0, &work->progress, error) : make_several(&all, error);
}
