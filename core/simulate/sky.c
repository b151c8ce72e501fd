#include "simulate/sky.h"

#include <string.h>

#include "base/random.h"
#include "base/statistics.h"
#include "simulate/simulate.h"
#include "simulate/streams.h"

/* Lengths are in half-widths of the field; angles run from north through east. */
typedef struct {
    vic_geometry geometry;
    double step_x, step_y; /* the size of a pixel */
    float *image;
    vic_random_key key;
    uint64_t draws;
} canvas;

typedef struct {
    double east, north;
} place;

static double uniform(canvas *c, double low, double high) {
    return low + (high - low) * vic_random_uniform(c->key, c->draws++);
}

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
    double angle;      /* of the long axis, and of the bright side */
    double flattening; /* 1 - short axis / long axis */
    double lopsided;   /* the bright side is exp(2 lopsided) times the faint one */
} shape;

static double brightness(const canvas *c, const shape *s, int x, int y) {
    int from_x = c->geometry.nx / 2 - x, from_y = y - c->geometry.ny / 2;
    double east = from_x * c->step_x - s->at.east, north = from_y * c->step_y - s->at.north;
    double along = east * sin(s->angle) + north * cos(s->angle);
    double across = (east * cos(s->angle) - north * sin(s->angle)) / (1 - s->flattening);
    double r = sqrt(along * along + across * across), offset = (r - s->radius) / s->width;
    return exp(-0.5 * offset * offset + (r > 0 ? s->lopsided * along / r : 0));
}

static void add_shape(canvas *c, shape s, double flux) {
    s.width = fmax(s.width, 0.6 * fmax(c->step_x, c->step_y));
    double reach = s.radius + 5 * s.width, sum = 0;
    int left = column_of(c, s.at.east + reach), right = column_of(c, s.at.east - reach);
    int bottom = row_of(c, s.at.north - reach), top = row_of(c, s.at.north + reach);
    for (int y = bottom; y <= top; y++)
        for (int x = left; x <= right; x++)
            sum += brightness(c, &s, x, y);
    for (int y = bottom; y <= top; y++)
        for (int x = left; x <= right; x++)
            c->image[(size_t)y * c->geometry.nx + x] += flux / sum * brightness(c, &s, x, y);
}

static void add_blob(canvas *c, place at, double width, double flux) {
    add_shape(c, (shape){.at = at, .width = width}, flux);
}

/* A widening, fading, knotty stream from the centre. Returns its end. */
static place add_jet(canvas *c, double angle, double length, double spread, double flux) {
    const int steps = 64;
    double bend = uniform(c, -0.35, 0.35), wave = uniform(c, 0, 2 * M_PI);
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
        place at =
            toward(toward(spot, back, 0.6 * length * t), back + M_PI_2, uniform(c, -girth, girth));
        add_shape(c,
                  (shape){at, .width = girth * uniform(c, 0.35, 0.8),
                          .angle = back + uniform(c, -0.7, 0.7),
                          .flattening = uniform(c, 0.1, 0.65)},
                  1.5 * flux / clumps * (1.1 - t));
    }
}

static void draw_point(canvas *c) {
    add_point(c, centre, 1);
}

static void draw_double(canvas *c) {
    double angle = uniform(c, 0, 2 * M_PI);
    add_blob(c, toward(centre, angle, 0.22), 0.05, 0.6);
    add_blob(c, toward(centre, angle, -0.33), 0.07, 0.4);
}

/* An inclined disc with gaps, as about a young star. */
static void draw_disc(canvas *c) {
    shape s = {.angle = uniform(c, 0, M_PI), .flattening = uniform(c, 0.15, 0.4), .width = 0.22};
    add_shape(c, s, 0.45);
    s.width = 0.05;
    add_shape(c, s, 0.1);
    for (int i = 0; i < 3; i++) {
        s.radius = 0.2 + 0.17 * i + uniform(c, -0.02, 0.02);
        s.width = uniform(c, 0.02, 0.035);
        add_shape(c, s, 0.15);
    }
}

/* In the EHT's default field these two are 42 microarcseconds across, as M87* is. */
static void draw_ring(canvas *c) {
    add_shape(c, (shape){.radius = 0.26, .width = 0.045}, 1);
}

static void draw_crescent(canvas *c) {
    double angle = uniform(c, 150, 200) * VIC_DEGREE;
    add_shape(c, (shape){.radius = 0.26, .width = 0.045, .angle = angle, .lopsided = 0.75}, 1);
}

static void draw_jet(canvas *c) {
    double angle = uniform(c, 0, 2 * M_PI);
    add_blob(c, centre, 0.01, 0.35);
    add_jet(c, angle, 0.75, 0.05, 0.65);
}

static void draw_galaxy(canvas *c) {
    double angle = uniform(c, 0, 2 * M_PI), turn = uniform(c, -0.3, 0.3);
    add_point(c, centre, 0.015);
    add_lobe(c, add_jet(c, angle, 0.72, 0.008, 0.05), 0.09, 0.6);
    add_lobe(c, add_jet(c, angle + M_PI + turn, 0.5, 0.008, 0.008), 0.11, 0.35);
}

/* Fluxes span a factor of 300. */
static void draw_points(canvas *c) {
    for (int i = 1; i <= 45; i++) {
        double east = uniform(c, -0.85, 0.85), north = uniform(c, -0.85, 0.85);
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

vic_status vic_draw_sky(const char *name, vic_geometry geometry, uint64_t seed, float *image,
                        vic_error *error) {
    size_t index = 0, pixels = vic_pixel_count(geometry);
    while (index < VIC_COUNT(skies) && strcasecmp(name, skies[index].name) != 0)
        index++;
    if (index == VIC_COUNT(skies))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the sky '%s' is not one of " VIC_SKY_NAMES,
                        name);
    memset(image, 0, pixels * sizeof *image);
    if (!skies[index].draw)
        return VIC_OK;
    double half = fmin(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y) / 2;
    canvas c = {geometry, geometry.cell_x / half, geometry.cell_y / half, image,
                .key = {seed, VIC_STREAM_SKY}};
    skies[index].draw(&c);
    double sum = vic_sum(image, pixels);
    for (size_t i = 0; i < pixels; i++)
        image[i] /= sum;
    return VIC_OK;
}
