#include "paper/reverse.h"

vic_status vic_reverse_process_init(vic_reverse_process *process, vic_device *device, size_t pixels,
                                    int most_items, const uint8_t *mask, vic_error *error) {
    *process = (vic_reverse_process){device,
                                     pixels,
                                     most_items,
                                     .x = vic_make_view(device, most_items, pixels),
                                     .timestep = vic_make_view(device, 1, VIC_TIMESTEP_FLOATS),
                                     .allowed = vic_make_view(device, 1, pixels)};
    VIC_AUTO float *allowed = VIC_NEW(float, pixels);
    if (!allowed || !process->x.buffer || !process->timestep.buffer || !process->allowed.buffer)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++)
        allowed[i] = !mask || mask[i];
    vic_upload(device, process->allowed, allowed, pixels);
    return VIC_OK;
}

/* A replayed step is known by these bytes, so they have no padding. */
typedef struct {
    const vic_reverse_process *process;
    vic_buffer *x; /* tells apart processes that came to have the same address */
    uint64_t seed;
    int first, batch;
} chains;

static void step_back(const void *context) {
    const chains *c = context;
    const vic_reverse_process *p = c->process;
    p->estimate_noise(p->context, c->batch);
    VIC_MAP(p->device, c->batch, p->pixels, NULL, paper_reverse,
            {p->x, p->estimate, p->allowed, vic_level_view(p->timestep)},
            .key = {c->seed, c->first});
}

static void set_timestep(const vic_reverse_process *p, vic_timestep step) {
    vic_upload(p->device, p->timestep, (const float *)&step, VIC_TIMESTEP_FLOATS);
}

static void start_from_noise(const chains *c) {
    const vic_reverse_process *p = c->process;
    set_timestep(p, (vic_timestep){.level.spread = 1});
    VIC_MAP(p->device, c->batch, p->pixels, NULL, paper_diffuse,
            {p->x, p->x, p->allowed, vic_level_view(p->timestep)}, .key = {c->seed, c->first});
}

vic_status vic_run_reverse_process(const vic_reverse_process *p, int steps, uint64_t seed,
                                   int count, float *samples, const vic_progress *progress,
                                   vic_error *error) {
    for (int first = 0; first < count; first += p->most_items) {
        chains c = {p, p->x.buffer, seed, first, VIC_MIN(p->most_items, count - first)};
        start_from_noise(&c);
        for (int k = steps; k > 0; k--) {
            double done = first + c.batch * (1 - (double)k / steps);
            VIC_TRY(vic_advance(progress, "sampling", done / count, error));
            int t = vic_respaced_time(k, steps);
            set_timestep(p, vic_timestep_at(t, vic_respaced_time(k - 1, steps), t));
            p->device->repeat(p->device, step_back, &c, sizeof c);
        }
        vic_download(p->device, samples + first * p->pixels, p->x, c.batch * p->pixels);
    }
    VIC_TRY(p->device->finish(p->device, error));
    return vic_advance(progress, "sampling", 1, error);
}
