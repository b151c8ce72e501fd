#include "diffusion/sampler.h"

#include "base/statistics.h"

/* Each step aims this much of its last change beyond the estimate. Without that lead, so few steps
   would give too narrow a spread. */
#define LEAD 1.0f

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

vic_status vic_draw_samples(const vic_chains *chains, const float *x, const float *sd,
                            const uint8_t *mask, int steps_taken, uint64_t seed, int count,
                            float *samples, const vic_progress *progress, vic_error *error) {
    vic_device *device = chains->device;
    vic_view previous = vic_make_view(device, chains->most_items, chains->pixels);
    if (!previous.buffer)
        return VIC_OUT_OF_MEMORY(error);
    schedule levels = plan_levels(sd, mask, chains->pixels);
    float keep = (float)(levels.ratio * levels.ratio);

    for (int first = 0; first < count; first += chains->most_items) {
        int batch = VIC_MIN(chains->most_items, count - first);
        for (int item = 0; item < batch; item++) {
            vic_upload(device, vic_item_view(chains->x, item), x, chains->pixels);
            vic_upload(device, vic_item_view(chains->sd, item), sd, chains->pixels);
        }
        MAP(add_noise, {chains->noisy, chains->x, chains->x, chains->x, chains->sd},
            .constants = {1, 0, 0, (float)levels.top, 1}, .key = {seed, first, 0});
        for (int step = 0; step < VIC_SAMPLER_STEPS; step++) {
            double done = first + (double)batch * step / VIC_SAMPLER_STEPS;
            VIC_TRY(vic_advance(progress, "sampling", done / count, error));
            float sigma = (float)(levels.top * pow(levels.ratio, step));
            vic_chains_combine(chains, batch, previous, 1, chains->x, 0, chains->x);
            vic_chains_observe(chains, batch, 1 / (sigma * sigma), steps_taken + step);
            vic_chains_denoise(chains, batch, 1 / (sigma * sigma));
            MAP(add_noise, {chains->noisy, chains->noisy, chains->x, previous, chains->sd},
                .constants = {keep, (1 - keep) * (1 + LEAD), -(1 - keep) * LEAD,
                              sigma * sqrtf(keep * (1 - keep)), 0},
                .key = {seed, first, step + 1});
        }
        vic_download(device, samples + first * chains->pixels, chains->x, batch * chains->pixels);
    }
    return vic_advance(progress, "sampling", 1, error);
}
