/* Reads what an errand asks for, and hands it on in parts. */
#ifndef VIC_VISIBILITY_GATHER_H
#define VIC_VISIBILITY_GATHER_H

#include "base/progress.h"
#include "visibility/packer.h"
#include "visibility/pass.h"
#include "visibility/roster.h"

/* What was met on the way; it grows with each call. Starts as zeros. */
typedef struct {
    size_t cross_rows, damaged_rows; /* cross-correlations, and those with impossible uvw */
    size_t unflagged_rows;           /* with a usable sample that the uv range leaves out */
    double shortest, longest;        /* their sqrt(u^2 + v^2), metres */
    double fewest, most;             /* the same in wavelengths */
    double first_time;               /* of the first selected row that has one */
} vic_sightings;

typedef struct vic_gatherer vic_gatherer;

/* For this rank's share of the rows. The errand must outlive the result. */
vic_status vic_gatherer_create(const vic_errand *errand, vic_ranks ranks, vic_gatherer **result,
                               vic_error *error);
void vic_gatherer_free(vic_gatherer *gatherer);
VIC_DEFINE_AUTO(vic_gatherer)

/* The most that the share can come to. */
double vic_gatherer_samples(const vic_gatherer *gatherer);
double vic_gatherer_bytes(const vic_gatherer *gatherer);

/* Parts come in the order of their pointings. Call it once. */
vic_status vic_gather(vic_gatherer *gatherer, vic_part_sink sink, const vic_progress *progress,
                      vic_sightings *sightings, vic_error *error);

/* Instead of that, reads only as far as the first usable sample. */
vic_status vic_probe(vic_gatherer *gatherer, const vic_progress *progress, vic_sightings *sightings,
                     bool *found, vic_error *error);

/* The stations that the parts' rows refer to. */
const vic_roster *vic_gathered_stations(const vic_gatherer *gatherer);

/* Whether the source of that index gave a usable sample. */
bool vic_gathered_from(const vic_gatherer *gatherer, size_t source);

#endif
