/* The visibilities of a cube, kept channel by channel so that a plane reads only what it needs. */
#ifndef VIC_VISIBILITY_CHANNEL_STORE_H
#define VIC_VISIBILITY_CHANNEL_STORE_H

#include "visibility/packer.h"
#include "visibility/roster.h"
#include "visibility/scratch.h"

typedef struct {
    vic_row row;
    double drift; /* see vic_part_sink */
} vic_stored_row;

typedef struct {
    vic_complex value;
    float weight;
} vic_stored_sample;

/* Rows of one pointing and band. Its bytes are the rows, and then the samples as [channel][row]. */
typedef struct {
    size_t pointing, row_count, channel_count;
    vic_band_origin origin;
    double *frequency; /* Hz, rising */
    double spacing;    /* of neighbouring channels, Hz; 0 if the band has only one */
    double least_drift, most_drift;
    double hand_variance_scale; /* over all the channels that were read with these */
    char *bytes;                /* NULL if they are in the scratch file */
    size_t offset;
} vic_channel_block;

/* Starts as zeros, but for the members up to `most_memory`. Blocks are in the order of their
 * pointings. */
typedef struct {
    /* It serves every `step`th plane of this width between these edges, in Hz. */
    double low, high, width;
    size_t step;
    /* Blocks beyond the first of these many bytes go to the scratch file, but stay in memory up to
       the second if that cannot be written. */
    size_t usual_memory, most_memory;
    size_t held, block_count;
    vic_channel_block *blocks;
    vic_scratch scratch;
    vic_roster roster;
} vic_channel_store;

void vic_channel_store_free(vic_channel_store *store);
VIC_DEFINE_AUTO(vic_channel_store)

vic_part_sink vic_channel_store_sink(vic_channel_store *store);

/* Memory that grows as needed. Starts as zeros; the caller frees `bytes`. */
typedef struct {
    char *bytes;
    size_t size;
} vic_buffer;

/* The block's rows, and its samples of `count` channels from `first`; in `buffer` if they had to be
   read. Several threads may call it at once. */
vic_status vic_read_channels(const vic_channel_store *store, const vic_channel_block *block,
                             size_t first, size_t count, vic_buffer *buffer,
                             const vic_stored_row **rows, const vic_stored_sample **samples,
                             vic_error *error);

#endif
