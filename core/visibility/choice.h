/* Settles which fields are imaged, and that they hold something usable. */
#ifndef VIC_VISIBILITY_CHOICE_H
#define VIC_VISIBILITY_CHOICE_H

#include "visibility/gather.h"

typedef struct {
    size_t leader; /* the source whose first selected field names the image */
    vic_sightings seen;
} vic_field_choice;

/* Selects the intakes' fields. Sources that cannot restart are not looked into. */
vic_status vic_choose_fields(const vic_intakes *intakes, const vic_request *request,
                             vic_observable product, const vic_progress *progress,
                             vic_field_choice *choice, vic_error *error);

/* The error for a selection without a usable sample, which names the cause. */
vic_status vic_refuse_nothing_usable(const vic_intakes *intakes, const vic_selection *selection,
                                     const vic_sightings *seen, vic_error *error);

/* Tells the user of each source's fields, column and lone hand. */
void vic_note_choices(const vic_intakes *intakes, vic_observable product,
                      const vic_progress *progress);

#endif
