/* The vic_visibility_reader of viclean.h: a file's rows, into the caller's arrays. */
#include <stdlib.h>
#include <string.h>

#include "plugin/memory/vocabulary.h"
#include "plugin/run/inputs.h"

typedef struct {
    vic_visibility_table table;
    size_t field, band; /* indices into the observation's */
    char correlations[VIC_CORRELATION_LIST_SIZE];
} entry;

struct vic_visibility_reader {
    vic_source *source;
    vic_antenna *antennas;
    bool *fields, *bands; /* the source's filter */
    entry *entries;
    size_t count;
};
VIC_DEFINE_AUTO(vic_visibility_reader)

void vic_visibility_reader_free(vic_visibility_reader *reader) {
    if (!reader)
        return;
    vic_source_free(reader->source);
    free(reader->antennas);
    free(reader->fields);
    free(reader->bands);
    free(reader->entries);
    free(reader);
}

static void raise_only(bool *flags, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++)
        flags[i] = i == index;
}

static void add_entry(vic_visibility_reader *reader, size_t f, size_t b, size_t row_count) {
    const vic_observation *observation = &reader->source->observation;
    const vic_field *field = &observation->fields[f];
    const vic_band *band = &observation->bands[b];
    entry *added = &reader->entries[reader->count++];
    added->field = f;
    added->band = b;
    added->table = (vic_visibility_table){
        .row_count = row_count,
        .channel_count = band->channel_count,
        .antenna_count = observation->station_count,
        .correlations = vic_write_correlation_list(band->correlations, band->correlation_count,
                                                   added->correlations),
        .frequency = band->frequency,
        .width = band->width,
        .antennas = reader->antennas,
        .ra = field->ra,
        .dec = field->dec,
        .frame = vic_frame_name(field),
        .spectral_frame = band->spectral_frame,
        .source = field->name,
        .telescope = observation->telescope,
        .field = field->id,
        .window = band->window};
}

static vic_status list_tables(vic_visibility_reader *reader, vic_error *error) {
    vic_source *source = reader->source;
    const vic_observation *observation = &source->observation;
    size_t fields = observation->field_count, bands = observation->band_count;
    VIC_AUTO size_t *band_rows = VIC_NEW(size_t, bands + 1);
    reader->antennas = VIC_NEW(vic_antenna, observation->station_count + 1);
    reader->fields = VIC_NEW(bool, fields + 1);
    reader->bands = VIC_NEW(bool, bands + 1);
    reader->entries = VIC_NEW(entry, fields * bands + 1);
    if (!band_rows || !reader->antennas || !reader->fields || !reader->bands || !reader->entries)
        return VIC_OUT_OF_MEMORY(error);

    for (size_t i = 0; i < observation->station_count; i++) {
        const vic_station *station = &observation->stations[i];
        const double *at = station->position;
        reader->antennas[i] =
            (vic_antenna){station->name, {at[0], at[1], at[2]}, station->diameter};
    }
    for (size_t field = 0; field < fields; field++) {
        raise_only(reader->fields, fields, field);
        source->restart(source, (vic_row_filter){.fields = reader->fields}, band_rows);
        for (size_t band = 0; band < bands; band++)
            if (band_rows[band])
                add_entry(reader, field, band, band_rows[band]);
    }
    return VIC_OK;
}

vic_status vic_visibility_reader_open(const char *path, const char *column,
                                      vic_visibility_reader **reader, vic_error *error) {
    *reader = NULL;
    VIC_AUTO_PTR(vic_visibility_reader) opened = calloc(1, sizeof *opened);
    if (!opened)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_open_file(path, column, &opened->source, error));
    VIC_TRY(list_tables(opened, error));
    *reader = vic_steal(&opened);
    return VIC_OK;
}

const vic_visibility_table *vic_visibility_reader_table(const vic_visibility_reader *reader,
                                                        size_t index) {
    return index < reader->count ? &reader->entries[index].table : NULL;
}

static void copy_chunk(const vic_chunk *chunk, size_t values, size_t first, const vic_rows *rows) {
    for (size_t i = 0, row = first; i < chunk->row_count; i++, row++) {
        memcpy(rows->uvw + 3 * row, chunk->rows[i].uvw, sizeof chunk->rows[i].uvw);
        rows->time[row] = chunk->rows[i].time;
        rows->antenna1[row] = chunk->rows[i].antenna1;
        rows->antenna2[row] = chunk->rows[i].antenna2;
    }
    size_t count = chunk->row_count * values;
    memcpy(rows->value + 2 * first * values, chunk->value, count * sizeof *chunk->value);
    for (size_t i = 0; i < count; i++)
        rows->weight[first * values + i] = chunk->weight[i] > 0 ? chunk->weight[i] : 0;
}

vic_status vic_visibility_reader_fill(vic_visibility_reader *reader, size_t index,
                                      const vic_rows *rows, vic_error *error) {
    vic_source *source = reader->source;
    if (index >= reader->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has no table %zu", source->name, index);
    const vic_observation *observation = &source->observation;
    const entry *wanted = &reader->entries[index];
    const vic_band *band = &observation->bands[wanted->band];
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_TRY(vic_chunk_create(observation, &chunk, error));
    raise_only(reader->fields, observation->field_count, wanted->field);
    raise_only(reader->bands, observation->band_count, wanted->band);
    source->restart(source, (vic_row_filter){.fields = reader->fields, .bands = reader->bands},
                    NULL);
    for (size_t done = 0; done < wanted->table.row_count; done += chunk->row_count) {
        VIC_TRY(source->read(source, chunk, error));
        if (!chunk->row_count || done + chunk->row_count > wanted->table.row_count)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s changed while it was read", source->name);
        copy_chunk(chunk, band->channel_count * band->correlation_count, done, rows);
    }
    return VIC_OK;
}
