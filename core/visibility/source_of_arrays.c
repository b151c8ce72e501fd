#include "visibility/memory_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/runs.h"

/* Rows without antennas take these many baselines in turn. */
enum {
    MADE_UP_STATIONS = 128,
};

typedef struct {
    vic_source source;
    vic_visibility_arrays arrays;
    vic_runs runs;
} reader;

static vic_chunk_row row_at(const vic_visibility_arrays *arrays, size_t index) {
    vic_chunk_row row = {.time = arrays->time ? arrays->time[index] : 0};
    memcpy(row.uvw, arrays->uvw + 3 * index, sizeof row.uvw);
    if (arrays->antenna1 && arrays->antenna2) {
        row.antenna1 = arrays->antenna1[index];
        row.antenna2 = arrays->antenna2[index];
    } else {
        row.antenna1 = (int)(index / MADE_UP_STATIONS % MADE_UP_STATIONS);
        row.antenna2 = (int)(index % MADE_UP_STATIONS + MADE_UP_STATIONS);
    }
    return row;
}

static vic_status read_chunk(vic_source *source, vic_chunk *chunk, vic_error *error) {
    (void)error;
    reader *r = (reader *)source;
    const vic_band *band = source->observation.bands;
    vic_run run;
    chunk->row_count = chunk->band = 0;
    if (!vic_runs_peek(&r->runs, &run))
        return VIC_OK;
    chunk->row_count = VIC_MIN(run.count, vic_chunk_room(chunk, band));
    vic_runs_take(&r->runs, chunk->row_count);
    for (size_t i = 0; i < chunk->row_count; i++)
        chunk->rows[i] = row_at(&r->arrays, run.first + i);
    size_t size = band->channel_count * band->correlation_count, first = run.first * size;
    for (size_t k = 0; k < chunk->row_count * size; k++) {
        chunk->value[k] = r->arrays.value[first + k];
        chunk->weight[k] = r->arrays.weight ? r->arrays.weight[first + k] : 1;
    }
    return VIC_OK;
}

static void restart(vic_source *source, vic_row_filter filter, size_t *band_rows) {
    vic_runs_restart(&((reader *)source)->runs, filter, 1, band_rows);
}

static void free_reader(vic_source *source) {
    vic_runs_release(&((reader *)source)->runs);
    vic_observation_release(&source->observation);
    free(source);
}

static vic_status copy_band(const vic_band *given, vic_band *band, vic_error *error) {
    size_t count = given->channel_count;
    *band = *given;
    band->frequency = VIC_COPY(given->frequency, count);
    band->width = VIC_NEW_ZEROED(double, count);
    if (!band->frequency || !band->width)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t c = 0; c < count; c++) {
        size_t next = VIC_MIN(c + 1, count - 1);
        band->width[c] = given->width ? given->width[c]
                         : next       ? band->frequency[next] - band->frequency[next - 1]
                                      : 0;
    }
    if (!*band->spectral_frame)
        snprintf(band->spectral_frame, sizeof band->spectral_frame, "TOPOCENT");
    return VIC_OK;
}

vic_status vic_source_of_arrays(const vic_visibility_arrays *arrays, vic_source **source,
                                vic_error *error) {
    const char *name = arrays->name ? arrays->name : "the arrays";
    if (!arrays->row_count || !arrays->band.channel_count || !arrays->band.correlation_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no visibilities", name);
    reader *r = VIC_NEW(reader, 1);
    if (!r)
        return VIC_OUT_OF_MEMORY(error);
    *r = (reader){{.name = name,
                   .read = read_chunk,
                   .free = free_reader,
                   .restart = restart,
                   .keeps_signs = true},
                  *arrays,
                  {.span = 1}};
    VIC_AUTO_PTR(vic_source) made = &r->source;
    vic_observation *observation = &made->observation;
    observation->row_count = arrays->row_count;
    observation->station_count = arrays->stations ? arrays->station_count : 0;
    snprintf(observation->telescope, VIC_NAME_SIZE, "%s",
             arrays->telescope ? arrays->telescope : "");
    observation->fields = VIC_COPY(&arrays->field, 1);
    observation->stations = VIC_COPY(arrays->stations, observation->station_count);
    observation->bands = VIC_NEW(vic_band, 1);
    if (!observation->fields || !observation->stations || !observation->bands)
        return VIC_OUT_OF_MEMORY(error);
    observation->field_count = observation->band_count = 1;
    VIC_TRY(copy_band(&arrays->band, observation->bands, error));
    VIC_TRY(vic_runs_add(&r->runs, arrays->row_count, 0, 0, error));
    *source = vic_steal(&made);
    return VIC_OK;
}
