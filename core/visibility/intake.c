#include "visibility/intake.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/scans.h"

void vic_intakes_free(vic_intakes *intakes) {
    if (!intakes)
        return;
    for (size_t i = 0; i < intakes->count; i++) {
        vic_intake *intake = &intakes->each[i];
        free(intake->band_rows);
        free(intake->scans);
        vic_uvrange_free(intake->uvrange);
        vic_baselines_free(intake->baselines);
        vic_timerange_free(intake->timerange);
        free(intakes->fields[i].present);
        free(intakes->fields[i].selected);
    }
    for (size_t band = 0; band < intakes->band_count; band++)
        free(intakes->channels[band].selected);
    free(intakes->each);
    free(intakes->fields);
    free(intakes->channels);
    free(intakes);
}

void vic_intake_restart(const vic_intake *intake, vic_row_filter filter) {
    vic_source *source = intake->source;
    filter.scans = source->observation.scan_count ? intake->scans : NULL;
    if (source->restart)
        source->restart(source, filter, intake->band_rows);
    for (size_t band = 0; !source->restart && band < source->observation.band_count; band++)
        intake->band_rows[band] =
            !filter.bands || filter.bands[band] ? source->observation.row_count : 0;
}

void vic_intake_rewind(const vic_intake *intake) {
    if (intake->source->restart)
        intake->source->restart(intake->source, (vic_row_filter){0}, NULL);
}

/* Lowers the flags of the fields without rows in `bands`, which may be NULL. */
static vic_status keep_fields_with_rows(const vic_intake *intake, const bool *bands, bool *flags,
                                        vic_error *error) {
    const vic_observation *observation = &intake->source->observation;
    VIC_AUTO bool *only = VIC_NEW_ZEROED(bool, observation->field_count);
    if (!only)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t field = 0; field < observation->field_count; field++) {
        if (!flags[field])
            continue;
        only[field] = true;
        vic_intake_restart(intake, (vic_row_filter){.fields = only, .bands = bands});
        only[field] = flags[field] = false;
        for (size_t band = 0; band < observation->band_count; band++)
            flags[field] |= intake->band_rows[band] > 0;
    }
    vic_intake_rewind(intake);
    return VIC_OK;
}

vic_status vic_drop_idle_fields(const vic_intake *intake, vic_error *error) {
    size_t count = intake->source->observation.band_count;
    VIC_AUTO bool *bands = VIC_NEW(bool, count);
    if (!bands)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t b = 0; b < count; b++)
        bands[b] = vic_has_channels(&intake->channels[b]);
    return keep_fields_with_rows(intake, bands, intake->fields->selected, error);
}

static vic_status add_source(vic_intakes *intakes, vic_source *source, vic_error *error) {
    const vic_observation *observation = &source->observation;
    vic_field_mask *fields = &intakes->fields[intakes->count];
    vic_intake *intake = &intakes->each[intakes->count++];
    *fields = (vic_field_mask){.source = source};
    *intake = (vic_intake){
        .source = source, .fields = fields, .channels = intakes->channels + intakes->band_count};
    fields->present = VIC_NEW_ZEROED(bool, observation->field_count);
    fields->selected = VIC_NEW_ZEROED(bool, observation->field_count);
    intake->band_rows = VIC_NEW(size_t, observation->band_count);
    if (!fields->present || !fields->selected || !intake->band_rows)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t b = 0; b < observation->band_count; b++) {
        vic_channel_mask *mask = &intakes->channels[intakes->band_count++];
        mask->band = &observation->bands[b];
        if (!(mask->selected = VIC_NEW_ZEROED(bool, mask->band->channel_count)))
            return VIC_OUT_OF_MEMORY(error);
    }
    memset(fields->present, true, observation->field_count);
    return keep_fields_with_rows(intake, NULL, fields->present, error);
}

static vic_status check_hands(const vic_source *source, vic_observable product, vic_error *error) {
    const vic_band *bands = source->observation.bands;
    for (size_t band = 0; band < source->observation.band_count; band++)
        if (vic_find_hands(&bands[band], product).count)
            return VIC_OK;
    vic_list held = {0};
    for (int i = 0; i < bands->correlation_count; i++)
        vic_list_add(&held, "%s", vic_correlation_name(bands->correlations[i]));
    if (product.stokes == VIC_STOKES_I)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no parallel hand or Stokes I, only %s",
                        source->name, held.text);
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "stokes %s cannot be made of %s, which holds only %s",
                    vic_correlation_name(product.stokes), source->name, held.text);
}

/* A text that serves all the files need not fit each of them. */
static vic_status select_channels(vic_intakes *intakes, const char *spw, vic_error *error) {
    if (!vic_is_text_list(spw))
        VIC_TRY(vic_select_channels(spw, intakes->channels, intakes->band_count, error));
    for (size_t i = 0; i < intakes->count && vic_is_text_list(spw); i++) {
        const vic_intake *intake = &intakes->each[i];
        VIC_AUTO char *own = NULL;
        VIC_TRY(vic_text_for_file("spw", spw, i, intakes->count, &own, error));
        VIC_TRY(vic_select_channels(own, intake->channels, intake->source->observation.band_count,
                                    error));
    }
    return VIC_OK;
}

static vic_status drop_unusable_channels(vic_intakes *intakes, vic_observable product,
                                         vic_error *error) {
    bool any = false;
    for (size_t b = 0; b < intakes->band_count; b++) {
        const vic_band *band = intakes->channels[b].band;
        bool *selected = intakes->channels[b].selected;
        bool has_hands = vic_find_hands(band, product).count > 0;
        for (size_t channel = 0; channel < band->channel_count; channel++) {
            selected[channel] &= has_hands && vic_usable_frequency(band->frequency[channel]);
            any |= selected[channel];
        }
    }
    return any ? VIC_OK
               : VIC_FAIL(
                     error, VIC_BAD_INPUT,
                     "no selected channel of %s has both a valid frequency and a parallel hand",
                     intakes->each->source->name);
}

static bool is_everything(char *text) {
    return vic_is_blank(text) || strcmp(vic_trim(text), "*") == 0;
}

static vic_status select_scans(vic_intakes *intakes, vic_scan_key key, const char *name,
                               const char *text, vic_error *error) {
    bool any = false, is_list = vic_is_text_list(text);
    for (size_t i = 0; i < intakes->count; i++) {
        vic_intake *intake = &intakes->each[i];
        VIC_AUTO char *own = NULL;
        VIC_TRY(vic_text_for_file(name, text, i, intakes->count, &own, error));
        if (is_everything(own))
            continue;
        VIC_TRY(vic_list_scans(intake->source, error));
        size_t count = intake->source->observation.scan_count;
        if (!intake->scans && (intake->scans = VIC_NEW(bool, count)))
            memset(intake->scans, true, count);
        if (!intake->scans)
            return VIC_OUT_OF_MEMORY(error);
        any &= !is_list;
        VIC_TRY(vic_select_scans(key, vic_trim(own), intake->source, intake->scans, &any, error));
        if (!count || (!any && (is_list || i + 1 == intakes->count)))
            return vic_refuse_scans(key, own, intake->source, error);
    }
    return VIC_OK;
}

static vic_status select_times(vic_intake *intake, const char *text, vic_error *error) {
    vic_source *source = intake->source;
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_TRY(vic_chunk_create(&source->observation, &chunk, error));
    VIC_TRY(source->restart ? source->read(source, chunk, error) : VIC_OK);
    vic_intake_rewind(intake);
    double first = chunk->row_count && vic_usable_time(chunk->rows->time) ? chunk->rows->time : 0;
    return vic_timerange_parse(text, first, source->observation.integration, &intake->timerange,
                               error);
}

static vic_status select_rows(vic_intakes *intakes, size_t index, vic_source *const *sources,
                              const vic_selection *selection, vic_error *error) {
    vic_intake *intake = &intakes->each[index];
    size_t count = intakes->count;
    VIC_AUTO char *uvrange = NULL;
    VIC_AUTO char *antenna = NULL;
    VIC_AUTO char *timerange = NULL;
    VIC_TRY(vic_text_for_file("uvrange", selection->uvrange, index, count, &uvrange, error));
    VIC_TRY(vic_text_for_file("antenna", selection->antenna, index, count, &antenna, error));
    VIC_TRY(vic_text_for_file("timerange", selection->timerange, index, count, &timerange, error));
    VIC_TRY(vic_uvrange_parse(uvrange, &intake->uvrange, error));
    VIC_TRY(vic_baselines_parse(antenna, intake->source, sources,
                                vic_is_text_list(selection->antenna) ? 0 : count,
                                &intake->baselines, error));
    return vic_is_blank(timerange) ? VIC_OK : select_times(intake, timerange, error);
}

vic_status vic_intakes_create(vic_source *const *sources, size_t source_count,
                              const vic_selection *selection, const vic_observable *products,
                              int product_count, vic_intakes **result, vic_error *error) {
    size_t bands = 0;
    for (size_t i = 0; i < source_count; i++) {
        const vic_observation *observation = &sources[i]->observation;
        if (!observation->row_count || !observation->band_count || !observation->field_count)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no visibilities", sources[i]->name);
        for (int k = 0; k < product_count; k++)
            VIC_TRY(check_hands(sources[i], products[k], error));
        bands += observation->band_count;
    }
    VIC_AUTO_PTR(vic_intakes) made = VIC_NEW_ZEROED(vic_intakes, 1);
    if (!made || !(made->each = VIC_NEW(vic_intake, source_count)) ||
                   !(made->fields = VIC_NEW(vic_field_mask, source_count)) ||
                     !(made->channels = VIC_NEW(vic_channel_mask, bands)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < source_count; i++)
        VIC_TRY(add_source(made, sources[i], error));
    for (size_t i = 0; i < source_count; i++)
        VIC_TRY(select_rows(made, i, sources, selection, error));
    VIC_TRY(select_channels(made, selection->spw, error));
    VIC_TRY(drop_unusable_channels(made, *products, error));
    VIC_TRY(select_scans(made, VIC_BY_SCAN, "scan", selection->scan, error));
    VIC_TRY(select_scans(made, VIC_BY_INTENT, "intent", selection->intent, error));
    VIC_TRY(select_scans(made, VIC_BY_OBSERVATION, "observation", selection->observation, error));
    *result = vic_steal(&made);
    return VIC_OK;
}
