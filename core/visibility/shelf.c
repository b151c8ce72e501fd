#include "visibility/shelf.h"

#include <stdlib.h>

#include "visibility/growth.h"

enum {
    ARRAY_COUNT = 3,
};

typedef struct {
    void *bytes[ARRAY_COUNT];
    size_t size[ARRAY_COUNT];
} arrays;

static arrays arrays_of(const vic_visibilities *part) {
    return (arrays){{part->rows, part->value, part->weight},
                    {part->row_count * sizeof *part->rows, part->sample_count * sizeof *part->value,
                     part->sample_count * sizeof *part->weight}};
}

static void drop_arrays(vic_visibilities *part) {
    free(vic_steal(&part->rows));
    free(vic_steal(&part->value));
    free(vic_steal(&part->weight));
}

void vic_shelf_free(vic_shelf *shelf) {
    if (!shelf)
        return;
    for (size_t i = 0; i < shelf->count; i++)
        vic_visibilities_free(shelf->items[i].part);
    drop_arrays(&shelf->lent);
    vic_scratch_release(&shelf->scratch);
    free(shelf->items);
    free(shelf);
}

vic_status vic_shelf_put(vic_shelf *shelf, vic_visibilities *part, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) owned = part;
    VIC_TRY(vic_make_room(&shelf->items, shelf->count, sizeof *shelf->items, error));
    shelf->items[shelf->count++] = (vic_shelved){vic_steal(&owned), shelf->scratch.size};
    if (!shelf->spills)
        return VIC_OK;
    arrays held = arrays_of(part);
    for (int i = 0; i < ARRAY_COUNT; i++)
        VIC_TRY(vic_scratch_append(&shelf->scratch, held.bytes[i], held.size[i], error));
    drop_arrays(part);
    return VIC_OK;
}

static vic_status make_room_to_lend(vic_shelf *shelf, vic_error *error) {
    size_t rows = 0, samples = 0;
    for (size_t i = 0; i < shelf->count; i++) {
        rows = VIC_MAX(rows, shelf->items[i].part->row_count);
        samples = VIC_MAX(samples, shelf->items[i].part->sample_count);
    }
    vic_visibilities *lent = &shelf->lent;
    lent->rows = VIC_NEW(vic_row, rows);
    lent->value = VIC_NEW(vic_complex, samples);
    lent->weight = VIC_NEW(float, samples);
    if (lent->rows && lent->value && lent->weight)
        return VIC_OK;
    drop_arrays(lent);
    return VIC_OUT_OF_MEMORY(error);
}

vic_status vic_shelf_lend(vic_shelf *shelf, size_t index, const vic_visibilities **part,
                          vic_error *error) {
    vic_shelved item = shelf->items[index];
    *part = shelf->spills ? &shelf->lent : item.part;
    if (!shelf->spills || shelf->lent_part == item.part)
        return VIC_OK;
    if (!shelf->lent.rows)
        VIC_TRY(make_room_to_lend(shelf, error));
    vic_visibilities room = shelf->lent;
    shelf->lent = *item.part;
    shelf->lent.rows = room.rows;
    shelf->lent.value = room.value;
    shelf->lent.weight = room.weight;
    shelf->lent_part = NULL;
    arrays wanted = arrays_of(&shelf->lent);
    for (int i = 0; i < ARRAY_COUNT; item.offset += wanted.size[i++])
        VIC_TRY(
            vic_scratch_read(&shelf->scratch, item.offset, wanted.bytes[i], wanted.size[i], error));
    shelf->lent_part = item.part;
    return VIC_OK;
}
