#include "visibility/assembly.h"

#include <stdlib.h>

#include "visibility/growth.h"

/* What each rank tells the others; then comes a flag for each pointing. */
enum {
    ROWS,
    SAMPLES,
    USABLE,
    WEIGHT,
    LOWEST,
    HIGHEST,
    LOW_EDGE,
    HIGH_EDGE,
    FREQUENCY,
    START_TIME,
    FIGURE_COUNT,
};

void vic_count_part(vic_dataset *dataset, const vic_visibilities *part) {
    dataset->row_count += part->row_count;
    dataset->sample_count += part->sample_count;
    dataset->usable_count += part->usable_count;
    dataset->weight_sum += part->weight_sum;
    vic_cover_channels(part, &dataset->lowest_frequency, &dataset->highest_frequency);
}

static vic_status take_part(void *context, vic_visibilities *part, size_t pointing,
                            const double *drift, vic_error *error) {
    (void)drift;
    vic_dataset *dataset = context;
    VIC_TRY(vic_shelf_put(dataset->shelf, part, error));
    VIC_TRY(vic_make_room(&dataset->parts, dataset->part_count, sizeof(vic_part), error));
    dataset->parts[dataset->part_count++] = (vic_part){pointing, part->sample_count};
    vic_count_part(dataset, part);
    return VIC_OK;
}

vic_status vic_dataset_begin(const vic_provenance *provenance, double bytes, size_t memory,
                             vic_dataset **dataset, vic_part_sink *sink, vic_error *error) {
    VIC_AUTO_PTR(vic_dataset) made = VIC_NEW(vic_dataset, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_dataset){.provenance = *provenance,
                          .lowest_frequency = INFINITY,
                          .is_streamed = memory && bytes > (double)memory};
    if (!(made->shelf = VIC_NEW_ZEROED(vic_shelf, 1)))
        return VIC_OUT_OF_MEMORY(error);
    made->shelf->spills = made->is_streamed;
    *sink = (vic_part_sink){.take = take_part, .context = made, .part_bytes = memory};
    *dataset = vic_steal(&made);
    return VIC_OK;
}

static void report(const vic_dataset *dataset, double *figures) {
    figures[ROWS] = (double)dataset->row_count;
    figures[SAMPLES] = (double)dataset->sample_count;
    figures[USABLE] = (double)dataset->usable_count;
    figures[WEIGHT] = dataset->weight_sum;
    figures[LOWEST] = figures[LOW_EDGE] = dataset->lowest_frequency;
    figures[HIGHEST] = dataset->highest_frequency;
    figures[START_TIME] = INFINITY;
    for (size_t i = 0; i < dataset->part_count; i++) {
        const vic_visibilities *part = dataset->shelf->items[i].part;
        figures[FREQUENCY] += part->weight_sum / dataset->weight_sum * part->provenance.frequency;
        if (part->provenance.start_time)
            figures[START_TIME] = fmin(figures[START_TIME], part->provenance.start_time);
        for (size_t b = 0; b < part->band_count; b++)
            for (size_t c = 0; c < part->bands[b].count; c++) {
                double centre = part->bands[b].per_metre[c] * VIC_LIGHT_SPEED;
                double half = fabs(part->origins[b].width[c]) / 2;
                figures[LOW_EDGE] = fmin(figures[LOW_EDGE], centre - half);
                figures[HIGH_EDGE] = fmax(figures[HIGH_EDGE], centre + half);
            }
    }
}

/* The first rank's figures become those of all. */
static void combine(double *figures, int rank_count) {
    for (const double *other = figures + FIGURE_COUNT; --rank_count; other += FIGURE_COUNT) {
        if (!other[USABLE])
            continue;
        for (int sum = ROWS; sum <= WEIGHT; sum++)
            figures[sum] += other[sum];
        figures[FREQUENCY] +=
            other[WEIGHT] / figures[WEIGHT] * (other[FREQUENCY] - figures[FREQUENCY]);
        figures[LOWEST] = fmin(figures[LOWEST], other[LOWEST]);
        figures[HIGHEST] = fmax(figures[HIGHEST], other[HIGHEST]);
        figures[LOW_EDGE] = fmin(figures[LOW_EDGE], other[LOW_EDGE]);
        figures[HIGH_EDGE] = fmax(figures[HIGH_EDGE], other[HIGH_EDGE]);
        figures[START_TIME] = fmin(figures[START_TIME], other[START_TIME]);
    }
}

static void adopt(vic_dataset *dataset, const double *figures, bool sets_band) {
    vic_provenance *provenance = &dataset->provenance;
    dataset->row_count = (size_t)figures[ROWS];
    dataset->sample_count = (size_t)figures[SAMPLES];
    dataset->usable_count = (size_t)figures[USABLE];
    dataset->weight_sum = figures[WEIGHT];
    dataset->lowest_frequency = figures[USABLE] ? figures[LOWEST] : provenance->frequency;
    dataset->highest_frequency = figures[USABLE] ? figures[HIGHEST] : provenance->frequency;
    if (isfinite(figures[START_TIME]))
        provenance->start_time = figures[START_TIME];
    if (figures[USABLE] && sets_band) {
        double span = figures[HIGH_EDGE] - figures[LOW_EDGE];
        provenance->frequency = figures[FREQUENCY];
        provenance->bandwidth = span > 0 ? span : 1;
    }
}

/* Turns the flags into the pointings' new indices. */
static vic_status keep_pointings(vic_dataset *dataset, const vic_pointings *pointings,
                                 double *is_used, vic_error *error) {
    if (!(dataset->pointings = VIC_NEW(vic_dataset_pointing, pointings->count)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pointings->count; i++)
        if (is_used[i]) {
            is_used[i] = (double)dataset->pointing_count;
            dataset->pointings[dataset->pointing_count++] = pointings->each[i];
        }
    for (size_t i = 0; i < dataset->part_count; i++)
        dataset->parts[i].pointing = (size_t)is_used[dataset->parts[i].pointing];
    return VIC_OK;
}

vic_status vic_dataset_finish(vic_dataset *dataset, const vic_pointings *pointings,
                              const vic_roster *roster, vic_ranks ranks, bool sets_band,
                              bool *has_idle_rank, vic_error *error) {
    dataset->ranks = ranks = ranks.count > 1 ? ranks : VIC_ALONE;
    size_t flags = (size_t)ranks.count * FIGURE_COUNT;
    VIC_AUTO double *figures = VIC_NEW_ZEROED(double, flags + pointings->count);
    if (!figures)
        return VIC_OUT_OF_MEMORY(error);
    report(dataset, figures + (size_t)ranks.rank * FIGURE_COUNT);
    for (size_t i = 0; i < dataset->part_count; i++)
        figures[flags + dataset->parts[i].pointing] = 1;
    vic_sum_doubles_over_ranks(ranks, figures, flags + pointings->count);

    bool any_idle = false;
    for (size_t at = 0; at < flags; at += FIGURE_COUNT)
        any_idle |= !figures[at + USABLE];
    combine(figures, ranks.count);
    *has_idle_rank = any_idle && figures[USABLE];
    adopt(dataset, figures, sets_band);
    VIC_TRY(keep_pointings(dataset, pointings, figures + flags, error));

    for (size_t i = 0; i < dataset->part_count; i++) {
        vic_visibilities *part = dataset->shelf->items[i].part;
        part->provenance = dataset->provenance;
        part->station_count = roster->count;
        if (!(part->stations = VIC_COPY(roster->stations, roster->count)))
            return VIC_OUT_OF_MEMORY(error);
    }
    if (dataset->part_count == 1 && !dataset->is_streamed)
        dataset->whole = dataset->shelf->items->part;
    return VIC_OK;
}
