#include "fits_io/image_sky.h"

#include <erfa.h>
#include <string.h>

#include "fits_io/image_reader.h"
#include "fits_io/image_regrid.h"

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

static void resample(const vic_image_reader *reader, const placement *place, double scale,
                     vic_fits_sky *sky) {
    const double(*m)[2] = place->matrix;
    scale *= fabs(m[0][0] * m[1][1] - m[0][1] * m[1][0]);
    float *pixel = sky->pixels;
    for (int y = -sky->geometry.ny / 2; y < sky->geometry.ny / 2; y++)
        for (int x = -sky->geometry.nx / 2; x < sky->geometry.nx / 2; x++) {
            float value = scale * vic_interpolate(reader->plane, reader->nx, reader->ny,
                                                  place->centre[0] + m[0][0] * x + m[0][1] * y,
                                                  place->centre[1] + m[1][0] * x + m[1][1] * y);
            *pixel++ = isfinite(value) ? value : 0;
        }
}

/* The position along `axis` of a plane that is counted in the file's order. */
static int place_along(const vic_image_contents *contents, int axis, long long plane) {
    for (int faster = 2; faster < axis; faster++)
        plane /= contents->shape[faster];
    return axis ? (int)(plane % contents->shape[axis]) : 0;
}

static double flux_scale(const char *unit, const vic_beam *beam, const vic_fits_sky *sky,
                         const vic_progress *progress) {
    double scale =
        vic_unit_janskys(unit, sky->geometry.cell_x * sky->geometry.cell_y, beam, sky->frequency);
    if (!(scale > 0 && isfinite(scale))) {
        vic_note(progress, "the sky's unit (BUNIT '%s') cannot be converted: taken as Jy/pixel",
                 unit);
        return 1;
    }
    if (scale != 1)
        vic_note(progress, "the sky was converted from %s to Jy/pixel", unit);
    return scale;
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
    vic_image_contents contents;
    VIC_TRY(vic_describe_image(reader, &contents, error));
    VIC_AUTO vic_beam *beams = contents.beams;
    int channel = place_along(&contents, contents.channel_axis, plane);
    int stokes = place_along(&contents, contents.stokes_axis, plane);
    const vic_beam *beam = beams ? &beams[stokes * contents.axes.channel_count + channel] : NULL;
    sky->frequency = fmax(vic_channel_frequency(&contents.axes, channel), 0);
    find_centre(reader, &place, sky);

    sky->pixels = VIC_NEW(float, vic_pixel_count(sky->geometry));
    if (!sky->pixels)
        return VIC_OUT_OF_MEMORY(error);
    resample(reader, &place, flux_scale(contents.unit, beam, sky, progress), sky);
    *result = vic_steal(&sky);
    return VIC_OK;
}

void vic_fits_sky_free(vic_fits_sky *sky) {
    if (sky)
        free(sky->pixels);
    free(sky);
}
