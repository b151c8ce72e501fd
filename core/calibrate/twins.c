#include "calibrate/twins.h"

#include "calibrate/sampling.h"

enum {
    MOST_BLOCKS = 128,
    FEWEST_SAMPLES = 5,
    STATIONS_PER_BAD_PAIR = 12, /* in a larger array one bad pair does not spoil the image */
};

#define GREATEST_LENGTH_RATIO 0.01 /* of the twins' separation to their distance from the third */
#define GREATEST_STEADY_SHARE 0.2  /* of that separation to a steady step in its direction */
#define LEAST_SNR 4.0
#define GREATEST_POWER_RATIO 4.0

/* Station errors of 20 degrees rms put 0.15% of the samples more than 90 degrees apart. */
#define BAD_SHARE 0.15

vic_steadiness vic_measure_steadiness(const vic_fringe *steady, size_t count) {
    double weight = 0, log_length = 0;
    for (const vic_fringe *f = steady; f < steady + count; f++) {
        weight += f->weight;
        log_length += f->weight * log(vic_uv_length(f->uvw) + 1e-9);
    }
    /* A few long steps could turn freely and hardly lower the coherence, so they count as usual. */
    double usual = exp(log_length / weight);
    vic_steadiness moments = {0};
    for (const vic_fringe *f = steady; f < steady + count; f++) {
        double cut = usual / fmax(vic_uv_length(f->uvw), usual);
        double u = cut * f->uvw[0], v = cut * f->uvw[1], share = f->weight / weight;
        moments.uu += share * u * u;
        moments.uv += share * u * v;
        moments.vv += share * v * v;
    }
    return moments;
}

static bool is_small_step(vic_steadiness s, double u, double v) {
    return s.vv * u * u - 2 * s.uv * u * v + s.uu * v * v <
           GREATEST_STEADY_SHARE * GREATEST_STEADY_SHARE * (s.uu * s.vv - s.uv * s.uv);
}

typedef struct {
    double complex value;
    double u, v;
    bool strong;
} measurement;

static measurement measure(const vic_block_cell *block, int from, int to, double variance_scale) {
    const vic_block_cell *cell = &block[vic_block_baseline(VIC_MIN(from, to), VIC_MAX(from, to))];
    if (vic_squared(cell->value) <= LEAST_SNR * LEAST_SNR * variance_scale * cell->weight)
        return (measurement){0};
    double scale = (from < to ? 1 : -1) / cell->weight;
    return (measurement){(from < to ? cell->value : conj(cell->value)) / cell->weight,
                         cell->uvw[0] * scale, cell->uvw[1] * scale, true};
}

static bool are_twins(const measurement *a, const measurement *b, vic_steadiness steadiness) {
    double u = a->u - b->u, v = a->v - b->v;
    double first = vic_squared(a->value), second = vic_squared(b->value);
    return b->strong &&
           u * u + v * v <
               GREATEST_LENGTH_RATIO * GREATEST_LENGTH_RATIO * (a->u * a->u + a->v * a->v) &&
           is_small_step(steadiness, u, v) && first < GREATEST_POWER_RATIO * second &&
           second < GREATEST_POWER_RATIO * first;
}

typedef struct {
    int samples, opposed; /* the latter are over 90 degrees apart */
    double opposed_angle; /* summed */
} pair_tally;

static void compare_toward(const measurement *seen, int count, vic_steadiness steadiness,
                           pair_tally *pairs) {
    for (int a = 0; a < count; a++)
        for (int b = a + 1; b < count && seen[a].strong; b++) {
            if (!are_twins(&seen[a], &seen[b], steadiness))
                continue;
            pair_tally *pair = &pairs[vic_block_baseline(a, b)];
            double angle = fabs(carg(seen[a].value * conj(seen[b].value)));
            pair->samples++;
            if (angle > M_PI_2) {
                pair->opposed++;
                pair->opposed_angle += angle;
            }
        }
}

double vic_twin_mismatch(const vic_blocks *blocks, vic_steadiness steadiness,
                         double variance_scale) {
    pair_tally pairs[VIC_BLOCK_BASELINES] = {0}, bad = {0};
    size_t taken = VIC_MIN(blocks->count, MOST_BLOCKS);
    for (size_t i = 0; i < taken; i++) {
        const vic_block_cell *block =
            vic_block_at(blocks, vic_sample_index(i, taken, blocks->count));
        for (int third = 0; third < blocks->station_count; third++) {
            measurement seen[VIC_BLOCK_STATIONS] = {0};
            for (int a = 0; a < blocks->station_count; a++)
                if (a != third)
                    seen[a] = measure(block, a, third, variance_scale);
            compare_toward(seen, blocks->station_count, steadiness, pairs);
        }
    }
    int bad_pairs = 0;
    for (const pair_tally *pair = pairs; pair < pairs + blocks->baseline_count; pair++)
        if (pair->samples >= FEWEST_SAMPLES &&
            pair->opposed >= fmax(BAD_SHARE * pair->samples, 2)) {
            bad_pairs++;
            bad.opposed += pair->opposed;
            bad.opposed_angle += pair->opposed_angle;
        }
    return bad_pairs * STATIONS_PER_BAD_PAIR >= blocks->stations_in_data && bad_pairs
               ? bad.opposed_angle / bad.opposed
               : 0;
}
