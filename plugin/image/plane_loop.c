/* Making the planes, one after another or side by side. */
#include <stdlib.h>
#include <string.h>

#include "plugin/image/imaging.h"
#include "plugin/image/side_by_side.h"
#include "plugin/parameters/text.h"
#include "plugin/selfcal/selfcal.h"

/* Phases are calibrated or not in all channels alike, so only about this many are checked. */
static const int checked_channels = 4;

typedef struct {
    vic_imaging *work;
    vic_device *gpu; /* NULL for the CPU */
    int *wanted;     /* the planes that are left to make */
} loop;

/* What one plane of several tells, on whichever thread. */
typedef struct {
    const vic_progress *shared;
    char **notes;
} listener;

static bool hear_advance(void *context, const char *stage, double fraction) {
    return vic_advance(((listener *)context)->shared, stage, fraction, &(vic_error){0}) == VIC_OK;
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
    if (!vic_device_failed(all->gpu, status, error))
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

static vic_status make_one_of_several(void *context, int task, const vic_progress *progress,
                                      vic_error *error) {
    loop *all = context;
    int plane = all->wanted[task];
    listener ear = {progress, &all->work->run->results->planes[plane].notes};
    return make_plane(all, plane, &(vic_progress){hear_advance, hear_note, &ear}, error);
}

static int planes_at_once(const loop *all) {
    const vic_imaging *work = all->work;
    double room =
        0.5 * (double)vic_memory_limit(work->arguments) / vic_imaging_bytes(&work->settings);
    return work->is_cube && !all->gpu ? vic_planes_at_once(work->axes.geometry, room) : 1;
}

static vic_status make_several(loop *all, vic_error *error) {
    const vic_imaging *work = all->work;
    vic_tasks tasks = {make_one_of_several, all, 0, planes_at_once(all), "imaging planes"};
    if (!(all->wanted = VIC_NEW(int, vic_plane_count(&work->axes))))
        return VIC_OUT_OF_MEMORY(error);
    for (int plane = 0; plane < vic_plane_count(&work->axes); plane++)
        if (vic_makes_plane(work, plane) && !work->run->results->planes[plane].figures.is_made)
            all->wanted[tasks.count++] = plane;
    int failed;
    vic_status status = vic_run_side_by_side(tasks, &work->progress, &failed, error);
    if (failed < 0)
        return status;
    vic_error failure = *error;
    return VIC_FAIL(error, status, "%s: %s", VIC_PLANE_NAME(&work->axes, all->wanted[failed]),
                    failure.message);
}

static void loop_clear(loop *all) {
    vic_device_free(all->gpu);
    free(all->wanted);
}

vic_status vic_make_planes(vic_imaging *work, vic_error *error) {
    __attribute__((cleanup(loop_clear))) loop all = {.work = work};
    int planes = vic_plane_count(&work->axes), count = 0;
    for (int plane = 0; plane < planes; plane++)
        count += vic_makes_plane(work, plane);
    if (!count)
        return VIC_OK;
    vic_workload workload = {count * work->workload.cpu_seconds, work->workload.bytes};
    VIC_TRY(vic_open_gpu(work->arguments, workload, &work->progress, &all.gpu, error));
    return planes == 1 ? make_plane(&all, 0, &work->progress, error) : make_several(&all, error);
}
