#include "visibility/source.h"

#include <stdlib.h>

enum {
    CHUNK_ROWS = 4096,
    CHUNK_VALUES = 32768,
};

vic_status vic_chunk_create(const vic_observation *observation, vic_chunk **result,
                            vic_error *error) {
    size_t values = CHUNK_VALUES;
    for (size_t i = 0; i < observation->band_count; i++) {
        const vic_band *band = &observation->bands[i];
        values = VIC_MAX(values, band->channel_count * band->correlation_count);
    }
    VIC_AUTO_PTR(vic_chunk) chunk = VIC_NEW(vic_chunk, 1);
    if (!chunk)
        return VIC_OUT_OF_MEMORY(error);
    *chunk = (vic_chunk){.row_capacity = CHUNK_ROWS,
                         .value_capacity = values,
                         .rows = VIC_NEW(vic_chunk_row, CHUNK_ROWS),
                                         .value = VIC_NEW(vic_complex, values),
                                                          .weight = VIC_NEW(float, values)};
    if (!chunk->rows || !chunk->value || !chunk->weight)
        return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&chunk);
    return VIC_OK;
}

void vic_chunk_free(vic_chunk *chunk) {
    if (!chunk)
        return;
    free(chunk->rows);
    free(chunk->value);
    free(chunk->weight);
    free(chunk);
}

size_t vic_chunk_room(const vic_chunk *chunk, const vic_band *band) {
    size_t values = band->channel_count * band->correlation_count;
    return VIC_MIN(chunk->row_capacity, chunk->value_capacity / values);
}

void vic_observation_release(vic_observation *observation) {
    for (size_t i = 0; i < observation->band_count; i++) {
        free(observation->bands[i].frequency);
        free(observation->bands[i].width);
    }
    free(observation->bands);
    free(observation->fields);
    free(observation->stations);
    free(observation->scans);
    *observation = (vic_observation){0};
}

const char *vic_frame_name(const vic_field *field) {
    static const char *const names[] = {"J2000", "ICRS", "B1950"};
    return *field->other_frame ? field->other_frame : names[field->frame];
}

int vic_find_correlation(const vic_band *band, vic_correlation correlation) {
    for (int i = 0; i < band->correlation_count; i++)
        if (band->correlations[i] == correlation)
            return i;
    return -1;
}

const char *vic_correlation_name(vic_correlation correlation) {
    static const char *const names[] = {"I",  "Q",  "U",  "V",  "RR", "LL", "RL",
                                        "LR", "XX", "YY", "XY", "YX", "?"};
    return names[correlation];
}
