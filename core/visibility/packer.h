/* Packs rows, one by one, into parts of a limited size. */
#ifndef VIC_VISIBILITY_PACKER_H
#define VIC_VISIBILITY_PACKER_H

#include "visibility/visibilities.h"

/* The most samples (rows times channels, flagged or not) that one part may have. */
#define VIC_MAX_PART_SAMPLES 2000000000

/* The memory that rows and their samples take. */
static inline double vic_visibility_bytes(double rows, double samples) {
    return rows * sizeof(vic_row) + samples * (sizeof(vic_complex) + sizeof(float));
}

typedef struct {
    /* Owns `part`, whatever happens. Of its provenance, only the frequency and time are set. */
    vic_status (*take)(void *context, vic_visibilities *part, size_t pointing, const double *drift,
                       vic_error *error);
    void *context;
    size_t part_bytes; /* 0 for no limit */
    /* A row's drift is its frequencies over those of its band. Unless the sink takes it, the row's
       uvw is multiplied by it instead. */
    bool takes_drift;
} vic_part_sink;

/* Sums over the usable samples of a row. */
typedef struct {
    size_t count;
    double weight, per_metre;    /* the second times weight */
    double hand_weight, scatter; /* of those that tell of the noise; see hand_variance_scale */
} vic_row_sums;

/* Starts as zeros, but for the sink. */
typedef struct {
    vic_part_sink sink;
    size_t pointing;
    double rows_left, samples_left;
    vic_visibilities *part;
    size_t row_capacity, sample_capacity;
    size_t serial; /* changes with the part, from 1 */
    double *drift;
    vic_row_sums sums;
} vic_packer;

void vic_packer_release(vic_packer *packer);

/* Hands over what is packed. At most these many rows and samples follow, all of `pointing`. */
vic_status vic_packer_expect(vic_packer *packer, size_t pointing, double rows, double samples,
                             vic_error *error);
vic_status vic_packer_flush(vic_packer *packer, vic_error *error);

vic_status vic_packer_next_part(vic_packer *packer, size_t samples, vic_error *error);

/* Makes room for a row, whose samples the caller writes after the part's last. */
static inline vic_status vic_packer_make_room(vic_packer *packer, size_t samples,
                                              vic_error *error) {
    const vic_visibilities *part = packer->part;
    return part && part->row_count < packer->row_capacity &&
                   part->sample_count + samples <= packer->sample_capacity
               ? VIC_OK
               : vic_packer_next_part(packer, samples, error);
}

/* Copies a band into the part that is being packed. */
vic_status vic_packer_add_band(vic_packer *packer, vic_channels channels, vic_band_origin origin,
                               uint32_t *band, vic_error *error);

/* Keeps the samples just written. Sets the row's `first` itself. */
static inline void vic_packer_keep(vic_packer *packer, vic_row row, double drift,
                                   const vic_row_sums *sums) {
    vic_visibilities *part = packer->part;
    if (packer->drift)
        packer->drift[part->row_count] = drift;
    double scale = packer->drift ? 1 : drift;
    double *start = &part->provenance.start_time;
    if (row.time && (!*start || row.time < *start))
        *start = row.time;
    part->rows[part->row_count++] =
        (vic_row){{scale * row.uvw[0], scale * row.uvw[1], scale * row.uvw[2]},
                  row.time,
                  (uint32_t)part->sample_count,
                  row.band,
                  row.antenna1,
                  row.antenna2};
    part->sample_count += part->bands[row.band].count;
    packer->sums.count += sums->count;
    packer->sums.weight += sums->weight;
    packer->sums.per_metre += sums->per_metre;
    packer->sums.hand_weight += sums->hand_weight;
    packer->sums.scatter += sums->scatter;
}

#endif
