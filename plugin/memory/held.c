#include "plugin/memory/held.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/memory/vocabulary.h"

#define REFUSE(...) VIC_FAIL(error, VIC_BAD_INPUT, __VA_ARGS__)
#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%s", (text) ? (text) : "")

struct vic_held {
    vic_held *next;
    vic_visibility_arrays arrays;
    char *name, telescope[VIC_NAME_SIZE];
    vic_station stations[];
};

static vic_status check_table(const vic_visibility_table *table, const char *name,
                              vic_error *error) {
    const vic_rows *rows = &table->rows;
    if (!table->row_count || !table->channel_count)
        return REFUSE("%s holds no visibilities", name);
    if (!rows->uvw || !rows->value || !table->frequency || !rows->antenna1 != !rows->antenna2 ||
        (table->antenna_count && !table->antennas))
        return REFUSE("%s lacks one of its arrays", name);
    if (table->field < 0 || table->window < 0)
        return REFUSE("%s has a negative field or window number", name);
    for (size_t row = 0; rows->antenna1 && row < table->row_count; row++) {
        int low = VIC_MIN(rows->antenna1[row], rows->antenna2[row]);
        int high = VIC_MAX(rows->antenna1[row], rows->antenna2[row]);
        if (low < 0 || (table->antenna_count && (size_t)high >= table->antenna_count))
            return REFUSE("row %zu of %s has antenna %d, which is not among its %zu", row, name,
                          low < 0 ? low : high, table->antenna_count);
    }
    return VIC_OK;
}

static vic_status describe(const vic_visibility_table *table, vic_held *held, vic_error *error) {
    for (size_t i = 0; i < table->antenna_count; i++) {
        vic_station *station = &held->stations[i];
        COPY_TEXT(station->name, table->antennas[i].name);
        memcpy(station->position, table->antennas[i].position, sizeof station->position);
        station->diameter = table->antennas[i].diameter;
    }
    const vic_rows *rows = &table->rows;
    vic_visibility_arrays *arrays = &held->arrays;
    *arrays =
        (vic_visibility_arrays){.name = held->name,
                                .telescope = held->telescope,
                                .field = {.id = table->field, .ra = table->ra, .dec = table->dec},
                                .band = {.window = table->window,
                                         .channel_count = table->channel_count,
                                         .frequency = (double *)table->frequency,
                                         .width = (double *)table->width},
                                .station_count = table->antenna_count,
                                .stations = table->antenna_count ? held->stations : NULL,
                                .row_count = table->row_count,
                                .uvw = rows->uvw,
                                .time = rows->time,
                                .antenna1 = rows->antenna1,
                                .antenna2 = rows->antenna2,
                                .value = (const vic_complex *)rows->value,
                                .weight = rows->weight};
    COPY_TEXT(held->telescope, table->telescope);
    COPY_TEXT(arrays->field.name, table->source);
    COPY_TEXT(arrays->band.spectral_frame, table->spectral_frame);
    vic_set_frame_by_name(&arrays->field, table->frame);
    return vic_read_correlation_list(table->correlations, arrays->band.correlations,
                                     &arrays->band.correlation_count, error);
}

vic_status vic_hold(vic_held **held, const char *name, const vic_visibility_table *table,
                    vic_error *error) {
    VIC_TRY(check_table(table, name, error));
    VIC_AUTO_PTR(vic_held)
    added = vic_alloc_zeroed(1, sizeof *added + table->antenna_count * sizeof *added->stations);
    if (!added || !(added->name = strdup(name)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(describe(table, added, error));
    added->next = *held;
    *held = vic_steal(&added);
    return VIC_OK;
}

void vic_held_free(vic_held *held) {
    while (held) {
        vic_held *next = held->next;
        free(held->name);
        free(held);
        held = next;
    }
}

const vic_visibility_arrays *vic_find_held(const vic_held *held, const char *name) {
    while (held && strcmp(held->name, name) != 0)
        held = held->next;
    return held ? &held->arrays : NULL;
}
