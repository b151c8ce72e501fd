#include "simulate/sky.h"

#include <string.h>

#include "base/statistics.h"
#include "simulate/random_sky.h"
#include "simulate/simulate.h"
#include "simulate/streams.h"

/* Lengths are in half-widths of the field; angles run from north through east. */
typedef struct {
    vic_geometry geometry;
    double step_x, step_y; /* the size of a pixel */
    float *image;
    vic_dice dice;
    const vic_shapes *shapes;
} canvas;

typedef struct {
    double east, north;
} place;

static place toward(place from, double angle, double distance) {
    return (place){from.east + distance * sin(angle), from.north + distance * cos(angle)};
}

static const place centre = {0, 0};

static int column_of(const canvas *c, double east) {
    return VIC_CLAMP(c->geometry.nx / 2 - lround(east / c->step_x), 0, c->geometry.nx - 1);
}

static int row_of(const canvas *c, double north) {
    return VIC_CLAMP(c->geometry.ny / 2 + lround(north / c->step_y), 0, c->geometry.ny - 1);
}

static void add_point(canvas *c, place at, double flux) {
    c->image[(size_t)row_of(c, at.north) * c->geometry.nx + column_of(c, at.east)] += flux;
}

/* A Gaussian ridge at `radius` from a place, which is a blob if the radius is 0. */
typedef struct {
    place at;
    double radius, width;
    double angle;      /* of the long axis */
    double flattening; /* 1 - short axis / long axis */
} shape;

static vic_axes axes_of(const canvas *c, shape s) {
    int middle_x = c->geometry.nx / 2, middle_y = c->geometry.ny / 2;
    double east = -c->step_x, north = c->step_y, ratio = 1 - s.flattening;
    return (vic_axes){middle_x + s.at.east / east,
                      middle_y + s.at.north / north,
                      {east * sin(s.angle), north * cos(s.angle)},
                      {east * cos(s.angle) / ratio, -north * sin(s.angle) / ratio}};
}

static vic_patch patch_about(const canvas *c, place at, double reach) {
    return (vic_patch){c->image,
                       c->geometry.nx,
                       column_of(c, at.east + reach),
                       column_of(c, at.east - reach) + 1,
                       row_of(c, at.north - reach),
                       row_of(c, at.north + reach) + 1};
}

static void add_shape(canvas *c, shape s, double flux) {
    s.width = fmax(s.width, 0.6 * fmax(c->step_x, c->step_y));
    vic_patch patch = patch_about(c, s.at, s.radius + 5 * s.width);
    vic_ridge ridge = {s.radius, M_SQRT2 * s.width, .power = 2};
    double sum = c->shapes->add_ridge(patch, axes_of(c, s), ridge, 0);
    if (sum > 0)
        c->shapes->add_ridge(patch, axes_of(c, s), ridge, flux / sum);
}

static void add_blob(canvas *c, place at, double width, double flux) {
    add_shape(c, (shape){.at = at, .width = width}, flux);
}

/* A widening, fading, knotty stream from the centre. Returns its end. */
static place add_jet(canvas *c, double angle, double length, double spread, double flux) {
    const int steps = 64;
    double bend = vic_uniform(&c->dice, -0.35, 0.35), wave = vic_uniform(&c->dice, 0, 2 * M_PI);
    place at = centre;
    for (int i = 1; i <= steps; i++) {
        double t = (double)i / steps, knots = exp(0.7 * sin(wave + 20 * sqrt(t)));
        at = toward(at, angle + bend * t + 0.15 * sin(wave + 7 * t), length / steps);
        add_blob(c, at, 0.006 + spread * t, 2 * flux / steps * knots * exp(-2 * t));
    }
    return at;
}

/* A hot spot, and the clumpy flow back from it toward the core. */
static void add_lobe(canvas *c, place spot, double width, double flux) {
    const int clumps = 40;
    double back = atan2(-spot.east, -spot.north), length = hypot(spot.east, spot.north);
    add_blob(c, spot, 0.012, 0.1 * flux);
    for (int i = 0; i < clumps; i++) {
        double t = (i + 0.5) / clumps, girth = width * (0.3 + sqrt(t));
        place at = toward(toward(spot, back, 0.6 * length * t), back + M_PI_2,
                          vic_uniform(&c->dice, -girth, girth));
        add_shape(c,
                  (shape){at, .width = girth * vic_uniform(&c->dice, 0.35, 0.8),
                          .angle = back + vic_uniform(&c->dice, -0.7, 0.7),
                          .flattening = vic_uniform(&c->dice, 0.1, 0.65)},
                  1.5 * flux / clumps * (1.1 - t));
    }
}

static void draw_point(canvas *c) {
    add_point(c, centre, 1);
}

static void draw_double(canvas *c) {
    double angle = vic_uniform(&c->dice, 0, 2 * M_PI);
    add_blob(c, toward(centre, angle, 0.22), 0.05, 0.6);
    add_blob(c, toward(centre, angle, -0.33), 0.07, 0.4);
}

/* An inclined disc with gaps, as about a young star. */
static void draw_disc(canvas *c) {
    shape s = {.angle = vic_uniform(&c->dice, 0, M_PI),
               .flattening = vic_uniform(&c->dice, 0.15, 0.4),
               .width = 0.22};
    add_shape(c, s, 0.45);
    s.width = 0.05;
    add_shape(c, s, 0.1);
    for (int i = 0; i < 3; i++) {
        s.radius = 0.2 + 0.17 * i + vic_uniform(&c->dice, -0.02, 0.02);
        s.width = vic_uniform(&c->dice, 0.02, 0.035);
        add_shape(c, s, 0.15);
    }
}

/* In the EHT's default field these two are 42 microarcseconds across, as M87* is. */
static void draw_ring(canvas *c) {
    add_shape(c, (shape){.radius = 0.26, .width = 0.045}, 1);
}

static void draw_crescent(canvas *c) {
    double angle = vic_uniform(&c->dice, 150, 200) * VIC_DEGREE;
    draw_ring(c);
    c->shapes->tilt(patch_about(c, centre, 1), axes_of(c, (shape){.angle = angle}), 0.75f, 0,
                    1e-6f);
}

static void draw_jet(canvas *c) {
    double angle = vic_uniform(&c->dice, 0, 2 * M_PI);
    add_blob(c, centre, 0.01, 0.35);
    add_jet(c, angle, 0.75, 0.05, 0.65);
}

static void draw_galaxy(canvas *c) {
    double angle = vic_uniform(&c->dice, 0, 2 * M_PI), turn = vic_uniform(&c->dice, -0.3, 0.3);
    add_point(c, centre, 0.015);
    add_lobe(c, add_jet(c, angle, 0.72, 0.008, 0.05), 0.09, 0.6);
    add_lobe(c, add_jet(c, angle + M_PI + turn, 0.5, 0.008, 0.008), 0.11, 0.35);
}

/* Fluxes span a factor of 300. */
static void draw_points(canvas *c) {
    for (int i = 1; i <= 45; i++) {
        double east = vic_uniform(&c->dice, -0.85, 0.85),
               north = vic_uniform(&c->dice, -0.85, 0.85);
        add_point(c, (place){east, north}, pow(i, -1.5));
    }
}

static const struct {
    const char *name;
    void (*draw)(canvas *c);
} skies[] = {
    {"point", draw_point}, {"double", draw_double}, {"disc", draw_disc},
    {"disk", draw_disc},   {"ring", draw_ring},     {"crescent", draw_crescent},
    {"jet", draw_jet},     {"galaxy", draw_galaxy}, {"points", draw_points},
    {"empty", NULL},
};

static vic_status draw_random(vic_geometry geometry, vic_dice dice, float *image,
                              vic_error *error) {
    VIC_AUTO_PTR(vic_painter) painter = vic_painter_create(geometry.nx, geometry.ny);
    if (!painter)
        return VIC_OUT_OF_MEMORY(error);
    painter->dice = dice;
    vic_paint_random_sky(painter, &(vic_sky_mixture){.never_negative = true}, image);
    return VIC_OK;
}

static vic_status draw_named(const char *name, vic_geometry geometry, vic_dice dice, float *image,
                             vic_error *error) {
    size_t index = 0;
    while (index < VIC_COUNT(skies) && strcasecmp(name, skies[index].name) != 0)
        index++;
    if (index == VIC_COUNT(skies))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the sky '%s' is not one of " VIC_SKY_NAMES,
                        name);
    memset(image, 0, vic_pixel_count(geometry) * sizeof *image);
    double half = fmin(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y) / 2;
    canvas c = {geometry, geometry.cell_x / half,        geometry.cell_y / half, image,
                dice,     VIC_SIMD_PICK(vic_shape_loops)};
    if (skies[index].draw)
        skies[index].draw(&c);
    return VIC_OK;
}

vic_status vic_draw_sky(const char *name, vic_geometry geometry, uint64_t seed, float *image,
                        vic_error *error) {
    vic_dice dice = {.key = {seed, VIC_STREAM_SKY}};
    VIC_TRY(strcasecmp(name, "random") == 0 ? draw_random(geometry, dice, image, error)
                                            : draw_named(name, geometry, dice, image, error));
    double sum = vic_sum(image, vic_pixel_count(geometry));
    if (sum > 0)
        vic_multiply(image, vic_pixel_count(geometry), 1 / sum);
    return VIC_OK;
}
