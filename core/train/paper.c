#include "train/paper.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "paper/examples.h"
#include "paper/field.h"
#include "paper/schedule.h"
#include "simulate/dice.h"
#include "simulate/streams.h"

enum {
    HELD_OUT = 32,
    SQUARES = 1, /* a register */
};

typedef struct {
    vic_examples *examples;
    uint64_t seed;
} example_run;

typedef struct {
    vic_objective objective;
    vic_field_text field_text;
    vic_batch_share share;
    example_run training, held_out;
    size_t pixels, token_floats;

    vic_example_batch batch; /* on the host, as are the timesteps */
    vic_timestep *timesteps;

    vic_network network;
    vic_paper_inputs inputs;
    vic_view clean, noise, held_out_losses;
    vic_buffer *registers;
} paper;

static void paper_free(paper *p) {
    if (!p)
        return;
    vic_examples_free(p->training.examples);
    vic_examples_free(p->held_out.examples);
    free(p->batch.clean);
    free(p->batch.dirty);
    free(p->batch.tokens);
    free(p->timesteps);
    free(p);
}
VIC_DEFINE_AUTO(paper)

static void free_objective(vic_objective *objective) {
    paper_free((paper *)objective);
}

/* The timesteps are already chosen. */
static vic_status upload_examples(const paper *p, example_run run, uint64_t first, int count,
                                  vic_error *error) {
    vic_device *device = p->network.device;
    VIC_TRY(vic_draw_examples(run.examples, run.seed, first, count, p->batch, error));
    vic_upload(device, p->clean, p->batch.clean, count * p->pixels);
    vic_upload(device, p->inputs.dirty, p->batch.dirty, count * p->pixels);
    vic_upload(device, p->inputs.tokens, (const float *)p->batch.tokens, count * p->token_floats);
    vic_upload(device, p->inputs.timesteps, (const float *)p->timesteps,
               (size_t)count * VIC_TIMESTEP_FLOATS);
    return VIC_OK;
}

/* Leaves the gradient of the mean loss at the network's output. */
static void find_losses(const paper *p, uint64_t seed, int first, int count, vic_view losses) {
    vic_device *device = p->network.device;
    float per_pixel = 1 / (float)p->pixels;
    VIC_MAP(device, count, p->pixels, NULL, paper_diffuse,
            {p->inputs.noisy, p->noise, p->clean, vic_level_view(p->inputs.timesteps)},
            .key = {seed, VIC_STREAM_PAPER_NOISE + first});
    vic_estimate_noise(&p->network, count, &p->inputs);
    VIC_MAP(device, count, p->pixels, p->registers, paper_loss,
            {p->network.output_gradient, p->network.output, p->noise},
            .constants = {per_pixel / (float)count}, .sum = SQUARES);
    VIC_MAP(device, count, 1, p->registers, step_store, {losses}, .constants = {per_pixel},
            .scalars = {SQUARES});
}

static vic_status feed(vic_objective *objective, uint64_t step, vic_error *error) {
    const paper *p = (paper *)objective;
    uint64_t first = step * p->share.total + p->share.first;
    for (int k = 0; k < p->share.count; k++) {
        vic_dice dice = vic_dice_for(p->share.seed, VIC_STREAM_PAPER_TIMES, first + k);
        int t = 1 + (int)vic_pick(&dice, VIC_PAPER_TIMESTEPS);
        p->timesteps[k] = vic_timestep_at(t, t - 1, (uint32_t)step);
    }
    return upload_examples(p, p->training, first, p->share.count, error);
}

static int descend(vic_objective *objective, uint64_t step, vic_view losses) {
    (void)step;
    const paper *p = (paper *)objective;
    find_losses(p, p->share.seed, p->share.first, p->share.count, losses);
    vic_network_backward(&p->network, p->share.count);
    return p->share.count;
}

/* The held-out examples have their timesteps spread evenly, in order. */
static vic_status validate(vic_objective *objective, vic_validation *result, vic_error *error) {
    const paper *p = (paper *)objective;
    vic_device *device = p->network.device;
    float losses[HELD_OUT];
    for (int first = 0; first < HELD_OUT; first += p->share.count) {
        int count = VIC_MIN(p->share.count, HELD_OUT - first);
        for (int k = 0; k < count; k++) {
            int t = (int)((first + k + 0.5) / HELD_OUT * VIC_PAPER_TIMESTEPS);
            p->timesteps[k] = vic_timestep_at(t, t - 1, 0);
        }
        VIC_TRY(upload_examples(p, p->held_out, first, count, error));
        find_losses(p, p->held_out.seed, first, count, p->held_out_losses);
        vic_download(device, losses + first, p->held_out_losses, count);
    }
    size_t quarter = HELD_OUT / 4;
    result->loss = vic_sum(losses, HELD_OUT) / HELD_OUT;
    snprintf(result->remark, sizeof result->remark, "%.3g up to t = 250, %.3g from t = 750",
             vic_sum(losses, quarter) / quarter, vic_sum(losses + 3 * quarter, quarter) / quarter);
    return device->finish(device, error);
}

static bool make_room(paper *p) {
    vic_device *device = p->network.device;
    int count = p->share.count;
    p->batch = (vic_example_batch){VIC_NEW(float, count * p->pixels),
        VIC_NEW(float, count * p->pixels), vic_alloc(count * p->token_floats, sizeof(float))};
    p->timesteps = VIC_NEW(vic_timestep, count);
    p->registers = device->make_buffer(device, sizeof(double[VIC_REGISTER_COUNT]) * count);
    bool made = p->batch.clean && p->batch.dirty && p->batch.tokens && p->timesteps && p->registers;
    const struct {
        vic_view *view;
        size_t floats;
    } views[] = {{&p->clean, p->pixels},
                 {&p->noise, p->pixels},
                 {&p->inputs.noisy, p->pixels},
                 {&p->inputs.dirty, p->pixels},
                 {&p->inputs.tokens, p->token_floats},
                 {&p->inputs.timesteps, VIC_TIMESTEP_FLOATS},
                 {&p->held_out_losses, 1}};
    for (size_t i = 0; made && i < VIC_COUNT(views); i++) {
        *views[i].view = vic_make_view(device, count, views[i].floats);
        made = views[i].view->buffer;
    }
    return made;
}

vic_status vic_paper_objective_create(const vic_trainable *trainable,
                                      vic_problems_settings training,
                                      vic_problems_settings held_out, vic_batch_share share,
                                      vic_objective **objective, vic_error *error) {
    VIC_AUTO_PTR(paper) p = VIC_NEW(paper, 1);
    if (!p)
        return VIC_OUT_OF_MEMORY(error);
    *p = (paper){{.rate = 0.004,
                  .hopeless_loss = 10, /* estimating no noise at all gives 1 */
                  .note_count = VIC_FIELD_NOTES,
                  .feed = feed,
                  .descend = descend,
                  .period = 1,
                  .validate = validate,
                  .free = free_objective},
                 .share = share,
                 .training.seed = training.seed,
                 .held_out.seed = held_out.seed};
    VIC_TRY(vic_examples_create(&training, &p->training.examples, error));
    VIC_TRY(vic_examples_create(&held_out, &p->held_out.examples, error));
    vic_geometry geometry = vic_examples_geometry(p->training.examples);
    const vic_tokeniser *tokeniser = vic_examples_tokeniser(p->training.examples);
    vic_paper_field field = {geometry.nx, 1 / (geometry.cell_x * tokeniser->longest)};
    vic_describe_paper_field(field, &p->field_text, p->objective.notes);
    p->pixels = vic_pixel_count(geometry);
    p->token_floats = (size_t)tokeniser->token_count * VIC_PAPER_TOKEN_FEATURES;
    vic_net_size size = {geometry.nx, geometry.ny, tokeniser->token_count, share.count};
    VIC_TRY(vic_network_init_trainable(&p->network, trainable, size, true, error));
    if (!make_room(p))
        return VIC_OUT_OF_MEMORY(error);
    *objective = vic_steal(&p);
    return VIC_OK;
}
