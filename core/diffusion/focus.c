#include "diffusion/focus.h"

#include <string.h>

#include "base/statistics.h"
#include "device/step_formulas.h"

/* A cell has emission if its residual has this peak, or this rms, in units of the noise, */
#define PEAK 6.0f
#define RMS 1.35f
/* and it is no sidelobe if it has this share of the strongest cell's. */
#define SHARE 0.1f
/* A solve leaves sidelobes alone, so after one it must also stand this far above the usual cell. */
#define OUTSTANDING 3.0f

/* Patches that cost more than this share of the whole image save too little. */
#define MOST_COST 0.6

/* Empty sky starts with this share of the usual uncertainty. With all of it, the network adds a
   pedestal that takes ten steps to fade. */
#define EMPTY_SD 0.04f
/* The share grows with the significance, and is whole from this on. */
#define CERTAIN 5.0f

enum {
    CELL = 64,
    FAINT_STEPS = 6, /* the last, in which all emission takes part */
    EMPTY_STEPS = 3, /* and empty sky too */
};

static vic_rectangle cell_at(const vic_patchwork *p, int x, int y, int margin) {
    return (vic_rectangle){VIC_MAX(x - margin, 0), VIC_MAX(y - margin, 0),
                           VIC_MIN(x + CELL + margin, p->nx), VIC_MIN(y + CELL + margin, p->ny)};
}

static bool overlap(vic_rectangle a, vic_rectangle b) {
    return a.left < b.right && b.left < a.right && a.bottom < b.top && b.bottom < a.top;
}

/* False if there is no room for it. */
static bool add_rectangle(vic_patchwork *p, vic_rectangle r) {
    for (int k = 0; k < p->rectangle_count; k++) {
        vic_rectangle old = p->rectangles[k];
        if (overlap(old, r)) {
            p->rectangles[k] = p->rectangles[--p->rectangle_count];
            r = vic_rectangle_around(old, r);
            k = -1;
        }
    }
    if (p->rectangle_count == VIC_MOST_RECTANGLES)
        return false;
    p->rectangles[p->rectangle_count++] = r;
    return true;
}

/* 1 is the least that is emission. */
static float significance(const float *residual, const uint8_t *mask, int nx, vic_rectangle r) {
    float peak = 0, squares = 0;
    for (size_t y = r.bottom; y < (size_t)r.top; y++)
#pragma omp simd reduction(max : peak) reduction(+ : squares)
        for (size_t i = y * nx + r.left; i < y * nx + r.right; i++) {
            float value = !mask || mask[i] ? fabsf(residual[i]) : 0;
            peak = VIC_MAX(peak, value);
            squares += value * value;
        }
    return fmaxf(peak / PEAK, sqrtf(squares / (CELL * CELL)) / RMS);
}

/* The significance of each cell, and as much room again. */
typedef struct {
    int across, down;
    float *levels, strongest;
} survey;

size_t vic_focus_floats(const vic_chains *chains) {
    return (size_t)VIC_CEIL_DIV(chains->nx, CELL) * VIC_CEIL_DIV(chains->ny, CELL);
}

/* A solve leaves passing sidelobes outside the focus, so emission must show twice in a row. */
static survey survey_cells(const vic_patchwork *p, vic_focus focus, bool is_first, float *levels) {
    int across = VIC_CEIL_DIV(p->nx, CELL), down = VIC_CEIL_DIV(p->ny, CELL);
    float strongest = 0;
#pragma omp parallel for reduction(max : strongest)
    for (int k = 0; k < across * down; k++) {
        float level = significance(focus.scratch, focus.mask, p->nx,
                                   cell_at(p, k % across * CELL, k / across * CELL, 0));
        levels[k] = is_first ? level : VIC_MIN(level, focus.history[k]);
        focus.history[k] = level;
        strongest = VIC_MAX(strongest, level);
    }
    return (survey){across, down, levels, strongest};
}

/* Of the usual first uncertainty, by the most significant cell about a pixel. */
static float share_of_sd(const survey *s, int x, int y) {
    float level = 0;
    for (int j = VIC_MAX(y / CELL - 1, 0); j < VIC_MIN(y / CELL + 2, s->down); j++)
        for (int i = VIC_MAX(x / CELL - 1, 0); i < VIC_MIN(x / CELL + 2, s->across); i++)
            level = VIC_MAX(level, s->levels[j * s->across + i]);
    return VIC_CLAMP((level - 1) / (CERTAIN - 1), EMPTY_SD, 1);
}

static float least_to_join(const vic_patchwork *p, const survey *s) {
    int count = s->across * s->down;
    float typical =
        vic_quantile(memcpy(s->levels + count, s->levels, count * sizeof(float)), count, 0.5);
    return fmaxf(fmaxf(1, SHARE * s->strongest), p->rectangle_count ? OUTSTANDING * typical : 0);
}

/* False if it is better to take the whole image. */
static bool choose_rectangles(vic_patchwork *p, const survey *s, float least) {
    for (int k = 0; k < s->across * s->down; k++)
        if (s->levels[k] > least &&
            !add_rectangle(p, cell_at(p, k % s->across * CELL, k / s->across * CELL, CELL)))
            return false;
    double cost = 0;
    for (int k = 0; k < p->rectangle_count; k++)
        cost += (double)(p->rectangles[k].right - p->rectangles[k].left) *
                (p->rectangles[k].top - p->rectangles[k].bottom);
    return cost < MOST_COST * p->nx * p->ny;
}

/* The host's copies of the first chain's images. */
typedef struct {
    const float *residual;
    const uint8_t *mask;
    float *allowed, *sd;
} images;

/* The pixels of `r` that were not allowed so far start as the whole of a small image would, and
   the rest become no surer than they. */
static void admit(vic_rectangle r, const vic_chains *chains, const survey *s, images in) {
    size_t nx = chains->nx;
    double squares = 0, count = 0;
    for (size_t y = r.bottom; y < (size_t)r.top; y++)
        for (size_t i = y * nx + r.left; i < y * nx + r.right; i++)
            if (in.allowed[i] == 0 && (!in.mask || in.mask[i])) {
                squares += in.residual[i] * in.residual[i];
                count++;
            }
    if (count == 0)
        return;
    float first = vic_first_sd((float)sqrt(squares / count), chains->psf_norm);
#pragma omp parallel for
    for (int y = r.bottom; y < r.top; y++)
        for (int x = r.left; x < r.right; x += CELL) {
            float own = share_of_sd(s, x, y) * first;
            for (size_t i = y * nx + x; i < y * nx + VIC_MIN(x + CELL, r.right); i++) {
                in.sd[i] = in.allowed[i] == 0 ? own : VIC_MAX(in.sd[i], own);
                in.allowed[i] = !in.mask || in.mask[i];
            }
        }
}

void vic_clear_focus(vic_chains *chains) {
    if (!chains->patchwork.features.buffer)
        return;
    chains->patchwork.rectangle_count = 0;
    vic_fill(chains->device, 1, chains->allowed, 0, chains->pixels);
}

vic_status vic_widen_focus(vic_chains *chains, vic_focus focus, int *step, int steps,
                           vic_error *error) {
    vic_patchwork *p = &chains->patchwork;
    vic_rectangle whole = {0, 0, chains->nx, chains->ny};
    if (*step > 0 && p->rectangle_count && memcmp(p->rectangles, &whole, sizeof whole) == 0)
        return VIC_OK;
    VIC_AUTO float *levels = VIC_NEW(float, 2 * vic_focus_floats(chains));
    if (!levels)
        return VIC_OUT_OF_MEMORY(error);
    vic_download(chains->device, focus.scratch, chains->left, chains->pixels);
    survey cells = survey_cells(p, focus, *step == 0, levels);
    if (*step == 0 && cells.strongest <= 1) {
        *step = VIC_MAX(steps - EMPTY_STEPS, 0);
        vic_chains_combine(chains, 1, chains->sd, EMPTY_SD, chains->sd, 0, chains->sd);
    }
    if (!p->features.buffer)
        return VIC_OK;
    float least = steps - *step <= FAINT_STEPS ? 1 : least_to_join(p, &cells);
    if (steps - *step <= EMPTY_STEPS || !choose_rectangles(p, &cells, least)) {
        p->rectangles[0] = whole;
        p->rectangle_count = 1;
    }
    VIC_AUTO float *allowed = VIC_NEW(float, chains->pixels), *sd = VIC_NEW(float, chains->pixels);
    if (!allowed || !sd)
        return VIC_OUT_OF_MEMORY(error);
    vic_download(chains->device, allowed, chains->allowed, chains->pixels);
    vic_download(chains->device, sd, chains->sd, chains->pixels);
    for (int k = 0; k < p->rectangle_count; k++)
        admit(p->rectangles[k], chains, &cells, (images){focus.scratch, focus.mask, allowed, sd});
    vic_upload(chains->device, chains->allowed, allowed, chains->pixels);
    vic_upload(chains->device, chains->sd, sd, chains->pixels);
    return vic_place_window(&chains->window, chains->device, p, error);
}
