/* viclean test-structure. */
#include <stdlib.h>
#include <string.h>

#include "fits_io/image.h"
#include "plugin/products/staging.h"
#include "plugin/run/run.h"
#include "plugin/structure/verdicts.h"

enum {
    PICTURE,
    SURROGATE,
    TABLE,
    PRODUCT_COUNT,
};

static const char *const suffixes[] = {".structure.png", ".surrogate.fits", ".structure.json",
                                       NULL};

static vic_estimate scaled(vic_estimate e, double factor) {
    return (vic_estimate){e.value * factor, e.low * factor, e.high * factor};
}

/* Each region is tested alone, with the others as the run left them. */
static vic_status test_minimum(const vic_finished_run *run, vic_subjects *subjects, double margin,
                               float *surrogate, const vic_progress *progress, vic_error *error) {
    VIC_AUTO_PTR(vic_landscape) landscape = NULL;
    VIC_TRY(vic_landscape_create(&run->minimum, &landscape, error));
    memcpy(surrogate, run->minimum.x, run->pixels * sizeof *surrogate);
    for (size_t i = 0; i < subjects->count; i++) {
        VIC_TRY(vic_advance(progress, "testing", (double)i / (double)subjects->count, error));
        const vic_patch *patch = subjects->each[i].patch;
        vic_verdict *verdict = &subjects->each[i].verdict;
        if (!patch)
            continue;
        VIC_TRY(vic_inpaint(patch, run->minimum.x, surrogate, error));
        VIC_TRY(vic_test_by_minimum(landscape, patch, surrogate, margin, verdict, error));
        verdict->flux = scaled(verdict->flux, run->minimum.noise);
        verdict->excess = scaled(verdict->excess, run->minimum.noise);
    }
    for (size_t i = 0; i < run->pixels; i++)
        surrogate[i] *= (float)(run->minimum.allowed[i] * run->minimum.noise);
    return VIC_OK;
}

static vic_status test_samples(const vic_finished_run *run, vic_subjects *subjects,
                               double confidence, float *surrogate, const vic_progress *progress,
                               vic_error *error) {
    VIC_AUTO vic_tally *tallies = VIC_NEW_ZEROED(vic_tally, subjects->count);
    VIC_AUTO float *sample = VIC_NEW(float, run->pixels);
    if (!tallies || !sample)
        return VIC_OUT_OF_MEMORY(error);
    for (int k = 0; k < run->sample_count; k++) {
        VIC_TRY(vic_read_sample(run, k, sample, error));
        for (size_t i = 0; i < subjects->count; i++)
            if (subjects->each[i].patch)
                vic_tally_sample(subjects->each[i].patch, sample, &tallies[i]);
    }
    memcpy(surrogate, run->image, run->pixels * sizeof *surrogate);
    for (size_t i = 0; i < subjects->count; i++) {
        VIC_TRY(vic_advance(progress, "testing", (double)i / (double)subjects->count, error));
        if (!subjects->each[i].patch)
            continue;
        subjects->each[i].verdict = vic_test_by_samples(&tallies[i], confidence);
        VIC_TRY(vic_inpaint(subjects->each[i].patch, run->image, surrogate, error));
    }
    return VIC_OK;
}

static vic_status get_surrogate(void *context, int plane, vic_plane_view *view, vic_error *error) {
    (void)plane, (void)error;
    view->pixels = ((const vic_verdicts *)context)->surrogate;
    return VIC_OK;
}

static vic_status write_surrogate(const vic_verdicts *verdicts, const char *path,
                                  vic_error *error) {
    vic_image_axes axes = verdicts->run->file->axes;
    int plane = verdicts->run->plane;
    axes.rest_frequency = vic_rest_frequency(&axes);
    axes.provenance.frequency = vic_channel_frequency(&axes, plane % axes.channel_count);
    axes.stokes[0] = axes.stokes[plane / axes.channel_count];
    axes.channel_count = axes.stokes_count = 1;
    vic_image_description header = {.axes = &axes, .product = "surrogate", .unit = "Jy/pixel"};
    return vic_write_fits_planes(path, &header, (vic_plane_source){get_surrogate, (void *)verdicts},
                                 error);
}

static vic_status write_products(const vic_verdicts *verdicts, const char *json,
                                 vic_staging *staging, vic_error *error) {
    const char *paths[PRODUCT_COUNT];
    for (int k = 0; k < PRODUCT_COUNT; k++)
        VIC_TRY(vic_staging_add(staging, suffixes[k], false, &paths[k], error));
    VIC_TRY(vic_draw_verdicts(verdicts, paths[PICTURE], error));
    VIC_TRY(write_surrogate(verdicts, paths[SURROGATE], error));
    return vic_write_bytes(paths[TABLE], json, strlen(json), "\n", error);
}

vic_status vic_run_test_structure(vic_run *run, vic_error *error) {
    const vic_arguments *arguments = run->arguments;
    if (!arguments->given[VIC_P_REGIONS])
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "test-structure needs --regions: a CRTF or DS9 file, or a FITS mask");
    __attribute__((cleanup(vic_finished_run_clear))) vic_finished_run finished = {0};
    VIC_TRY(vic_open_finished_run(vic_text(arguments, VIC_P_TESTED_NAME),
                                  (int)vic_number(arguments, VIC_P_TESTED_PLANE, -1), &finished,
                                  error));
    VIC_AUTO_PTR(vic_subjects) subjects = NULL;
    VIC_TRY(vic_read_subjects(&arguments->values[VIC_P_REGIONS], &finished.file->axes,
                              finished.plane, run->progress, &subjects, error));
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_TRY(vic_staging_begin(finished.name, &staging, error));
    VIC_AUTO float *surrogate = VIC_NEW(float, finished.pixels);
    if (!surrogate)
        return VIC_OUT_OF_MEMORY(error);

    double confidence = vic_number(arguments, VIC_P_CONFIDENCE, 0);
    vic_verdicts verdicts = {
        &finished, subjects, surrogate, confidence,
        finished.sample_count ? NAN : vic_credible_margin(&finished.minimum, confidence)};
    VIC_TRY(
        finished.sample_count
            ? test_samples(&finished, subjects, confidence, surrogate, run->progress, error)
            : test_minimum(&finished, subjects, verdicts.margin, surrogate, run->progress, error));
    VIC_TRY(vic_advance(run->progress, "testing", 1, error));
    VIC_AUTO char *json = vic_describe_verdicts(&verdicts, suffixes);
    if (!json)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_staging_commit(staging, write_products(&verdicts, json, staging, error), error));
    vic_report_verdicts(&verdicts, run->report);
    run->summary = vic_steal(&json);
    if (json_is_true(json_object_get(finished.summary, "unconverged")))
        return VIC_FAIL(error, VIC_UNCONVERGED,
                        "%s did not converge, so do not trust these verdicts", finished.name);
    return VIC_OK;
}
