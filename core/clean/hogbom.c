/* The residual is cut into tiles, each with an upper bound on its peak. A component raises the
   bounds by the most that its PSF could add, and a tile catches up with the components only when
   its bound says that it might hold the next one. When many tiles are far behind, one convolution
   brings them all up to date. The components are those of the plain algorithm. */
#include "clean/hogbom.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_WIDTH = 64,
    TILE_HEIGHT = 16,
    MOST_PENDING = 8192,
    /* A tile that is further behind than this is not one of the few that are always in play. */
    LONG_DELAY = 128,
};
/* A convolution costs about as much as this many components on every tile. */
#define CONVOLUTION_COST 100

struct vic_hogbom {
    const vic_problem *problem;
    vic_convolver *convolver;
    const vic_clean_loops *loops;
    int columns, rows;
    float *envelope; /* the largest |PSF| between two tiles: 2 rows - 1 by 2 columns - 1 */
    float *work;     /* the residual, NaN where no component may go */
    float *bounds;
    int *applied;                  /* how many of the pending components each tile has had */
    vic_tap pending[MOST_PENDING]; /* their offsets in the PSF, and their fluxes negated */
    int pending_count;
    long delayed_work;
};

typedef struct {
    int left, top, width, height;
} tile;

static tile tile_at(const vic_hogbom *h, int index) {
    int left = index % h->columns * TILE_WIDTH, top = index / h->columns * TILE_HEIGHT;
    return (tile){left, top, VIC_MIN(TILE_WIDTH, h->problem->geometry.nx - left),
                  VIC_MIN(TILE_HEIGHT, h->problem->geometry.ny - top)};
}

static void find_envelope(vic_hogbom *h) {
    int nx = h->problem->geometry.nx, ny = h->problem->geometry.ny, width = 2 * h->columns - 1;
#pragma omp parallel for
    for (int i = 0; i < width * (2 * h->rows - 1); i++) {
        int x = nx + (i % width - h->columns + 1) * TILE_WIDTH;
        int y = ny + (i / width - h->rows + 1) * TILE_HEIGHT;
        int left = VIC_MAX(x - TILE_WIDTH + 1, 0), top = VIC_MAX(y - TILE_HEIGHT + 1, 0);
        h->envelope[i] = h->loops->peak(h->problem->psf + (size_t)top * 2 * nx + left, 2 * nx,
                                        VIC_MIN(x + TILE_WIDTH, 2 * nx) - left,
                                        VIC_MIN(y + TILE_HEIGHT, 2 * ny) - top);
    }
}

vic_status vic_hogbom_create(const vic_problem *problem, vic_convolver *convolver,
                             vic_hogbom **result, vic_error *error) {
    VIC_AUTO_PTR(vic_hogbom) h = VIC_NEW_ZEROED(vic_hogbom, 1);
    if (!h)
        return VIC_OUT_OF_MEMORY(error);
    h->problem = problem;
    h->convolver = convolver;
    h->loops = VIC_SIMD_PICK(vic_clean_loops);
    h->columns = VIC_CEIL_DIV(problem->geometry.nx, TILE_WIDTH);
    h->rows = VIC_CEIL_DIV(problem->geometry.ny, TILE_HEIGHT);
    h->envelope = VIC_NEW(float, 4 * h->columns * h->rows);
    h->work = VIC_NEW(float, vic_pixel_count(problem->geometry));
    h->bounds = VIC_NEW(float, h->columns * h->rows);
    h->applied = VIC_NEW(int, h->columns * h->rows);
    if (!h->envelope || !h->work || !h->bounds || !h->applied)
        return VIC_OUT_OF_MEMORY(error);
    find_envelope(h);
    *result = vic_steal(&h);
    return VIC_OK;
}

void vic_hogbom_free(vic_hogbom *h) {
    if (!h)
        return;
    free(h->envelope);
    free(h->work);
    free(h->bounds);
    free(h->applied);
    free(h);
}

static float tile_peak(const vic_hogbom *h, tile t) {
    size_t nx = h->problem->geometry.nx;
    return h->loops->peak(h->work + t.top * nx + t.left, nx, t.width, t.height);
}

/* Brings every tile up to date with the cycle's components so far. */
static void restart(vic_hogbom *h, const vic_scale *point, const vic_cycle *cycle) {
    size_t nx = h->problem->geometry.nx;
    if (cycle->iterations)
        vic_convolve(h->convolver, cycle->step, h->work);
#pragma omp parallel for
    for (int i = 0; i < h->columns * h->rows; i++) {
        tile t = tile_at(h, i);
        for (int y = t.top; y < t.top + t.height; y++) {
            size_t start = y * nx + t.left;
            float row[TILE_WIDTH], *work = h->work + start;
            h->loops->gate(point->view.values + start, point->states + start, cycle->entry[0], row,
                           t.width);
            if (cycle->iterations)
                h->loops->add_taps(row, work, &(vic_tap){0, -1}, 1, t.width);
            memcpy(work, row, t.width * sizeof *row);
        }
        h->bounds[i] = tile_peak(h, t);
        h->applied[i] = 0;
    }
    h->pending_count = 0;
    h->delayed_work = 0;
}

static void catch_up(vic_hogbom *h, int index) {
    size_t nx = h->problem->geometry.nx;
    tile t = tile_at(h, index);
    int delay = h->pending_count - h->applied[index];
    for (int y = t.top; y < t.top + t.height; y++)
        h->loops->add_taps(h->work + y * nx + t.left, h->problem->psf + y * 2 * nx + t.left,
                           h->pending + h->applied[index], delay, t.width);
    h->bounds[index] = tile_peak(h, t);
    h->applied[index] = h->pending_count;
    h->delayed_work += delay > LONG_DELAY ? delay : 0;
}

/* The tile with the peak, starting from a good guess; -1 if a convolution would now be quicker. */
static int find_peak_tile(vic_hogbom *h, int best) {
    int count = h->columns * h->rows;
    long affordable = CONVOLUTION_COST * count;
    catch_up(h, best);
    for (int i = 0; i < count; i++) {
        if (h->bounds[i] <= h->bounds[best])
            continue;
        if (h->delayed_work > affordable)
            return -1;
        catch_up(h, i);
        best = h->bounds[i] > h->bounds[best] ? i : best;
    }
    return best;
}

static size_t find_peak_pixel(const vic_hogbom *h, int index) {
    size_t nx = h->problem->geometry.nx;
    tile t = tile_at(h, index);
    size_t at = t.top * nx + t.left;
    while (h->loops->peak(h->work + at, 0, t.width, 1) != h->bounds[index])
        at += nx;
    while (fabsf(h->work[at]) != h->bounds[index])
        at++;
    return at;
}

static void take_component(vic_hogbom *h, int x, int y, float flux) {
    ptrdiff_t nx = h->problem->geometry.nx, ny = h->problem->geometry.ny;
    h->pending[h->pending_count++] = (vic_tap){(ny - y) * 2 * nx + nx - x, -flux};
    int width = 2 * h->columns - 1;
    const float *envelope =
        h->envelope + (h->rows - 1 - y / TILE_HEIGHT) * width + h->columns - 1 - x / TILE_WIDTH;
    for (int row = 0; row < h->rows; row++)
        h->loops->add_taps(h->bounds + row * h->columns, envelope + row * width,
                           &(vic_tap){0, fabsf(flux)}, 1, h->columns);
}

vic_status vic_hogbom_cycle(vic_hogbom *h, vic_scale *point, vic_cycle *cycle, vic_error *error) {
    int nx = h->problem->geometry.nx, best = 0;
    restart(h, point, cycle);
    while (cycle->iterations < cycle->most_iterations) {
        int found = h->pending_count < MOST_PENDING ? find_peak_tile(h, best) : -1;
        if (found < 0) {
            VIC_TRY(vic_cycle_report(h->problem, cycle, error));
            restart(h, point, cycle);
            continue;
        }
        best = found;
        float peak = h->bounds[best];
        if (peak <= cycle->floor[0] || !vic_cycle_admits(cycle, peak))
            break;
        size_t at = find_peak_pixel(h, best);
        float flux = cycle->gain * h->work[at];
        cycle->step[at] += flux;
        cycle->iterations++;
        take_component(h, at % nx, at / nx, flux);
        vic_scale_mark(point, at % nx, at / nx);
    }
    return VIC_OK;
}
