#include "selfcal/search.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "selfcal/sketch.h"
#include "simulate/dice.h"

/* Pixels times points, summed over the starts. */
#define WORK 1e8
/* A fit whose cost is within this of the best is as good. */
#define GOOD_MARGIN 10.0
/* Every third start has a prior this much weaker, and competes with its like alone. Those starts
   show an image that the prior has chosen and the data have not. With few points the prior
   outweighs the data even so, and is weakened further. */
#define LENIENCE 0.5
#define FEW_POINTS 150.0
#define RUNG_RATIO 2.3

/* A start's axes differ by up to the square of this. Its root is mottled by so many times smoothed
   white noise, and lies on a haze from which far emission can grow. */
#define MOST_STRETCH 1.6
#define MOTTLING 2.0
#define HAZE 0.003

enum {
    FEWEST_STARTS = 6,
    MOST_STARTS = 48,
    LENIENT_EVERY = 3,
    STARTS_AT_ONCE = 16,
    MOST_RUNGS = 5,
    ANNEALING_STEPS = 80, /* on each rung */
};

typedef struct {
    float *sky;
    double cost;
    bool is_lenient;
} candidate;

typedef struct {
    const vic_fit_data *data;
    const vic_fit_terms *terms;
    uint64_t seed;
    candidate *candidates;
    int count;
} search;

/* The first is the Gaussian of the short baselines; the others differ in width and shape. */
static void draw_start(const vic_fit_data *data, uint64_t seed, int index, float *sky) {
    const vic_search_field *field = &data->field;
    vic_dice dice = vic_dice_for(seed, 0, index);
    double width = vic_log_uniform(&dice, 0.5 / field->longest, 2 * field->width);
    double sigma = (index ? width : field->width) / field->cell / VIC_FWHM_PER_SIGMA;
    double stretch = index ? vic_log_uniform(&dice, 1, MOST_STRETCH) : 1;
    double angle = vic_uniform(&dice, 0, M_PI);
    size_t pixels = vic_sky_pixels(data);
    memset(sky, 0, vic_sky_size(data) * sizeof *sky);
    for (size_t i = 0; index && i < pixels; i++)
        sky[i] = vic_normal_pair(&dice).re;
    vic_blur_sketch(field->side, sky, 8);
    for (size_t i = 0; i < pixels; i++) {
        double x = (double)(i % field->side) - field->side / 2.0;
        double y = floor((double)i / field->side) - field->side / 2.0;
        double along = (x * cos(angle) + y * sin(angle)) / (sigma * stretch);
        double across = (y * cos(angle) - x * sin(angle)) * stretch / sigma;
        sky[i] = exp(MOTTLING * sky[i]) * (exp(-(along * along + across * across) / 4) + HAZE);
    }
    vic_multiply(sky, pixels, 1 / (vic_rms(sky, pixels) * field->side));
    sky[pixels] = field->within_site > 0 ? 0.3f : 0;
}

/* Added noise hides the weak visibilities at first. Starts differ in how much, too. */
double vic_fit_from_start(const vic_fit_data *data, vic_sky_fit *fit, const vic_fit_terms *terms,
                          uint64_t seed, int index, float *sky) {
    vic_fit_terms blunt = *terms;
    blunt.most_steps = ANNEALING_STEPS;
    draw_start(data, seed, index, sky);
    for (int rung = MOST_RUNGS - index % 4; rung > 0; rung--) {
        blunt.floor = terms->floor * pow(RUNG_RATIO, rung);
        vic_fit_sky(fit, &blunt, sky);
    }
    return vic_fit_sky(fit, terms, sky).cost;
}

static void run_start(const search *s, vic_sky_fit *fit, int index) {
    candidate *c = &s->candidates[index];
    vic_fit_terms terms = *s->terms;
    if (c->is_lenient)
        terms.strength *= LENIENCE * pow(fmin(s->data->count / FEW_POINTS, 1), 2);
    c->cost = vic_fit_from_start(s->data, fit, &terms, s->seed, index, c->sky);
}

static bool run_starts(const search *s, int first, int end) {
    bool failed = false;
#pragma omp parallel reduction(|| : failed)
    {
        VIC_AUTO_PTR(vic_sky_fit) fit = vic_sky_fit_create(s->data);
        failed = !fit;
#pragma omp for schedule(dynamic)
        for (int k = first; k < end; k++)
            if (fit)
                run_start(s, fit, k);
    }
    return !failed;
}

static const candidate *cheapest(const search *s, bool is_lenient) {
    const candidate *best = &s->candidates[is_lenient ? LENIENT_EVERY - 1 : 0];
    for (const candidate *c = s->candidates; c < s->candidates + s->count; c++)
        if (c->is_lenient == is_lenient && c->cost < best->cost)
            best = c;
    return best;
}

static void view(const search *s, const float *sky, float *image) {
    for (size_t i = 0; i < vic_sky_pixels(s->data); i++)
        image[i] = sky[i] * sky[i];
    vic_blur_sketch(s->data->field.side, image, 2);
}

/* Returns the rival. `images` is room for two. */
static const candidate *poll(const search *s, float *images, vic_consensus *consensus) {
    const candidate *best[] = {cheapest(s, false), cheapest(s, true)}, *rival = best[0];
    float *other = images + vic_sky_pixels(s->data);
    *consensus = (vic_consensus){s->count, 1, 1, 1};
    view(s, best[0]->sky, images);
    for (const candidate *c = s->candidates; c < s->candidates + s->count; c++) {
        if (c == best[0] || !(c->cost < best[c->is_lenient]->cost + GOOD_MARGIN))
            continue;
        view(s, c->sky, other);
        double correlation = vic_sketch_correlation(s->data->field.side, images, other);
        consensus->good++;
        consensus->agreeing += correlation >= VIC_AGREEING_CORRELATION;
        if (correlation < consensus->agreement) {
            consensus->agreement = correlation;
            rival = c;
        }
    }
    return rival;
}

vic_status vic_search_skies(const vic_fit_data *data, const vic_fit_terms *terms, uint64_t seed,
                            const vic_progress *progress, float *best, float *rival,
                            vic_consensus *consensus, vic_error *error) {
    size_t size = vic_sky_size(data);
    int count = VIC_CLAMP(WORK / (vic_sky_pixels(data) * data->count), FEWEST_STARTS, MOST_STARTS);
    VIC_AUTO float *skies = VIC_NEW(float, (count + 2) * size);
    if (!skies)
        return VIC_OUT_OF_MEMORY(error);
    candidate candidates[MOST_STARTS] = {{.sky = skies}};
    for (int k = 0; k < count; k++)
        candidates[k] = (candidate){skies + k * size, .is_lenient = (k + 1) % LENIENT_EVERY == 0};
    search s = {data, terms, seed, candidates, count};
    for (int first = 0; first < count; first += STARTS_AT_ONCE) {
        VIC_TRY(vic_advance(progress, "self-calibrating", (double)first / count, error));
        if (!run_starts(&s, first, VIC_MIN(first + STARTS_AT_ONCE, count)))
            return VIC_OUT_OF_MEMORY(error);
    }
    memcpy(best, cheapest(&s, false)->sky, size * sizeof *best);
    memcpy(rival, poll(&s, skies + count * size, consensus)->sky, size * sizeof *rival);
    return VIC_OK;
}
