#include "diffusion/chain.h"

#include <string.h>

enum {
    STEP_ITERATIONS = 16,
    EXACT_ITERATIONS = 8, /* each of which passes over the visibilities */
    /* The network judges the residual against its rms, and was trained on small images. Averaged
       over a wide, mostly empty field, that rms would make the residual near a source look like
       more emission. So it is taken in the worst window of 512 pixels. */
    RESIDUAL_WINDOW_TILES = 512 / VIC_POWER_TILE,
};

enum {
    PRECISION = VIC_CHAIN_PRECISION,
    STEPS_TAKEN = VIC_CHAIN_STEPS_TAKEN,
    PSF_NORM = VIC_CHAIN_PSF_NORM,
    SD_SQUARES = VIC_CHAIN_FIRST_FREE,
    LEFT_POWER,
    DIRTY_SQUARES,
};

#define MAP_OVER(count, ...) VIC_MAP(chains->device, batch, count, chains->registers, __VA_ARGS__)
#define MAP(...) MAP_OVER(chains->pixels, __VA_ARGS__)

/* For `count` chains on `problems` problems. */
static bool make_images(vic_chains *chains, int count, int problems) {
    vic_device *device = chains->device;
    int items = chains->most_items;
    const struct {
        vic_view *view;
        int batch;
        size_t count;
    } wanted[] = {
        {&chains->allowed, 1, chains->pixels},
        {&chains->dirty, problems, chains->pixels},
        {&chains->tokens, problems, (size_t)VIC_MAX_TOKENS * VIC_TOKEN_FEATURES},
        {&chains->scalars, problems, VIC_SCALAR_FEATURES},
        {&chains->noise_power, problems, VIC_MAX_TOKENS},
        {&chains->x, count, chains->pixels},
        {&chains->sd, count, chains->pixels},
        {&chains->noisy, count, chains->pixels},
        {&chains->left, items, chains->pixels},
        {&chains->residual, items, chains->pixels},
        {&chains->s, items, chains->pixels},
        {&chains->d, items, chains->pixels},
        {&chains->dirty_power, VIC_MIN(problems, items), VIC_MAX_TOKENS},
        {&chains->left_power, items, VIC_MAX_TOKENS},
    };
    for (size_t k = 0; k < VIC_COUNT(wanted); k++) {
        *wanted[k].view = vic_make_view(device, wanted[k].batch, wanted[k].count);
        if (!wanted[k].view->buffer)
            return false;
    }
    chains->registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT * items);
    return chains->registers;
}

/* All but the network, the mask and the problems. */
static vic_status make_chains(vic_chains *chains, vic_kernel psf, const uint8_t *token_of_cell,
                              int count, int problems, vic_error *error) {
    vic_device *device = chains->device;
    int nx = chains->nx = psf.nx / 2, ny = chains->ny = psf.ny / 2;
    chains->pixels = (size_t)nx * ny;
    if (!token_of_cell || !psf.values)
        return VIC_OUT_OF_MEMORY(error);
    chains->binner = device->make_binner(device, nx, ny, token_of_cell, VIC_MAX_TOKENS);
    vic_device_convolver *convolver = device->make_convolver(device, nx, ny, psf);
    if (!chains->binner || !convolver || !make_images(chains, count, problems) ||
        !vic_solver_init(&chains->solver, device, convolver, chains->pixels, chains->most_items))
        return VIC_OUT_OF_MEMORY(error);
    return VIC_OK;
}

static vic_status upload_mask(const vic_chains *chains, const uint8_t *mask, vic_error *error) {
    VIC_AUTO float *allowed = VIC_NEW(float, chains->pixels);
    if (!allowed)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < chains->pixels; i++)
        allowed[i] = !mask || mask[i];
    vic_upload(chains->device, chains->allowed, allowed, chains->pixels);
    return VIC_OK;
}

static void upload_sky(const vic_chains *chains, int chain, vic_sky_prior sky) {
    vic_view switches = vic_item_view(chains->scalars, chain);
    switches.offset += VIC_CHANGING_SCALARS + 1;
    vic_upload(chains->device, switches, (float[]){sky == VIC_SKY_SIGNED, sky == VIC_SKY_FILLED},
               2);
}

void vic_chains_set_sky(const vic_chains *chains, vic_sky_prior sky) {
    upload_sky(chains, 0, sky);
}

/* The network's inputs that stay the same for the whole problem. */
static void upload_coverage(const vic_chains *chains, int chain, const vic_uv_tokens *uv,
                            vic_sky_prior sky) {
    vic_device *device = chains->device;
    float scalars[VIC_SCALAR_FEATURES] = {[VIC_CHANGING_SCALARS] = logf(uv->psf_norm) - 1.5f};
    memcpy(scalars + VIC_SCALAR_FEATURES - VIC_UV_RINGS, uv->ring_density, sizeof uv->ring_density);
    vic_upload(device, vic_item_view(chains->scalars, chain), scalars, VIC_SCALAR_FEATURES);
    upload_sky(chains, chain, sky);
    vic_upload(device, vic_item_view(chains->tokens, chain), (const float *)uv->tokens,
               sizeof uv->tokens / sizeof(float));
    vic_upload(device, vic_item_view(chains->noise_power, chain), uv->noise_power, VIC_MAX_TOKENS);
}

vic_status vic_chains_init(vic_chains *chains, vic_device *device, const vic_net_weights *weights,
                           vic_kernel psf, const uint8_t *mask, vic_sky_prior sky, int most_items,
                           vic_error *error) {
    *chains = (vic_chains){.device = device, .most_items = most_items, .window.psf = psf};
    VIC_AUTO uint8_t *token_of_cell = vic_label_uv_cells(psf.nx / 2, psf.ny / 2);
    VIC_TRY(make_chains(chains, psf, token_of_cell, most_items, 1, error));
    vic_net_size size = {chains->nx, chains->ny, VIC_MAX_TOKENS, most_items};
    VIC_TRY(vic_patchwork_init(&chains->patchwork, &chains->network, device, weights, size, error));
    vic_uv_tokens uv;
    VIC_TRY(vic_make_uv_tokens(psf, token_of_cell, &uv, error));
    upload_coverage(chains, 0, &uv, sky);
    chains->psf_norm = uv.psf_norm;
    VIC_MAP(device, most_items, 1, chains->registers, step_set, {{0}}, .constants = {uv.psf_norm},
            .sum = PSF_NORM);
    return upload_mask(chains, mask, error);
}

vic_status vic_chains_init_separate(vic_chains *chains, const vic_network *network, int count,
                                    int most_items, vic_error *error) {
    vic_device *device = network->device;
    *chains = (vic_chains){.device = device, .most_items = most_items, .network = *network};
    vic_tensor_shape shape = network->graph.nodes[network->graph.images].shape;
    VIC_AUTO uint8_t *token_of_cell = vic_label_uv_cells(shape.nx, shape.ny);
    VIC_AUTO float *blank = VIC_NEW_ZEROED(float, (size_t)4 * shape.nx * shape.ny);
    VIC_TRY(make_chains(chains, (vic_kernel){blank, 2 * shape.nx, 2 * shape.ny}, token_of_cell,
                        count, count, error));
    chains->solver.transfers =
        vic_make_view(device, count, device->transfer_floats(device, chains->solver.psf));
    if (!chains->solver.transfers.buffer)
        return VIC_OUT_OF_MEMORY(error);
    return upload_mask(chains, NULL, error);
}

void vic_chains_pose(const vic_chains *chains, int chain, const float *dirty, vic_kernel psf,
                     const vic_uv_tokens *uv, vic_sky_prior sky) {
    vic_upload(chains->device, vic_item_view(chains->dirty, chain), dirty, chains->pixels);
    chains->device->transform_kernel(chains->device, chains->solver.psf, psf,
                                     vic_item_view(chains->solver.transfers, chain));
    upload_coverage(chains, chain, uv, sky);
}

vic_chains vic_chains_from(const vic_chains *chains, int first) {
    vic_chains c = *chains;
    vic_view *own[] = {&c.dirty, &c.tokens,           &c.scalars, &c.noise_power, &c.x, &c.sd,
                       &c.noisy, &c.solver.transfers, NULL};
    for (vic_view **view = own; *view; view++)
        **view = vic_view_from(**view, first);
    return c;
}

void vic_chains_combine(const vic_chains *chains, int batch, vic_view out, float p, vic_view x,
                        float q, vic_view y) {
    MAP(combine, {out, x, y}, .constants = {p, q});
}

void vic_chains_upload(const vic_chains *chains, vic_view to, const float *image, double noise) {
    vic_upload(chains->device, to, image, chains->pixels);
    vic_chains_combine(chains, 1, to, (float)(1 / noise), to, 0, to);
}

void vic_chains_start(const vic_chains *chains) {
    const int batch = 1;
    MAP(combine, {chains->left, chains->dirty, chains->dirty}, .constants = {1, 0},
        .sum = DIRTY_SQUARES);
    MAP(step_start, {chains->x, chains->sd, chains->noisy}, .scalars = {PSF_NORM, DIRTY_SQUARES});
}

static void fit_data(const vic_chains *chains, int batch, int iterations) {
    vic_view rhs = chains->solver.remainder;
    vic_respond(&chains->solver, batch, chains->x, chains->residual);
    MAP(step_pose,
        {chains->residual, rhs, chains->s, chains->dirty, chains->x, chains->sd, chains->noisy,
         chains->allowed},
        .scalars = {PRECISION}, .sum = SD_SQUARES);
    if (chains->window.size && !chains->solver.exact)
        vic_solve_in_window(&chains->window, &chains->solver, iterations, chains->s, rhs, chains->d,
                            chains->left);
    else
        vic_solve(&chains->solver, batch, iterations, chains->s, rhs, chains->d, chains->left);
    MAP(step_solved, {chains->x, chains->left, chains->d, chains->residual});
}

void vic_chains_set_level(const vic_chains *chains, int batch, float precision, int steps_taken) {
    MAP_OVER(1, step_set, {{0}}, .constants = {precision, (float)steps_taken}, .sum = PRECISION,
             .largest = STEPS_TAKEN);
}

/* What the network's inputs need to know of a solve. No survey waits for another. */
enum {
    LEFT_SPECTRUM,
    DIRTY_SPECTRUM,
    LEFT_WINDOWS,
    BLURS,
    SURVEYS,
};

typedef struct {
    const vic_chains *chains;
    int batch;
    vic_view fine, coarse; /* x, blurred */
} surveys;

static void survey(const void *context, int which) {
    const surveys *s = context;
    const vic_chains *c = s->chains;
    vic_device *device = c->device;
    if (which == LEFT_SPECTRUM) {
        device->bin_power(device, s->batch, c->binner, c->left, c->left_power);
    } else if (which == DIRTY_SPECTRUM) {
        device->bin_power(device, c->dirty.stride ? s->batch : 1, c->binner, c->dirty,
                          c->dirty_power);
    } else if (which == LEFT_WINDOWS) {
        device->peak_power(device, s->batch, c->nx, c->ny, RESIDUAL_WINDOW_TILES, c->left,
                           c->registers, LEFT_POWER);
    } else {
        device->blur(device, s->batch, c->nx, c->ny, 1, c->x, s->fine);
        device->blur(device, s->batch, c->nx, c->ny, 3, c->x, s->coarse);
    }
}

void vic_chains_solve(const vic_chains *chains, int batch) {
    const vic_network *network = &chains->network;
    fit_data(chains, batch,
             vic_solves_exactly(&chains->solver) ? EXACT_ITERATIONS : STEP_ITERATIONS);
    surveys s = {chains, batch, chains->solver.direction, chains->solver.response};
    vic_side_by_side(chains->device, SURVEYS, survey, &s);
    MAP(step_images,
        {vic_runs_in_patches(&chains->patchwork) ? chains->patchwork.features : network->images,
         chains->x, chains->sd, chains->d, chains->dirty, chains->residual, chains->left,
         chains->noisy, s.fine, s.coarse},
        .scalars = {PRECISION, PSF_NORM, LEFT_POWER});
    MAP_OVER(VIC_MAX_TOKENS, step_tokens,
             {network->tokens, chains->dirty_power, chains->left_power, chains->noise_power,
              chains->tokens});
    MAP_OVER(1, step_scalars, {network->scalars, chains->scalars},
             .constants = {(float)chains->pixels},
             .scalars = {PRECISION, PSF_NORM, STEPS_TAKEN, SD_SQUARES, LEFT_POWER});
}

void vic_chains_correct(const vic_chains *chains, int batch) {
    bool in_patches = vic_runs_in_patches(&chains->patchwork);
    if (in_patches)
        vic_patchwork_run(&chains->patchwork, &chains->network);
    else
        vic_network_run(&chains->network, batch);
    MAP(step_update,
        {chains->x, chains->sd, in_patches ? chains->patchwork.output : chains->network.output,
         chains->allowed},
        .scalars = {PRECISION, PSF_NORM});
}

/* Part of a step, for the device to replay. It has no padding. */
typedef struct {
    const vic_chains *chains;
    vic_buffer *registers; /* tells the chains from any others that had their address */
    enum {
        SOLVE,
        CORRECT,
        POLISH
    } part;
    int size; /* the batch, or the iterations of a polish */
} replay;

static void play(const void *context) {
    const replay *r = context;
    if (r->part == POLISH)
        fit_data(r->chains, 1, r->size);
    else
        (r->part == SOLVE ? vic_chains_solve : vic_chains_correct)(r->chains, r->size);
}

static void repeat(const vic_chains *chains, int part, int size) {
    replay context = {chains, chains->registers, part, size};
    if (chains->solver.exact) /* it needs the host */
        play(&context);
    else
        chains->device->repeat(chains->device, play, &context, sizeof context);
}

void vic_chains_observe(const vic_chains *chains, int batch, float precision, int steps_taken) {
    vic_chains_set_level(chains, batch, precision, steps_taken);
    repeat(chains, SOLVE, batch);
}

void vic_chains_denoise(const vic_chains *chains, int batch) {
    repeat(chains, CORRECT, batch);
}

void vic_chains_polish(const vic_chains *chains, int iterations) {
    vic_chains_set_level(chains, 1, 0, 0);
    repeat(chains, POLISH, iterations);
}
