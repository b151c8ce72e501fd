#include "visibility/choice.h"

#include <string.h>

vic_status vic_refuse_nothing_usable(const vic_intakes *intakes, const vic_selection *selection,
                                     const vic_sightings *seen, vic_error *error) {
    if (seen->unflagged_rows)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "uvrange '%.200s' selects nothing; the baselines run from %s to %s (%s to "
                        "%s)",
                        selection->uvrange, VIC_QUANTITY_TEXT(seen->shortest, VIC_LENGTH),
                        VIC_QUANTITY_TEXT(seen->longest, VIC_LENGTH),
                        VIC_QUANTITY_TEXT(seen->fewest, VIC_WAVELENGTHS),
                        VIC_QUANTITY_TEXT(seen->most, VIC_WAVELENGTHS));
    const char *const texts[][2] = {{"field", selection->field},
                                    {"spw", selection->spw},
                                    {"antenna", selection->antenna},
                                    {"timerange", selection->timerange},
                                    {"scan", selection->scan},
                                    {"intent", selection->intent},
                                    {"observation", selection->observation}};
    vic_list given = {0};
    for (size_t i = 0; i < VIC_COUNT(texts); i++)
        if (!vic_is_blank(texts[i][1]))
            vic_list_add(&given, "%s '%.60s'", texts[i][0], texts[i][1]);
    const char *name = intakes->each->source->name;
    const char *others = intakes->count > 1 ? " or the other files" : "";
    if (*given.text && !seen->cross_rows)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "no cross-correlations in %s%s have %s; viclean info lists what there is",
                        name, others, given.text);
    const char *cause = !seen->cross_rows ? "there are no cross-correlations"
                        : seen->cross_rows == seen->damaged_rows
                            ? "no row has valid uvw coordinates and antenna numbers"
                            : "all are flagged, without weight or not finite";
    return VIC_FAIL(error, VIC_BAD_INPUT, "no usable visibilities in %s%s%s: %s",
                    *given.text ? "the selected part of " : "", name, others, cause);
}

static vic_status probe(const vic_errand *errand, const vic_progress *progress, vic_sightings *seen,
                        bool *found, vic_error *error) {
    *found = false;
    for (size_t i = 0; i < errand->intakes->count; i++)
        *found |= !errand->intakes->each[i].source->restart;
    if (*found)
        return VIC_OK;
    VIC_AUTO_PTR(vic_gatherer) gatherer = NULL;
    seen->first_time = 0;
    VIC_TRY(vic_gatherer_create(errand, VIC_ALONE, &gatherer, error));
    return vic_probe(gatherer, progress, seen, found, error);
}

/* The first field of the first source that all the sources share and that has usable data. */
static vic_status choose_default(const vic_errand *errand, const vic_progress *progress,
                                 vic_sightings *seen, bool *found, vic_error *error) {
    const vic_field_mask *masks = errand->intakes->fields;
    vic_error mismatch = {0};
    bool shared = false;
    for (size_t field = 0; field < masks->source->observation.field_count; field++) {
        if (!masks->present[field])
            continue;
        masks->selected[field] = true;
        if (vic_match_fields(masks, errand->intakes->count, 0, &mismatch) == VIC_OK) {
            shared = true;
            VIC_TRY(probe(errand, progress, seen, found, error));
            if (*found)
                return VIC_OK;
        }
        masks->selected[field] = false;
    }
    return shared ? VIC_OK : VIC_FAIL(error, VIC_BAD_INPUT, "%s", mismatch.message);
}

static vic_status select_in_each(const vic_intakes *intakes, const char *text, vic_error *error) {
    for (size_t i = 0, only; i < intakes->count; i++) {
        VIC_AUTO char *own = NULL;
        VIC_TRY(vic_text_for_file("field", text, i, intakes->count, &own, error));
        VIC_TRY(
            vic_select_fields(vic_is_blank(own) ? "*" : own, &intakes->fields[i], 1, &only, error));
    }
    return VIC_OK;
}

/* One pointing is followed through the files by its direction, and several by the text. */
static vic_status select_named(const vic_intakes *intakes, const vic_request *request,
                               size_t *leader, vic_error *error) {
    const char *text = request->selection.field;
    if (request->is_mosaic || vic_is_text_list(text) || strcmp(text, "*") == 0)
        return select_in_each(intakes, text, error);
    VIC_TRY(vic_select_fields(text, intakes->fields, intakes->count, leader, error));
    if (!vic_has_one_pointing(&intakes->fields[*leader]))
        return select_in_each(intakes, text, error);
    return vic_match_fields(intakes->fields, intakes->count, *leader, error);
}

vic_status vic_choose_fields(const vic_intakes *intakes, const vic_request *request,
                             vic_observable product, const vic_progress *progress,
                             vic_field_choice *choice, vic_error *error) {
    vic_errand errand = {
        .intakes = intakes, .product = product, .follows_tclean = request->follows_tclean};
    *choice = (vic_field_choice){0};
    bool found = false;
    if (vic_is_blank(request->selection.field) && !request->is_mosaic) {
        VIC_TRY(choose_default(&errand, progress, &choice->seen, &found, error));
    } else {
        VIC_TRY(select_named(intakes, request, &choice->leader, error));
        VIC_TRY(probe(&errand, progress, &choice->seen, &found, error));
    }
    if (!found)
        return vic_refuse_nothing_usable(intakes, &request->selection, &choice->seen, error);
    for (size_t i = 0; i < intakes->count; i++)
        VIC_TRY(vic_drop_idle_fields(&intakes->each[i], error));
    for (size_t tried = 0; tried < intakes->count; tried++) {
        if (vic_selected_field(&intakes->fields[choice->leader]))
            return VIC_OK;
        choice->leader = (choice->leader + 1) % intakes->count;
    }
    return vic_refuse_nothing_usable(intakes, &request->selection, &choice->seen, error);
}

static vic_correlation lone_hand(const vic_intake *intake, vic_observable product) {
    const vic_observation *observation = &intake->source->observation;
    vic_intake_restart(intake, (vic_row_filter){.fields = intake->fields->selected});
    vic_intake_rewind(intake);
    for (size_t b = 0; b < observation->band_count; b++) {
        const vic_band *band = &observation->bands[b];
        vic_hands hands = vic_find_hands(band, product);
        if (intake->band_rows[b] && hands.count == 1 && vic_has_channels(&intake->channels[b]))
            return band->correlations[hands.first];
    }
    return product.stokes;
}

void vic_note_choices(const vic_intakes *intakes, vic_observable product,
                      const vic_progress *progress) {
    for (const vic_intake *intake = intakes->each; intake < intakes->each + intakes->count;
         intake++) {
        const vic_source *source = intake->source;
        size_t present = 0, selected = 0;
        for (size_t field = 0; field < source->observation.field_count; field++) {
            present += intake->fields->present[field];
            selected += intake->fields->selected[field];
        }
        if (!selected)
            continue;
        vic_list choices = {0};
        if (selected > 4)
            vic_list_add(&choices, "%zu fields", selected);
        else
            vic_list_add(&choices, "field%s %s", selected > 1 ? "s" : "",
                         vic_list_fields(source, intake->fields->selected).text);
        if (present > selected)
            vic_list_add(&choices, "out of %zu", present);
        if (*source->observation.column)
            vic_list_add(&choices, "column %s", source->observation.column);
        vic_note(progress, "%s: using %s", source->name, choices.text);
        vic_correlation lone = lone_hand(intake, product);
        if (lone != product.stokes)
            vic_note(progress, "%s: %s is the only parallel hand, and stands for Stokes I",
                     source->name, vic_correlation_name(lone));
    }
}
