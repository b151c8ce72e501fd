/* What all the planes of a run share. */
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "measure/coverage.h"
#include "plugin/image/imaging.h"
#include "plugin/image/save_model.h"
#include "plugin/parameters/wording.h"
#include "plugin/run/imager_settings.h"
#include "plugin/selfcal/selfcal.h"

/* Chains go back to the visibilities each in its own time, so every rank needs all of them. */
static bool shares_chains(const vic_imaging *work) {
    return !work->is_cube && work->method &&
           (work->method->id == VIC_METHOD_MCMC ||
            vic_number(work->arguments, VIC_P_NSAMPLES, 0) > 0);
}

vic_status vic_read_plane_data(vic_imaging *work, int plane, const vic_progress *progress,
                               vic_dataset **data, vic_error *error) {
    if (plane == work->probe_plane && work->probe) {
        *data = vic_steal(&work->probe);
        return VIC_OK;
    }
    double start = vic_seconds();
    int channels = work->axes.channel_count;
    bool is_whole = shares_chains(work) || vic_self_calibrates(work->arguments);
    VIC_TRY(work->is_cube
                ? vic_planes_read(work->planes, plane % channels, plane / channels, progress, data,
                                  error)
                : vic_planes_read_all(work->planes, plane, is_whole ? VIC_ALONE : work->mpi.ranks,
                                      progress, data, error));
    double seconds = vic_seconds() - start;
#pragma omp atomic
    work->record.reading_seconds += seconds;
    return VIC_OK;
}

vic_status vic_open_imaging_data(vic_imaging *work, vic_error *error) {
    double start = vic_seconds();
    VIC_TRY(vic_inputs_open(work->arguments, &work->progress, &work->inputs, error));
    VIC_TRY(vic_inputs_check_model(work->inputs, work->arguments, error));
    VIC_TRY(
        vic_inputs_planes(work->inputs, work->arguments, &work->progress, &work->planes, error));
    work->record.reading_seconds = vic_seconds() - start;

    const vic_plane_layout *layout = vic_planes_layout(work->planes);
    vic_image_axes *axes = &work->axes;
    work->is_cube = layout->is_cube;
    *axes = (vic_image_axes){.provenance = layout->provenance,
                             .channel_count = (int)layout->axis.count,
                             .stokes_count = layout->stokes_count};
    memcpy(axes->stokes, layout->stokes, sizeof axes->stokes);
    if (work->is_cube || work->arguments->given[VIC_P_RESTFREQ])
        axes->rest_frequency = layout->axis.rest_frequency;
    if (!work->is_cube)
        return VIC_OK;
    axes->provenance.frequency = layout->axis.start;
    axes->provenance.bandwidth = layout->axis.width;
    memcpy(axes->provenance.spectral_frame, layout->axis.frame, sizeof layout->axis.frame);
    return VIC_OK;
}

static vic_status check_selfcal(const vic_imaging *work, vic_error *error) {
    if (vic_self_calibrates(work->arguments) && (work->is_cube || work->axes.stokes_count > 1 ||
                                                 vic_is_signed_stokes(work->axes.stokes[0])))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--selfcal makes one plane of total intensity: use it without a cube or "
                        "polarisation, and then image its calibrated visibilities");
    return VIC_OK;
}

/* Outwards from the middle channel, since the edges of a band are often flagged. */
static int probed_plane(const vic_image_axes *axes, int turn) {
    int channels = axes->channel_count, step = turn % channels;
    return turn - step + channels / 2 + (step % 2 ? -(step + 1) / 2 : step / 2);
}

/* Leaves `*turn` at the plane count if this rank has no data. */
static vic_status find_probe(vic_imaging *work, int *turn, vic_error *error) {
    for (*turn = 0; *turn < vic_plane_count(&work->axes); ++*turn) {
        int plane = probed_plane(&work->axes, *turn);
        VIC_AUTO_PTR(vic_dataset) data = NULL;
        if (!vic_makes_plane(work, plane))
            continue;
        VIC_TRY(vic_read_plane_data(work, plane, &work->progress, &data, error));
        if (data->usable_count) {
            work->probe = vic_steal(&data);
            work->probe_plane = plane;
            break;
        }
    }
    return VIC_OK;
}

static vic_status choose_grid(const vic_imaging *work, vic_geometry *grid, vic_error *error) {
    const vic_method *method = work->method;
    if (method && method->prefer_geometry)
        VIC_TRY(method->prefer_geometry(method, work->probe, &work->progress, grid, error));
    return vic_dataset_geometry(work->probe, *grid, grid, error);
}

/* Takes the grid of the rank whose probe a lone process would have found. */
static vic_status agree_on_grid(const vic_imaging *work, int *turn, vic_geometry *grid,
                                vic_error *error) {
    enum {
        TURN,
        NX,
        NY,
        CELL_X,
        CELL_Y,
        FIELD_COUNT
    };
    vic_ranks ranks = work->mpi.ranks;
    VIC_AUTO double *offers = VIC_NEW_ZEROED(double, (size_t)FIELD_COUNT * ranks.count);
    if (!offers)
        return VIC_OUT_OF_MEMORY(error);
    double own[FIELD_COUNT] = {*turn, grid->nx, grid->ny, grid->cell_x, grid->cell_y};
    memcpy(offers + (size_t)FIELD_COUNT * ranks.rank, own, sizeof own);
    vic_sum_doubles_over_ranks(ranks, offers, (size_t)FIELD_COUNT * ranks.count);
    const double *best = offers;
    for (size_t rank = 1; rank < (size_t)ranks.count; rank++)
        if (offers[FIELD_COUNT * rank + TURN] < best[TURN])
            best = offers + FIELD_COUNT * rank;
    *turn = (int)best[TURN];
    *grid = (vic_geometry){(int)best[NX], (int)best[NY], best[CELL_X], best[CELL_Y]};
    return VIC_OK;
}

static vic_status settle_grid(vic_imaging *work, vic_error *error) {
    vic_geometry wanted = work->settings.geometry, grid = wanted;
    int turn;
    VIC_TRY(find_probe(work, &turn, error));
    if (work->probe)
        VIC_TRY(choose_grid(work, &grid, error));
    VIC_TRY(agree_on_grid(work, &turn, &grid, error));
    if (turn == vic_plane_count(&work->axes))
        return VIC_FAIL(error, VIC_BAD_INPUT, "no plane of the image has a usable visibility");
    work->axes.geometry = work->settings.geometry = grid;
    if (work->probe)
        work->workload = vic_imaging_workload(&work->settings, work->probe);
    if (vic_selfcal_sizes_image(work->arguments) && !work->masks && !work->start)
        work->settings.geometry = wanted;
    else if (!wanted.nx || !wanted.cell_x)
        vic_note(&work->progress, "chose %s from the uv coverage", VIC_GEOMETRY_TEXT(grid));
    return VIC_OK;
}

static vic_status read_pattern(vic_imaging *work, vic_error *error) {
    vic_image_file *file = work->pattern_file;
    if (!file->has_sky)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the primary beam %s has no sky coordinates",
                        file->path);
    double frequency = vic_middle_frequency(&work->axes);
    int channel = 0;
    for (int i = 1; i < file->axes.channel_count; i++)
        if (fabs(vic_channel_frequency(&file->axes, i) - frequency) <
            fabs(vic_channel_frequency(&file->axes, channel) - frequency))
            channel = i;
    vic_geometry grid = file->axes.geometry;
    grid.nx += grid.nx % 2;
    grid.ny += grid.ny % 2;
    work->pattern = VIC_NEW(float, vic_pixel_count(grid));
    if (!work->pattern)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_image_file_regrid(file, channel, VIC_REGRID_BRIGHTNESS, grid, &file->reference,
                                  work->pattern, error));
    float on_axis = work->pattern[(size_t)(grid.ny / 2) * grid.nx + grid.nx / 2];
    if (!(on_axis > vic_peak(work->pattern, vic_pixel_count(grid)) / 2))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the primary beam %s does not peak near its reference pixel", file->path);
    vic_multiply(work->pattern, vic_pixel_count(grid), 1.0 / on_axis);
    double own = vic_channel_frequency(&file->axes, channel);
    work->settings.pattern.pixels = work->pattern;
    work->settings.pattern.geometry = grid;
    work->settings.pattern.frequency = own > 0 ? own : frequency;
    return VIC_OK;
}

static vic_status weigh_cube(vic_imaging *work, vic_error *error) {
    vic_weighting *weighting = &work->settings.weighting;
    double first = vic_channel_frequency(&work->axes, 0);
    double last = vic_channel_frequency(&work->axes, work->axes.channel_count - 1);
    weighting->fractional_bandwidth =
        vic_fractional_bandwidth(fmin(first, last), fmax(first, last));
    if (vic_choice(work->arguments, VIC_P_PERCHANWEIGHTDENSITY))
        return VIC_OK;
    VIC_AUTO_PTR(vic_dataset) all = NULL;
    VIC_TRY(vic_planes_read_all(work->planes, 0, work->mpi.ranks, &work->progress, &all, error));
    VIC_TRY(vic_weighter_create(all, work->axes.geometry, *weighting, &work->weighter, error));
    work->settings.weighter = work->weighter;
    return VIC_OK;
}

/* A starting model's Taylor terms mean something only about its own frequency. */
static void settle_frequency(vic_imaging *work) {
    double *reference = &work->settings.reference_frequency;
    if (*reference == 0 && work->start && work->start->term_count > 1)
        *reference = work->start->terms[0]->axes.provenance.frequency;
    if (*reference > 0)
        work->axes.provenance.frequency = *reference;
    *reference = work->axes.provenance.frequency;
}

bool vic_adopt_model_grid(vic_imaging *work) {
    const vic_image_file *file = work->start->terms[0];
    vic_geometry grid = file->axes.geometry;
    if (!file->is_upright || grid.nx % 2 || grid.ny % 2 ||
        work->settings.gridder == VIC_GRIDDER_MOSAIC)
        return false;
    work->axes.geometry = grid;
    work->axes.provenance.field = file->axes.provenance.field;
    if (!work->is_cube)
        settle_frequency(work);
    return true;
}

/* All Stokes planes stand for one frequency. */
static void describe_continuum(vic_imaging *work) {
    work->axes.provenance = work->probe->provenance;
    settle_frequency(work);
    work->settings.ranks = shares_chains(work) ? work->mpi.ranks : VIC_ALONE;
}

vic_status vic_lay_out_image(vic_imaging *work, vic_error *error) {
    VIC_TRY(check_selfcal(work, error));
    if (work->is_cube && work->settings.term_count > 1)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a cube's planes have no Taylor terms: use --specmode mfs, or --nterms 1");
    if (work->is_cube && work->mpi.ranks.count > 1)
        vic_planes_take_turns(work->planes, work->mpi.ranks.rank, work->mpi.ranks.count);
    VIC_TRY(settle_grid(work, error));
    if (work->is_cube) {
        work->settings.term_count = 1;
        VIC_TRY(weigh_cube(work, error));
    } else {
        describe_continuum(work);
    }
    return work->pattern_file ? read_pattern(work, error) : VIC_OK;
}
