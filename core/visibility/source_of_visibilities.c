#include "visibility/memory_source.h"

#include <stdlib.h>
#include <string.h>

/* Rows of several bands are one group if their uvw agree this well, relative to their length. */
#define SAME_UVW 1e-7

typedef struct {
    vic_source source;
    const vic_visibilities *from;
    size_t *band_of; /* the source's band for each of the visibilities' */
    /* The chosen rows in order of time and baseline; a group runs from one start to the next. */
    const vic_row **rows;
    size_t *starts, group_count;
    size_t first_group, next_band; /* the next chunk */
} reader;

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int by_time_and_baseline(const void *first, const void *second) {
    const vic_row *a = *(const vic_row *const *)first, *b = *(const vic_row *const *)second;
    int order = compare(a->time, b->time);
    order = order ? order : compare(a->antenna1, b->antenna1);
    order = order ? order : compare(a->antenna2, b->antenna2);
    return order ? order : (a > b) - (a < b);
}

static bool joins(const vic_row *const *group, size_t count, const vic_row *row) {
    const vic_row *head = *group;
    if (head->time != row->time || head->antenna1 != row->antenna1 ||
        head->antenna2 != row->antenna2)
        return false;
    double size = 0, difference = 0;
    for (int i = 0; i < 3; i++) {
        size += fabs(head->uvw[i]);
        difference += fabs(head->uvw[i] - row->uvw[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (group[i]->band == row->band)
            return false;
    return difference <= SAME_UVW * size;
}

static void group_rows(reader *r) {
    const vic_visibilities *from = r->from;
    size_t count = 0, start = 0;
    for (const vic_row *row = from->rows; row < from->rows + from->row_count; row++)
        if (r->band_of[row->band] != SIZE_MAX)
            r->rows[count++] = row;
    qsort(r->rows, count, sizeof(const vic_row *), by_time_and_baseline);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !joins(r->rows + start, i - start, r->rows[i]))
            r->starts[r->group_count++] = start = i;
    r->starts[r->group_count] = count;
}

static void read_group(const reader *r, size_t group, size_t index, vic_chunk *chunk) {
    const vic_row *head = r->rows[r->starts[group]], *own = NULL;
    for (size_t i = r->starts[group]; i < r->starts[group + 1]; i++)
        if (r->band_of[r->rows[i]->band] == chunk->band)
            own = r->rows[i];
    chunk->rows[index] = (vic_chunk_row){
        {head->uvw[0], head->uvw[1], head->uvw[2]}, head->time, head->antenna1, head->antenna2, 0};
    size_t size = 2 * r->source.observation.bands[chunk->band].channel_count;
    for (size_t k = 0; k < size; k++) {
        chunk->value[index * size + k] =
            own ? r->from->value[own->first + k / 2] : (vic_complex){0, 0};
        chunk->weight[index * size + k] = own ? r->from->weight[own->first + k / 2] / 2 : 0;
    }
}

static vic_status read_chunk(vic_source *source, vic_chunk *chunk, vic_error *error) {
    (void)error;
    reader *r = (reader *)source;
    const vic_observation *observation = &source->observation;
    chunk->band = r->next_band;
    chunk->row_count = r->group_count - r->first_group;
    for (size_t band = 0; band < observation->band_count; band++)
        chunk->row_count =
            VIC_MIN(chunk->row_count, vic_chunk_room(chunk, &observation->bands[band]));
    for (size_t i = 0; i < chunk->row_count; i++)
        read_group(r, r->first_group + i, i, chunk);
    if (++r->next_band == observation->band_count) {
        r->next_band = 0;
        r->first_group += chunk->row_count;
    }
    return VIC_OK;
}

static void free_reader(vic_source *source) {
    reader *r = (reader *)source;
    vic_observation_release(&source->observation);
    free(r->band_of);
    free(r->rows);
    free(r->starts);
    free(r);
}

static vic_status describe_bands(reader *r, int file, vic_error *error) {
    const vic_visibilities *from = r->from;
    vic_observation *observation = &r->source.observation;
    for (size_t b = 0; b < from->band_count; b++) {
        r->band_of[b] = SIZE_MAX;
        if (file >= 0 && from->origins[b].file != file)
            continue;
        size_t count = from->bands[b].count;
        vic_band *band = &observation->bands[r->band_of[b] = observation->band_count++];
        *band = (vic_band){.window = (int)r->band_of[b],
                           .channel_count = count,
                           .correlation_count = 2,
                           .correlations = {VIC_RR, VIC_LL}};
        memcpy(band->spectral_frame, from->provenance.spectral_frame, sizeof band->spectral_frame);
        band->frequency = VIC_NEW(double, count);
        band->width = VIC_COPY(from->origins[b].width, count);
        if (!band->frequency || !band->width)
            return VIC_OUT_OF_MEMORY(error);
        for (size_t c = 0; c < count; c++)
            band->frequency[c] = from->bands[b].per_metre[c] * VIC_LIGHT_SPEED;
    }
    return observation->band_count
               ? VIC_OK
               : VIC_FAIL(error, VIC_BAD_INPUT, "no visibilities come from file %d", file + 1);
}

vic_status vic_source_of_visibilities(const vic_visibilities *visibilities, int file,
                                      vic_source **source, vic_error *error) {
    reader *r = VIC_NEW_ZEROED(reader, 1);
    if (!r)
        return VIC_OUT_OF_MEMORY(error);
    r->source = (vic_source){
        .name = "the selection", .read = read_chunk, .free = free_reader, .keeps_signs = true};
    VIC_AUTO_PTR(vic_source) made = &r->source;
    vic_observation *observation = &made->observation;
    const vic_provenance *provenance = &visibilities->provenance;
    r->from = visibilities;
    r->band_of = VIC_NEW(size_t, visibilities->band_count);
    r->rows = VIC_NEW(const vic_row *, visibilities->row_count);
    r->starts = VIC_NEW(size_t, visibilities->row_count + 1);
    observation->bands = VIC_NEW(vic_band, visibilities->band_count);
    observation->fields = VIC_COPY(&provenance->field, 1);
    observation->stations = VIC_COPY(visibilities->stations, visibilities->station_count);
    if (!r->band_of || !r->rows || !r->starts || !observation->bands || !observation->fields ||
        !observation->stations)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(describe_bands(r, file, error));
    group_rows(r);
    observation->field_count = 1;
    observation->station_count = visibilities->station_count;
    observation->row_count = r->group_count * observation->band_count;
    observation->integration = provenance->integration;
    memcpy(observation->telescope, provenance->telescope, VIC_NAME_SIZE);
    memcpy(observation->observer, provenance->observer, VIC_NAME_SIZE);
    *source = vic_steal(&made);
    return VIC_OK;
}
