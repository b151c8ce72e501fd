/* The PSF is band-limited, so it is known between its pixels. It is sampled along rays spaced
   evenly around the ellipse found so far, each ending where the main lobe does, and a Gaussian is
   fitted to those samples. The pixels themselves play no part, and so neither does their size. */
#include <stdbool.h>

#include "base/numbers.h"
#include "base/statistics.h"
#include "measure/beam.h"

enum {
    RAYS = 24, /* over half a turn: the PSF is symmetric */
    STEPS = 80,
    SINC_TAPS = 16,
    MOST_ROUNDS = 12,
};

static const double STEP = 0.05;   /* standard deviations */
static const double CUTOFF = 0.35; /* tclean's psfcutoff */
static const double RISE = 0.01;   /* a ray that climbs by this much has left the main lobe */
static const double LEAST_PLATEAU = 0.2;

typedef struct {
    const float *values;
    vic_geometry geometry;
    double plateau; /* the level that counts as 0 */
} psf_view;

/* The Gaussian exp(-(a x^2 + b x y + c y^2) / 2). */
typedef struct {
    double a, b, c;
} quadratic;

/* In the ellipse's own frame, along and across its major axis, in standard deviations. */
typedef struct {
    double x, y, value;
    double area;
} lobe_sample;

/* Returns the pixel of the first tap. */
static int sinc_weights(double position, double *weight) {
    const int half = SINC_TAPS / 2;
    int first = (int)floor(position) - half + 1;
    double sine = sin(M_PI * (position - first)), sum = 0;
    for (int tap = 0; tap < SINC_TAPS; tap++) {
        double offset = position - (first + tap), window = 1 - pow(offset / half, 2);
        double sinc = fabs(offset) < 1e-6 ? M_PI : (tap % 2 ? -sine : sine) / offset;
        weight[tap] = sinc * window * window * window;
        sum += weight[tap];
    }
    for (int tap = 0; tap < SINC_TAPS; tap++)
        weight[tap] /= sum;
    return first;
}

/* NaN off the grid. */
static double psf_at(const psf_view *psf, double l, double m) {
    int nx = psf->geometry.nx, ny = psf->geometry.ny;
    double x = nx / 2.0 - l / psf->geometry.cell_x, y = ny / 2.0 + m / psf->geometry.cell_y;
    if (!(x >= 0 && x <= nx - 1 && y >= 0 && y <= ny - 1))
        return NAN;
    double x_weight[SINC_TAPS], y_weight[SINC_TAPS], sum = 0;
    int first_x = sinc_weights(x, x_weight), first_y = sinc_weights(y, y_weight);
    for (int j = 0; j < SINC_TAPS; j++) {
        const float *row = psf->values + (size_t)VIC_CLAMP(first_y + j, 0, ny - 1) * nx;
        double row_sum = 0;
        for (int i = 0; i < SINC_TAPS; i++)
            row_sum += x_weight[i] * row[VIC_CLAMP(first_x + i, 0, nx - 1)];
        sum += y_weight[j] * row_sum;
    }
    return (sum - psf->plateau) / (1 - psf->plateau);
}

/* Returns how many samples it stored. */
static int follow_ray(const psf_view *psf, vic_beam beam, double direction, lobe_sample *samples) {
    double x = cos(direction), y = sin(direction);
    double along = x * beam.major / VIC_FWHM_PER_SIGMA,
           across = y * beam.minor / VIC_FWHM_PER_SIGMA;
    double l = along * sin(beam.angle) + across * cos(beam.angle);
    double m = along * cos(beam.angle) - across * sin(beam.angle);
    double lowest = 1, previous = 1;
    int lowest_count = 0;
    for (int step = 0; step < STEPS; step++) {
        double radius = (step + 1) * STEP, value = psf_at(psf, radius * l, radius * m);
        if (isnan(value))
            return step;
        if (value > lowest + RISE)
            return lowest_count;
        samples[step] = (lobe_sample){radius * x, radius * y, fmax(value, 0.01), radius};
        if (value < CUTOFF) {
            /* Counting the last step in part lets the fit vary smoothly with the ellipse. */
            samples[step].area *= (previous - CUTOFF) / (previous - value);
            return step + 1;
        }
        if (value < lowest) {
            lowest = value;
            lowest_count = step + 1;
        }
        previous = value;
    }
    return STEPS;
}

/* The rows of `system` are three equations, whose matrix is positive definite. */
static quadratic solve(double system[3][4]) {
    for (int pivot = 0; pivot < 3; pivot++)
        for (int row = 0; row < 3; row++) {
            double ratio = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
            for (int column = 0; column < 4; column++)
                system[row][column] -= ratio * system[pivot][column];
        }
    return (quadratic){system[0][3] / system[0][0], system[1][3] / system[1][1],
                       system[2][3] / system[2][2]};
}

/* One Gauss-Newton step of least squares from `start`, or with none a fit to the logarithm. */
static quadratic improve_fit(const lobe_sample *samples, int count, const quadratic *start) {
    const double ridge = 1e-12; /* with no samples along an axis, it comes out unresolved */
    double system[3][4] = {{ridge, 0, 0, 0}, {0, ridge, 0, 0}, {0, 0, ridge, 0}};
    for (const lobe_sample *s = samples; s < samples + count; s++) {
        double term[4] = {s->x * s->x, s->x * s->y, s->y * s->y, 0};
        double square = start ? start->a * term[0] + start->b * term[1] + start->c * term[2]
                              : -2 * log(s->value);
        double model = exp(-VIC_CLAMP(square, -2, 20) / 2);
        term[3] = square - 2 * (s->value - model) / model;
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                system[row][column] += s->area * model * model * term[row] * term[column];
    }
    return solve(system);
}

static double longest_side(vic_geometry geometry) {
    return fmax(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y);
}

/* The beam of a Gaussian that is given in the frame of another. */
static vic_beam beam_from(quadratic fit, vic_beam frame, vic_geometry geometry) {
    double a = fit.a / (frame.major * frame.major), c = fit.c / (frame.minor * frame.minor);
    double b = fit.b / (frame.major * frame.minor);
    double mean = (a + c) / 2, spread = hypot(c - a, b) / 2;
    double least = pow(longest_side(geometry), -2);
    double most = pow(fmin(geometry.cell_x, geometry.cell_y), -2);
    double angle = remainder(frame.angle + atan2(-b, c - a) / 2, M_PI);
    return (vic_beam){1 / sqrt(fmin(fmax(mean - spread, least), most)),
                      1 / sqrt(fmin(fmax(mean + spread, least), most)),
                      angle > -M_PI_2 ? angle : M_PI_2};
}

/* A circle that just reaches half power along one of the axes. */
static vic_beam first_guess(const psf_view *psf) {
    double radius = fmin(psf->geometry.cell_x, psf->geometry.cell_y) / 2;
    while (psf_at(psf, radius, 0) > 0.5 && psf_at(psf, 0, radius) > 0.5)
        radius *= 1.2;
    return (vic_beam){2 * radius, 2 * radius, 0};
}

static vic_beam fit_lobe(const psf_view *psf) {
    vic_beam beam = first_guess(psf);
    bool settled = false;
    for (int round = 0; round < MOST_ROUNDS && !settled; round++) {
        lobe_sample samples[RAYS * STEPS];
        int count = 0;
        for (int ray = 0; ray < RAYS; ray++)
            count += follow_ray(psf, beam, M_PI * ray / RAYS, samples + count);
        quadratic fit = improve_fit(samples, count, NULL);
        for (int step = 0; step < 4; step++)
            fit = improve_fit(samples, count, &fit);
        beam = beam_from(fit, beam, psf->geometry);
        settled = fabs(fit.a - 1) + fabs(fit.b) + fabs(fit.c - 1) < 1e-3;
    }
    return beam;
}

static double median_level(const float *psf, vic_geometry geometry) {
    enum {
        PROBES = 1024
    };
    float levels[PROBES];
    /* Steps of irrational fractions of the sides keep out of step with any fringe. */
    for (int i = 0; i < PROBES; i++) {
        size_t x = (size_t)(fmod(i * 0.7548776662, 1) * geometry.nx);
        size_t y = (size_t)(fmod(i * 0.5698402910, 1) * geometry.ny);
        levels[i] = psf[y * geometry.nx + x];
    }
    return vic_quantile(levels, PROBES, 0.5);
}

vic_beam vic_fit_beam(const float *psf, vic_geometry geometry) {
    /* Baselines that resolve nothing, as within an EHT site, lift the whole PSF onto a plateau. The
       beam is then the lobe that stands on it, unless that is so wide as to be the plateau itself.
     */
    psf_view view = {psf, geometry, median_level(psf, geometry)};
    if (view.plateau > LEAST_PLATEAU && view.plateau < 0.999) {
        vic_beam beam = fit_lobe(&view);
        if (beam.major < longest_side(geometry) / 4)
            return beam;
    }
    view.plateau = 0;
    return fit_lobe(&view);
}
