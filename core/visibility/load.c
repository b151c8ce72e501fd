#include "visibility/load.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/fields.h"
#include "visibility/gather.h"
#include "visibility/stokes.h"

/* The selection, as flags. The first two arrays have an element for each source, and the others one
   for each field, band or channel of all of them. */
typedef struct {
    size_t count;
    vic_field_mask *fields;
    vic_intake *intakes;
    size_t band_count;
    vic_channel_mask *channels;
    size_t *band_rows;
    bool *present_fields, *selected_fields, *selected_bands, *selected_channels;

    vic_selection text;
    vic_uvrange *uvrange;
    size_t leader; /* the source whose field the image is named after */
    vic_sightings seen;
} loader;

static void loader_free(loader *l) {
    if (!l)
        return;
    free(l->fields);
    free(l->intakes);
    free(l->channels);
    free(l->band_rows);
    free(l->present_fields);
    free(l->selected_fields);
    free(l->selected_bands);
    free(l->selected_channels);
    vic_uvrange_free(l->uvrange);
    free(l);
}
VIC_DEFINE_AUTO(loader)

static vic_status allocate_flags(loader *l, vic_source *const *sources, vic_error *error) {
    size_t fields = 0, channels = 0;
    for (size_t i = 0; i < l->count; i++) {
        const vic_observation *observation = &sources[i]->observation;
        if (!observation->row_count || !observation->band_count || !observation->field_count)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no visibilities", sources[i]->name);
        fields += observation->field_count;
        l->band_count += observation->band_count;
        for (size_t band = 0; band < observation->band_count; band++)
            channels += observation->bands[band].channel_count;
    }
    l->fields = VIC_NEW(vic_field_mask, l->count);
    l->intakes = VIC_NEW(vic_intake, l->count);
    l->channels = VIC_NEW(vic_channel_mask, l->band_count);
    l->band_rows = VIC_NEW(size_t, l->band_count);
    l->present_fields = VIC_NEW_ZEROED(bool, fields);
    l->selected_fields = VIC_NEW_ZEROED(bool, fields);
    l->selected_bands = VIC_NEW_ZEROED(bool, l->band_count);
    l->selected_channels = VIC_NEW_ZEROED(bool, channels);
    if (!l->fields || !l->intakes || !l->channels || !l->band_rows || !l->present_fields ||
        !l->selected_fields || !l->selected_bands || !l->selected_channels)
        return VIC_OUT_OF_MEMORY(error);
    return VIC_OK;
}

static void share_out_flags(loader *l, vic_source *const *sources) {
    size_t field = 0, band = 0, channel = 0;
    for (size_t i = 0; i < l->count; i++) {
        const vic_observation *observation = &sources[i]->observation;
        l->fields[i] =
            (vic_field_mask){sources[i], l->present_fields + field, l->selected_fields + field};
        l->intakes[i] = (vic_intake){sources[i], l->fields[i].selected, l->selected_bands + band,
                                     l->channels + band, l->band_rows + band};
        field += observation->field_count;
        for (size_t b = 0; b < observation->band_count; b++) {
            l->channels[band++] =
                (vic_channel_mask){&observation->bands[b], l->selected_channels + channel};
            channel += observation->bands[b].channel_count;
        }
    }
}

static void find_present_fields(const vic_intake *intake, const vic_field_mask *mask) {
    vic_source *source = intake->source;
    for (size_t field = 0; field < source->observation.field_count; field++) {
        mask->present[field] = !source->restart;
        if (!source->restart)
            continue;
        mask->selected[field] = true;
        source->restart(source, (vic_row_filter){.fields = mask->selected}, intake->kept_rows);
        mask->selected[field] = false;
        for (size_t band = 0; band < source->observation.band_count; band++)
            mask->present[field] |= intake->kept_rows[band] > 0;
    }
}

static vic_status check_hands(const vic_source *source, vic_error *error) {
    const vic_band *bands = source->observation.bands;
    for (size_t band = 0; band < source->observation.band_count; band++)
        if (vic_find_hands(&bands[band]).count)
            return VIC_OK;
    vic_list held = {0};
    for (int i = 0; i < bands->correlation_count; i++)
        vic_list_add(&held, "%s", vic_correlation_name(bands->correlations[i]));
    return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no parallel hand or Stokes I, only %s",
                    source->name, held.text);
}

static vic_status select_bands(loader *l, vic_error *error) {
    VIC_TRY(vic_select_channels(l->text.spw, l->channels, l->band_count, error));
    bool any = false;
    for (size_t b = 0; b < l->band_count; b++) {
        const vic_band *band = l->channels[b].band;
        bool *selected = l->channels[b].selected, has_hands = vic_find_hands(band).count > 0;
        for (size_t channel = 0; channel < band->channel_count; channel++) {
            selected[channel] &= has_hands && vic_usable_frequency(band->frequency[channel]);
            l->selected_bands[b] |= selected[channel];
        }
        any |= l->selected_bands[b];
    }
    if (!any)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "no selected channel of %s has both a valid frequency and a parallel hand",
                        l->intakes->source->name);
    return VIC_OK;
}

static vic_status refuse_nothing_usable(const loader *l, vic_error *error) {
    const vic_sightings *seen = &l->seen;
    if (seen->unflagged_rows)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "uvrange '%.200s' selects nothing; the baselines run from %s to %s (%s to "
                        "%s)",
                        l->text.uvrange, VIC_QUANTITY_TEXT(seen->shortest, VIC_LENGTH),
                        VIC_QUANTITY_TEXT(seen->longest, VIC_LENGTH),
                        VIC_QUANTITY_TEXT(seen->fewest, VIC_WAVELENGTHS),
                        VIC_QUANTITY_TEXT(seen->most, VIC_WAVELENGTHS));
    bool selected = !vic_is_blank(l->text.field) || !vic_is_blank(l->text.spw);
    const char *cause = !seen->cross_rows ? "there are no cross-correlations"
                        : seen->cross_rows == seen->damaged_rows
                            ? "no row has valid uvw coordinates"
                            : "all are flagged, without weight or not finite";
    return VIC_FAIL(error, VIC_BAD_INPUT, "no usable visibilities in %s%s%s: %s",
                    selected ? "the selected part of " : "", l->intakes->source->name,
                    l->count > 1 ? " or the other files" : "", cause);
}

/* Gives NULL if the selected fields have nothing usable. */
static vic_status gather(loader *l, const vic_progress *progress, vic_visibilities **result,
                         vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) visibilities = NULL;
    VIC_TRY(vic_gather(l->intakes, l->count, l->uvrange, progress, &l->seen, &visibilities, error));
    *result = visibilities->usable_count ? vic_steal(&visibilities) : NULL;
    return VIC_OK;
}

static vic_status load_named_field(loader *l, const vic_progress *progress,
                                   vic_visibilities **result, vic_error *error) {
    VIC_TRY(vic_select_fields(l->text.field, l->fields, l->count, &l->leader, error));
    VIC_TRY(vic_match_fields(l->fields, l->count, l->leader, error));
    return gather(l, progress, result, error);
}

/* The first field of the first source that all the sources share and that has usable data. */
static vic_status load_default_field(loader *l, const vic_progress *progress,
                                     vic_visibilities **result, vic_error *error) {
    const vic_field_mask *mask = l->fields;
    vic_error mismatch = {0};
    bool shared = false;
    for (size_t field = 0; field < mask->source->observation.field_count; field++) {
        if (!mask->present[field])
            continue;
        mask->selected[field] = true;
        if (vic_match_fields(l->fields, l->count, 0, &mismatch) == VIC_OK) {
            shared = true;
            VIC_TRY(gather(l, progress, result, error));
            if (*result)
                return VIC_OK;
        }
        mask->selected[field] = false;
    }
    return shared ? VIC_OK : VIC_FAIL(error, VIC_BAD_INPUT, "%s", mismatch.message);
}

static vic_status check_direction(const vic_field *field, const vic_source *source,
                                  vic_error *error) {
    if (*field->other_frame)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the phase centre of field %d of %s is in the frame '%s'; only J2000, ICRS "
                        "and B1950 can be imaged",
                        field->id, source->name, field->other_frame);
    if (!isfinite(field->ra) || !(fabs(field->dec) <= M_PI_2))
        return VIC_FAIL(error, VIC_BAD_INPUT, "field %d of %s has no valid phase centre", field->id,
                        source->name);
    return VIC_OK;
}

static void describe(const loader *l, vic_provenance *provenance) {
    const vic_observation *leading = &l->intakes[l->leader].source->observation;
    provenance->field = *vic_selected_field(&l->fields[l->leader]);
    memcpy(provenance->telescope, leading->telescope, sizeof provenance->telescope);
    memcpy(provenance->observer, leading->observer, sizeof provenance->observer);
    for (size_t i = 0; i < l->count; i++) {
        const vic_observation *observation = &l->intakes[i].source->observation;
        for (size_t station = 0; station < observation->station_count; station++) {
            double diameter = observation->stations[station].diameter;
            double *smallest = &provenance->dish_diameter;
            if (diameter > 0 && isfinite(diameter) && (!*smallest || diameter < *smallest))
                *smallest = diameter;
        }
    }
}

static void note_choices(const vic_intake *intake, const vic_field_mask *mask,
                         const vic_progress *progress) {
    const vic_source *source = intake->source;
    const vic_observation *observation = &source->observation;
    size_t rows = 0, fields = 0;
    vic_correlation lone = VIC_STOKES_I;
    for (size_t b = 0; b < observation->band_count; b++) {
        vic_hands hands = vic_find_hands(&observation->bands[b]);
        rows += intake->kept_rows[b];
        if (intake->kept_rows[b] && hands.count == 1 && lone == VIC_STOKES_I)
            lone = observation->bands[b].correlations[hands.first];
    }
    for (size_t field = 0; field < observation->field_count; field++)
        fields += mask->present[field];
    if (!rows) {
        vic_note(progress, "%s: nothing usable is selected", source->name);
        return;
    }
    vic_list choices = {0};
    vic_list_add(&choices, "field %s", vic_list_fields(source, mask->selected).text);
    if (fields > 1)
        vic_list_add(&choices, "out of %zu", fields);
    if (*observation->column)
        vic_list_add(&choices, "column %s", observation->column);
    vic_note(progress, "%s: using %s", source->name, choices.text);
    if (lone != VIC_STOKES_I)
        vic_note(progress, "%s: %s is the only parallel hand, and stands for Stokes I",
                 source->name, vic_correlation_name(lone));
}

static vic_status load(loader *l, const vic_progress *progress, vic_visibilities **result,
                       vic_error *error) {
    for (size_t i = 0; i < l->count; i++) {
        VIC_TRY(check_hands(l->intakes[i].source, error));
        find_present_fields(&l->intakes[i], &l->fields[i]);
    }
    VIC_TRY(vic_uvrange_parse(l->text.uvrange, &l->uvrange, error));
    VIC_TRY(select_bands(l, error));

    VIC_AUTO_PTR(vic_visibilities) visibilities = NULL;
    VIC_TRY(vic_is_blank(l->text.field) ? load_default_field(l, progress, &visibilities, error)
                                        : load_named_field(l, progress, &visibilities, error));
    if (!visibilities)
        return refuse_nothing_usable(l, error);
    describe(l, &visibilities->provenance);
    VIC_TRY(check_direction(&visibilities->provenance.field, l->intakes[l->leader].source, error));
    VIC_TRY(vic_check_centres(l->fields, l->count, l->leader, l->seen.most, error));

    for (size_t i = 0; i < l->count; i++)
        note_choices(&l->intakes[i], &l->fields[i], progress);
    if (l->seen.damaged_rows)
        vic_note(progress, "rows left out for invalid uvw coordinates: %zu", l->seen.damaged_rows);
    *result = vic_steal(&visibilities);
    return VIC_OK;
}

vic_status vic_load_visibilities(vic_source *const *sources, size_t source_count,
                                 const vic_selection *selection, const vic_progress *progress,
                                 vic_visibilities **visibilities, vic_error *error) {
    if (!source_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "no visibility file is given");
    VIC_AUTO_PTR(loader) l = VIC_NEW(loader, 1);
    if (!l)
        return VIC_OUT_OF_MEMORY(error);
    *l = (loader){.count = source_count, .text = selection ? *selection : (vic_selection){0}};
    VIC_TRY(allocate_flags(l, sources, error));
    share_out_flags(l, sources);
    vic_status status = load(l, progress, visibilities, error);
    /* The sources must not go on looking at flags that are about to be freed. */
    for (size_t i = 0; i < source_count; i++)
        if (sources[i]->restart)
            sources[i]->restart(sources[i], (vic_row_filter){0}, NULL);
    return status;
}
