#include "visibility/channel_store.h"

#include <stdlib.h>

#include "visibility/growth.h"

enum {
    PART_BYTES = 16 << 20,
    TILE_ROWS = 32, /* transposed together, so that both sides stay in the cache */
};

void vic_channel_store_free(vic_channel_store *store) {
    if (!store)
        return;
    for (size_t i = 0; i < store->block_count; i++) {
        free(store->blocks[i].origin.width);
        free(store->blocks[i].frequency);
        free(store->blocks[i].bytes);
    }
    vic_scratch_release(&store->scratch);
    free(store->blocks);
    free(store->roster.stations);
    free(store);
}

static int by_frequency(const void *a, const void *b, void *per_metre) {
    double first = ((double *)per_metre)[*(const size_t *)a];
    double second = ((double *)per_metre)[*(const size_t *)b];
    return (first > second) - (first < second);
}

/* The least step, made precise by counting how many fit in the band. */
static double spacing_of(vic_channels channels, const size_t *order) {
    double least = INFINITY;
    for (size_t c = 1; c < channels.count; c++) {
        double step = channels.per_metre[order[c]] - channels.per_metre[order[c - 1]];
        least = step > 0 ? fmin(least, step) : least;
    }
    double span = channels.per_metre[order[channels.count - 1]] - channels.per_metre[order[0]];
    double mean = span / round(span / least);
    return isinf(least) ? 0 : VIC_LIGHT_SPEED * (fabs(mean / least - 1) < 1e-4 ? mean : least);
}

static bool serves(const vic_channel_store *store, double low, double high) {
    double period = store->width * (double)store->step;
    double last_start = store->low + floor((high - store->low) / period) * period;
    return high >= store->low && low <= store->high &&
           (store->step == 1 || last_start + store->width >= low);
}

/* Cuts `order` down to the channels that the store needs, and describes them. */
static vic_status choose_channels(const vic_channel_store *store, vic_channels channels,
                                  const double *width, size_t *order, vic_channel_block *block,
                                  vic_error *error) {
    for (size_t c = 0; c < channels.count; c++)
        order[c] = c;
    qsort_r(order, channels.count, sizeof *order, by_frequency, channels.per_metre);
    block->spacing = spacing_of(channels, order);
    for (size_t c = 0; c < channels.count; c++) {
        double frequency = channels.per_metre[order[c]] * VIC_LIGHT_SPEED;
        if (serves(store, frequency * block->least_drift - 2 * block->spacing,
                   frequency * block->most_drift + 2 * block->spacing))
            order[block->channel_count++] = order[c];
    }
    block->frequency = VIC_NEW(double, block->channel_count);
    block->origin.width = VIC_NEW(double, block->channel_count);
    if (!block->frequency || !block->origin.width)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t c = 0; c < block->channel_count; c++) {
        block->frequency[c] = channels.per_metre[order[c]] * VIC_LIGHT_SPEED;
        block->origin.width[c] = fabs(width[order[c]]);
    }
    return VIC_OK;
}

static void transpose(const vic_visibilities *part, const size_t *order, vic_channel_block *block) {
    const vic_stored_row *rows = (const vic_stored_row *)block->bytes;
    vic_stored_sample *samples = (vic_stored_sample *)(rows + block->row_count);
    for (size_t tile = 0; tile < block->row_count; tile += TILE_ROWS)
        for (size_t c = 0; c < block->channel_count; c++)
            for (size_t r = tile; r < VIC_MIN(tile + TILE_ROWS, block->row_count); r++) {
                size_t from = rows[r].row.first + order[c];
                samples[c * block->row_count + r] =
                    (vic_stored_sample){part->value[from], part->weight[from]};
            }
}

static vic_status settle(vic_channel_store *store, vic_channel_block *block, size_t size,
                         vic_error *error) {
    block->offset = store->scratch.size;
    if (store->held + size > store->usual_memory) {
        vic_status status = vic_scratch_append(&store->scratch, block->bytes, size, error);
        if (status == VIC_OK)
            free(vic_steal(&block->bytes));
        if (status == VIC_OK || store->held + size > store->most_memory)
            return status;
    }
    store->held += size;
    return VIC_OK;
}

static vic_status add_band(vic_channel_store *store, const vic_visibilities *part, size_t pointing,
                           const double *drift, size_t band, vic_error *error) {
    VIC_TRY(vic_make_room(&store->blocks, store->block_count, sizeof *store->blocks, error));
    vic_channel_block *block = &store->blocks[store->block_count++];
    vic_band_origin origin = part->origins[band];
    *block = (vic_channel_block){.pointing = pointing,
                                 .origin = {origin.file, origin.window, NULL},
                                 .least_drift = INFINITY,
                                 .hand_variance_scale = part->hand_variance_scale};
    for (size_t r = 0; r < part->row_count; r++)
        if (part->rows[r].band == band) {
            block->row_count++;
            block->least_drift = VIC_MIN(block->least_drift, drift[r]);
            block->most_drift = VIC_MAX(block->most_drift, drift[r]);
        }
    VIC_AUTO size_t *order = VIC_NEW(size_t, part->bands[band].count);
    if (!order)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(choose_channels(store, part->bands[band], origin.width, order, block, error));
    if (!block->channel_count)
        return VIC_OK;

    size_t size = block->row_count *
                  (sizeof(vic_stored_row) + block->channel_count * sizeof(vic_stored_sample));
    if (!(block->bytes = vic_alloc(size, 1)))
        return VIC_OUT_OF_MEMORY(error);
    vic_stored_row *next = (vic_stored_row *)block->bytes;
    for (size_t r = 0; r < part->row_count; r++)
        if (part->rows[r].band == band)
            *next++ = (vic_stored_row){part->rows[r], drift[r]};
    transpose(part, order, block);
    return settle(store, block, size, error);
}

static vic_status take_part(void *context, vic_visibilities *part, size_t pointing,
                            const double *drift, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) owned = part;
    for (size_t band = 0; band < owned->band_count; band++)
        VIC_TRY(add_band(context, owned, pointing, drift, band, error));
    return VIC_OK;
}

vic_part_sink vic_channel_store_sink(vic_channel_store *store) {
    return (vic_part_sink){.take = take_part,
                           .context = store,
                           .part_bytes = VIC_MIN(PART_BYTES, store->most_memory / 2 + 1),
                           .takes_drift = true};
}

vic_status vic_read_channels(const vic_channel_store *store, const vic_channel_block *block,
                             size_t first, size_t count, vic_buffer *buffer,
                             const vic_stored_row **rows, const vic_stored_sample **samples,
                             vic_error *error) {
    size_t head = block->row_count * sizeof **rows, line = block->row_count * sizeof **samples;
    if (block->bytes) {
        *rows = (const vic_stored_row *)block->bytes;
        *samples = (const vic_stored_sample *)(block->bytes + head + first * line);
        return VIC_OK;
    }
    if (buffer->size < head + count * line) {
        free(buffer->bytes);
        buffer->bytes = vic_alloc(head + count * line, 1);
        buffer->size = buffer->bytes ? head + count * line : 0;
    }
    if (!buffer->bytes)
        return VIC_OUT_OF_MEMORY(error);
    *rows = (const vic_stored_row *)buffer->bytes;
    *samples = (const vic_stored_sample *)(buffer->bytes + head);
    VIC_TRY(vic_scratch_read(&store->scratch, block->offset, buffer->bytes, head, error));
    return vic_scratch_read(&store->scratch, block->offset + head + first * line,
                            buffer->bytes + head, count * line, error);
}
