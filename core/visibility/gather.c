#include "visibility/gather.h"

#include <stdlib.h>

#include "visibility/stokes_loops.h"

enum {
    PROBE_BYTES = 1 << 16,
};

typedef struct {
    vic_pass *pass;
    vic_roster_map map;
    bool gave_any;
} feeder;

/* This rank's stretch of the rows that one source has of one pointing. */
typedef struct {
    double from, to, rows, samples;
} stretch;

struct vic_gatherer {
    size_t source_count, pointing_count;
    feeder *feeders;
    stretch *stretches; /* [pointing][source] */
    double rows, samples, rows_read;
    vic_roster roster;
    vic_packer packer;
    vic_sightings *sightings;
    bool stops_at_first, has_any;
    const vic_stokes_loop_table *loops;
};

void vic_gatherer_free(vic_gatherer *g) {
    if (!g)
        return;
    for (size_t i = 0; i < g->source_count; i++) {
        vic_pass_free(g->feeders[i].pass);
        free(g->feeders[i].map.places);
    }
    vic_packer_release(&g->packer);
    free(g->feeders);
    free(g->stretches);
    free(g->roster.stations);
    free(g);
}

static void measure_stretch(vic_gatherer *g, size_t index, double from, double to) {
    vic_pass *pass = g->feeders[index % g->source_count].pass;
    vic_pass_start(pass, index / g->source_count, from, to);
    g->stretches[index] = (stretch){from, to, pass->rows, pass->samples};
}

/* Ranks take equal stretches of all the samples in their order, so that few share a pointing. */
static void share_out(vic_gatherer *g, vic_ranks ranks) {
    size_t count = g->pointing_count * g->source_count;
    double total = 0, before = 0;
    for (size_t i = 0; i < count; i++) {
        measure_stretch(g, i, 0, 1);
        total += g->stretches[i].samples;
    }
    for (size_t i = 0; i < count; i++) {
        double size = g->stretches[i].samples;
        if (ranks.count > 1 && size > 0) {
            double from = (total * ranks.rank / ranks.count - before) / size;
            double to = (total * (ranks.rank + 1) / ranks.count - before) / size;
            measure_stretch(g, i, VIC_CLAMP(from, 0, 1), VIC_CLAMP(to, 0, 1));
        }
        before += size;
        g->rows += g->stretches[i].rows;
        g->samples += g->stretches[i].samples;
    }
}

vic_status vic_gatherer_create(const vic_errand *errand, vic_ranks ranks, vic_gatherer **result,
                               vic_error *error) {
    size_t sources = errand->intakes->count;
    VIC_AUTO_PTR(vic_gatherer) g = VIC_NEW_ZEROED(vic_gatherer, 1);
    if (!g)
        return VIC_OUT_OF_MEMORY(error);
    g->pointing_count = errand->pointings ? errand->pointings->count : 1;
    g->loops = VIC_SIMD_PICK(vic_stokes_loops);
    g->feeders = VIC_NEW_ZEROED(feeder, sources);
    g->stretches = VIC_NEW(stretch, g->pointing_count * sources);
    if (!g->feeders || !g->stretches)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < sources; i++) {
        const vic_observation *observation = &errand->intakes->each[i].source->observation;
        feeder *f = &g->feeders[g->source_count++];
        VIC_TRY(vic_pass_create(errand, i, &f->pass, error));
        VIC_TRY(vic_enrol(&g->roster, observation, observation->station_count, &f->map, error));
    }
    share_out(g, ranks);
    *result = vic_steal(&g);
    return VIC_OK;
}

double vic_gatherer_samples(const vic_gatherer *g) {
    return g->samples;
}

double vic_gatherer_bytes(const vic_gatherer *g) {
    return vic_visibility_bytes(g->rows, g->samples);
}

const vic_roster *vic_gathered_stations(const vic_gatherer *g) {
    return &g->roster;
}

bool vic_gathered_from(const vic_gatherer *g, size_t source) {
    return g->feeders[source].gave_any;
}

static void sight_row(vic_sightings *seen, const vic_band_plan *plan, double metres) {
    if (!seen->unflagged_rows++)
        seen->shortest = seen->fewest = INFINITY;
    seen->shortest = VIC_MIN(seen->shortest, metres);
    seen->longest = VIC_MAX(seen->longest, metres);
    seen->fewest = VIC_MIN(seen->fewest, metres * plan->least_per_metre);
    seen->most = VIC_MAX(seen->most, metres * plan->most_per_metre);
}

/* Copies the selected samples, which start at `offset` in `stokes`, to the end of the part. */
static vic_row_sums stage_samples(vic_gatherer *g, const vic_pass *pass, const vic_band_plan *plan,
                                  const vic_stokes *stokes, size_t offset, const double uvw[3]) {
    bool has_range = pass->intake->uvrange;
    double metres = has_range ? hypot(uvw[0], uvw[1]) : 0;
    vic_visibilities *part = g->packer.part;
    vic_complex *values = part->value + part->sample_count;
    float *weights = part->weight + part->sample_count;
    vic_row_sums sums = {0};
    size_t outside = 0;
    for (size_t k = 0; k < plan->count; k++) {
        size_t from = offset + plan->index[k];
        float weight = stokes->weight[from];
        if (has_range && !vic_pass_takes_length(pass, plan, k, metres)) {
            outside += weight > 0;
            values[k] = (vic_complex){0, 0};
            weights[k] = 0;
            continue;
        }
        values[k] = stokes->value[from];
        weights[k] = weight;
        sums.count += weight > 0;
        sums.weight += weight;
        sums.per_metre += weight * plan->per_metre[k];
        sums.scatter += (double)weight * stokes->scatter[from];
    }
    if (outside)
        sight_row(g->sightings, plan, metres);
    /* Only for Stokes I is the difference of the hands free of the signal. */
    bool tells_noise = plan->hands.count == 2 && plan->hands.mixing == VIC_HALF_SUM &&
                       pass->errand->product.stokes == VIC_STOKES_I;
    sums.hand_weight = tells_noise ? sums.weight : 0;
    sums.scatter = tells_noise ? sums.scatter : 0;
    return sums;
}

static vic_status keep_row(vic_gatherer *g, feeder *f, size_t band, const vic_chunk_row *row,
                           const vic_row_sums *sums, vic_error *error) {
    vic_pass *pass = f->pass;
    const vic_observation *observation = &pass->intake->source->observation;
    vic_band_plan *plan = &pass->bands[band];
    vic_packer *packer = &g->packer;
    if (plan->serial != packer->serial) {
        vic_band_origin origin = {(int)(f - g->feeders), observation->bands[band].window,
                                  plan->width};
        VIC_TRY(vic_packer_add_band(packer, (vic_channels){plan->count, plan->per_metre}, origin,
                                    &plan->slot, error));
        plan->serial = packer->serial;
    }
    size_t antennas = (size_t)VIC_MAX(row->antenna1, row->antenna2) + 1;
    if (antennas > f->map.count)
        VIC_TRY(vic_enrol(&g->roster, observation, antennas, &f->map, error));

    vic_row kept = {.uvw = {row->uvw[0], row->uvw[1], row->uvw[2]},
                    .time = vic_usable_time(row->time) ? row->time : 0,
                    .band = plan->slot,
                    .antenna1 = f->map.places[row->antenna1],
                    .antenna2 = f->map.places[row->antenna2]};
    double drift = plan->converts ? vic_pass_drift(pass, plan, row) : 1;
    if (pass->aims && pass->aims[row->field].shift.is_needed)
        g->loops->delay(drift * vic_shift_row(&pass->aims[row->field].shift, kept.uvw),
                        plan->per_metre, plan->count,
                        packer->part->value + packer->part->sample_count);
    vic_packer_keep(packer, kept, drift, sums);
    f->gave_any = g->has_any = true;
    return VIC_OK;
}

static vic_status add_chunk(vic_gatherer *g, feeder *f, vic_chunk *chunk, vic_stokes *stokes,
                            vic_error *error) {
    const vic_band_plan *plan = &f->pass->bands[chunk->band];
    const vic_band *band = &f->pass->intake->source->observation.bands[chunk->band];
    size_t channels = band->channel_count;
    vic_sightings *seen = g->sightings;
    if (f->pass->errand->follows_tclean)
        vic_pool_hands(band, f->pass->errand->product, chunk->row_count * channels, chunk);
    vic_make_stokes(chunk, plan->hands, chunk->row_count * channels, stokes);
    for (size_t r = 0; r < chunk->row_count; r++) {
        const vic_chunk_row *row = &chunk->rows[r];
        if (!vic_pass_takes(f->pass, row))
            continue;
        if (!seen->first_time && vic_usable_time(row->time))
            seen->first_time = row->time;
        if (row->antenna1 == row->antenna2)
            continue;
        seen->cross_rows++;
        if (!vic_undamaged_row(row)) {
            seen->damaged_rows++;
            continue;
        }
        VIC_TRY(vic_packer_make_room(&g->packer, plan->count, error));
        vic_row_sums sums = stage_samples(g, f->pass, plan, stokes, r * channels, row->uvw);
        if (sums.count)
            VIC_TRY(keep_row(g, f, chunk->band, row, &sums, error));
    }
    return VIC_OK;
}

static vic_status drain(vic_gatherer *g, feeder *f, const vic_progress *progress,
                        vic_error *error) {
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_AUTO_PTR(vic_stokes) stokes = NULL;
    VIC_TRY(vic_chunk_create(&f->pass->intake->source->observation, &chunk, error));
    VIC_TRY(vic_stokes_create(chunk, &stokes, error));
    while (!(g->stops_at_first && g->has_any)) {
        VIC_TRY(vic_advance(progress, "reading", fmin(g->rows_read / g->rows, 1), error));
        VIC_TRY(vic_pass_read(f->pass, chunk, error));
        if (!chunk->row_count)
            break;
        VIC_TRY(add_chunk(g, f, chunk, stokes, error));
        g->rows_read += (double)chunk->row_count;
    }
    return VIC_OK;
}

vic_status vic_gather(vic_gatherer *g, vic_part_sink sink, const vic_progress *progress,
                      vic_sightings *sightings, vic_error *error) {
    g->packer.sink = sink;
    g->sightings = sightings;
    for (size_t pointing = 0; pointing < g->pointing_count; pointing++) {
        const stretch *stretches = g->stretches + pointing * g->source_count;
        double rows = 0, samples = 0;
        for (size_t i = 0; i < g->source_count; i++) {
            rows += stretches[i].rows;
            samples += stretches[i].samples;
        }
        VIC_TRY(vic_packer_expect(&g->packer, pointing, rows, samples, error));
        for (size_t i = 0; i < g->source_count; i++) {
            if (!stretches[i].rows)
                continue;
            vic_pass_start(g->feeders[i].pass, pointing, stretches[i].from, stretches[i].to);
            VIC_TRY(drain(g, &g->feeders[i], progress, error));
        }
    }
    return vic_packer_flush(&g->packer, error);
}

static vic_status discard(void *context, vic_visibilities *part, size_t pointing,
                          const double *drift, vic_error *error) {
    (void)context, (void)pointing, (void)drift, (void)error;
    vic_visibilities_free(part);
    return VIC_OK;
}

vic_status vic_probe(vic_gatherer *g, const vic_progress *progress, vic_sightings *sightings,
                     bool *found, vic_error *error) {
    g->stops_at_first = true;
    vic_part_sink sink = {.take = discard, .part_bytes = PROBE_BYTES};
    VIC_TRY(vic_gather(g, sink, progress, sightings, error));
    *found = g->has_any;
    return VIC_OK;
}
