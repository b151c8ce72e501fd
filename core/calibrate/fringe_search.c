#include "calibrate/fringe_search.h"

#include <stdlib.h>
#include <string.h>

#include "base/fft.h"

enum {
    SIDE = 256,
    PIXELS_PER_TURN = 6,
    FEWEST_FRINGES = 16,
};

static double n_of(vic_direction d) {
    return sqrt(fmax(1 - d.l * d.l - d.m * d.m, 1e-4));
}

static double complex seen_from(const vic_fringe *fringe, vic_direction d) {
    double turns = fringe->uvw[0] * d.l + fringe->uvw[1] * d.m + fringe->uvw[2] * (n_of(d) - 1);
    float angle = 2 * M_PI * (turns - rint(turns));
    return fringe->phasor * CMPLX(cosf(angle), -sinf(angle));
}

double vic_fringe_coherence(const vic_fringe *fringes, size_t count, vic_direction direction) {
    double sum = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fringes[i].weight * creal(seen_from(&fringes[i], direction));
        weight += fringes[i].weight;
    }
    return weight > 0 ? sum / weight : 0;
}

static double uv_length(const vic_fringe *fringe) {
    return sqrt(fringe->uvw[0] * fringe->uvw[0] + fringe->uvw[1] * fringe->uvw[1]);
}

static int compare_lengths(const void *a, const void *b) {
    double first = uv_length(a), second = uv_length(b);
    return (first > second) - (first < second);
}

typedef struct {
    vic_fft *fft;
    vic_complex *grid, *turned; /* SIDE x SIDE each */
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
            work->turned[x * SIDE + y] = line[x];
    }
    for (int x = 0; x < SIDE; x++)
        vic_fft_run(work->fft, work->turned + x * SIDE, work->grid + x * SIDE);
}

/* The peak of a coarse image about `centre`. The fringes are sorted by length. */
static vic_direction brightest(const workspace *work, const vic_fringe *fringes, size_t count,
                               vic_direction centre) {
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
    return (vic_direction){centre.l + pixel * signed_pixel(peak / SIDE),
                           centre.m + pixel * signed_pixel(peak % SIDE)};
}

vic_status vic_search_fringes(vic_fringe *fringes, size_t count, vic_direction *direction,
                              vic_error *error) {
    VIC_AUTO_PTR(vic_fft) fft = vic_fft_create(SIDE, VIC_FFT_FORWARD);
    VIC_AUTO vic_complex *grids = VIC_NEW(vic_complex, 2 * SIDE * SIDE);
    if (!fft || !grids)
        return VIC_OUT_OF_MEMORY(error);
    workspace work = {fft, grids, grids + SIDE * SIDE};
    qsort(fringes, count, sizeof *fringes, compare_lengths);

    /* Short fringes see far, and little of the w-term; longer ones then sharpen the answer. */
    vic_direction far = *direction;
    for (size_t divisor = 16; divisor > 1; divisor /= 4)
        if (count / divisor >= FEWEST_FRINGES)
            far = brightest(&work, fringes, count / divisor, far);
    const vic_direction starts[] = {*direction, far};
    double best = vic_fringe_coherence(fringes, count, *direction);
    for (size_t i = 0; i < VIC_COUNT(starts); i++) {
        vic_direction found = brightest(&work, fringes, count, starts[i]);
        double coherence = vic_fringe_coherence(fringes, count, found);
        if (coherence > best) {
            best = coherence;
            *direction = found;
        }
    }
    return VIC_OK;
}
