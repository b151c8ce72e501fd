#include "selfcal/batch.h"

#include <stdlib.h>
#include <string.h>

static size_t pair_count(int stations) {
    return (size_t)stations * (stations - 1) / 2;
}

vic_batch *vic_batch_create(int station_count) {
    VIC_AUTO_PTR(vic_batch) batch = VIC_NEW(vic_batch, 1);
    if (!batch)
        return NULL;
    *batch =
        (vic_batch){station_count, VIC_NEW_ZEROED(vic_batch_pair, pair_count(station_count)),
                                                  VIC_NEW_ZEROED(vic_batch_station, station_count)};
    if (!batch->pairs || !batch->stations)
        return NULL;
    for (int s = 0; s < station_count; s++)
        for (int lane = 0; lane < VIC_BATCH; lane++)
            batch->stations[s].re.lane[lane] = 1;
    return vic_steal(&batch);
}

void vic_batch_free(vic_batch *batch) {
    if (!batch)
        return;
    free(batch->pairs);
    free(batch->stations);
    free(batch);
}

void vic_batch_clear_matches(vic_batch *batch) {
    memset(batch->pairs, 0, pair_count(batch->station_count) * sizeof *batch->pairs);
}

/* Until a station is placed, its gain holds the sum of what the placed ones say of it. */
static void place_station(vic_batch *batch, int lane, int placed) {
    vic_batch_station *stations = batch->stations;
    vic_complex sum = vic_batch_gain(batch, lane, placed);
    float size = hypotf(sum.re, sum.im);
    vic_complex gain = size > 0 ? (vic_complex){sum.re / size, sum.im / size} : (vic_complex){1, 0};
    stations[placed].re.lane[lane] = gain.re;
    stations[placed].im.lane[lane] = gain.im;
    stations[placed].step.lane[lane] = -1;
    for (int s = 0; s < batch->station_count; s++)
        if (stations[s].step.lane[lane] >= 0) {
            vic_complex vote = vic_times(vic_batch_match(batch, lane, s, placed).cross, gain);
            stations[s].re.lane[lane] += vote.re;
            stations[s].im.lane[lane] += vote.im;
        }
}

/* The station whose phase is best known from the placed ones, or else the strongest one left. */
static int next_station(const vic_batch *batch, int lane) {
    int best = -1;
    float best_vote = -1, best_strength = -1;
    for (int s = 0; s < batch->station_count; s++) {
        vic_complex sum = vic_batch_gain(batch, lane, s);
        float vote = fabsf(sum.re) + fabsf(sum.im), strength = batch->stations[s].step.lane[lane];
        if (strength >= 0 &&
            (best < 0 || vote > best_vote || (vote == best_vote && strength > best_strength))) {
            best = s;
            best_vote = vote;
            best_strength = strength;
        }
    }
    return best;
}

/* A prior on phase is about 0, and the strongest station was put there instead. */
static void centre_phases(vic_batch *batch) {
    for (int lane = 0; lane < VIC_BATCH; lane++) {
        vic_complex sum = {1e-6f, 0};
        for (int s = 0; s < batch->station_count; s++) {
            sum.re += batch->stations[s].re.lane[lane];
            sum.im += batch->stations[s].im.lane[lane];
        }
        sum = vic_scaled(sum, 1 / sqrtf(vic_power(sum)));
        for (int s = 0; s < batch->station_count; s++) {
            vic_complex gain = vic_correlate(vic_batch_gain(batch, lane, s), sum);
            batch->stations[s].re.lane[lane] = gain.re;
            batch->stations[s].im.lane[lane] = gain.im;
        }
    }
}

void vic_batch_seed(vic_batch *batch, const vic_gain_prior *priors) {
    vic_batch_station *stations = batch->stations;
    memset(stations, 0, batch->station_count * sizeof *stations);
    for (int b = 1; b < batch->station_count; b++)
        for (int a = 0; a < b; a++)
            for (int lane = 0; lane < VIC_BATCH; lane++) {
                float power = vic_batch_pair_of(batch, a, b)->power.lane[lane];
                stations[a].step.lane[lane] += power;
                stations[b].step.lane[lane] += power;
            }
    for (int lane = 0; lane < VIC_BATCH; lane++)
        for (int s; (s = next_station(batch, lane)) >= 0;)
            place_station(batch, lane, s);
    if (priors->phase > 0)
        centre_phases(batch);
}
