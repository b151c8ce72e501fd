/* Placing a region on an image, and filling it. */
#include <erfa.h>
#include <erfam.h>
#include <stdlib.h>
#include <string.h>

#include "mask/region.h"

/* Pixels this near an edge are on it. */
#define EDGE 1e-4
#define B1950_EPOCH 1950.0

typedef struct {
    double x, y;
} point;

/* From the region's longitude and latitude to the image's. */
static point to_image_frame(point p, vic_coordinates from, vic_frame frame) {
    bool wants_b1950 = frame == VIC_FRAME_B1950;
    if (from == VIC_COORDINATES_OF_IMAGE || (from == VIC_COORDINATES_B1950 && wants_b1950))
        return p;
    if (from == VIC_COORDINATES_B1950)
        eraFk45z(p.x, p.y, B1950_EPOCH, &p.x, &p.y);
    else if (from == VIC_COORDINATES_GALACTIC)
        eraG2icrs(p.x, p.y, &p.x, &p.y);
    else if (from == VIC_COORDINATES_ECLIPTIC)
        eraEceq06(ERFA_DJ00, 0, p.x, p.y, &p.x, &p.y);
    if (wants_b1950)
        eraFk54z(p.x, p.y, B1950_EPOCH, &p.x, &p.y, &(double){0}, &(double){0});
    return p;
}

/* False on the far side of the sky. */
static bool place(vic_position position, vic_coordinates coordinates, const vic_region_grid *grid,
                  point *pixel) {
    *pixel = (point){position.x.value, position.y.value};
    if (position.x.is_pixels)
        return true;
    const vic_field *field = grid->field;
    if (!field)
        return false;
    point sky = to_image_frame(*pixel, coordinates, field->frame);
    double distance = eraSeps(field->ra, field->dec, sky.x, sky.y);
    double bearing = eraPas(field->ra, field->dec, sky.x, sky.y);
    int centre_x = grid->geometry.nx / 2, centre_y = grid->geometry.ny / 2;
    *pixel = (point){centre_x - sin(distance) * sin(bearing) / grid->geometry.cell_x,
                     centre_y + sin(distance) * cos(bearing) / grid->geometry.cell_y};
    return distance <= M_PI_2;
}

/* From the image's north to the region's, anticlockwise. */
static double turn_of_frame(const vic_region *region, const vic_region_grid *grid) {
    vic_position centre = region->points[0];
    if (centre.x.is_pixels)
        return 0;
    point here = {centre.x.value, centre.y.value}, north = {here.x, here.y + VIC_ARCSEC};
    here = to_image_frame(here, region->coordinates, grid->field->frame);
    north = to_image_frame(north, region->coordinates, grid->field->frame);
    return eraPas(here.x, here.y, north.x, north.y);
}

typedef struct {
    int first, last;
} span;

static span pixels_between(double low, double high, int side) {
    return (span){(int)VIC_CLAMP(ceil(low - EDGE), 0, side),
                  (int)VIC_CLAMP(floor(high + EDGE), -1, side - 1)};
}

static void paint_span(uint8_t *row, int nx, double from, double to, uint8_t value) {
    span s = pixels_between(fmin(from, to), fmax(from, to), nx);
    if (s.first <= s.last)
        memset(row + s.first, value, s.last - s.first + 1);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void paint_polygon_row(const point *corners, size_t count, int y, double *crossings,
                              uint8_t *row, int nx, uint8_t value) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        point a = corners[i], b = corners[(i + 1) % count];
        if (fabs(a.y - y) <= EDGE)
            paint_span(row, nx, a.x, fabs(b.y - y) <= EDGE ? b.x : a.x, value);
        if ((a.y <= y) != (b.y <= y))
            crossings[found++] = a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
    }
    qsort(crossings, found, sizeof *crossings, compare_doubles);
    for (size_t i = 0; i + 1 < found; i += 2)
        paint_span(row, nx, crossings[i], crossings[i + 1], value);
}

static vic_status paint_polygon(const vic_region *region, const vic_region_grid *grid,
                                uint8_t value, uint8_t *pixels, vic_error *error) {
    VIC_AUTO point *corners = VIC_NEW(point, region->point_count);
    VIC_AUTO double *crossings = VIC_NEW(double, region->point_count);
    if (!corners || !crossings)
        return VIC_OUT_OF_MEMORY(error);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < region->point_count; i++) {
        if (!place(region->points[i], region->coordinates, grid, &corners[i]))
            return VIC_OK;
        low = fmin(low, corners[i].y);
        high = fmax(high, corners[i].y);
    }
    int nx = grid->geometry.nx;
    span rows = pixels_between(low, high, grid->geometry.ny);
    for (int y = rows.first; y <= rows.last; y++)
        paint_polygon_row(corners, region->point_count, y, crossings, pixels + (size_t)y * nx, nx,
                          value);
    return VIC_OK;
}

/* An ellipse or a rectangle, in units of a pixel's height. */
typedef struct {
    bool is_round;
    double aspect; /* a pixel's width */
    double cosine, sine;
    point radii, hole;
    double sector_start, sector_width;
} figure;

static point sizes_of(const vic_extent sizes[2], vic_geometry g) {
    return (point){
        sizes[0].is_pixels || !sizes[0].value ? sizes[0].value : sizes[0].value / g.cell_y,
        sizes[1].is_pixels || !sizes[1].value ? sizes[1].value : sizes[1].value / g.cell_y};
}

static figure figure_of(const vic_region *region, const vic_region_grid *grid) {
    vic_geometry g = grid->geometry;
    double angle = region->angle + turn_of_frame(region, grid);
    double width = eraAnp(region->sector[1] - region->sector[0]);
    return (figure){.is_round = region->outline == VIC_ELLIPSE,
                    .aspect = region->radii[0].is_pixels ? 1 : g.cell_x / g.cell_y,
                    .cosine = cos(angle),
                    .sine = sin(angle),
                    .radii = sizes_of(region->radii, g),
                    .hole = sizes_of(region->hole, g),
                    .sector_start = region->sector[0],
                    .sector_width = fabs(sin(width / 2)) < 1e-6 ? 0 : width};
}

static bool is_within(const figure *f, point radii, double along, double across) {
    along /= radii.x + EDGE;
    across /= radii.y + EDGE;
    return f->is_round ? along * along + across * across <= 1
                       : fabs(along) <= 1 && fabs(across) <= 1;
}

static bool figure_holds(const figure *f, double right, double up) {
    right *= f->aspect;
    double along = right * f->cosine + up * f->sine, across = up * f->cosine - right * f->sine;
    return is_within(f, f->radii, along, across) &&
           !(f->hole.x > 0 && is_within(f, f->hole, along, across)) &&
           (f->sector_width == 0 ||
            eraAnp(atan2(across, along) - f->sector_start) <= f->sector_width);
}

static void paint_figure(const vic_region *region, const vic_region_grid *grid, uint8_t value,
                         uint8_t *pixels) {
    point centre;
    if (!place(region->points[0], region->coordinates, grid, &centre))
        return;
    int nx = grid->geometry.nx, ny = grid->geometry.ny;
    figure f = figure_of(region, grid);
    double reach = hypot(f.radii.x, f.radii.y);
    span rows = pixels_between(centre.y - reach, centre.y + reach, ny);
    span columns = pixels_between(centre.x - reach / f.aspect, centre.x + reach / f.aspect, nx);
    for (int y = rows.first; y <= rows.last; y++)
        for (int x = columns.first; x <= columns.last; x++)
            if (figure_holds(&f, x - centre.x, y - centre.y))
                pixels[(size_t)y * nx + x] = value;
    /* A small region would be lost between the pixels' centres. */
    point nearest = {round(centre.x), round(centre.y)};
    if (f.hole.x == 0 && f.sector_width == 0 && nearest.x >= 0 && nearest.x < nx &&
        nearest.y >= 0 && nearest.y < ny)
        pixels[(size_t)nearest.y * nx + (size_t)nearest.x] = value;
}

static bool needs_sky(const vic_region *region) {
    bool needs = false;
    for (size_t i = 0; i < region->point_count; i++)
        needs |= !region->points[i].x.is_pixels;
    for (int axis = 0; region->outline != VIC_POLYGON && axis < 2; axis++)
        needs |= !region->radii[axis].is_pixels ||
                 (!region->hole[axis].is_pixels && region->hole[axis].value > 0);
    return needs;
}

vic_status vic_paint_region(const vic_region *region, const vic_region_grid *grid, uint8_t value,
                            uint8_t *pixels, vic_error *error) {
    if (!grid->field && needs_sky(region))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the image has no sky coordinates, so regions must be given in pixels");
    if (region->outline == VIC_POLYGON)
        return paint_polygon(region, grid, value, pixels, error);
    paint_figure(region, grid, value, pixels);
    return VIC_OK;
}
