#include "train/general.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "train/pool.h"

enum {
    HELD_OUT = 16 /* problems, as far as 2 to 4 batches hold them */
};

/* Training at one image size. */
typedef struct {
    int side, batch;
    int turns; /* in each cycle through the sides */
    vic_network network;
    vic_pool *pool;
    char array_names[VIC_POOL_ARRAYS][32];
} track;

typedef struct {
    vic_objective objective;
    vic_device *device;
    vic_training_sides sides;
    track tracks[VIC_MAX_TRAINING_SIDES];
    int track_count, groups;

    vic_pool *held_out;
    int held_out_groups;
    vic_view held_out_losses;
    float *fetched; /* x, sd and the truth of one problem */
} general;

static void general_free(general *g) {
    if (!g)
        return;
    for (int k = 0; k < g->track_count; k++)
        vic_pool_free(g->tracks[k].pool);
    vic_pool_free(g->held_out);
    free(g->fetched);
    free(g);
}
VIC_DEFINE_AUTO(general)

static void free_objective(vic_objective *objective) {
    general_free((general *)objective);
}

/* Among the first `count` sides. */
static int turns_of(vic_training_sides sides, int count, int side) {
    int turns = 0;
    for (int k = 0; k < count; k++)
        turns += sides.sides[k] == side;
    return turns;
}

static const track *track_at(const general *g, uint64_t step, uint64_t *visit) {
    int place = (int)(step % g->sides.count), side = g->sides.sides[place];
    const track *t = g->tracks;
    while (t->side != side)
        t++;
    *visit = step / g->sides.count * t->turns + turns_of(g->sides, place, side);
    return t;
}

static vic_status feed(vic_objective *objective, uint64_t step, vic_error *error) {
    uint64_t visit;
    const track *t = track_at((general *)objective, step, &visit);
    return vic_pool_feed(t->pool, visit, error);
}

static int descend(vic_objective *objective, uint64_t step, vic_view losses) {
    const general *g = (general *)objective;
    uint64_t visit;
    const track *t = track_at(g, step, &visit);
    vic_pool_step(t->pool, (int)(visit % g->groups), losses);
    vic_network_backward(&t->network, t->batch);
    return t->batch;
}

typedef struct {
    double loss, decibels, within;
} scores;

static void score_images(const general *g, vic_pool_images images, int item, scores *totals) {
    size_t pixels = (size_t)g->tracks[0].side * g->tracks[0].side, within = 0;
    float *x = g->fetched, *sd = x + pixels, *truth = sd + pixels;
    vic_download(g->device, x, vic_item_view(images.x, item), pixels);
    vic_download(g->device, sd, vic_item_view(images.sd, item), pixels);
    vic_download(g->device, truth, vic_item_view(images.truth, item), pixels);
    for (size_t i = 0; i < pixels; i++) {
        x[i] -= truth[i];
        within += fabsf(x[i]) < 2 * sd[i];
    }
    totals->decibels += 20 * log10(vic_rms(truth, pixels) / vic_rms(x, pixels));
    totals->within += (double)within / (double)pixels;
}

/* The loss is the mean over the steps to the posterior mean, and the rest is of their result. */
static vic_status validate(vic_objective *objective, vic_validation *result, vic_error *error) {
    const general *g = (general *)objective;
    int batch = g->tracks[0].batch;
    scores totals = {0};
    for (int group = 0; group < g->held_out_groups; group++) {
        vic_pool_rewind(g->held_out, group);
        for (int step = 0; step < VIC_DEFAULT_MEAN_STEPS; step++) {
            vic_pool_step(g->held_out, group, g->held_out_losses);
            vic_download(g->device, g->fetched, g->held_out_losses, batch);
            totals.loss += vic_sum(g->fetched, batch) / VIC_DEFAULT_MEAN_STEPS;
        }
        for (int item = 0; item < batch; item++)
            score_images(g, vic_pool_images_of(g->held_out, group), item, &totals);
    }
    int count = g->held_out_groups * batch;
    result->loss = totals.loss / count;
    snprintf(result->remark, sizeof result->remark, "SNR %.2f dB, %.1f%% of pixels within 2 sd",
             totals.decibels / count, 100 * totals.within / count);
    return g->device->finish(g->device, error);
}

static vic_batch_share scaled_share(vic_batch_share share, double factor) {
    int count = VIC_MAX(1, (int)(share.count * factor));
    return (vic_batch_share){share.seed, share.first / share.count * count, count,
                             share.total / share.count * count};
}

static vic_status add_track(general *g, const vic_trainable *trainable,
                            vic_problems_settings problems, vic_batch_share share, int side,
                            vic_error *error) {
    share = scaled_share(share, fmin(1, pow((double)g->sides.sides[0] / side, 2)));
    share.seed = vic_derived_seed(share.seed, side);
    problems.seed = vic_derived_seed(problems.seed, side);
    problems.side = side;
    track *t = &g->tracks[g->track_count++];
    t->side = side;
    t->batch = share.count;
    t->turns = turns_of(g->sides, g->sides.count, side);
    VIC_TRY(vic_network_init_trainable(
        &t->network, trainable, (vic_net_size){side, side, VIC_MAX_TOKENS, t->batch}, true, error));
    VIC_TRY(vic_pool_create(&t->network, &problems, (vic_pool_settings){g->groups, share, 0},
                            &t->pool, error));

    vic_state_array *arrays = g->objective.arrays + g->objective.array_count;
    g->objective.array_count += VIC_POOL_ARRAYS;
    vic_pool_list_state(t->pool, arrays);
    for (int k = 0; k < VIC_POOL_ARRAYS; k++) {
        snprintf(t->array_names[k], sizeof t->array_names[k], "pool%d.%s", side, arrays[k].name);
        arrays[k].name = t->array_names[k];
    }
    return VIC_OK;
}

static vic_status hold_out(general *g, vic_problems_settings problems, vic_error *error) {
    const track *first = &g->tracks[0];
    problems.side = first->side;
    g->held_out_groups = VIC_CLAMP(VIC_CEIL_DIV(HELD_OUT, first->batch), 2, 4);
    vic_batch_share whole = {problems.seed, 0, first->batch, first->batch};
    VIC_TRY(vic_pool_create(&first->network, &problems,
                            (vic_pool_settings){g->held_out_groups, whole, VIC_DEFAULT_MEAN_STEPS},
                            &g->held_out, error));
    for (int group = 0; group < g->held_out_groups; group++)
        VIC_TRY(vic_pool_feed(g->held_out, group, error));
    g->held_out_losses = vic_make_view(g->device, first->batch, 1);
    g->fetched = VIC_NEW(float, 3 * (size_t)first->side * first->side + first->batch);
    return g->held_out_losses.buffer && g->fetched ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

vic_status vic_general_objective_create(const vic_trainable *trainable,
                                        vic_problems_settings training,
                                        vic_problems_settings held_out, vic_batch_share share,
                                        vic_training_sides sides, int groups,
                                        vic_objective **objective, vic_error *error) {
    VIC_AUTO_PTR(general) g = VIC_NEW_ZEROED(general, 1);
    if (!g)
        return VIC_OUT_OF_MEMORY(error);
    g->objective = (vic_objective){.rate = 0.004,
                                   .hopeless_loss = 50,
                                   .feed = feed,
                                   .descend = descend,
                                   .period = groups * sides.count,
                                   .validate = validate,
                                   .free = free_objective};
    g->device = trainable->device;
    g->sides = sides;
    g->groups = groups;
    for (int k = 0; k < sides.count; k++)
        if (!turns_of(sides, k, sides.sides[k]))
            VIC_TRY(add_track(g, trainable, training, share, sides.sides[k], error));
    VIC_TRY(hold_out(g, held_out, error));
    *objective = vic_steal(&g);
    return VIC_OK;
}
