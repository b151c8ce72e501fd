#include "calibrate/fringe_search.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/fft.h"

enum {
    SIDE = 256,
    PADDED_SIDE = SIDE + 8, /* keeps a column out of a single cache set */
    PIXELS_PER_TURN = 6,
    FEWEST_FRINGES = 16,
    SKY_STARTS = 32,
};

#define GOLDEN_ANGLE 2.39996323

typedef struct {
    double l, m;
} direction;

static double n_of(direction d) {
    return sqrt(fmax(1 - d.l * d.l - d.m * d.m, 1e-4));
}

static double complex seen_from(const vic_fringe *fringe, direction d) {
    double turns = fringe->uvw[0] * d.l + fringe->uvw[1] * d.m + fringe->uvw[2] * (n_of(d) - 1);
    float angle = 2 * M_PI * (turns - rint(turns));
    return fringe->phasor * (cosf(angle) - I * sinf(angle));
}

static double coherence_at(const vic_fringe *fringes, size_t count, direction d) {
    double sum = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fringes[i].weight * creal(seen_from(&fringes[i], d));
        weight += fringes[i].weight;
    }
    return weight > 0 ? sum / weight : 0;
}

double vic_fringe_coherence(const vic_fringe *fringes, size_t count) {
    return coherence_at(fringes, count, (direction){0, 0});
}

static double uv_length(const vic_fringe *fringe) {
    return vic_uv_length(fringe->uvw);
}

static int compare_lengths(const void *a, const void *b) {
    double first = uv_length(a), second = uv_length(b);
    return (first > second) - (first < second);
}

typedef struct {
    vic_fft *fft;
    vic_complex *grid, *turned; /* SIDE rows, of SIDE and of PADDED_SIDE */
} workspace;

static int wrapped(double coordinate) {
    return (int)(llrint(coordinate) & (SIDE - 1));
}

static int signed_pixel(int index) {
    return index < SIDE / 2 ? index : index - SIDE;
}

/* Leaves the transform in `grid`, as [x][y]. */
static void transform(const workspace *work) {
    for (int y = 0; y < SIDE; y++) {
        vic_complex line[SIDE] __attribute__((aligned(64)));
        vic_fft_run(work->fft, work->grid + y * SIDE, line);
        for (int x = 0; x < SIDE; x++)
            work->turned[x * PADDED_SIDE + y] = line[x];
    }
    for (int x = 0; x < SIDE; x++)
        vic_fft_run(work->fft, work->turned + x * PADDED_SIDE, work->grid + x * SIDE);
}

/* The peak of a coarse image about `centre`. The fringes are sorted by length. */
static direction brightest(const workspace *work, const vic_fringe *fringes, size_t count,
                           direction centre) {
    double longest = uv_length(&fringes[count * 9 / 10]), n = n_of(centre), total = 0;
    if (longest < 1e-3)
        return centre;
    double pixel = 1 / (PIXELS_PER_TURN * longest);
    for (size_t i = 0; i < count; i++)
        total += fringes[i].weight;
    memset(work->grid, 0, sizeof *work->grid * SIDE * SIDE);
    for (const vic_fringe *f = fringes; f < fringes + count; f++) {
        double complex value = seen_from(f, centre) * (f->weight / total);
        int x = wrapped((f->uvw[0] - f->uvw[2] * centre.l / n) * pixel * SIDE);
        int y = wrapped((f->uvw[1] - f->uvw[2] * centre.m / n) * pixel * SIDE);
        work->grid[y * SIDE + x].re += creal(value);
        work->grid[y * SIDE + x].im += cimag(value);
    }
    transform(work);
    int peak = 0;
    for (int i = 1; i < SIDE * SIDE; i++)
        if (work->grid[i].re > work->grid[peak].re)
            peak = i;
    return (direction){centre.l + pixel * signed_pixel(peak / SIDE),
                       centre.m + pixel * signed_pixel(peak % SIDE)};
}

/* Short fringes see far, and little of the w-term; longer ones then sharpen the answer. */
static double close_in(const workspace *work, const vic_fringe *fringes, size_t count,
                       direction from) {
    for (size_t divisor = 16; divisor >= 1; divisor /= 4)
        if (count / divisor >= FEWEST_FRINGES)
            from = brightest(work, fringes, count / divisor, from);
    /* Once more, as the w-term was taken about a point that has since moved. */
    return fmax(coherence_at(fringes, count, from),
                coherence_at(fringes, count, brightest(work, fringes, count, from)));
}

vic_status vic_search_fringes(vic_fringe *fringes, size_t count, double enough, double *coherence,
                              vic_error *error) {
    VIC_AUTO_PTR(vic_fft) fft = vic_fft_create(SIDE, VIC_FFT_FORWARD);
    VIC_AUTO vic_complex *grids = VIC_NEW(vic_complex, (size_t)SIDE * (SIDE + PADDED_SIDE));
    if (!fft || !grids)
        return VIC_OUT_OF_MEMORY(error);
    workspace work = {fft, grids, grids + SIDE * SIDE};
    qsort(fringes, count, sizeof *fringes, compare_lengths);

    const direction centre = {0, 0};
    double best = coherence_at(fringes, count, brightest(&work, fringes, count, centre));
    if (best < enough)
        best = fmax(best, close_in(&work, fringes, count, centre));
    /* Fringes this short reach where the sky's curve tells: start from points all over it. */
    bool wide = uv_length(&fringes[count / 16]) < SIDE;
    for (int i = 0; wide && i < SKY_STARTS && best < enough; i++) {
        double radius = 0.95 * (i + 1) / SKY_STARTS, angle = GOLDEN_ANGLE * i;
        direction start = {radius * sin(angle), radius * cos(angle)};
        best = fmax(best, close_in(&work, fringes, count, start));
    }
    *coherence = best;
    return VIC_OK;
}
