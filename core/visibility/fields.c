#include "visibility/fields.h"

#include <fnmatch.h>
#include <string.h>

#include "visibility/direction.h"

vic_list vic_list_fields(const vic_source *source, const bool *flags) {
    vic_list list = {0};
    for (size_t i = 0; i < source->observation.field_count; i++) {
        const vic_field *field = &source->observation.fields[i];
        if (flags[i] && *field->name)
            vic_list_add(&list, "%d (%s)", field->id, field->name);
        else if (flags[i])
            vic_list_add(&list, "%d", field->id);
    }
    return list;
}

const vic_field *vic_selected_field(const vic_field_mask *mask) {
    for (size_t i = 0; i < mask->source->observation.field_count; i++)
        if (mask->selected[i])
            return &mask->source->observation.fields[i];
    return NULL;
}

/* The readings of a term, in the order in which they are tried. */
typedef enum {
    AS_IDS,
    AS_NAME,
    AS_PATTERN,
    AS_PATTERN_IN_ANY_CASE,
    READING_COUNT,
} reading;

static bool names(const char *term, reading how, const vic_field *field) {
    vic_range ids;
    if (how == AS_IDS)
        return vic_parse_range(term, &ids) && vic_is_index_range(ids) &&
               vic_in_range(ids, field->id);
    if (how == AS_NAME)
        return strcmp(term, field->name) == 0;
    return fnmatch(term, field->name, how == AS_PATTERN ? 0 : FNM_CASEFOLD) == 0;
}

static bool select_term(const char *term, reading first, reading last, const vic_field_mask *mask) {
    const vic_observation *observation = &mask->source->observation;
    bool any = false;
    for (reading how = first; how <= last && !any; how++)
        for (size_t i = 0; i < observation->field_count; i++)
            if (mask->present[i] && names(term, how, &observation->fields[i]))
                any = mask->selected[i] = true;
    return any;
}

/* Takes `text` apart. */
static bool select_terms(char *text, const vic_field_mask *mask) {
    if (strchr(text, ',') && select_term(text, AS_NAME, AS_NAME, mask))
        return true;
    bool any = false;
    for (char *term; (term = vic_next_term(&text, ",")); any = true)
        if (!select_term(term, AS_IDS, READING_COUNT - 1, mask))
            return false;
    return any;
}

bool vic_has_one_pointing(const vic_field_mask *mask) {
    const vic_observation *observation = &mask->source->observation;
    const vic_field *first = vic_selected_field(mask);
    for (size_t i = 0; i < observation->field_count; i++)
        if (mask->selected[i] && !vic_same_pointing(first, &observation->fields[i]))
            return false;
    return true;
}

vic_status vic_select_fields(const char *text, const vic_field_mask *masks, size_t count,
                             size_t *leader, vic_error *error) {
    for (*leader = 0; *leader < count; ++*leader) {
        VIC_AUTO char *copy = vic_copy_text(text);
        if (!copy)
            return VIC_OUT_OF_MEMORY(error);
        const vic_field_mask *mask = &masks[*leader];
        if (select_terms(copy, mask))
            return VIC_OK;
        memset(mask->selected, false, mask->source->observation.field_count);
    }
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "field '%.200s' is not in %s, whose fields are %s",
                    text, masks->source->name, vic_list_fields(masks->source, masks->present).text);
}

vic_status vic_match_fields(const vic_field_mask *masks, size_t count, size_t leader,
                            vic_error *error) {
    const vic_field *target = vic_selected_field(&masks[leader]);
    for (const vic_field_mask *mask = masks; mask < masks + count; mask++) {
        if (mask == &masks[leader])
            continue;
        const vic_observation *observation = &mask->source->observation;
        for (size_t i = 0; i < observation->field_count; i++)
            mask->selected[i] =
                mask->present[i] && vic_same_pointing(target, &observation->fields[i]);
        if (!vic_selected_field(mask))
            return VIC_FAIL(
                error, VIC_BAD_INPUT,
                "%s has no field with the phase centre of field %d of %s (%s %.6f "
                "%+.6f deg); use --gridder mosaic, or give --field a list with one for each file",
                mask->source->name, target->id, masks[leader].source->name, vic_frame_name(target),
                target->ra / VIC_DEGREE, target->dec / VIC_DEGREE);
    }
    return VIC_OK;
}

vic_status vic_find_field(const char *text, const vic_field_mask *masks, size_t count,
                          const vic_field **field, const vic_source **source, vic_error *error) {
    for (const vic_field_mask *mask = masks; mask < masks + count; mask++) {
        const vic_observation *observation = &(*source = mask->source)->observation;
        for (reading how = AS_IDS; how < READING_COUNT; how++)
            for (*field = observation->fields;
                 *field < observation->fields + observation->field_count; ++*field)
                if (names(text, how, *field))
                    return VIC_OK;
    }
    return VIC_FAIL(error, VIC_BAD_PARAMETER,
                    "phasecenter '%.100s' is neither a direction like 'J2000 19h59m28.5 "
                    "+40d44m01.5' nor a field of %s, which has %s",
                    text, masks->source->name, vic_list_fields(masks->source, masks->present).text);
}
