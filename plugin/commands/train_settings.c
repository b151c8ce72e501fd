#include "plugin/commands/train_settings.h"

#include <string.h>

#include "paper/field.h"

#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)
#define DEFAULT_MINUTES 10
#define DEFAULT_PAPER_WIDTH 64

static vic_status read_sides(const vic_setting *given, vic_training_sides *sides,
                             vic_error *error) {
    if (given->count)
        *sides = (vic_training_sides){.count = (int)given->count};
    for (size_t k = 0; k < given->count; k++) {
        int side = sides->sides[k] = (int)given->numbers[k].value;
        if (side % VIC_TRAINING_SIDE_MULTIPLE)
            return REFUSE("--imsize must be a multiple of %d in training, not %d: try %d",
                          VIC_TRAINING_SIDE_MULTIPLE, side,
                          VIC_ROUND_UP(side, VIC_TRAINING_SIDE_MULTIPLE));
    }
    return VIC_OK;
}

/* Changes whatever has been given. */
static vic_status apply_options(const vic_arguments *arguments, vic_training_settings *s,
                                vic_error *error) {
    const bool *given = arguments->given;
    if (given[VIC_P_RECIPE])
        s->design.recipe = vic_choice(arguments, VIC_P_RECIPE);
    if (given[VIC_P_DIRTY_IMAGE])
        s->design.no_dirty_image = !vic_choice(arguments, VIC_P_DIRTY_IMAGE);
    if (given[VIC_P_VISIBILITIES])
        s->design.no_visibilities = !vic_choice(arguments, VIC_P_VISIBILITIES);
    if (given[VIC_P_SEED])
        s->seed = (uint64_t)vic_number(arguments, VIC_P_SEED, 0);
    if (given[VIC_P_TRAINING_STEPS] || given[VIC_P_MINUTES]) {
        s->steps = (uint64_t)vic_number(arguments, VIC_P_TRAINING_STEPS, 0);
        s->seconds = 60 * vic_number(arguments, VIC_P_MINUTES, 0);
    }
    s->design.width = (int)vic_number(arguments, VIC_P_WIDTH, s->design.width);
    s->batch = (int)vic_number(arguments, VIC_P_BATCH, s->batch);
    s->rate = vic_number(arguments, VIC_P_LEARNING_RATE, s->rate);
    return read_sides(&arguments->values[VIC_P_TRAINING_IMSIZE], &s->sides, error);
}

/* The same, but refuses to change what `source` has fixed: its design, or if it is a `whole` run,
   also what the batches follow from. */
static vic_status apply_within(const vic_arguments *arguments, const char *source, bool whole,
                               vic_training_settings *s, vic_error *error) {
    vic_training_settings was = *s;
    VIC_TRY(apply_options(arguments, s, error));
    const struct {
        vic_parameter_id id;
        bool differs;
    } fixed[] = {
        {VIC_P_RECIPE, s->design.recipe != was.design.recipe},
        {VIC_P_WIDTH, s->design.width != was.design.width},
        {VIC_P_DIRTY_IMAGE, s->design.no_dirty_image != was.design.no_dirty_image},
        {VIC_P_VISIBILITIES, s->design.no_visibilities != was.design.no_visibilities},
        {VIC_P_SEED, whole && s->seed != was.seed},
        {VIC_P_BATCH, whole && s->batch != was.batch},
        {VIC_P_TRAINING_IMSIZE, whole && memcmp(&s->sides, &was.sides, sizeof was.sides) != 0},
    };
    for (size_t k = 0; k < VIC_COUNT(fixed); k++)
        if (fixed[k].differs)
            return REFUSE("--%s %s is not that of %s: leave it out",
                          vic_table[fixed[k].id].shown.name, vic_text(arguments, fixed[k].id),
                          source);
    return VIC_OK;
}

static vic_status choose_start(const vic_arguments *arguments, vic_training_settings *s,
                               vic_net_weights **start, vic_error *error) {
    const char *path = vic_text(arguments, VIC_P_FIRST_NETWORK);
    bool is_paper = vic_choice(arguments, VIC_P_RECIPE) == VIC_RECIPE_PAPER;
    s->fine_tunes = path ? strcasecmp(path, "none") != 0 : !is_paper;
    if (s->fine_tunes) {
        VIC_TRY(vic_net_weights_open(path, start, error));
        s->design = (*start)->design;
        vic_paper_field field = {0};
        if (s->design.recipe == VIC_RECIPE_PAPER)
            VIC_TRY(vic_read_paper_field(path, &field, error));
        if (field.side && field.side % VIC_TRAINING_SIDE_MULTIPLE == 0)
            s->sides = (vic_training_sides){{field.side}, 1};
        return apply_within(arguments, path ? path : "the built-in network", false, s, error);
    }
    s->design.width = is_paper ? DEFAULT_PAPER_WIDTH : 0;
    VIC_TRY(apply_options(arguments, s, error));
    VIC_TRY(vic_net_check_design(&s->design, error));
    return vic_net_weights_create(&s->design, s->seed, start, error);
}

vic_status vic_settle_new_training(const vic_arguments *arguments, int ranks,
                                   vic_training_settings *settings, vic_net_weights **start,
                                   vic_error *error) {
    *settings = (vic_training_settings){.ranks = ranks, .seconds = 60 * DEFAULT_MINUTES};
    VIC_TRY(choose_start(arguments, settings, start, error));
    bool is_paper = settings->design.recipe == VIC_RECIPE_PAPER;
    settings->extremes = !is_paper;
    if (!settings->sides.count)
        settings->sides =
            is_paper ? (vic_training_sides){{128}, 1} : (vic_training_sides){{128, 128, 256}, 3};
    if (is_paper && settings->sides.count > 1)
        return REFUSE("the paper recipe trains at one --imsize");
    if (settings->batch % ranks)
        return REFUSE("--batch must be a multiple of the %d ranks, not %d", ranks, settings->batch);
    return VIC_OK;
}

vic_status vic_settle_resumed_training(const vic_arguments *arguments, int ranks,
                                       vic_training_settings *settings, vic_error *error) {
    if (ranks != settings->ranks)
        return REFUSE("the checkpoint is of a run with mpirun -n %d, and this one has %d: use the "
                      "same, or start from its weights with --network",
                      settings->ranks, ranks);
    return apply_within(arguments, "the checkpoint", true, settings, error);
}
