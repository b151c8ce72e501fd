/* Keeps the parts of a dataset: in memory, or in a scratch file from which one is lent at a time.
 */
#ifndef VIC_VISIBILITY_SHELF_H
#define VIC_VISIBILITY_SHELF_H

#include "visibility/scratch.h"
#include "visibility/visibilities.h"

typedef struct {
    vic_visibilities *part; /* without its rows and samples while they are in the scratch file */
    size_t offset;
} vic_shelved;

/* Starts as zeros, but for `spills`. */
typedef struct vic_shelf {
    bool spills;
    size_t count;
    vic_shelved *items;
    vic_scratch scratch;
    vic_visibilities lent; /* owns its rows and samples, which have room for those of any part */
    const vic_visibilities *lent_part;
} vic_shelf;

void vic_shelf_free(vic_shelf *shelf);

/* Owns `part`, whatever happens. */
vic_status vic_shelf_put(vic_shelf *shelf, vic_visibilities *part, vic_error *error);

/* Not before the last part has been put. */
vic_status vic_shelf_lend(vic_shelf *shelf, size_t index, const vic_visibilities **part,
                          vic_error *error);

#endif
