/* Newton steps in the phase and the log amplitude of the gains. The two hardly couple, so each has
   a linear system of its own, which conjugate gradients solve.

   The prior on a log amplitude x is sinh(x)^2 / 2, and that on a phase 1 - cos: both are x^2 / 2
   when small, and neither needs an elementary function. */
#include "selfcal/batch.h"
#include "base/simd_vector.h"

#define EACH_LANE _Pragma("omp simd") for (int l = 0; l < VIC_BATCH; l++)
#define AT(lanes) ((lanes).lane[l])

/* Keeps a system solvable in single precision where the data leave a sum of gains free. */
#define DAMPING 1.00002f
#define TINY 1e-30f

enum {
    PHASE,
    AMPLITUDE,
    MOST_ITERATIONS = 8,
};

static void start_from_priors(vic_batch *batch, const vic_gain_prior *priors) {
    for (int i = 0; i < batch->station_count; i++) {
        vic_batch_station *s = &batch->stations[i];
        vic_gain_prior prior = priors[i];
        EACH_LANE {
            float square = AT(s->re) * AT(s->re) + AT(s->im) * AT(s->im), inverse = 1 / square;
            AT(s->slope[PHASE]) = -prior.phase * AT(s->im) * sqrtf(inverse);
            AT(s->diagonal[PHASE]) = prior.phase + TINY;
            AT(s->slope[AMPLITUDE]) = -prior.amplitude * (square - inverse) / 4;
            AT(s->diagonal[AMPLITUDE]) = prior.amplitude * (square + inverse) / 2 + TINY;
        }
    }
}

/* Each curvature is at least the true one, so that no step overshoots by much. */
VIC_INLINE void add_baseline(vic_batch_pair *pair, vic_batch_station *a, vic_batch_station *b) {
    EACH_LANE {
        float re = AT(a->re) * AT(b->re) + AT(a->im) * AT(b->im);
        float im = AT(a->im) * AT(b->re) - AT(a->re) * AT(b->im);
        float along = AT(pair->cross_re) * re + AT(pair->cross_im) * im;
        float across = AT(pair->cross_im) * re - AT(pair->cross_re) * im;
        float power = AT(pair->power) * (re * re + im * im), excess = along - power;
        float turning = fabsf(along) + 0.5f * fabsf(across), scaling = power + fabsf(excess);
        AT(pair->curvature[PHASE]) = -turning;
        AT(a->slope[PHASE]) += across;
        AT(b->slope[PHASE]) -= across;
        AT(a->diagonal[PHASE]) += DAMPING * turning;
        AT(b->diagonal[PHASE]) += DAMPING * turning;
        AT(pair->curvature[AMPLITUDE]) = scaling;
        AT(a->slope[AMPLITUDE]) += excess;
        AT(b->slope[AMPLITUDE]) += excess;
        AT(a->diagonal[AMPLITUDE]) += DAMPING * scaling;
        AT(b->diagonal[AMPLITUDE]) += DAMPING * scaling;
    }
}

/* Fills each station's product, and returns its dot product with the direction. */
static vic_lanes multiply(vic_batch *batch, int part) {
    vic_batch_station *stations = batch->stations;
    const vic_batch_pair *pair = batch->pairs;
    for (int b = 0; b < batch->station_count; b++) {
        vic_lanes sum, own = stations[b].direction;
        EACH_LANE AT(sum) = AT(stations[b].diagonal[part]) * AT(own);
        for (int a = 0; a < b; a++, pair++)
            EACH_LANE {
                AT(sum) += AT(pair->curvature[part]) * AT(stations[a].direction);
                AT(stations[a].product) += AT(pair->curvature[part]) * AT(own);
            }
        stations[b].product = sum;
    }
    vic_lanes dot = {0};
    for (int i = 0; i < batch->station_count; i++)
        EACH_LANE AT(dot) += AT(stations[i].product) * AT(stations[i].direction);
    return dot;
}

/* Turns the direction towards the slope that is left, and returns that slope's size. */
static vic_lanes redirect(vic_batch *batch, int part, vic_lanes last_size, float memory) {
    vic_batch_station *end = batch->stations + batch->station_count;
    vic_lanes size = {0}, kept;
    for (vic_batch_station *s = batch->stations; s < end; s++)
        EACH_LANE {
            AT(s->product) = AT(s->slope[part]) / AT(s->diagonal[part]);
            AT(size) += AT(s->product) * AT(s->slope[part]);
        }
    EACH_LANE AT(kept) = AT(last_size) > TINY ? memory * AT(size) / AT(last_size) : 0;
    for (vic_batch_station *s = batch->stations; s < end; s++)
        EACH_LANE AT(s->direction) = AT(s->product) + AT(kept) * AT(s->direction);
    return size;
}

static void solve(vic_batch *batch, int part) {
    vic_batch_station *end = batch->stations + batch->station_count;
    for (vic_batch_station *s = batch->stations; s < end; s++)
        s->step = s->direction = (vic_lanes){0};
    vic_lanes size = {0}, enough = {0};
    for (int k = 0; k < VIC_MIN(batch->station_count - (part == PHASE), MOST_ITERATIONS); k++) {
        size = redirect(batch, part, size, k > 0);
        if (k == 0)
            EACH_LANE AT(enough) = 1e-7f * AT(size) + TINY;
        vic_lanes length = multiply(batch, part);
        EACH_LANE {
            bool goes_on = (AT(size) > AT(enough)) & (AT(length) > TINY);
            AT(length) = goes_on ? AT(size) / AT(length) : 0;
        }
        for (vic_batch_station *s = batch->stations; s < end; s++)
            EACH_LANE {
                AT(s->step) += AT(length) * AT(s->direction);
                AT(s->slope[part]) -= AT(length) * AT(s->product);
            }
    }
}

/* (1 + z / 2) / (1 - z / 2) stands for exp(z). */
static void take_step(vic_batch *batch, int part) {
    for (int i = 0; i < batch->station_count; i++) {
        vic_batch_station *s = &batch->stations[i];
        EACH_LANE {
            float limit = part == PHASE ? 1 : 0.25f, half = AT(s->step) / 2;
            half = VIC_CLAMP(half, -limit, limit);
            float scale = 1 / (part == PHASE ? 1 + half * half : 1 - half);
            float re = scale * (part == PHASE ? 1 - half * half : 1 + half);
            float im = part == PHASE ? 2 * half * scale : 0, old = AT(s->re);
            AT(s->re) = old * re - AT(s->im) * im;
            AT(s->im) = old * im + AT(s->im) * re;
        }
    }
}

static double prior_cost(const vic_batch *batch, const vic_gain_prior *priors) {
    vic_lanes cost = {0};
    for (int i = 0; i < batch->station_count; i++) {
        const vic_batch_station *s = &batch->stations[i];
        EACH_LANE {
            float size = sqrtf(AT(s->re) * AT(s->re) + AT(s->im) * AT(s->im));
            float stretch = (size - 1 / size) / 2;
            AT(cost) += priors[i].amplitude * stretch * stretch / 2 +
                        priors[i].phase * (1 - AT(s->re) / size);
        }
    }
    double sum = 0;
    for (int l = 0; l < VIC_BATCH; l++)
        sum += AT(cost);
    return sum;
}

static double refine(vic_batch *batch, const vic_gain_prior *priors, bool fits_amplitudes,
                     int steps) {
    for (int step = 0; step < steps; step++) {
        start_from_priors(batch, priors);
        vic_batch_pair *pair = batch->pairs;
        for (int b = 1; b < batch->station_count; b++)
            for (int a = 0; a < b; a++)
                add_baseline(pair++, &batch->stations[a], &batch->stations[b]);
        solve(batch, PHASE);
        take_step(batch, PHASE);
        if (fits_amplitudes) {
            solve(batch, AMPLITUDE);
            take_step(batch, AMPLITUDE);
        }
    }
    return prior_cost(batch, priors);
}

const vic_batch_loops VIC_SIMD_NAME(vic_batch_solver) = {refine};
