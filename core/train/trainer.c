#include "train/trainer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "net/plan.h"
#include "train/optimiser.h"
#include "train/paper.h"
#include "train/state.h"

enum {
    UNREAD_LOSSES = 32, /* the device runs this many steps before the host looks */
    WARM_UP_STEPS = 200,
    REPORTS = 10,
    YOUNG_LENIENCY = 100, /* times the hopeless loss */
    HELD_OUT_ONE_IN = 20,
    AVERAGE = 0, /* its place among the state's arrays */
    TOTAL = 1,   /* a register */
};

/* Trained weights need only small steps, and smaller ones for a noisier gradient. */
#define FINE_TUNING_SHARE 0.05
#define FULL_BATCH 64.0

/* The held-out problems do not depend on the run's seed, so that runs can be compared. */
#define HELD_OUT_SEED UINT64_MAX

typedef struct {
    const vic_training *training;
    vic_training_record *record;
    const vic_progress *progress;
    vic_device *device;
    vic_trainable trainable;
    vic_objective *objective;
    vic_optimiser optimiser;
    vic_training_state state;
    vic_view losses, unread;
    vic_buffer *registers;
    float *gradients; /* on their way between ranks */

    uint64_t step, reported_step;
    double clock_zero, reported_at, reported_part, report_cost;
} trainer;

static void trainer_free(trainer *t) {
    if (!t)
        return;
    vic_objective_free(t->objective);
    free(t->gradients);
    free(t);
}
VIC_DEFINE_AUTO(trainer)

double vic_training_bytes(const vic_training_settings *settings) {
    const double pool_images = 16 + 9 * settings->groups, weight_copies = 12;
    vic_graph graph;
    vic_parameter_list parameters;
    double floats = 0, batch = (double)settings->batch / settings->ranks;
    const int *sides = settings->sides.sides;
    for (int k = 0; k < settings->sides.count; k++) {
        if (k && sides[k] == sides[k - 1])
            continue;
        double items = VIC_CLAMP(batch * pow((double)sides[0] / sides[k], 2), 1, batch);
        vic_build_graph(&settings->design, sides[k], sides[k], VIC_MAX_TOKENS, &graph);
        floats +=
            items * ((double)vic_plan_training(&graph).total + pool_images * sides[k] * sides[k]);
    }
    vic_build_layers(&settings->design, &graph);
    vic_list_parameters(&graph, &parameters);
    return (floats + weight_copies * (double)parameters.floats) * sizeof(float);
}

static vic_status make_objective(trainer *t, vic_error *error) {
    const vic_training_settings *settings = &t->record->settings;
    vic_problems_settings training = t->training->problems, held_out = training;
    size_t count = training.collection_count;
    VIC_AUTO vic_collection *parts = VIC_NEW(vic_collection, 2 * count + 1);
    if (!parts)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++) {
        parts[k] = parts[count + k] = training.collections[k];
        size_t held = parts[k].count / HELD_OUT_ONE_IN;
        parts[k].count -= held;
        if (held) {
            parts[count + k].pictures += parts[k].count;
            parts[count + k].count = held;
        }
    }
    training.collections = parts;
    held_out.collections = parts + count;
    training.side = held_out.side = settings->sides.sides[0];
    training.seed = vic_derived_seed(settings->seed, 1);
    training.extremes = settings->extremes;
    held_out.seed = HELD_OUT_SEED;
    int own = settings->batch / settings->ranks;
    vic_batch_share share = {vic_derived_seed(settings->seed, 2), own * t->training->ranks.rank,
                             own, settings->batch};
    if (settings->design.recipe == VIC_RECIPE_PAPER)
        return vic_paper_objective_create(&t->trainable, training, held_out, share, &t->objective,
                                          error);
    return vic_general_objective_create(&t->trainable, training, held_out, share, settings->sides,
                                        settings->groups, &t->objective, error);
}

static void list_state(trainer *t) {
    size_t floats = t->trainable.parameters.floats;
    t->state = (vic_training_state){
        .device = t->device,
        .ranks = t->training->ranks,
        .arrays = {[AVERAGE] = {"average", t->optimiser.average, floats},
                   {"weights", t->trainable.weights, floats},
                   {"momentum", t->optimiser.momentum, floats},
                   {"square", t->optimiser.square, floats}},
        .common = 4,
        .count = 4,
    };
    for (int k = 0; k < t->objective->array_count; k++)
        t->state.arrays[t->state.count++] = t->objective->arrays[k];
}

static vic_status set_up(trainer *t, vic_error *error) {
    const vic_training *training = t->training;
    vic_training_settings *settings = &t->record->settings;
    VIC_AUTO_PTR(vic_net_weights) blank = NULL;
    if (!training->start)
        VIC_TRY(vic_net_weights_create(&settings->design, 0, &blank, error));
    VIC_TRY(vic_trainable_init(&t->trainable, t->device, blank ? blank : training->start, error));
    VIC_TRY(make_objective(t, error));
    VIC_TRY(vic_optimiser_init(&t->optimiser, &t->trainable, error));
    t->losses = vic_make_view(t->device, settings->batch, 1);
    t->unread = vic_make_view(t->device, UNREAD_LOSSES, 1);
    t->registers = t->device->make_buffer(t->device, sizeof(double) * VIC_REGISTER_COUNT);
    t->gradients = VIC_NEW(float, settings->ranks > 1 ? t->trainable.parameters.floats : 1);
    if (!t->losses.buffer || !t->unread.buffer || !t->registers || !t->gradients)
        return VIC_OUT_OF_MEMORY(error);
    list_state(t);
    if (training->checkpoint) {
        VIC_TRY(vic_restore_state(&t->state, training->checkpoint, error));
        vic_trainable_refresh(&t->trainable);
    }
    double fine_share = FINE_TUNING_SHARE * sqrt(fmin(1, settings->batch / FULL_BATCH));
    if (!settings->rate)
        settings->rate = t->objective->rate * (settings->fine_tunes ? fine_share : 1);
    t->step = t->reported_step = t->record->history.steps;
    return VIC_OK;
}

static double part_done(const trainer *t) {
    const vic_training_settings *settings = &t->record->settings;
    return fmax(settings->steps ? (double)t->step / (double)settings->steps : 0,
                settings->seconds ? t->record->seconds / settings->seconds : 0);
}

/* The rate rises, holds until 30% of the run, and then falls evenly to a hundredth. A short run
   warms up within its first tenth. */
static double rate_now(const trainer *t) {
    double part = part_done(t);
    double warmth = fmin(1, fmax(((double)t->step + 1) / WARM_UP_STEPS, 10 * part));
    return t->record->settings.rate * warmth * VIC_CLAMP((1 - part) / 0.7, 0.01, 1);
}

typedef struct {
    const trainer *trainer;
    vic_buffer *registers; /* tells it from any other that had its address */
    uint64_t step;
} descent;

static void descend(const void *context) {
    const descent *d = context;
    const trainer *t = d->trainer;
    int items = t->objective->descend(t->objective, d->step, t->losses);
    VIC_MAP(t->device, 1, items, t->registers, train_mean, {t->losses}, .sum = TOTAL);
}

static vic_status take_step(trainer *t, vic_error *error) {
    vic_device *device = t->device;
    int period = t->objective->period;
    VIC_TRY(t->objective->feed(t->objective, t->step, error));
    descent context = {t, t->registers, period ? t->step % period : t->step};
    if (period)
        device->repeat(device, descend, &context, sizeof context);
    else
        descend(&context);
    VIC_MAP(device, 1, 1, t->registers, step_store,
            {vic_item_view(t->unread, (int)(t->step - t->record->history.steps))},
            .constants = {1.0f / (float)t->training->ranks.count}, .scalars = {TOTAL});
    if (t->training->ranks.count > 1) {
        size_t floats = t->trainable.parameters.floats;
        vic_download(device, t->gradients, t->trainable.gradients, floats);
        vic_sum_over_ranks(t->training->ranks, t->gradients, floats);
        vic_upload(device, t->trainable.gradients, t->gradients, floats);
    }
    vic_optimiser_step(&t->optimiser, t->step, rate_now(t));
    t->step++;
    return VIC_OK;
}

static vic_status diverged(const trainer *t, double loss, vic_error *error) {
    return VIC_FAIL(error, VIC_DIVERGED,
                    "training diverged: the loss was %.3g at step %" PRIu64
                    ", with a peak learning rate of %.3g",
                    fabs(loss), t->step, t->record->settings.rate);
}

static vic_status read_losses(trainer *t, vic_error *error) {
    vic_history *history = &t->record->history;
    float losses[UNREAD_LOSSES];
    int count = (int)(t->step - history->steps);
    if (!count)
        return VIC_OK;
    vic_download(t->device, losses, t->unread, count);
    VIC_TRY(t->device->finish(t->device, error));
    vic_sum_over_ranks(t->training->ranks, losses, count);
    for (int k = 0; k < count; k++)
        vic_history_add(history, losses[k],
                        t->objective->hopeless_loss *
                            (vic_training_is_young(t->record) ? YOUNG_LENIENCY : 1));
    return vic_history_has_diverged(history) ? diverged(t, losses[count - 1], error) : VIC_OK;
}

static vic_status validate(trainer *t, double *loss, vic_error *error) {
    vic_validation result = {0};
    vic_optimiser_swap(&t->optimiser);
    VIC_TRY(t->objective->validate(t->objective, &result, error));
    vic_optimiser_swap(&t->optimiser);
    if (!isfinite((float)result.loss))
        return diverged(t, result.loss, error);
    vic_history *history = &t->record->history;
    vic_history_add_validation(history, result.loss);
    char training[32] = "";
    if (t->step > t->reported_step)
        snprintf(training, sizeof training, "loss %.3f; ",
                 vic_history_mean(history, t->reported_step, t->step));
    vic_note(t->progress, "step %" PRIu64 ": %sheld-out loss %.3f%s%s", t->step, training,
             result.loss, *result.remark ? ", " : "", result.remark);
    t->reported_step = t->step;
    *loss = result.loss;
    return VIC_OK;
}

static vic_status save(const trainer *t, vic_error *error) {
    vic_named_array arrays[VIC_MAX_CHECKPOINT_ARRAYS];
    VIC_AUTO float *values = NULL;
    VIC_TRY(vic_gather_state(&t->state, arrays, &values, error));
    if (t->training->ranks.rank)
        return VIC_OK;
    vic_net_weights average = {t->trainable.design, t->trainable.parameters,
                               (float *)arrays[AVERAGE].values};
    vic_snapshot snapshot = {
        t->record, &average, arrays, t->state.count, t->objective->notes, t->objective->note_count};
    return t->training->save(t->training->context, &snapshot, error);
}

static bool last_loss_is_sound(const trainer *t) {
    return !(t->record->history.failures & 1);
}

/* Weights that may be diverging do not replace the last checkpoint. */
static vic_status report(trainer *t, vic_error *error) {
    double began = vic_seconds(), loss;
    VIC_TRY(read_losses(t, error));
    VIC_TRY(validate(t, &loss, error));
    bool ends = part_done(t) >= 1, sound = loss < t->objective->hopeless_loss;
    if (ends && !sound && !vic_training_is_young(t->record))
        return diverged(t, loss, error);
    if (t->step && (ends || (sound && last_loss_is_sound(t))))
        VIC_TRY(save(t, error));
    t->reported_at = vic_seconds();
    t->reported_part = part_done(t);
    t->report_cost = t->reported_at - began;
    return VIC_OK;
}

/* At each tenth of the run, as long as that takes no more than a tenth of the time. */
static bool report_is_due(const trainer *t) {
    double since = vic_seconds() - t->reported_at;
    return since >= t->training->save_seconds ||
           ((int)(REPORTS * part_done(t)) > (int)(REPORTS * t->reported_part) &&
            since > REPORTS * t->report_cost);
}

typedef struct {
    float seconds, cancels, reports;
} decision;

/* Rank 0 keeps the time for all. */
static decision decide(trainer *t, vic_error *error) {
    bool leads = t->training->ranks.rank == 0;
    float votes[] = {leads ? (float)(vic_seconds() - t->clock_zero) : 0,
                     vic_advance(t->progress, "training", fmin(1, part_done(t)), error) != VIC_OK,
                     leads && report_is_due(t)};
    vic_sum_over_ranks(t->training->ranks, votes, VIC_COUNT(votes));
    return (decision){votes[0], votes[1], votes[2]};
}

static vic_status run(trainer *t, vic_error *error) {
    t->reported_at = vic_seconds();
    t->reported_part = part_done(t);
    if (!t->step)
        VIC_TRY(report(t, error));
    t->clock_zero = vic_seconds() - t->record->seconds;
    while (part_done(t) < 1) {
        VIC_TRY(take_step(t, error));
        if (t->step - t->record->history.steps == UNREAD_LOSSES)
            VIC_TRY(read_losses(t, error));
        decision next = decide(t, error);
        t->record->seconds = next.seconds;
        if (next.cancels) {
            VIC_TRY(read_losses(t, error));
            if (last_loss_is_sound(t))
                VIC_TRY(save(t, error));
            /* The first rank to exit has the rest killed, so all wait for the save. */
            vic_sum_over_ranks(t->training->ranks, &(float){0}, 1);
            return VIC_FAIL(error, VIC_CANCELLED, "stopped after step %" PRIu64, t->step);
        }
        if (next.reports && part_done(t) < 1)
            VIC_TRY(report(t, error));
    }
    return report(t, error);
}

vic_status vic_train(const vic_training *training, vic_training_record *record,
                     const vic_progress *progress, vic_error *error) {
    double needed = vic_training_bytes(&record->settings);
    double available = (double)training->device->free_memory(training->device);
    if (needed > available)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "a batch of %d needs %.1f GB, and the %s has %.1f GB: use a smaller one",
                        record->settings.batch, needed / 1e9, training->device->name,
                        available / 1e9);
    VIC_AUTO_PTR(trainer) t = VIC_NEW_ZEROED(trainer, 1);
    if (!t)
        return VIC_OUT_OF_MEMORY(error);
    t->training = training;
    t->record = record;
    t->progress = progress;
    t->device = training->device;
    VIC_TRY(set_up(t, error));
    return run(t, error);
}
