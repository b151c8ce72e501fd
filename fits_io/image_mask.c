#include "fits_io/image_mask.h"

#include <string.h>

#include "fits_io/image_reader.h"

/* Sky coordinates are costly, so pixels are placed by straight lines over spans of at most this
   many, where the middle of the span then lies within the tolerance, in pixels. */
enum {
    LONGEST_SPAN = 128
};
static const double tolerance = 0.01;

typedef struct {
    vic_wcs *wcs;
    int nx, ny;
    uint8_t *selected;
} grid;

static bool place(const grid *from, const grid *to, int x, int y, double pixel[2]) {
    double sky[2];
    return vic_pixel_to_sky(from->wcs, (double[2]){x, y}, sky) &&
           vic_sky_to_pixel(to->wcs, sky, pixel);
}

/* For pixels `first` to `last` of row `y` of `from`, the index of the nearest in `to`, or -1. */
static void find_nearest(const grid *from, const grid *to, int y, int first, int last,
                         long *nearest) {
    int middle = (first + last) / 2, span = VIC_MAX(last - first, 1);
    double start[2] = {0}, centre[2] = {0}, end[2] = {0};
    int placed = place(from, to, first, y, start) + place(from, to, middle, y, centre) +
                 place(from, to, last, y, end);
    double step[2] = {(end[0] - start[0]) / span, (end[1] - start[1]) / span};
    double bend = hypot(start[0] + (middle - first) * step[0] - centre[0],
                        start[1] + (middle - first) * step[1] - centre[1]);
    if (placed && (placed < 3 || bend > tolerance)) {
        find_nearest(from, to, y, first, middle, nearest);
        find_nearest(from, to, y, middle + 1, last, nearest);
        return;
    }
    /* Grids half a pixel apart are common, and must round the same way throughout. */
    double half = 0.5 + 2 * tolerance;
    for (int x = first; x <= last; x++) {
        double column = start[0] + (x - first) * step[0] + half;
        double row = start[1] + (x - first) * step[1] + half;
        bool inside = placed && column >= 0 && column < to->nx && row >= 0 && row < to->ny;
        nearest[x] = inside ? (long)row * to->nx + (long)column : -1;
    }
}

static void find_nearest_in_row(const grid *from, const grid *to, int y, long *nearest) {
    for (int x = 0; x < from->nx; x += LONGEST_SPAN)
        find_nearest(from, to, y, x, VIC_MIN(x + LONGEST_SPAN, from->nx) - 1, nearest);
}

static double pixel_area(const vic_wcs *wcs) {
    double steps[2][2];
    vic_wcs_steps(wcs, steps);
    return fabs(steps[0][0] * steps[1][1] - steps[0][1] * steps[1][0]);
}

static vic_status regrid(const grid *file, const grid *image, vic_error *error) {
    VIC_AUTO long *nearest = VIC_NEW_ZEROED(long, VIC_MAX(file->nx, image->nx));
    if (!nearest)
        return VIC_OUT_OF_MEMORY(error);
    for (int y = 0; y < image->ny; y++) {
        find_nearest_in_row(image, file, y, nearest);
        for (int x = 0; x < image->nx; x++)
            image->selected[(size_t)y * image->nx + x] =
                nearest[x] >= 0 && file->selected[nearest[x]];
    }
    /* A small region of a finer grid could fall between the centres of the image's pixels. */
    if (pixel_area(file->wcs) > 0.9 * pixel_area(image->wcs))
        return VIC_OK;
    for (int y = 0; y < file->ny; y++) {
        const uint8_t *row = file->selected + (size_t)y * file->nx;
        if (!memchr(row, 1, file->nx))
            continue;
        find_nearest_in_row(file, image, y, nearest);
        for (int x = 0; x < file->nx; x++)
            if (row[x] && nearest[x] >= 0)
                image->selected[nearest[x]] = 1;
    }
    return VIC_OK;
}

static vic_status select_pixels(vic_image_reader *reader, uint8_t *selected, vic_error *error) {
    size_t count = (size_t)reader->nx * reader->ny;
    for (long long plane = 0; plane < reader->plane_count; plane++) {
        VIC_TRY(vic_read_plane(reader, plane, error));
        for (size_t i = 0; i < count; i++)
            selected[i] |= reader->plane[i] != 0;
    }
    if (!memchr(selected, 1, count))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the mask %s selects nothing: it is all 0 or blank",
                        reader->path);
    return VIC_OK;
}

static vic_status check_placement(const vic_image_reader *reader, vic_geometry geometry,
                                  vic_error *error) {
    if (reader->wcs->lng >= 0 && !vic_wcs_is_on_sky(reader->wcs))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the mask %s is not in J2000, ICRS, B1950 or galactic coordinates",
                        reader->path);
    if (reader->wcs->lng < 0 && (reader->nx != geometry.nx || reader->ny != geometry.ny))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the mask %s has no sky coordinates, and %d x %d pixels where the image "
                        "has %d x %d",
                        reader->path, reader->nx, reader->ny, geometry.nx, geometry.ny);
    return VIC_OK;
}

vic_status vic_read_fits_mask(const char *path, vic_geometry geometry, const vic_field *field,
                              const vic_progress *progress, uint8_t **result, vic_error *error) {
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    VIC_TRY(vic_open_image(path, &reader, error));
    VIC_TRY(check_placement(reader, geometry, error));
    size_t file_count = (size_t)reader->nx * reader->ny, count = vic_pixel_count(geometry);
    VIC_AUTO uint8_t *selected = VIC_NEW_ZEROED(uint8_t, file_count);
    if (!selected)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(select_pixels(reader, selected, error));
    if (reader->wcs->lng < 0) {
        vic_note(progress, "the mask has no sky coordinates, and is taken pixel for pixel");
        *result = vic_steal(&selected);
        return VIC_OK;
    }

    VIC_AUTO_PTR(vic_wcs) wcs = vic_make_wcs(geometry, field, 2);
    VIC_AUTO uint8_t *mask = VIC_NEW(uint8_t, count);
    if (!wcs || !mask || wcsset(wcs))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(regrid(&(grid){reader->wcs, reader->nx, reader->ny, selected},
                   &(grid){wcs, geometry.nx, geometry.ny, mask}, error));
    if (!memchr(mask, 1, count))
        return VIC_FAIL(
            error, VIC_BAD_INPUT,
            "the mask %s selects nothing within the image: it lies elsewhere on the sky", path);
    if (file_count != count || memcmp(selected, mask, count) != 0)
        vic_note(progress, "the mask was regridded onto the image by its sky coordinates");
    *result = vic_steal(&mask);
    return VIC_OK;
}
