/* Selection of fields (--field), and finding the same pointing in another file. */
#ifndef VIC_VISIBILITY_FIELDS_H
#define VIC_VISIBILITY_FIELDS_H

#include "visibility/syntax.h"

#include "visibility/source.h"

/* A source, with two flags for each of its fields. */
typedef struct {
    const vic_source *source;
    bool *present; /* has rows */
    bool *selected;
} vic_field_mask;

/* Selects what `text` names in the first source where all of its terms name something, and gives
   that source's index. */
vic_status vic_select_fields(const char *text, const vic_field_mask *masks, size_t count,
                             size_t *leader, vic_error *error);

/* The first selected field, or NULL. */
const vic_field *vic_selected_field(const vic_field_mask *mask);

/* In every other source, selects the fields that point where the leader's selected one does, and
   refuses a source that has none. */
vic_status vic_match_fields(const vic_field_mask *masks, size_t count, size_t leader,
                            vic_error *error);

bool vic_has_one_pointing(const vic_field_mask *mask);

/* The first field that `text` names in any source, whether or not it has rows. */
vic_status vic_find_field(const char *text, const vic_field_mask *masks, size_t count,
                          const vic_field **field, const vic_source **source, vic_error *error);

/* Such as "0 (3C286), 2 (M87)", for those of the source's fields whose flag is raised. */
vic_list vic_list_fields(const vic_source *source, const bool *flags);

#endif
