/* Interference: samples far above the residuals of others that are as far out in the uv plane.
   Emission that the model lacks raises a whole ring, and so is kept. */
#include "repair/remedies.h"
#include "repair/rewrite.h"

/* A spike's residual power is this many times its ring's upper quartile: 8.3 sigma of noise. */
#define FAR 25.0
/* Its value and its residual have this share of the model's power. Gain errors stay below that, as
   do the samples about a spike that the model has fitted. */
#define OF_MODEL 0.25
/* With less of the image's variance than this, they are not worth a new start. */
#define LEAST_SHARE 0.2

/* Both scales are logarithmic, and cover all that a float can hold or an array can see. */
enum {
    RINGS_PER_OCTAVE = 4,
    RINGS = 40 * RINGS_PER_OCTAVE,
    LEVELS = 256, /* an octave of power each */
    LEAST_IN_RING = 8,
};

/* The power must stand out both as it is and weighted, since weights may be wrong. */
enum {
    PLAIN,
    WEIGHTED,
    MEASURES,
};

typedef struct {
    double counts[RINGS][MEASURES][LEVELS];
    double limits[RINGS][MEASURES];
    double variances[2]; /* that the others add to the image, and that the spikes do */
} census;

static int ring_of(const vic_visibilities *part, const vic_row *row) {
    const vic_channels *band = &part->bands[row->band];
    double length = hypot(row->uvw[0], row->uvw[1]) * band->per_metre[band->count / 2];
    return (int)fmin(RINGS_PER_OCTAVE * log2(1 + length), RINGS - 1);
}

static int level_of(double power) {
    return (int)VIC_CLAMP(logb(power) + LEVELS / 2.0, 0, LEVELS - 1);
}

static void count(void *context, const vic_visibilities *part, const vic_complex *model) {
    census *c = context;
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        double(*counts)[LEVELS] = c->counts[ring_of(part, row)];
        for (size_t i = row->first; i < row->first + part->bands[row->band].count; i++) {
            double power = vic_squared_distance(part->value[i], model[i]);
            counts[PLAIN][level_of(power)] += part->weight[i] > 0;
            counts[WEIGHTED][level_of(part->weight[i] * power)] += part->weight[i] > 0;
        }
    }
}

static double upper_quartile(const double *counts) {
    double total = 0, below = 0;
    for (int level = 0; level < LEVELS; level++)
        total += counts[level];
    if (total < LEAST_IN_RING)
        return INFINITY;
    int level = 0;
    while (below + counts[level] < 0.75 * total)
        below += counts[level++];
    return ldexp(1 + (0.75 * total - below) / counts[level], level - LEVELS / 2);
}

static void drop(void *context, vic_visibilities *part, const vic_complex *model) {
    census *c = context;
    const vic_complex zero = {0, 0};
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        const double *limits = c->limits[ring_of(part, row)];
        for (size_t i = row->first; i < row->first + part->bands[row->band].count; i++) {
            double power = vic_squared_distance(part->value[i], model[i]), weight = part->weight[i];
            bool is_spike = power > limits[PLAIN] && weight * power > limits[WEIGHTED] &&
                            fmin(power, vic_squared_distance(part->value[i], zero)) >
                                OF_MODEL * vic_squared_distance(model[i], zero);
            c->variances[is_spike] += weight * weight * power;
            if (is_spike)
                part->weight[i] = 0;
        }
    }
}

vic_status vic_drop_spikes(const vic_misfit *misfit, vic_dataset **repaired, vic_error *error) {
    const vic_dataset *data = misfit->data;
    VIC_AUTO census *c = VIC_NEW_ZEROED(census, 1);
    if (!c)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_read_parts(data, &misfit->sky, count, c, error));
    vic_sum_doubles_over_ranks(data->ranks, (double *)c->counts, sizeof c->counts / sizeof(double));
    for (int ring = 0; ring < RINGS; ring++)
        for (int measure = 0; measure < MEASURES; measure++)
            c->limits[ring][measure] = FAR * upper_quartile(c->counts[ring][measure]);
    VIC_AUTO_PTR(vic_dataset) kept = NULL;
    VIC_TRY(vic_rewrite(data, &misfit->sky, drop, c, &kept, error));
    vic_sum_doubles_over_ranks(data->ranks, c->variances, 2);
    if (!kept || c->variances[1] <= LEAST_SHARE * (c->variances[0] + c->variances[1]))
        return VIC_OK;
    vic_note(misfit->progress,
             "left out %zu of %zu visibilities that stand far above the rest, as interference does",
             data->usable_count - kept->usable_count, data->usable_count);
    *repaired = vic_steal(&kept);
    return VIC_OK;
}
