#include "diffusion/sampler.h"

#include "base/statistics.h"

/* Each step aims this much of its last change beyond the estimate. A half makes the step exact
   to second order. More would widen the fine scales, which are wide enough, with the broad ones. */
#define LEAD 0.5f

/* Noise levels fall geometrically, from one that hides the sky to one below its uncertainty. */
typedef struct {
    double top, ratio;
} schedule;

static schedule plan_levels(const float *sd, const uint8_t *mask, size_t pixels) {
    double squares = 0, logarithms = 0, inside = 0;
    for (size_t i = 0; i < pixels; i++)
        if (!mask || mask[i]) {
            squares += (double)sd[i] * sd[i];
            logarithms += logf(sd[i]);
            inside++;
        }
    double top = fmax(30 * sqrt(squares / inside), 2 * vic_peak(sd, pixels));
    double bottom = 0.4 * exp(logarithms / inside);
    return (schedule){top, pow(bottom / top, 1.0 / (VIC_SAMPLER_STEPS - 1))};
}

#define MAP(...) VIC_MAP(chains->device, batch, chains->pixels, NULL, __VA_ARGS__)

static void start_chains(const vic_chains *chains, int batch, const vic_found_mean *found,
                         schedule levels, vic_random_key key) {
    for (int item = 0; item < batch; item++) {
        vic_upload(chains->device, vic_item_view(chains->x, item), found->x, chains->pixels);
        vic_upload(chains->device, vic_item_view(chains->sd, item), found->sd, chains->pixels);
    }
    MAP(add_noise, {chains->noisy, chains->x, chains->x, chains->x, chains->sd},
        .constants = {1, 0, 0, (float)levels.top, 1}, .key = key);
}

vic_status vic_draw_samples(const vic_chains *chains, const vic_found_mean *found,
                            const vic_vicddpm_settings *settings, float *samples,
                            vic_error *error) {
    const vic_progress *progress = found->problem->progress;
    vic_view previous = vic_make_view(chains->device, chains->most_items, chains->pixels);
    if (!previous.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_spread spread;
    schedule levels = plan_levels(found->sd, found->problem->mask, chains->pixels);
    float keep = (float)(levels.ratio * levels.ratio);
    int count = settings->sample_count;
    uint64_t seed = settings->seed;

    for (int first = 0; first < count; first += chains->most_items) {
        int batch = VIC_MIN(chains->most_items, count - first);
        start_chains(chains, batch, found, levels, (vic_random_key){seed, first, 0});
        for (int step = 0; step < VIC_SAMPLER_STEPS; step++) {
            double done = first + (double)batch * step / VIC_SAMPLER_STEPS;
            VIC_TRY(vic_advance(progress, "sampling", done / count, error));
            float sigma = (float)(levels.top * pow(levels.ratio, step));
            vic_chains_combine(chains, batch, previous, 1, chains->x, 0, chains->x);
            vic_chains_observe(chains, batch, 1 / (sigma * sigma), settings->steps + step);
            vic_chains_denoise(chains, batch);
            MAP(add_noise, {chains->noisy, chains->noisy, chains->x, previous, chains->sd},
                .constants = {keep, (1 - keep) * (1 + LEAD), -(1 - keep) * LEAD,
                              sigma * sqrtf(keep * (1 - keep)), 0},
                .key = {seed, first, step + 1});
        }
        if (!first) /* only now, while a GPU is still busy with those steps */
            VIC_TRY(vic_spread_init(&spread, chains, found, settings->sky, error));
        vic_spread_draws(&spread, batch, (vic_random_key){seed, first, VIC_SAMPLER_STEPS + 1});
        vic_download(chains->device, samples + first * chains->pixels, chains->x,
                     batch * chains->pixels);
    }
    return vic_advance(progress, "sampling", 1, error);
}
