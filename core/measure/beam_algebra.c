#include "measure/beam_algebra.h"

#include "base/fft.h"
#include "convolve/convolver.h"

enum {
    GOLDEN_STEPS = 48,
    KERNEL_REACH = 6,   /* standard deviations */
    KERNEL_MARGIN = 12, /* pixels, for the ripples of a kernel that is narrower than one */
};

/* A beam as a covariance, but in squared FWHM. */
typedef struct {
    double east, north, mixed;
} spread;

static spread spread_of(vic_beam beam) {
    double s = sin(beam.angle), c = cos(beam.angle);
    double along = beam.major * beam.major, across = beam.minor * beam.minor;
    return (spread){along * s * s + across * c * c, along * c * c + across * s * s,
                    (along - across) * s * c};
}

static vic_beam beam_of(spread s) {
    double mean = (s.north + s.east) / 2, half = hypot((s.north - s.east) / 2, s.mixed);
    double angle = atan2(2 * s.mixed, s.north - s.east) / 2;
    return (vic_beam){sqrt(mean + half), sqrt(mean - half), angle > -M_PI / 2 ? angle : -angle};
}

static double determinant(spread s) {
    return s.east * s.north - s.mixed * s.mixed;
}

/* The least factor on `outer` with which it encloses `inner`. */
static double excess(spread outer, spread inner) {
    double area = determinant(outer);
    double mean =
        (outer.east * inner.north + outer.north * inner.east - 2 * outer.mixed * inner.mixed) /
        (2 * area);
    return mean + sqrt(fmax(mean * mean - determinant(inner) / area, 0));
}

bool vic_beam_encloses(vic_beam outer, vic_beam inner) {
    return excess(spread_of(outer), spread_of(inner)) < 1 + 1e-5;
}

/* A shape is a point (x, y) of the unit disc. The area that it needs in order to enclose the beams
   has a single valley along every straight line, so one search nests in another. */
typedef struct {
    const vic_beam *beams;
    size_t count;
    double x;
    spread enclosing;
} search;

static double golden_minimum(double (*value)(search *, double), search *state, double reach) {
    const double ratio = (sqrt(5) - 1) / 2;
    double near = -reach, far = reach, best = near + ratio * (far - near);
    double least = value(state, best);
    for (int step = 0; step < GOLDEN_STEPS; step++) {
        double trial = near + ratio * (best - near), tried = value(state, trial);
        if (tried < least) {
            far = best;
            best = trial;
            least = tried;
        } else {
            near = far;
            far = trial;
        }
    }
    return value(state, best);
}

static double area_at_y(search *state, double y) {
    spread shape = {1 - state->x, 1 + state->x, y};
    double factor = 0;
    for (size_t i = 0; i < state->count; i++)
        factor = fmax(factor, excess(shape, spread_of(state->beams[i])));
    state->enclosing = (spread){factor * shape.east, factor * shape.north, factor * shape.mixed};
    return determinant(state->enclosing);
}

static double area_at_x(search *state, double x) {
    state->x = x;
    return golden_minimum(area_at_y, state, sqrt(1 - x * x));
}

vic_beam vic_common_beam(const vic_beam *beams, size_t count) {
    vic_beam largest = beams[0];
    for (size_t i = 1; i < count; i++)
        if (beams[i].major * beams[i].minor > largest.major * largest.minor)
            largest = beams[i];
    size_t enclosed = 0;
    while (enclosed < count && vic_beam_encloses(largest, beams[enclosed]))
        enclosed++;
    if (enclosed == count)
        return largest;
    search state = {.beams = beams, .count = count};
    golden_minimum(area_at_x, &state, 1);
    return beam_of(state.enclosing);
}

/* Transforms each row of `in`, and writes it as a column of `out`. */
static vic_status transform_rows(const vic_complex *in, int length, int rows, vic_complex *out,
                                 vic_error *error) {
    VIC_AUTO_PTR(vic_fft) fft = vic_fft_create(length, VIC_FFT_BACKWARD);
    VIC_AUTO vic_complex *line = VIC_NEW(vic_complex, length);
    if (!fft || !line)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < (size_t)rows; row++) {
        vic_fft_run(fft, in + row * length, line);
        for (size_t i = 0; i < (size_t)length; i++)
            out[i * rows + row] = line[i];
    }
    return VIC_OK;
}

static double signed_frequency(int index, int length) {
    return (double)(2 * index < length ? index : index - length) / length;
}

/* The Gaussian between two beams is often narrower than a pixel, so it is made from its transform.
   `variance` is in squared pixels along x and y, and the kernel sums to `gain`. */
static vic_status make_kernel(spread variance, double gain, int nx, int ny, float *kernel,
                              vic_error *error) {
    size_t count = (size_t)nx * ny;
    VIC_AUTO vic_complex *plane = VIC_NEW(vic_complex, 2 * count);
    if (!plane)
        return VIC_OUT_OF_MEMORY(error);
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++) {
            double u = signed_frequency(x, nx), v = signed_frequency(y, ny);
            double square =
                variance.east * u * u + 2 * variance.mixed * u * v + variance.north * v * v;
            double centring = (x + y) % 2 ? -1 : 1;
            plane[(size_t)y * nx + x] = (vic_complex){
                (float)(centring * gain / (double)count * exp(-2 * M_PI * M_PI * square)), 0};
        }
    VIC_TRY(transform_rows(plane, nx, ny, plane + count, error));
    VIC_TRY(transform_rows(plane + count, ny, nx, plane, error));
    for (size_t i = 0; i < count; i++)
        kernel[i] = plane[i].re;
    return VIC_OK;
}

static int kernel_side(double variance, int image_side) {
    double reach = KERNEL_REACH * sqrt(fmax(variance, 0)) + KERNEL_MARGIN;
    return vic_fft_good_length(2 * (int)fmin(reach, image_side));
}

vic_status vic_convolve_to_beam(vic_beam from, vic_beam to, vic_geometry geometry, float *image,
                                vic_error *error) {
    spread outer = spread_of(to), inner = spread_of(from);
    /* x runs to the west. */
    double step_x = -geometry.cell_x * VIC_FWHM_PER_SIGMA,
           step_y = geometry.cell_y * VIC_FWHM_PER_SIGMA;
    spread variance = {(outer.east - inner.east) / (step_x * step_x),
                       (outer.north - inner.north) / (step_y * step_y),
                       (outer.mixed - inner.mixed) / (step_x * step_y)};
    int nx = kernel_side(variance.east, geometry.nx), ny = kernel_side(variance.north, geometry.ny);
    VIC_AUTO float *kernel = VIC_NEW(float, (size_t)nx * ny);
    if (!kernel)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(make_kernel(variance, to.major * to.minor / (from.major * from.minor), nx, ny, kernel,
                        error));
    VIC_AUTO_PTR(vic_convolver) convolver = NULL;
    VIC_TRY(vic_convolver_create(geometry.nx, geometry.ny, (vic_kernel){kernel, nx, ny}, &convolver,
                                 error));
    vic_convolve(convolver, image, image);
    return VIC_OK;
}
