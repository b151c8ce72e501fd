#include "measure/gridder/design.h"

#include "base/fft.h"

/* The three axes' errors add in quadrature, to about half the accuracy at the worst pixel. */
static const double AXIS_SHARE = 0.3;
/* The relative error that single precision leaves in a transformed plane. */
static const double ROUNDING = 1e-7;
/* Farther out, a double no longer holds a sample's place in its cell. */
static const double MOST_TURNS_PER_PIXEL = 1e9;
/* Cycles a cell: outside this range a window gains nothing. */
static const double NARROWEST_BAND = 0.1, WIDEST_BAND = 0.44;

enum {
    LEAST_WIDTH = 3
};

/* Of the rows with a usable sample, once mirrored, in wavelengths. */
typedef struct {
    double low[3], high[3];
} extent;

typedef struct {
    double error, gain;
} tolerance;

static bool has_usable_sample(const vic_visibilities *visibilities, const vic_row *row) {
    for (size_t channel = 0; channel < visibilities->bands[row->band].count; channel++)
        if (visibilities->weight[row->first + channel] > 0)
            return true;
    return false;
}

typedef struct {
    double low, high;
} interval;

static interval *band_intervals(const vic_visibilities *visibilities) {
    interval *intervals = VIC_NEW(interval, visibilities->band_count);
    for (size_t band = 0; intervals && band < visibilities->band_count; band++) {
        const vic_channels *channels = &visibilities->bands[band];
        interval range = {INFINITY, 0};
        for (size_t channel = 0; channel < channels->count; channel++) {
            range.low = fmin(range.low, channels->per_metre[channel]);
            range.high = fmax(range.high, channels->per_metre[channel]);
        }
        intervals[band] = range;
    }
    return intervals;
}

static extent measure_extent(const vic_visibilities *visibilities, const interval *bands,
                             bool with_w) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
#pragma omp parallel for reduction(min : low[:3]) reduction(max : high[:3])
    for (size_t index = 0; index < visibilities->row_count; index++) {
        const vic_row *row = &visibilities->rows[index];
        if (!has_usable_sample(visibilities, row))
            continue;
        double sign = 1 - 2 * vic_is_mirrored(row, with_w);
        for (int axis = 0; axis < 3; axis++) {
            double a = sign * row->uvw[axis] * bands[row->band].low;
            double b = sign * row->uvw[axis] * bands[row->band].high;
            low[axis] = VIC_MIN(low[axis], VIC_MIN(a, b));
            high[axis] = VIC_MAX(high[axis], VIC_MAX(a, b));
        }
    }
    if (low[0] > high[0])
        return (extent){0};
    return (extent){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static double farthest(const extent *reach, int axis) {
    return fmax(-reach->low[axis], reach->high[axis]);
}

static bool is_good_enough(const vic_kaiser *window, tolerance allowed) {
    return vic_kaiser_gain(window) <= allowed.gain && vic_kaiser_error(window) <= allowed.error;
}

/* The widest band, in cycles a cell, that a window of this width serves; 0 if there is none. */
static double widest_band(int width, tolerance allowed) {
    double good = 0, bad = WIDEST_BAND;
    for (int halving = 0; halving < 8; halving++) {
        vic_kaiser window = vic_make_kaiser(width, good ? (good + bad) / 2 : NARROWEST_BAND);
        if (is_good_enough(&window, allowed))
            good = window.band;
        else if (good)
            bad = window.band;
        else
            break;
    }
    return good;
}

static vic_uv_axis uv_axis(int pixels, double cell, int width, double band) {
    int length = vic_fft_quick_length(VIC_MAX(2 * VIC_TILE, (int)ceil(pixels / (2 * band))));
    return (vic_uv_axis){.length = length,
                         .scale = cell * length,
                         .window =
                             vic_make_kaiser(width, fmax(NARROWEST_BAND, pixels / (2.0 * length)))};
}

/* Nanoseconds, roughly. */
static double cost(const vic_grid_design *design, const extent *reach, size_t samples) {
    const vic_uv_axis *u = &design->u, *v = &design->v;
    double rows = fmin(u->length, (reach->high[0] - reach->low[0]) * fabs(u->scale) + VIC_TILE);
    double points = rows * v->length + (double)design->geometry.ny * u->length;
    return 1.3 * design->w.planes * points +
           0.3 * (double)samples * (design->w.taps.count + 1) * (u->window.width + 1);
}

/* What the search for the cheapest design knows, and its best so far. */
typedef struct {
    extent reach;
    size_t samples;
    double accuracy;
    vic_grid_design best;
    double best_cost;
} search;

/* For each width. The axes' gains multiply, so each axis has a share of their product's logarithm.
 */
static void find_bands(double accuracy, double gain_share, double *bands) {
    tolerance allowed = {AXIS_SHARE * accuracy, pow(accuracy / ROUNDING, gain_share)};
    for (int width = LEAST_WIDTH; width <= VIC_MAX_TAPS; width++)
        bands[width] = widest_band(width, allowed);
}

static void try_uv_widths(search *state, vic_w_axis w, const double *bands) {
    vic_grid_design design = state->best;
    vic_geometry geometry = design.geometry;
    design.w = w;
    for (int width = LEAST_WIDTH; width <= VIC_MAX_TAPS; width++) {
        if (bands[width] == 0)
            continue;
        design.u = uv_axis(geometry.nx, -geometry.cell_x, width, bands[width]);
        design.v = uv_axis(geometry.ny, geometry.cell_y, width, bands[width]);
        double time = cost(&design, &state->reach, state->samples);
        if (time < state->best_cost) {
            state->best = design;
            state->best_cost = time;
        }
    }
}

static void try_one_segment(search *state, vic_w_axis w, int planes) {
    double bands[VIC_MAX_TAPS + 1];
    find_bands(state->accuracy, 0.5, bands);
    w.segments = 1;
    w.planes = w.taps.count = planes;
    try_uv_widths(state, w, bands);
}

/* Cuts up the one segment of `w`. */
static void try_segments(search *state, vic_w_axis w, double depth, double gain_share) {
    double span = w.step, w_bands[VIC_MAX_TAPS + 1], uv_bands[VIC_MAX_TAPS + 1];
    find_bands(state->accuracy, gain_share, w_bands);
    find_bands(state->accuracy, (1 - gain_share) / 2, uv_bands);
    w.method = VIC_W_WINDOW;
    for (int width = LEAST_WIDTH; width <= VIC_MAX_TAPS; width++) {
        if (w_bands[width] == 0)
            continue;
        double segments = ceil(span * depth / (2 * w_bands[width]));
        if (!(segments + width - 1 <= VIC_MAX_W_PLANES))
            continue;
        w.segments = (int)segments;
        w.planes = w.segments + width - 1;
        w.taps.count = width;
        w.step = span / segments;
        w.window = vic_make_kaiser(width, fmax(NARROWEST_BAND, w.step * depth / 2));
        try_uv_widths(state, w, uv_bands);
    }
}

/* `depth` is the range of n - 1. */
static void try_w_methods(search *state, double depth) {
    double span = fmax(state->reach.high[2] - state->reach.low[2], 1e-9);
    vic_w_axis w = {
        .method = VIC_W_LAGRANGE, .start = state->reach.low[2], .step = span, .middle = -depth / 2};
    double phase = 2 * M_PI * (span / 2) * (depth / 2);
    for (int planes = 1; planes <= VIC_MAX_TAPS; planes++)
        if (vic_lagrange_error(planes, phase) <= AXIS_SHARE * state->accuracy) {
            try_one_segment(state, w, planes);
            if (planes <= LEAST_WIDTH)
                return;
            break;
        }

    try_segments(state, w, depth, 1.0 / 3);
    try_segments(state, w, depth, 0.5);
}

static vic_status check_request(vic_geometry geometry, double accuracy, vic_error *error) {
    if (geometry.nx > 2 * VIC_MAX_IMAGE_SIDE || geometry.ny > 2 * VIC_MAX_IMAGE_SIDE)
        return VIC_FAIL(error, VIC_TOO_LARGE, "cannot grid %d x %d pixels: the limit is %d a side",
                        geometry.nx, geometry.ny, 2 * VIC_MAX_IMAGE_SIDE);
    if (VIC_MIN(geometry.nx, geometry.ny) < VIC_MIN_IMAGE_SIDE || geometry.nx % 2 ||
        geometry.ny % 2)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the image's sides must be even and at least %d, not %d x %d",
                        VIC_MIN_IMAGE_SIDE, geometry.nx, geometry.ny);
    if (!(geometry.cell_x > 0 && geometry.cell_y > 0 &&
          isfinite(geometry.cell_x + geometry.cell_y)))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the cell must be finite and above 0");
    if (!(accuracy >= VIC_BEST_ACCURACY && accuracy <= VIC_WORST_ACCURACY))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the accuracy must be from %g to %g, not %g",
                        VIC_BEST_ACCURACY, VIC_WORST_ACCURACY, accuracy);
    return VIC_OK;
}

static vic_grid_design design_about(vic_geometry geometry, vic_cosines centre, bool with_w) {
    double depth = vic_n_less_one(centre.l * centre.l + centre.m * centre.m), n = 1 + depth;
    return (vic_grid_design){.geometry = geometry,
                             .has_horizon = with_w,
                             .centre = centre,
                             .slope = {-centre.l / n, -centre.m / n},
                             .centre_depth = depth};
}

/* n is concave, and so lies farthest below its tangent at a corner. */
static double range_of_depths(const vic_grid_design *design) {
    double range = 0;
    for (int x = -1; x <= 1; x += 2)
        for (int y = -1; y <= 1; y += 2)
            range = fmax(range, -vic_depth(design, x * design->geometry.nx / 2,
                                           y * design->geometry.ny / 2));
    return range;
}

vic_status vic_design_grid(const vic_visibilities *visibilities, vic_geometry geometry,
                           vic_cosines centre, double accuracy, vic_w_mode w_mode,
                           vic_grid_design *design, vic_error *error) {
    VIC_TRY(check_request(geometry, accuracy, error));
    VIC_AUTO interval *bands = band_intervals(visibilities);
    if (!bands)
        return VIC_OUT_OF_MEMORY(error);
    bool with_w = w_mode == VIC_W_AS_NEEDED;
    search state = {.reach = measure_extent(visibilities, bands, with_w),
                    .samples = visibilities->usable_count,
                    .accuracy = accuracy,
                    .best = design_about(geometry, centre, with_w),
                    .best_cost = INFINITY};
    double turns = fmax(farthest(&state.reach, 0) * geometry.cell_x,
                        farthest(&state.reach, 1) * geometry.cell_y);
    if (turns > MOST_TURNS_PER_PIXEL)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the cell is far too large: the longest baseline has %.1g fringes in it",
                        turns);

    double corner = hypot(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y) / 2;
    double depth = range_of_depths(&state.best);
    if (with_w && 2 * M_PI * state.reach.high[2] * depth > AXIS_SHARE * accuracy) {
        try_w_methods(&state, depth);
    } else {
        if (with_w)
            state.reach = measure_extent(visibilities, bands, false);
        try_one_segment(&state, (vic_w_axis){.method = VIC_W_NONE, .step = INFINITY}, 1);
    }
    if (isinf(state.best_cost))
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "a field %.3g degrees across with w up to %.3g wavelengths needs over %d "
                        "w-planes: choose a smaller cell or image, or a shorter uvrange",
                        2 * corner / VIC_DEGREE, state.reach.high[2], VIC_MAX_W_PLANES);

    *design = state.best;
    design->u.taps = vic_kaiser_taps(&design->u.window);
    design->v.taps = vic_kaiser_taps(&design->v.window);
    design->w.taps = design->w.method == VIC_W_WINDOW ? vic_kaiser_taps(&design->w.window)
                                                      : vic_lagrange_taps(design->w.planes);
    if (design->w.method == VIC_W_WINDOW)
        design->w.transform = vic_fit_transform(&design->w.window);
    return VIC_OK;
}

double vic_plane_w(const vic_w_axis *axis, int plane) {
    double place = axis->method == VIC_W_WINDOW ? plane + vic_kaiser_lead(&axis->window)
                                                : (vic_chebyshev_node(plane, axis->planes) + 1) / 2;
    return axis->start + place * axis->step;
}
