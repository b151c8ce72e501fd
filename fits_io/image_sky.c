#include "fits_io/image_sky.h"

#include <erfa.h>
#include <string.h>

#include "base/quantity.h"
#include "fits_io/image_reader.h"

/* Pixel (x, y) of the sky lies at centre + matrix * (x - nx / 2, y - ny / 2) in the file. */
typedef struct {
    double centre[2], matrix[2][2];
    bool rotated; /* if not, all of the above are whole numbers */
} placement;

/* Without sky axes, increments below FITS's default of 1 are still taken as degrees. */
static bool has_bare_cells(const vic_wcs *wcs) {
    return fabs(wcs->cdelt[0]) < 1 && fabs(wcs->cdelt[1]) < 1 &&
           (!*wcs->cunit[0] || strcmp(wcs->cunit[0], "deg") == 0);
}

static placement place_sky(const vic_image_reader *reader, vic_geometry *geometry) {
    placement place = {.matrix = {{1, 0}, {0, 1}}};
    if (reader->wcs->lng >= 0) {
        double s[2][2];
        vic_wcs_steps(reader->wcs, s);
        double east = hypot(s[0][0], s[0][1]), north = hypot(s[1][0], s[1][1]);
        double area = s[0][0] * s[1][1] - s[0][1] * s[1][0];
        place = (placement){.matrix = {{-s[1][1] * east / area, -s[0][1] * north / area},
                                       {s[1][0] * east / area, s[0][0] * north / area}}};
        geometry->cell_x = east;
        geometry->cell_y = north;
    } else if (has_bare_cells(reader->wcs)) {
        geometry->cell_x = fabs(reader->wcs->cdelt[0]) * VIC_DEGREE;
        geometry->cell_y = fabs(reader->wcs->cdelt[1]) * VIC_DEGREE;
    }
    int sides[2] = {reader->nx, reader->ny};
    double extent[2] = {0};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            double *entry = &place.matrix[i][j];
            if (fabs(*entry - round(*entry)) < 1e-5)
                *entry = round(*entry);
            else
                place.rotated = true;
            extent[j] += fabs(*entry) * sides[i];
        }
    /* An even side has one pixel more before its centre than after it. */
    for (int i = 0; i < 2; i++)
        place.centre[i] = (sides[i] - (place.matrix[i][0] + place.matrix[i][1] < 0)) >> 1;
    geometry->nx = 2 * (int)ceil(fmin(extent[0], VIC_MAX_IMAGE_SIDE) / 2);
    geometry->ny = 2 * (int)ceil(fmin(extent[1], VIC_MAX_IMAGE_SIDE) / 2);
    return place;
}

static double interpolate(const vic_image_reader *reader, double x, double y) {
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        double column = floor(x) + (corner & 1), row = floor(y) + (corner >> 1);
        if (column >= 0 && column < reader->nx && row >= 0 && row < reader->ny)
            sum += (1 - fabs(x - column)) * (1 - fabs(y - row)) *
                   reader->plane[(size_t)row * reader->nx + (size_t)column];
    }
    return sum;
}

static void resample(const vic_image_reader *reader, const placement *place, double scale,
                     vic_fits_sky *sky) {
    const double(*m)[2] = place->matrix;
    scale *= fabs(m[0][0] * m[1][1] - m[0][1] * m[1][0]);
    float *pixel = sky->pixels;
    for (int y = -sky->geometry.ny / 2; y < sky->geometry.ny / 2; y++)
        for (int x = -sky->geometry.nx / 2; x < sky->geometry.nx / 2; x++) {
            float value = scale * interpolate(reader, place->centre[0] + m[0][0] * x + m[0][1] * y,
                                              place->centre[1] + m[1][0] * x + m[1][1] * y);
            *pixel++ = isfinite(value) ? value : 0;
        }
}

/* AIPS gives its beam only in HISTORY cards, of which the last counts. */
static double beam_axis(const vic_image_reader *reader, const char *key) {
    double degrees = vic_header_number(reader, key);
    char card[FLEN_CARD], number[FLEN_CARD];
    if (degrees > 0)
        return degrees * VIC_DEGREE;
    for (int i = 1; fits_read_record(reader->file, i, card, &(int){0}) == 0; i++) {
        const char *found = strncmp(card, "HISTORY AIPS", 12) == 0 ? strstr(card, key) : NULL;
        vic_quantity parsed;
        if (found && sscanf(found + strlen(key), " = %80s", number) == 1 &&
            vic_parse_quantity(number, &parsed))
            degrees = parsed.value;
    }
    return degrees * VIC_DEGREE;
}

/* Janskys in a pixel for a value of 1, or else not above 0. */
static double unit_size(const vic_image_reader *reader, const char *unit, const vic_fits_sky *sky) {
    const double boltzmann_in_janskys = 1380.649;
    double pixel = sky->geometry.cell_x * sky->geometry.cell_y;
    if (strcasecmp(unit, "K") == 0)
        return 2 * boltzmann_in_janskys * pow(sky->frequency / VIC_LIGHT_SPEED, 2) * pixel;

    /* Both "Jy/beam" and "Jy beam-1" are in use. */
    char one[FLEN_VALUE + 2];
    size_t length = strcspn(unit, "/ .");
    const char *per = unit + length + strspn(unit + length, "/ .");
    snprintf(one, sizeof one, "1 %.*s", (int)length, unit);
    vic_quantity flux;
    if (!vic_parse_quantity(one, &flux) || flux.dimension != VIC_FLUX)
        return 0;
    if (!*per || strncasecmp(per, "pix", 3) == 0)
        return flux.value;
    if (strncasecmp(per, "beam", 4) == 0)
        return flux.value * pixel /
               (M_PI / (4 * M_LN2) * beam_axis(reader, "BMAJ") * beam_axis(reader, "BMIN"));
    if (strncasecmp(per, "arcsec", 6) == 0)
        return flux.value * pixel / (VIC_ARCSEC * VIC_ARCSEC);
    return strncasecmp(per, "sr", 2) == 0 ? flux.value * pixel : 0;
}

static double flux_scale(const vic_image_reader *reader, const vic_fits_sky *sky,
                         const vic_progress *progress) {
    char unit[FLEN_VALUE];
    double scale = unit_size(reader, vic_header_text(reader, "BUNIT", unit), sky);
    if (!(scale > 0 && isfinite(scale))) {
        vic_note(progress, "the sky's unit (BUNIT '%s') cannot be converted: taken as Jy/pixel",
                 unit);
        return 1;
    }
    if (scale != 1)
        vic_note(progress, "the sky was converted from %s to Jy/pixel", unit);
    return scale;
}

static double axis_number(const vic_image_reader *reader, const char *stem, int axis) {
    char key[FLEN_KEYWORD];
    snprintf(key, sizeof key, "%s%d", stem, axis);
    return vic_header_number(reader, key);
}

static double frequency_of(const vic_image_reader *reader, long plane) {
    for (int axis = 3; axis <= 4; axis++) {
        char key[FLEN_KEYWORD], text[FLEN_VALUE], one[FLEN_VALUE + 2];
        long length = (long)fmax(axis_number(reader, "NAXIS", axis), 1), index = plane % length;
        plane /= length;
        snprintf(key, sizeof key, "CTYPE%d", axis);
        if (strncmp(vic_header_text(reader, key, text), "FREQ", 4) != 0)
            continue;
        snprintf(key, sizeof key, "CUNIT%d", axis);
        snprintf(one, sizeof one, "1 %s", vic_header_text(reader, key, text));
        vic_quantity unit = {.value = 1};
        vic_parse_quantity(one, &unit);
        double offset =
            (index + 1 - axis_number(reader, "CRPIX", axis)) * axis_number(reader, "CDELT", axis);
        return fmax(
            unit.value * (axis_number(reader, "CRVAL", axis) + (isnan(offset) ? 0 : offset)), 0);
    }
    return fmax(vic_header_number(reader, "FREQ"), 0); /* ehtim's */
}

static void find_centre(const vic_image_reader *reader, const placement *place, vic_fits_sky *sky) {
    double centre[2];
    bool is_given =
        !isnan(vic_header_number(reader, "CRVAL2")) || !isnan(vic_header_number(reader, "OBSDEC"));
    sky->has_centre = is_given && vic_wcs_is_on_sky(reader->wcs) &&
                      strcmp(reader->wcs->lngtyp, "RA") == 0 &&
                      vic_pixel_to_sky(reader->wcs, place->centre, centre);
    if (sky->has_centre) {
        sky->field.ra = eraAnp(centre[0]);
        sky->field.dec = centre[1];
        sky->field.frame = VIC_FRAME_J2000;
    }
}

vic_status vic_read_fits_sky(const char *path, long plane, const vic_progress *progress,
                             vic_fits_sky **result, vic_error *error) {
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    VIC_TRY(vic_open_image(path, &reader, error));
    if (plane < 0 || plane >= reader->plane_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has no plane %ld: its planes are 0 to %lld",
                        path, plane, reader->plane_count - 1);
    VIC_TRY(vic_read_plane(reader, plane, error));
    if (reader->plane_count > 1)
        vic_note(progress, "the sky is plane %ld of the %lld in its file", plane,
                 reader->plane_count);

    VIC_AUTO_PTR(vic_fits_sky) sky = VIC_NEW_ZEROED(vic_fits_sky, 1);
    if (!sky)
        return VIC_OUT_OF_MEMORY(error);
    placement place = place_sky(reader, &sky->geometry);
    if (!vic_pixel_count(sky->geometry) || !isfinite(place.matrix[0][0] + place.matrix[1][1]))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the pixels of %s have no size", path);
    if (place.rotated)
        vic_note(progress, "the sky was interpolated so that north is up");
    vic_header_text(reader, "OBJECT", sky->field.name);
    sky->frequency = frequency_of(reader, plane);
    find_centre(reader, &place, sky);

    sky->pixels = VIC_NEW(float, vic_pixel_count(sky->geometry));
    if (!sky->pixels)
        return VIC_OUT_OF_MEMORY(error);
    resample(reader, &place, flux_scale(reader, sky, progress), sky);
    *result = vic_steal(&sky);
    return VIC_OK;
}

void vic_fits_sky_free(vic_fits_sky *sky) {
    if (sky)
        free(sky->pixels);
    free(sky);
}
