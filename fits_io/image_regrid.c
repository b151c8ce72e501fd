#include "fits_io/image_regrid.h"

#include <string.h>

#include "base/statistics.h"

/* Sky coordinates are costly, so pixels are placed by straight lines over spans of at most this
   many, where the middle of the span then lies within the tolerance, in pixels. */
enum {
    LONGEST_SPAN = 128
};
static const double tolerance = 0.01;

/* In the pixels of another grid; NAN where its projection does not reach. */
typedef struct {
    double x, y;
} position;

double vic_interpolate(const float *pixels, int nx, int ny, double x, double y) {
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        double column = floor(x) + (corner & 1), row = floor(y) + (corner >> 1);
        if (column >= 0 && column < nx && row >= 0 && row < ny)
            sum += (1 - fabs(x - column)) * (1 - fabs(y - row)) *
                   pixels[(size_t)row * nx + (size_t)column];
    }
    return sum;
}

static position place(const vic_sky_grid *from, const vic_sky_grid *to, int x, int y) {
    double sky[2], pixel[2];
    bool reaches = vic_pixel_to_sky(from->wcs, (double[2]){x, y}, sky) &&
                   vic_sky_to_pixel(to->wcs, sky, pixel);
    return reaches ? (position){pixel[0], pixel[1]} : (position){NAN, NAN};
}

/* Grids that coincide, or lie half a pixel apart, must be treated the same way throughout. */
static double snapped(double coordinate) {
    double nearest = round(2 * coordinate) / 2;
    return fabs(coordinate - nearest) < 2 * tolerance ? nearest : coordinate;
}

static void place_span(const vic_sky_grid *from, const vic_sky_grid *to, int y, int first, int last,
                       position *row) {
    int middle = (first + last) / 2, span = VIC_MAX(last - first, 1);
    position start = place(from, to, first, y), centre = place(from, to, middle, y);
    position end = place(from, to, last, y);
    position step = {(end.x - start.x) / span, (end.y - start.y) / span};
    double bend = hypot(start.x + (middle - first) * step.x - centre.x,
                        start.y + (middle - first) * step.y - centre.y);
    bool is_beyond = isnan(start.x) && isnan(centre.x) && isnan(end.x);
    if (!is_beyond && !(bend <= tolerance)) {
        place_span(from, to, y, first, middle, row);
        place_span(from, to, y, middle + 1, last, row);
        return;
    }
    for (int x = first; x <= last; x++)
        row[x] = (position){snapped(start.x + (x - first) * step.x),
                            snapped(start.y + (x - first) * step.y)};
}

static void place_row(const vic_sky_grid *from, const vic_sky_grid *to, int y, position *row) {
    for (int x = 0; x < from->nx; x += LONGEST_SPAN)
        place_span(from, to, y, x, VIC_MIN(x + LONGEST_SPAN, from->nx) - 1, row);
}

/* NULL outside the grid. */
static float *nearest_pixel(const vic_sky_grid *grid, position at) {
    double column = at.x + 0.5, row = at.y + 0.5;
    bool inside = column >= 0 && column < grid->nx && row >= 0 && row < grid->ny;
    return inside ? &grid->pixels[(size_t)row * grid->nx + (size_t)column] : NULL;
}

static double pixel_area(const vic_wcs *wcs) {
    double steps[2][2];
    vic_wcs_steps(wcs, steps);
    return fabs(steps[0][0] * steps[1][1] - steps[0][1] * steps[1][0]);
}

static void gather(const vic_sky_grid *from, vic_regridding how, const vic_sky_grid *to,
                   position *row) {
    float *pixel = to->pixels;
    for (int y = 0; y < to->ny; y++) {
        place_row(to, from, y, row);
        for (int x = 0; x < to->nx; x++) {
            const float *nearest = nearest_pixel(from, row[x]);
            *pixel++ =
                how == VIC_REGRID_MASK
                    ? (float)(nearest && *nearest != 0)
                    : (float)vic_interpolate(from->pixels, from->nx, from->ny, row[x].x, row[x].y);
        }
    }
}

static double tent(double distance, double reach) {
    return fmax(reach - fabs(distance), 0);
}

/* Over all whole pixels, on the grid or off it. */
static double tent_sum(double centre, double reach) {
    double sum = 0, offsets[2] = {centre - floor(centre), floor(centre) + 1 - centre};
    for (int side = 0; side < 2; side++) {
        double count = ceil(reach - offsets[side]);
        sum += count * (reach - offsets[side] - (count - 1) / 2);
    }
    return sum;
}

/* `reach` is the width of the pixel that brings the flux, and at least 1. */
static void share_flux(const vic_sky_grid *to, position at, double reach, double flux) {
    if (!(at.x > -reach && at.x < to->nx + reach && at.y > -reach && at.y < to->ny + reach))
        return;
    flux /= tent_sum(at.x, reach) * tent_sum(at.y, reach);
    int left = (int)fmax(ceil(at.x - reach), 0), right = (int)fmin(at.x + reach, to->nx - 1);
    int bottom = (int)fmax(ceil(at.y - reach), 0), top = (int)fmin(at.y + reach, to->ny - 1);
    for (int y = bottom; y <= top; y++)
        for (int x = left; x <= right; x++)
            to->pixels[(size_t)y * to->nx + x] +=
                (float)(flux * tent(x - at.x, reach) * tent(y - at.y, reach));
}

static void scatter(const vic_sky_grid *from, vic_regridding how, double reach,
                    const vic_sky_grid *to, position *row) {
    for (int y = 0; y < from->ny; y++) {
        const float *values = from->pixels + (size_t)y * from->nx;
        if (vic_peak(values, from->nx) == 0)
            continue;
        place_row(from, to, y, row);
        for (int x = 0; x < from->nx; x++) {
            float *nearest = nearest_pixel(to, row[x]);
            if (values[x] != 0 && how == VIC_REGRID_FLUX)
                share_flux(to, row[x], reach, values[x]);
            else if (values[x] != 0 && nearest)
                *nearest = 1;
        }
    }
}

vic_status vic_regrid(const vic_sky_grid *from, vic_regridding how, const vic_sky_grid *to,
                      vic_error *error) {
    VIC_AUTO position *row = VIC_NEW_ZEROED(position, VIC_MAX(from->nx, to->nx));
    if (!row)
        return VIC_OUT_OF_MEMORY(error);
    double coarseness = sqrt(pixel_area(from->wcs) / pixel_area(to->wcs));
    if (how == VIC_REGRID_FLUX)
        memset(to->pixels, 0, (size_t)to->nx * to->ny * sizeof(float));
    else
        gather(from, how, to, row);
    /* A small region of a finer mask could fall between the centres of the new pixels. */
    if (how == VIC_REGRID_FLUX || (how == VIC_REGRID_MASK && coarseness < 0.95))
        scatter(from, how, fmax(snapped(coarseness), 1), to, row);
    return VIC_OK;
}
