#include "visibility/gather.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/load.h"
#include "visibility/stokes.h"

/* The selected channels of one band of the source being read. */
typedef struct {
    size_t count, *index;
    double *per_metre;
    double least_per_metre, most_per_metre;
    uint32_t slot; /* in the result's bands, once it has a row there */
} band_plan;

typedef struct {
    size_t count;
    band_plan bands[];
} source_plan;

typedef struct {
    vic_visibilities *into;
    const vic_uvrange *uvrange;
    vic_sightings *sightings;
    size_t row_capacity, sample_capacity, rows_read;
    double per_metre_sum, hand_weight_sum, scatter_sum; /* weighted sums over usable samples */
    double low_edge, high_edge;                         /* Hz */
} gathering;

static void source_plan_free(source_plan *plan) {
    for (size_t i = 0; plan && i < plan->count; i++) {
        free(plan->bands[i].index);
        free(plan->bands[i].per_metre);
    }
    free(plan);
}
VIC_DEFINE_AUTO(source_plan)

static size_t count_selected(const vic_channel_mask *mask) {
    size_t count = 0;
    for (size_t channel = 0; channel < mask->band->channel_count; channel++)
        count += mask->selected[channel];
    return count;
}

static vic_status plan_band(const vic_channel_mask *mask, band_plan *plan, vic_error *error) {
    size_t count = count_selected(mask);
    *plan = (band_plan){.index = VIC_NEW(size_t, count),
                                         .per_metre = VIC_NEW(double, count),
                                                              .least_per_metre = INFINITY};
    if (!plan->index || !plan->per_metre)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t channel = 0; channel < mask->band->channel_count; channel++) {
        if (!mask->selected[channel])
            continue;
        double per_metre = mask->band->frequency[channel] / VIC_LIGHT_SPEED;
        plan->least_per_metre = VIC_MIN(plan->least_per_metre, per_metre);
        plan->most_per_metre = VIC_MAX(plan->most_per_metre, per_metre);
        plan->per_metre[plan->count] = per_metre;
        plan->index[plan->count++] = channel;
    }
    return VIC_OK;
}

/* Gives the band a place in the result, which borrows nothing. */
static vic_status admit_band(gathering *g, const vic_band *band, band_plan *plan,
                             vic_error *error) {
    double *per_metre = VIC_NEW(double, plan->count);
    if (!per_metre)
        return VIC_OUT_OF_MEMORY(error);
    memcpy(per_metre, plan->per_metre, plan->count * sizeof *per_metre);
    plan->slot = g->into->band_count++;
    g->into->bands[plan->slot] = (vic_channels){plan->count, per_metre};

    for (size_t k = 0; k < plan->count; k++) {
        double centre = band->frequency[plan->index[k]], width = fabs(band->width[plan->index[k]]);
        double half = vic_usable_frequency(width) ? width / 2 : 0;
        g->low_edge = VIC_MIN(g->low_edge, centre - half);
        g->high_edge = VIC_MAX(g->high_edge, centre + half);
    }
    if (plan->slot == 0)
        memcpy(g->into->provenance.spectral_frame, band->spectral_frame,
               sizeof band->spectral_frame);
    return VIC_OK;
}

static void sight_row(vic_sightings *seen, const band_plan *plan, double metres) {
    if (!seen->unflagged_rows++)
        seen->shortest = seen->fewest = INFINITY;
    seen->shortest = VIC_MIN(seen->shortest, metres);
    seen->longest = VIC_MAX(seen->longest, metres);
    seen->fewest = VIC_MIN(seen->fewest, metres * plan->least_per_metre);
    seen->most = VIC_MAX(seen->most, metres * plan->most_per_metre);
}

/* Copies the selected samples, which start at `offset` in `stokes`, to the end of the result.
   Returns how many are usable; only if some are does the caller keep them. */
static size_t stage_samples(gathering *g, const band_plan *plan, const vic_stokes_i *stokes,
                            size_t offset, double metres, bool two_hands) {
    vic_complex *values = g->into->value + g->into->sample_count;
    float *weights = g->into->weight + g->into->sample_count;
    double weight_sum = 0, per_metre_sum = 0, scatter_sum = 0;
    size_t usable = 0, outside = 0;
    for (size_t k = 0; k < plan->count; k++) {
        size_t from = offset + plan->index[k];
        float weight = stokes->weight[from];
        if (g->uvrange && !vic_uvrange_has(g->uvrange, metres, metres * plan->per_metre[k])) {
            outside += weight > 0;
            values[k] = (vic_complex){0, 0};
            weights[k] = 0;
            continue;
        }
        values[k] = stokes->value[from];
        weights[k] = weight;
        usable += weight > 0;
        weight_sum += weight;
        per_metre_sum += weight * plan->per_metre[k];
        scatter_sum += (double)weight * stokes->scatter[from];
    }
    if (usable + outside)
        sight_row(g->sightings, plan, metres);
    g->into->usable_count += usable;
    g->into->weight_sum += weight_sum;
    g->per_metre_sum += per_metre_sum;
    g->scatter_sum += scatter_sum;
    g->hand_weight_sum += two_hands ? weight_sum : 0;
    return usable;
}

static void keep_row(vic_visibilities *into, const vic_chunk_row *row, const band_plan *plan) {
    double time = vic_usable_time(row->time) ? row->time : 0, *start = &into->provenance.start_time;
    if (time && (!*start || time < *start))
        *start = time;
    into->rows[into->row_count++] = (vic_row){{row->uvw[0], row->uvw[1], row->uvw[2]},
                                              time,
                                              into->sample_count,
                                              plan->slot,
                                              row->antenna1,
                                              row->antenna2};
    into->sample_count += plan->count;
}

static vic_status add_chunk(gathering *g, const vic_intake *intake, band_plan *plan,
                            const vic_chunk *chunk, vic_stokes_i *stokes, vic_error *error) {
    const vic_band *band = &intake->source->observation.bands[chunk->band];
    vic_hands hands = vic_find_hands(band);
    vic_make_stokes_i(chunk, hands, chunk->row_count * band->channel_count, stokes);
    for (size_t r = 0; r < chunk->row_count; r++) {
        const vic_chunk_row *row = &chunk->rows[r];
        if (!intake->fields[row->field] || row->antenna1 == row->antenna2)
            continue;
        g->sightings->cross_rows++;
        if (!vic_usable_row(row)) {
            g->sightings->damaged_rows++;
            continue;
        }
        if (g->into->row_count == g->row_capacity ||
            g->into->sample_count + plan->count > g->sample_capacity)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s gives more rows than it declares",
                            intake->source->name);
        double metres = sqrt(row->uvw[0] * row->uvw[0] + row->uvw[1] * row->uvw[1]);
        if (!stage_samples(g, plan, stokes, r * band->channel_count, metres, hands.count == 2))
            continue;
        if (!intake->kept_rows[chunk->band]++)
            VIC_TRY(admit_band(g, band, plan, error));
        keep_row(g->into, row, plan);
    }
    return VIC_OK;
}

static vic_status drain(gathering *g, const vic_intake *intake, const vic_progress *progress,
                        vic_error *error) {
    vic_source *source = intake->source;
    size_t band_count = source->observation.band_count;
    VIC_AUTO_PTR(source_plan)
    plan = vic_alloc_zeroed(1, sizeof *plan + band_count * sizeof(band_plan));
    if (!plan)
        return VIC_OUT_OF_MEMORY(error);
    plan->count = band_count;
    for (size_t band = 0; band < band_count; band++) {
        intake->kept_rows[band] = 0;
        VIC_TRY(plan_band(&intake->channels[band], &plan->bands[band], error));
    }
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_AUTO_PTR(vic_stokes_i) stokes = NULL;
    VIC_TRY(vic_chunk_create(&source->observation, &chunk, error));
    VIC_TRY(vic_stokes_i_create(chunk, &stokes, error));

    for (;;) {
        VIC_TRY(source->read(source, chunk, error));
        if (!chunk->row_count)
            return VIC_OK;
        if (!intake->bands[chunk->band])
            continue;
        VIC_TRY(add_chunk(g, intake, &plan->bands[chunk->band], chunk, stokes, error));
        g->rows_read += chunk->row_count;
        VIC_TRY(vic_advance(progress, "reading", (double)g->rows_read / g->row_capacity, error));
    }
}

/* Restarts the sources, and counts the most that they can give. */
static vic_status measure(gathering *g, const vic_intake *intakes, size_t count, vic_error *error) {
    double rows = 0, samples = 0;
    for (const vic_intake *intake = intakes; intake < intakes + count; intake++) {
        vic_source *source = intake->source;
        size_t *band_rows = intake->kept_rows;
        if (source->restart)
            source->restart(source, (vic_row_filter){.fields = intake->fields, .bands = intake->bands}, band_rows);
        for (size_t band = 0; band < source->observation.band_count; band++) {
            double most = source->restart ? band_rows[band] : source->observation.row_count;
            rows += intake->bands[band] ? most : 0;
            samples += intake->bands[band] ? most * count_selected(&intake->channels[band]) : 0;
        }
    }
    if (samples > VIC_MAX_SAMPLES)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "the selection has %.0f visibilities and the limit is %d; select fewer "
                        "with spw, or average the data",
                        samples, VIC_MAX_SAMPLES);
    g->row_capacity = (size_t)rows;
    g->sample_capacity = (size_t)samples;
    return VIC_OK;
}

/* Pages that flagged rows leave untouched cost nothing, so the arrays never grow or shrink. */
static vic_status reserve(gathering *g, const vic_intake *intakes, size_t count, vic_error *error) {
    size_t bands = 0;
    for (size_t i = 0; i < count; i++)
        bands += intakes[i].source->observation.band_count;
    vic_visibilities *into = g->into;
    into->bands = VIC_NEW(vic_channels, bands);
    into->rows = VIC_NEW(vic_row, g->row_capacity);
    into->value = VIC_NEW(vic_complex, g->sample_capacity);
    into->weight = VIC_NEW(float, g->sample_capacity);
    if (!into->bands || !into->rows || !into->value || !into->weight)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "out of memory for %zu visibilities; select fewer with spw, or average the "
                        "data",
                        g->sample_capacity);
    return VIC_OK;
}

vic_status vic_gather(const vic_intake *intakes, size_t count, const vic_uvrange *uvrange,
                      const vic_progress *progress, vic_sightings *sightings,
                      vic_visibilities **result, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) into = VIC_NEW_ZEROED(vic_visibilities, 1);
    if (!into)
        return VIC_OUT_OF_MEMORY(error);
    gathering g = {.into = into, .uvrange = uvrange, .sightings = sightings, .low_edge = INFINITY};
    VIC_TRY(measure(&g, intakes, count, error));
    VIC_TRY(reserve(&g, intakes, count, error));
    for (size_t i = 0; i < count; i++)
        VIC_TRY(drain(&g, &intakes[i], progress, error));

    if (into->usable_count) {
        into->provenance.frequency = VIC_LIGHT_SPEED * g.per_metre_sum / into->weight_sum;
        into->provenance.bandwidth = g.high_edge > g.low_edge ? g.high_edge - g.low_edge : 1;
        into->hand_variance_scale = g.hand_weight_sum > 0 ? g.scatter_sum / g.hand_weight_sum : 0;
    }
    *result = vic_steal(&into);
    return VIC_OK;
}
