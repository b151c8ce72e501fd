/* A selection, resolved into what to take of each source. */
#ifndef VIC_VISIBILITY_INTAKE_H
#define VIC_VISIBILITY_INTAKE_H

#include "visibility/baselines.h"
#include "visibility/fields.h"
#include "visibility/request.h"
#include "visibility/stokes.h"
#include "visibility/timerange.h"
#include "visibility/uvrange.h"
#include "visibility/windows.h"

typedef struct {
    vic_source *source;
    const vic_field_mask *fields;
    const vic_channel_mask *channels; /* one for each band */
    size_t *band_rows;                /* work space, one for each band */
    /* Each of these is NULL if it selects everything. */
    bool *scans;
    vic_uvrange *uvrange;
    vic_baselines *baselines;
    vic_timerange *timerange;
} vic_intake;

typedef struct {
    size_t count, band_count;
    vic_intake *each;
    vic_field_mask *fields;     /* one for each source */
    vic_channel_mask *channels; /* one for each band of each source */
} vic_intakes;

/* Applies all of the selection but its fields, of which none is selected yet. Refuses a source that
   cannot give one of the products. */
vic_status vic_intakes_create(vic_source *const *sources, size_t source_count,
                              const vic_selection *selection, const vic_observable *products,
                              int product_count, vic_intakes **result, vic_error *error);
void vic_intakes_free(vic_intakes *intakes);
VIC_DEFINE_AUTO(vic_intakes)

/* Restarts the source, and sets `band_rows` to the most rows that can come of each band. The
   intake's scans are added to the filter. */
void vic_intake_restart(const vic_intake *intake, vic_row_filter filter);

/* Deselects the fields that have no row in the selected bands and scans. */
vic_status vic_drop_idle_fields(const vic_intake *intake, vic_error *error);

/* Ends a restart, since the source must not go on looking at flags that may be freed. */
void vic_intake_rewind(const vic_intake *intake);

#endif
