#include "visibility/planes.h"

#include <erfa.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/assembly.h"
#include "visibility/choice.h"
#include "visibility/plane_reader.h"
#include "visibility/spectral_axis.h"

/* A cube's scratch file is read from the system's cache about as fast as from memory, so it holds
   no more than this even where it could. */
#define USUAL_CUBE_MEMORY ((size_t)256 << 20)

void vic_planes_free(vic_planes *planes) {
    if (!planes)
        return;
    for (int i = 0; i < VIC_MAX_CORRELATIONS; i++)
        vic_channel_store_free(planes->stores[i]);
    vic_pointings_free(planes->pointings);
    vic_intakes_free(planes->intakes);
    pthread_mutex_destroy(&planes->reading);
    free(planes);
}

static void describe(vic_planes *planes) {
    const vic_observation *leading = &planes->intakes->each[planes->leader].source->observation;
    vic_plane_layout *layout = &planes->layout;
    vic_spectral_axis axis = layout->axis;
    layout->is_cube = planes->request.spectral.mode != VIC_SPECMODE_MFS;
    for (int i = 0; i < layout->stokes_count; i++)
        layout->stokes[i] = planes->products[i].stokes;
    vic_provenance *provenance = &layout->provenance;
    *provenance = (vic_provenance){.field = planes->pointings->centre,
                                   .frequency = axis.start + axis.width * (axis.count - 1.0) / 2,
                                   .bandwidth = fabs(axis.width) * (double)axis.count,
                                   .start_time = planes->errand.frame.epoch,
                                   .dish_diameter = planes->pointings->smallest_dish,
                                   .integration = leading->integration};
    memcpy(provenance->telescope, leading->telescope, sizeof provenance->telescope);
    memcpy(provenance->observer, leading->observer, sizeof provenance->observer);
    memcpy(provenance->spectral_frame, axis.frame, sizeof axis.frame);
}

static void note_spread(const vic_pointings *pointings, const vic_progress *progress) {
    double furthest = 0;
    for (const vic_field *target = pointings->targets;
         target < pointings->targets + pointings->target_count; target++)
        furthest = fmax(furthest, eraSeps(target->ra, target->dec, pointings->targets->ra,
                                          pointings->targets->dec));
    if (furthest && !pointings->is_mosaic)
        vic_note(progress,
                 "fields up to %s apart are imaged as one; --gridder mosaic gives each its own "
                 "primary beam",
                 VIC_QUANTITY_TEXT(furthest, VIC_ANGLE));
}

vic_status vic_planes_open(vic_source *const *sources, size_t source_count,
                           const vic_request *request, const vic_progress *progress,
                           vic_planes **planes, vic_error *error) {
    if (!source_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "no visibility file is given");
    VIC_AUTO_PTR(vic_planes) p = VIC_NEW(vic_planes, 1);
    if (!p)
        return VIC_OUT_OF_MEMORY(error);
    *p = (vic_planes){.request = *request, .reading = PTHREAD_MUTEX_INITIALIZER};
    const char *stokes = vic_is_blank(request->stokes) ? "I" : request->stokes;
    if (!(p->layout.stokes_count = vic_parse_products(stokes, p->products)))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "stokes '%.100s' is not a list like I, QU, IQUV, RR or XXYY", stokes);
    VIC_TRY(vic_intakes_create(sources, source_count, &request->selection, p->products,
                               p->layout.stokes_count, &p->intakes, error));
    vic_field_choice choice;
    VIC_TRY(vic_choose_fields(p->intakes, request, *p->products, progress, &choice, error));
    VIC_TRY(vic_pointings_create(p->intakes, choice.leader, request, &p->pointings, error));
    p->errand = (vic_errand){.intakes = p->intakes,
                             .pointings = p->pointings,
                             .frame.epoch = choice.seen.first_time,
                             .product = *p->products,
                             .follows_tclean = request->follows_tclean};
    VIC_TRY(vic_lay_out_spectrum(&request->spectral, &p->errand, &p->layout.axis, error));
    vic_planes_take_turns(p, 0, 1);
    p->leader = choice.leader;
    describe(p);
    vic_note_choices(p->intakes, *p->products, progress);
    note_spread(p->pointings, progress);
    *planes = vic_steal(&p);
    return VIC_OK;
}

const vic_plane_layout *vic_planes_layout(const vic_planes *planes) {
    return &planes->layout;
}

void vic_planes_take_turns(vic_planes *planes, size_t first, size_t step) {
    size_t last = planes->layout.axis.count - 1;
    planes->first_channel = first;
    planes->channel_count = first > last ? 0 : (last - first) / step * step + 1;
    planes->channel_step = step;
}

vic_plane_band vic_band_of_planes(const vic_planes *planes, size_t first, size_t count) {
    vic_spectral_axis axis = planes->layout.axis;
    double near = axis.start + ((double)first - 0.5) * axis.width;
    double far = axis.start + ((double)(first + count) - 0.5) * axis.width;
    return (vic_plane_band){fmin(near, far), fmax(near, far),
                            axis.count > 1 ? planes->request.spectral.interpolation
                                           : VIC_INTERPOLATE_NEAREST};
}

vic_errand vic_errand_for_planes(const vic_planes *planes, int stokes, size_t first, size_t count) {
    vic_errand errand = planes->errand;
    errand.product = planes->products[stokes];
    if (planes->layout.is_cube) {
        vic_plane_band band = vic_band_of_planes(planes, first, count);
        errand.low = band.low;
        errand.high = band.high;
    }
    return errand;
}

/* What only reading shows is said once, and only by a process that reads everything. */
static vic_status gather(vic_planes *planes, vic_gatherer *gatherer, vic_part_sink sink,
                         bool is_all, const vic_progress *progress, vic_error *error) {
    vic_sightings seen = {0};
    VIC_TRY(vic_gather(gatherer, sink, progress, &seen, error));
    if (!is_all || planes->has_read)
        return VIC_OK;
    planes->has_read = true;
    bool any = false;
    for (size_t i = 0; i < planes->intakes->count; i++)
        any |= vic_gathered_from(gatherer, i);
    if (!any && !planes->intakes->each->source->restart)
        return vic_refuse_nothing_usable(planes->intakes, &planes->request.selection, &seen, error);
    for (size_t i = 0; i < planes->intakes->count; i++)
        if (!vic_gathered_from(gatherer, i))
            vic_note(progress, "%s: nothing usable is selected",
                     planes->intakes->each[i].source->name);
    if (seen.damaged_rows)
        vic_note(progress, "rows left out for invalid uvw coordinates or antenna numbers: %zu",
                 seen.damaged_rows);
    return VIC_OK;
}

static vic_status read_share(vic_planes *planes, int stokes, vic_ranks ranks,
                             const vic_progress *progress, vic_dataset **dataset,
                             bool *has_idle_rank, vic_error *error) {
    vic_errand errand = vic_errand_for_planes(planes, stokes, 0, planes->layout.axis.count);
    VIC_AUTO_PTR(vic_gatherer) gatherer = NULL;
    VIC_AUTO_PTR(vic_dataset) made = NULL;
    vic_part_sink sink;
    VIC_TRY(vic_gatherer_create(&errand, ranks, &gatherer, error));
    if (planes->request.is_one_part && vic_gatherer_samples(gatherer) > VIC_MAX_PART_SAMPLES)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "the selection has %.0f visibilities and the limit is %d; select fewer "
                        "with spw, or average the data",
                        vic_gatherer_samples(gatherer), VIC_MAX_PART_SAMPLES);
    if (planes->request.is_one_part)
        VIC_TRY(vic_require_memory(vic_gatherer_bytes(gatherer), error,
                                   "holding %.0f visibilities at once",
                                   vic_gatherer_samples(gatherer)));
    VIC_TRY(vic_dataset_begin(&planes->layout.provenance, vic_gatherer_bytes(gatherer),
                              planes->request.memory, &made, &sink, error));
    VIC_TRY(gather(planes, gatherer, sink, ranks.count <= 1, progress, error));
    VIC_TRY(vic_dataset_finish(made, planes->pointings, vic_gathered_stations(gatherer), ranks,
                               true, has_idle_rank, error));
    *dataset = vic_steal(&made);
    return VIC_OK;
}

vic_status vic_planes_read_all(vic_planes *planes, int stokes, vic_ranks ranks,
                               const vic_progress *progress, vic_dataset **dataset,
                               vic_error *error) {
    bool has_idle_rank = false;
    pthread_mutex_lock(&planes->reading);
    vic_status status = read_share(planes, stokes, ranks, progress, dataset, &has_idle_rank, error);
    /* Every rank needs a part, so where one's share is all flagged, each reads everything. */
    if (status == VIC_OK && has_idle_rank) {
        vic_dataset_free(vic_steal(dataset));
        status = read_share(planes, stokes, VIC_ALONE, progress, dataset, &has_idle_rank, error);
    }
    pthread_mutex_unlock(&planes->reading);
    return status;
}

/* Half of the memory is for the stores, and half for a plane. */
static vic_status fill_store(vic_planes *planes, int stokes, const vic_progress *progress,
                             vic_error *error) {
    vic_errand errand =
        vic_errand_for_planes(planes, stokes, planes->first_channel, planes->channel_count);
    errand.takes_fringe = true;
    size_t memory = planes->request.memory ? planes->request.memory / 2 : SIZE_MAX;
    size_t count = (size_t)planes->layout.stokes_count;
    VIC_AUTO_PTR(vic_gatherer) gatherer = NULL;
    VIC_AUTO_PTR(vic_channel_store) store = VIC_NEW(vic_channel_store, 1);
    if (!store)
        return VIC_OUT_OF_MEMORY(error);
    *store = (vic_channel_store){.low = errand.low,
                                 .high = errand.high,
                                 .width = fabs(planes->layout.axis.width),
                                 .step = planes->channel_step,
                                 .usual_memory = VIC_MIN(memory, USUAL_CUBE_MEMORY) / count,
                                 .most_memory = memory / count};
    VIC_TRY(vic_gatherer_create(&errand, VIC_ALONE, &gatherer, error));
    VIC_TRY(gather(planes, gatherer, vic_channel_store_sink(store),
                   planes->channel_count == planes->layout.axis.count && planes->channel_step == 1,
                   progress, error));
    const vic_roster *roster = vic_gathered_stations(gatherer);
    store->roster = (vic_roster){roster->count, VIC_COPY(roster->stations, roster->count)};
    if (!store->roster.stations)
        return VIC_OUT_OF_MEMORY(error);
    planes->stores[stokes] = vic_steal(&store);
    return VIC_OK;
}

vic_status vic_planes_read(vic_planes *planes, size_t channel, int stokes,
                           const vic_progress *progress, vic_dataset **dataset, vic_error *error) {
    if (!planes->layout.is_cube)
        return vic_planes_read_all(planes, stokes, VIC_ALONE, progress, dataset, error);
    pthread_mutex_lock(&planes->reading);
    vic_status status =
        planes->stores[stokes] ? VIC_OK : fill_store(planes, stokes, progress, error);
    pthread_mutex_unlock(&planes->reading);
    VIC_TRY(status);

    const vic_channel_store *store = planes->stores[stokes];
    vic_plane_band band = vic_band_of_planes(planes, channel, 1);
    vic_provenance provenance = planes->layout.provenance;
    provenance.frequency = planes->layout.axis.start + (double)channel * planes->layout.axis.width;
    provenance.bandwidth = fabs(planes->layout.axis.width);
    VIC_AUTO_PTR(vic_dataset) made = NULL;
    vic_part_sink sink;
    bool has_idle_rank;
    VIC_TRY(vic_dataset_begin(&provenance, vic_regridded_bytes(store, band),
                              VIC_CEIL_DIV(planes->request.memory, 2), &made, &sink, error));
    VIC_TRY(vic_regrid_plane(store, band, sink, error));
    VIC_TRY(vic_dataset_finish(made, planes->pointings, &store->roster, VIC_ALONE, false,
                               &has_idle_rank, error));
    *dataset = vic_steal(&made);
    return VIC_OK;
}
