#include "visibility/regrid.h"

#include <float.h>
#include <stdlib.h>

/* A frequency this close to a channel's, in channels, is that channel's. */
#define ON_CHANNEL 1e-7
/* A band's last channel serves this far past its centre, in channels, since the Doppler shift moves
   it to either side of a plane's. */
#define PAST_THE_END 0.1
/* Channels further apart than this many spacings have a gap between them. */
#define WIDEST_STEP 1.5

/* The block's channels that the plane may need at any of its times. */
typedef struct {
    size_t first, count;
} reach;

/* How the samples of the rows of one drift are made. */
typedef struct {
    double drift;
    size_t count, *channel; /* from the reach's first */
    float *share;           /* of the channel after that one */
    double *per_metre, *width;
    size_t serial; /* of the part in which its band is `slot` */
    uint32_t slot;
} recipe;

static void recipe_release(recipe *r) {
    free(r->channel);
    free(r->share);
    free(r->per_metre);
    free(r->width);
}

static bool interpolates(const vic_channel_block *block, vic_plane_band plane) {
    return plane.interpolation == VIC_INTERPOLATE_LINEAR && block->spacing > 0;
}

static size_t count_below(const vic_channel_block *block, double frequency) {
    size_t low = 0, high = block->channel_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (block->frequency[middle] < frequency)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t piece_count(const vic_channel_block *block, vic_plane_band plane, double drift) {
    double channels = (plane.high - plane.low) / (block->spacing * drift);
    double rounding = 4 * DBL_EPSILON * plane.high / block->spacing;
    return (size_t)VIC_CLAMP(floor(channels + rounding), 1, 1e15);
}

static reach reach_of(const vic_channel_block *block, vic_plane_band plane) {
    double margin = interpolates(block, plane) ? WIDEST_STEP * block->spacing : 0;
    size_t first = count_below(block, plane.low / block->most_drift - margin);
    return (reach){first, count_below(block, plane.high / block->least_drift + margin) - first};
}

static size_t most_samples(const vic_channel_block *block, vic_plane_band plane) {
    size_t count = reach_of(block, plane).count;
    return interpolates(block, plane)
               ? VIC_MIN(2 * count, piece_count(block, plane, block->least_drift))
               : count;
}

static void take_nearest(const vic_channel_block *block, vic_plane_band plane, reach span,
                         recipe *r) {
    for (size_t c = 0; c < span.count; c++) {
        double frequency = block->frequency[span.first + c];
        if (frequency * r->drift < plane.low || frequency * r->drift >= plane.high)
            continue;
        r->channel[r->count] = c;
        r->share[r->count] = 0;
        r->per_metre[r->count] = frequency / VIC_LIGHT_SPEED;
        r->width[r->count++] = block->origin.width[span.first + c];
    }
}

/* Each channel takes the pieces from itself up to its neighbour, of which there are at most two. */
static void take_pieces(const vic_channel_block *block, vic_plane_band plane, reach span,
                        recipe *r) {
    double pieces = (double)piece_count(block, plane, r->drift);
    double width = (plane.high - plane.low) / pieces, slack = ON_CHANNEL * block->spacing;
    const double *frequency = block->frequency + span.first;
    double piece = 0, past = PAST_THE_END * block->spacing;
    bool follows_gap = true;
    for (size_t c = 0; c < span.count; c++) {
        double own = frequency[c] * r->drift;
        double step = c + 1 < span.count ? frequency[c + 1] * r->drift - own : INFINITY;
        double begin = own - (follows_gap ? past : slack);
        follows_gap = step > WIDEST_STEP * block->spacing;
        double end = follows_gap ? own + past : own + step - slack;
        piece = fmax(piece, ceil((begin - plane.low) / width - 0.5));
        for (int taken = 0; taken < 2 && piece < pieces; taken++, piece++) {
            double middle = plane.low + (piece + 0.5) * width;
            if (middle >= end)
                break;
            r->channel[r->count] = c;
            r->share[r->count] =
                follows_gap || middle < own + slack ? 0 : (float)((middle - own) / step);
            r->per_metre[r->count] = middle / VIC_LIGHT_SPEED;
            r->width[r->count++] = width;
        }
    }
}

static vic_status find_slot(vic_packer *packer, const vic_channel_block *block, recipe *r,
                            vic_error *error) {
    const vic_visibilities *part = packer->part;
    r->serial = packer->serial;
    for (r->slot = (uint32_t)part->band_count; r->slot-- > 0;) {
        const vic_channels *band = &part->bands[r->slot];
        const vic_band_origin *origin = &part->origins[r->slot];
        size_t same = 0;
        while (band->count == r->count && same < r->count &&
               band->per_metre[same] == r->per_metre[same])
            same++;
        if (same == r->count && origin->file == block->origin.file &&
            origin->window == block->origin.window)
            return VIC_OK;
    }
    return vic_packer_add_band(
        packer, (vic_channels){r->count, r->per_metre},
        (vic_band_origin){block->origin.file, block->origin.window, r->width}, &r->slot, error);
}

/* `samples` starts at the row's, and those of the next channel are `stride` further on. */
static vic_row_sums mix(const recipe *r, const vic_stored_sample *samples, size_t stride,
                        vic_visibilities *part) {
    vic_row_sums sums = {0};
    for (size_t k = 0; k < r->count; k++) {
        float share = r->share[k], rest = 1 - share;
        vic_stored_sample a = samples[r->channel[k] * stride];
        vic_stored_sample b = samples[(r->channel[k] + (share > 0)) * stride];
        float weight = a.weight > 0 && b.weight > 0 ? rest * a.weight + share * b.weight : 0;
        vic_complex value = {rest * a.value.re + share * b.value.re,
                             rest * a.value.im + share * b.value.im};
        part->value[part->sample_count + k] = weight > 0 ? value : (vic_complex){0, 0};
        part->weight[part->sample_count + k] = weight;
        sums.count += weight > 0;
        sums.weight += weight;
        sums.per_metre += weight * r->per_metre[k];
    }
    return sums;
}

static vic_status add_block(const vic_channel_store *store, const vic_channel_block *block,
                            vic_plane_band plane, vic_buffer *buffer, vic_packer *packer,
                            vic_error *error) {
    reach span = reach_of(block, plane);
    if (!span.count)
        return VIC_OK;
    const vic_stored_row *rows;
    const vic_stored_sample *samples;
    VIC_TRY(
        vic_read_channels(store, block, span.first, span.count, buffer, &rows, &samples, error));
    __attribute__((cleanup(recipe_release))) recipe r = {0};
    r.channel = VIC_NEW(size_t, 2 * span.count);
    r.share = VIC_NEW(float, 2 * span.count);
    r.per_metre = VIC_NEW(double, 2 * span.count);
    r.width = VIC_NEW(double, 2 * span.count);
    if (!r.channel || !r.share || !r.per_metre || !r.width)
        return VIC_OUT_OF_MEMORY(error);

    bool is_linear = interpolates(block, plane);
    for (size_t i = 0; i < block->row_count; i++) {
        if (rows[i].drift != r.drift) {
            r.drift = rows[i].drift;
            r.count = r.serial = 0;
            (is_linear ? take_pieces : take_nearest)(block, plane, span, &r);
        }
        if (!r.count)
            continue;
        VIC_TRY(vic_packer_make_room(packer, r.count, error));
        vic_row_sums sums = mix(&r, samples + i, block->row_count, packer->part);
        if (!sums.count)
            continue;
        if (r.serial != packer->serial)
            VIC_TRY(find_slot(packer, block, &r, error));
        vic_row row = rows[i].row;
        row.band = r.slot;
        sums.hand_weight = block->hand_variance_scale > 0 ? sums.weight : 0;
        sums.scatter = block->hand_variance_scale * sums.weight;
        vic_packer_keep(packer, row, is_linear ? 1 : r.drift, &sums);
    }
    return VIC_OK;
}

/* Adds up the blocks from `first` that share its pointing, and returns the index of the next. */
static size_t measure_pointing(const vic_channel_store *store, vic_plane_band plane, size_t first,
                               double *rows, double *samples) {
    size_t i = first;
    for (; i < store->block_count && store->blocks[i].pointing == store->blocks[first].pointing;
         i++) {
        size_t most = most_samples(&store->blocks[i], plane);
        *rows += most ? (double)store->blocks[i].row_count : 0;
        *samples += (double)most * (double)store->blocks[i].row_count;
    }
    return i;
}

double vic_regridded_bytes(const vic_channel_store *store, vic_plane_band plane) {
    double rows = 0, samples = 0;
    for (size_t i = 0; i < store->block_count;)
        i = measure_pointing(store, plane, i, &rows, &samples);
    return vic_visibility_bytes(rows, samples);
}

static void buffer_release(vic_buffer *buffer) {
    free(buffer->bytes);
}

vic_status vic_regrid_plane(const vic_channel_store *store, vic_plane_band plane,
                            vic_part_sink sink, vic_error *error) {
    __attribute__((cleanup(vic_packer_release))) vic_packer packer = {.sink = sink};
    __attribute__((cleanup(buffer_release))) vic_buffer buffer = {0};
    for (size_t i = 0; i < store->block_count;) {
        double rows = 0, samples = 0;
        size_t end = measure_pointing(store, plane, i, &rows, &samples);
        VIC_TRY(vic_packer_expect(&packer, store->blocks[i].pointing, rows, samples, error));
        for (; i < end; i++)
            VIC_TRY(add_block(store, &store->blocks[i], plane, &buffer, &packer, error));
    }
    return vic_packer_flush(&packer, error);
}
