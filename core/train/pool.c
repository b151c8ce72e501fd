#include "train/pool.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "device/train_formulas.h"

enum {
    SD_SUM = 1,
    SD_SQUARES,
    SD_PEAK,
    SD_LOGARITHMS,
    X_SQUARES,
    LOSS,
};

/* A place in a group, which one chain after another takes. Rounds count the group's visits. */
typedef struct {
    uint64_t chains_begun, end_round;
} slot;

/* A problem that is drawn ahead of the visit at which it is due. */
typedef struct {
    uint64_t visit;
    int item, mean_steps, sample_steps;
    bool begins; /* otherwise its chain is part-way along, in a restored state */
    vic_uv_tokens uv;
} arrival;

struct vic_pool {
    vic_pool_settings settings;
    vic_chains chains; /* of all the groups */
    vic_view truth, course;
    vic_buffer *registers;

    vic_problems *problems;
    uint8_t *token_of_cell;
    slot *slots;
    uint64_t planned; /* the first visit that is not */
    int arrival_count, next_arrival;
    arrival *arrivals;
    uint64_t *indices;
    vic_training_problem *drawn;
    float *drawn_pixels;
};

static int slot_count(const vic_pool *pool) {
    return pool->settings.groups * pool->settings.share.count;
}

static bool make_host_side(vic_pool *pool) {
    size_t most = 2 * (size_t)pool->settings.share.count, pixels = pool->chains.pixels;
    pool->token_of_cell = vic_label_uv_cells(pool->chains.nx, pool->chains.ny);
    pool->slots = VIC_NEW_ZEROED(slot, slot_count(pool));
    pool->arrivals = VIC_NEW(arrival, most);
    pool->indices = VIC_NEW(uint64_t, most);
    pool->drawn = VIC_NEW(vic_training_problem, most);
    pool->drawn_pixels = VIC_NEW(float, most * 6 * pixels);
    if (!pool->token_of_cell || !pool->slots || !pool->arrivals || !pool->indices || !pool->drawn ||
        !pool->drawn_pixels)
        return false;
    for (size_t k = 0; k < most; k++) {
        float *own = pool->drawn_pixels + k * 6 * pixels;
        pool->drawn[k] =
            (vic_training_problem){.truth = own, .dirty = own + pixels, .psf = own + 2 * pixels};
    }
    return true;
}

static bool make_device_side(vic_pool *pool) {
    vic_device *device = pool->chains.device;
    pool->truth = vic_make_view(device, slot_count(pool), pool->chains.pixels);
    pool->course = vic_make_view(device, slot_count(pool), VIC_COURSE_FLOATS);
    pool->registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT *
                                                      pool->settings.share.count);
    if (!pool->truth.buffer || !pool->course.buffer || !pool->registers)
        return false;
    vic_state_array state[VIC_POOL_ARRAYS];
    vic_pool_list_state(pool, state);
    for (int k = 0; k < VIC_POOL_ARRAYS; k++)
        vic_fill(device, 1, state[k].values, 0, state[k].count);
    return true;
}

vic_status vic_pool_create(const vic_network *network, const vic_problems_settings *problems,
                           vic_pool_settings settings, vic_pool **pool, vic_error *error) {
    VIC_AUTO_PTR(vic_pool) made = VIC_NEW_ZEROED(vic_pool, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    made->settings = settings;
    VIC_TRY(vic_problems_create(problems, &made->problems, error));
    VIC_TRY(vic_chains_init_separate(&made->chains, network, slot_count(made), settings.share.count,
                                     error));
    if (!make_host_side(made) || !make_device_side(made))
        return VIC_OUT_OF_MEMORY(error);
    *pool = vic_steal(&made);
    return VIC_OK;
}

void vic_pool_free(vic_pool *pool) {
    if (!pool)
        return;
    vic_problems_free(pool->problems);
    free(pool->token_of_cell);
    free(pool->slots);
    free(pool->arrivals);
    free(pool->indices);
    free(pool->drawn);
    free(pool->drawn_pixels);
    free(pool);
}

void vic_pool_list_state(const vic_pool *pool, vic_state_array arrays[VIC_POOL_ARRAYS]) {
    size_t slots = slot_count(pool), pixels = slots * pool->chains.pixels;
    arrays[0] = (vic_state_array){"x", pool->chains.x, pixels};
    arrays[1] = (vic_state_array){"sd", pool->chains.sd, pixels};
    arrays[2] = (vic_state_array){"noisy", pool->chains.noisy, pixels};
    arrays[3] = (vic_state_array){"course", pool->course, slots * VIC_COURSE_FLOATS};
}

/* Every chain takes 6 to 18 steps towards the mean, and half of them 8 to 27 more as a sample. */
static void draw_length(const vic_pool *pool, uint64_t index, arrival *chain) {
    vic_random_key key = {.seed = pool->settings.share.seed};
    if (pool->settings.fixed_steps) {
        chain->mean_steps = pool->settings.fixed_steps;
        chain->sample_steps = 0;
        return;
    }
    philox4x32_ctr_t bits = vic_random_bits(key, index);
    chain->mean_steps = 6 + (int)(13 * vic_open_unit(bits.v[0]));
    chain->sample_steps = bits.v[1] % 2 ? 8 + (int)(20 * vic_open_unit(bits.v[2])) : 0;
}

static void plan_visit(vic_pool *pool, uint64_t visit) {
    vic_batch_share share = pool->settings.share;
    uint64_t groups = pool->settings.groups, group = visit % groups, round = visit / groups;
    for (int item = 0; item < share.count; item++) {
        slot *place = &pool->slots[group * share.count + item];
        if (place->end_round > round)
            continue;
        arrival *chain = &pool->arrivals[pool->arrival_count];
        uint64_t *index = &pool->indices[pool->arrival_count++];
        chain->visit = visit;
        chain->item = item;
        do {
            *index = (place->chains_begun++ * groups + group) * share.total + share.first + item;
            draw_length(pool, *index, chain);
            chain->begins = place->end_round == round;
            place->end_round += chain->mean_steps + chain->sample_steps;
        } while (place->end_round <= round);
    }
}

static vic_kernel psf_of(const vic_pool *pool, int k) {
    return (vic_kernel){pool->drawn[k].psf, 2 * pool->chains.nx, 2 * pool->chains.ny};
}

/* Only a few chains end at each visit, so a batch's worth is drawn at once, for the threads' sake.
 */
static vic_status draw_ahead(vic_pool *pool, uint64_t visit, vic_error *error) {
    pool->arrival_count = pool->next_arrival = 0;
    for (pool->planned = visit; pool->arrival_count < pool->settings.share.count; pool->planned++)
        plan_visit(pool, pool->planned);
    vic_draw_listed_problems(pool->problems, pool->indices, pool->arrival_count, pool->drawn);
    int failures = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : failures)
    for (int k = 0; k < pool->arrival_count; k++) {
        vic_error out_of_memory;
        failures += vic_make_uv_tokens(psf_of(pool, k), pool->token_of_cell, &pool->arrivals[k].uv,
                                       &out_of_memory) != VIC_OK;
    }
    return failures ? VIC_OUT_OF_MEMORY(error) : VIC_OK;
}

static void load(const vic_pool *pool, int k) {
    const arrival *chain = &pool->arrivals[k];
    const vic_training_problem *problem = &pool->drawn[k];
    const vic_chains *chains = &pool->chains;
    int groups = pool->settings.groups;
    int at = (int)(chain->visit % groups) * pool->settings.share.count + chain->item;
    vic_chains_pose(chains, at, problem->dirty, psf_of(pool, k), &chain->uv, problem->prior);
    vic_upload(chains->device, vic_item_view(pool->truth, at), problem->truth, chains->pixels);
    if (!chain->begins)
        return;
    double dirty_rms = vic_rms(problem->dirty, chains->pixels);
    float course[VIC_COURSE_FLOATS] = {
        [VIC_COURSE_MEAN_STEPS] = (float)chain->mean_steps,
        [VIC_COURSE_SAMPLE_STEPS] = (float)chain->sample_steps,
        [VIC_COURSE_PSF_NORM] = chain->uv.psf_norm,
        [VIC_COURSE_FIRST_SD] = vic_first_sd((float)dirty_rms, chain->uv.psf_norm),
        [VIC_COURSE_BOUND] = (float)(100 * (vic_rms(problem->truth, chains->pixels) + dirty_rms)),
        [VIC_COURSE_RESTART] = 1,
        [VIC_COURSE_DRAWS] = (float)(chain->visit / groups % (1 << 23)),
    };
    vic_upload(chains->device, vic_item_view(pool->course, at), course, VIC_COURSE_FLOATS);
}

vic_status vic_pool_feed(vic_pool *pool, uint64_t visit, vic_error *error) {
    if (visit >= pool->planned)
        VIC_TRY(draw_ahead(pool, visit, error));
    while (pool->next_arrival < pool->arrival_count &&
           pool->arrivals[pool->next_arrival].visit == visit)
        load(pool, pool->next_arrival++);
    return VIC_OK;
}

static vic_view of_group(const vic_pool *pool, vic_view view, int group) {
    return vic_view_from(view, group * pool->settings.share.count);
}

vic_pool_images vic_pool_images_of(const vic_pool *pool, int group) {
    return (vic_pool_images){of_group(pool, pool->chains.x, group),
                             of_group(pool, pool->chains.sd, group),
                             of_group(pool, pool->truth, group)};
}

static vic_view entry(vic_view course, int position) {
    course.offset += position;
    return course;
}

void vic_pool_rewind(const vic_pool *pool, int group) {
    vic_view course = of_group(pool, pool->course, group);
    int batch = pool->settings.share.count;
    vic_fill(pool->chains.device, batch, entry(course, VIC_COURSE_RESTART), 1, 1);
    vic_fill(pool->chains.device, batch, entry(course, VIC_COURSE_TAKEN), 0, 1);
}

#define MAP_ONE(registers, ...) VIC_MAP(c.device, batch, 1, registers, __VA_ARGS__)
#define MAP(...) VIC_MAP(c.device, batch, c.pixels, pool->registers, __VA_ARGS__)

void vic_pool_step(const vic_pool *pool, int group, vic_view losses) {
    vic_batch_share share = pool->settings.share;
    int batch = share.count;
    vic_chains c = vic_chains_from(&pool->chains, group * batch);
    vic_view truth = of_group(pool, pool->truth, group);
    vic_view course = of_group(pool, pool->course, group);
    float pixels = (float)c.pixels;

    MAP(train_restart, {c.x, c.sd, c.noisy, course});
    MAP_ONE(c.registers, train_level, {course}, .sum = VIC_CHAIN_PRECISION,
            .largest = VIC_CHAIN_STEPS_TAKEN);
    MAP_ONE(c.registers, train_sum, {entry(course, VIC_COURSE_PSF_NORM)},
            .sum = VIC_CHAIN_PSF_NORM);
    vic_chains_solve(&c, batch);
    vic_chains_correct(&c, batch);

    MAP(train_sum, {c.sd}, .sum = SD_SUM);
    MAP(train_loss, {c.network.output_gradient, c.network.output, c.x, c.sd, truth, c.s, course},
        .constants = {1 / (pixels * (float)batch)}, .scalars = {SD_SUM}, .sum = LOSS);
    MAP_ONE(pool->registers, step_store, {losses}, .constants = {1 / pixels}, .scalars = {LOSS});

    MAP(train_squares, {c.x}, .sum = X_SQUARES);
    MAP(train_squares, {c.sd}, .sum = SD_SQUARES, .largest = SD_PEAK);
    MAP(train_logarithms, {c.sd}, .sum = SD_LOGARITHMS);
    MAP_ONE(pool->registers, train_advance, {course}, .constants = {pixels},
            .scalars = {X_SQUARES, SD_SQUARES, SD_PEAK, SD_LOGARITHMS});
    /* Chain 0 of the seed is draw_length's. */
    MAP(train_diffuse, {c.noisy, truth, course},
        .key = {share.seed, 1 + group * share.total + share.first, 0});
    /* A lost chain may hold NaNs, and a checkpoint may not. */
    MAP(train_restart, {c.x, c.sd, c.noisy, course});
}
