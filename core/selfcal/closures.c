/* Baselines are taken from the strongest down, and each closes one loop with those before it. The
   loops are then independent, and the noise of each is mostly that of its own last baseline. */
#include "selfcal/closures.h"

#include <stdlib.h>
#include <string.h>

#include "selfcal/arithmetic.h"

enum {
    MOST_TRIANGLES = 64 /* of which the least noisy is taken; more gain little in a large array */
};

typedef struct {
    int a, b;
    float variance;         /* of its phase, and of its log amplitude; 0 for no baseline */
    float phase, amplitude; /* the data's less the model's; the amplitude is a logarithm */
} baseline;

typedef struct {
    int stations;
    baseline *taken; /* [a][b], both ways round */
    vic_closure_fit fit;
} network;

static baseline *between(const network *n, int a, int b) {
    return &n->taken[(size_t)a * n->stations + b];
}

static void close_triangle(network *n, const baseline *last) {
    double best = INFINITY, angle = 0;
    for (int c = 0, left = MOST_TRIANGLES; c < n->stations && left; c++) {
        const baseline *out = between(n, last->b, c), *home = between(n, last->a, c);
        if (!(out->variance > 0 && home->variance > 0))
            continue;
        left--;
        if (out->variance + home->variance < best) {
            best = out->variance + home->variance;
            angle = last->phase + out->phase - home->phase;
        }
    }
    if (isfinite(best)) {
        n->fit.phase += 2 * (1 - cos(angle)) / (last->variance + best);
        n->fit.phase_count++;
    }
}

static bool has_amplitude(const baseline *line) {
    return line->variance > 0 && isfinite(line->amplitude);
}

static void close_quadrangle(network *n, const baseline *last) {
    for (int c = 0; c < n->stations; c++) {
        const baseline *out = between(n, last->b, c);
        for (int d = 0; has_amplitude(out) && d < n->stations; d++) {
            const baseline *across = between(n, c, d), *back = between(n, last->a, d);
            if (!has_amplitude(across) || !has_amplitude(back))
                continue;
            double ratio = last->amplitude + across->amplitude - out->amplitude - back->amplitude;
            n->fit.amplitude +=
                ratio * ratio /
                (last->variance + across->variance + out->variance + back->variance);
            n->fit.amplitude_count++;
            return;
        }
    }
}

static int stronger(const void *first, const void *second) {
    const baseline *p = first, *q = second;
    int order = (p->variance > q->variance) - (p->variance < q->variance);
    return order ? order : p->a != q->a ? p->a - q->a : p->b - q->b;
}

static void close_loops(network *n, baseline *lines, size_t count) {
    memset(n->taken, 0, (size_t)n->stations * n->stations * sizeof *n->taken);
    qsort(lines, count, sizeof *lines, stronger);
    for (baseline *line = lines; line < lines + count; line++) {
        close_triangle(n, line);
        if (has_amplitude(line))
            close_quadrangle(n, line);
        *between(n, line->a, line->b) = *between(n, line->b, line->a) = *line;
        between(n, line->b, line->a)->phase *= -1;
    }
}

/* Noise adds to an amplitude, and the logarithm of one that is mostly noise is not Gaussian. The
   model has a say in which those are, or only the ones that noise has raised would be kept. */
static baseline compare(const vic_averages *averages, size_t k, vic_complex model, double scale) {
    const vic_visibilities *points = averages->points;
    const int *station = averages->timeline->station;
    double power = vic_power(points->value[k]), variance = scale / points->weight[k];
    vic_complex turn = vic_correlate(points->value[k], model);
    double predicted = vic_power(model);
    bool is_clear = power > 2 * variance && sqrt(power * predicted) > 4 * variance;
    return (baseline){station[points->rows[k].antenna1], station[points->rows[k].antenna2],
                      variance / power, atan2f(turn.im, turn.re),
                      is_clear ? log((power - variance) / predicted) / 2 : NAN};
}

vic_status vic_fit_closures(const vic_averages *averages, const vic_complex *model,
                            double variance_scale, double shortest, vic_closure_fit *fit,
                            vic_error *error) {
    const vic_timeline *timeline = averages->timeline;
    size_t most = (size_t)timeline->station_count * timeline->station_count;
    VIC_AUTO baseline *taken = VIC_NEW(baseline, most);
    VIC_AUTO baseline *lines = VIC_NEW(baseline, most);
    if (!taken || !lines)
        return VIC_OUT_OF_MEMORY(error);
    network n = {.stations = timeline->station_count, .taken = taken};
    for (size_t cell = 0; cell < timeline->count * timeline->band_count; cell++) {
        size_t count = 0;
        for (size_t k = timeline->first[cell]; k < timeline->first[cell + 1]; k++) {
            lines[count] = compare(averages, k, model[k], variance_scale);
            count +=
                vic_point_length(averages->points, k) > shortest && isfinite(lines[count].variance);
        }
        close_loops(&n, lines, count);
    }
    n.fit.phase /= fmax(n.fit.phase_count, 1);
    n.fit.amplitude /= fmax(n.fit.amplitude_count, 1);
    *fit = n.fit;
    return VIC_OK;
}
