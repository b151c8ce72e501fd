#include "fits_io/image_wcs.h"

#include <erfa.h>
#include <string.h>
#include <wcsfix.h>
#include <wcshdr.h>
#include <wcsmath.h>

#include "fits_io/image.h"

static const double b1950_epoch = 1950;

static vic_wcs *new_wcs(void) {
    vic_wcs *wcs = VIC_NEW_ZEROED(vic_wcs, 1);
    if (wcs)
        wcs->flag = -1;
    return wcs;
}

void vic_wcs_free(vic_wcs *wcs) {
    wcsfree(wcs);
    free(wcs);
}

void vic_set_wcs_axis(vic_wcs *wcs, int axis, const char *type, const char *unit,
                      double reference_pixel, double reference_value, double increment) {
    snprintf(wcs->ctype[axis], sizeof *wcs->ctype, "%s", type);
    snprintf(wcs->cunit[axis], sizeof *wcs->cunit, "%s", unit);
    wcs->crpix[axis] = reference_pixel;
    wcs->crval[axis] = reference_value;
    wcs->cdelt[axis] = increment;
}

vic_wcs *vic_make_wcs(vic_geometry geometry, const vic_field *field, int axis_count) {
    VIC_AUTO_PTR(vic_wcs) wcs = new_wcs();
    if (!wcs || wcsini(1, axis_count, wcs))
        return NULL;
    vic_set_wcs_axis(wcs, 0, "RA---SIN", "deg", (geometry.nx >> 1) + 1,
                     eraAnp(field->ra) / VIC_DEGREE, -geometry.cell_x / VIC_DEGREE);
    vic_set_wcs_axis(wcs, 1, "DEC--SIN", "deg", (geometry.ny >> 1) + 1,
                     VIC_CLAMP(field->dec / VIC_DEGREE, -90, 90), geometry.cell_y / VIC_DEGREE);
    wcs->lonpole = 180; /* the default would turn an image of the north pole upside down */
    snprintf(wcs->radesys, sizeof wcs->radesys, "%s", vic_frame_system(field->frame));
    if (field->frame != VIC_FRAME_ICRS)
        wcs->equinox = field->frame == VIC_FRAME_B1950 ? 1950 : 2000;
    return vic_steal(&wcs);
}

vic_wcs *vic_extend_wcs(const vic_wcs *sky, int axis_count) {
    VIC_AUTO_PTR(vic_wcs) wcs = new_wcs();
    if (!wcs || wcssub(1, sky, &axis_count, (int[5]){1, 2}, wcs))
        return NULL;
    wcs->altlin = 0; /* wcsset has put any CD matrix or rotation into PC */
    return vic_steal(&wcs);
}

static bool has_key(fitsfile *file, const char *key) {
    int status = 0;
    return fits_read_card(file, key, (char[FLEN_CARD]){0}, &status) == 0;
}

static void mend_habits(fitsfile *file, vic_wcs *wcs) {
    /* ehtim gives the centre only as the pointing. */
    const char *pointing[2] = {"OBSRA", "OBSDEC"};
    if (!has_key(file, "CRVAL1") && !has_key(file, "CRVAL2"))
        for (int axis = 0; axis < 2; axis++)
            if (has_key(file, pointing[axis]))
                fits_read_key_dbl(file, pointing[axis], &wcs->crval[axis], NULL, &(int){0});
    /* Old files hold the date of the observation in EPOCH, which WCSLIB takes for the equinox. */
    if (!has_key(file, "EQUINOX") && wcs->equinox != 1950)
        wcs->equinox = UNDEFINED;
    cdfix(wcs);
    unitfix(0, wcs);
}

/* WCSLIB's parser prints a line for each keyword that has no value. */
static void blank_empty_cards(char *cards, int count) {
    const size_t length = FLEN_CARD - 1, value_column = 9;
    for (char *card = cards; card < cards + count * length; card += length)
        if (card[value_column - 1] == '=' &&
            strspn(card + value_column, " ") >= length - value_column)
            memset(card, ' ', length);
}

vic_status vic_read_wcs(fitsfile *file, const char *path, vic_wcs **result, vic_error *error) {
    VIC_AUTO char *cards = NULL;
    int card_count = 0, status = 0;
    fits_convert_hdr2str(file, 1, NULL, 0, &cards, &card_count, &status);
    VIC_TRY(vic_fits_read_status(status, path, error));
    blank_empty_cards(cards, card_count);
    VIC_AUTO_PTR(vic_wcs) wcs = new_wcs();
    if (!wcs)
        return VIC_OUT_OF_MEMORY(error);

    /* Only the two axes are kept, so that a malformed spectral axis does no harm. */
    vic_wcs *all = NULL;
    int count = 0, axes[2] = {1, 2};
    status = wcspih(cards, card_count, WCSHDR_all, 0, &(int){0}, &count, &all);
    const char *cause = status ? wcshdr_errmsg[status] : NULL;
    if (status == 0)
        status = count ? wcssub(1, all, &(int){2}, axes, wcs) : wcsini(1, 2, wcs);
    wcsvfree(&count, &all);
    if (status == 0) {
        mend_habits(file, wcs);
        status = wcsset(wcs);
    }
    if (status)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the sky coordinates of %s are malformed (%s)", path,
                        cause ? cause : wcs_errmsg[status]);
    *result = vic_steal(&wcs);
    return VIC_OK;
}

static bool is_galactic(const vic_wcs *wcs) {
    return strcmp(wcs->lngtyp, "GLON") == 0;
}

static bool is_b1950(const vic_wcs *wcs) {
    return strncmp(wcs->radesys, "FK4", 3) == 0;
}

bool vic_wcs_is_on_sky(const vic_wcs *wcs) {
    if (wcs->lng < 0 || wcs->lat < 0)
        return false;
    if (is_galactic(wcs))
        return true;
    return strcmp(wcs->lngtyp, "RA") == 0 && strcmp(wcs->radesys, "GAPPT") != 0 &&
           (undefined(wcs->equinox) || wcs->equinox == (is_b1950(wcs) ? 1950 : 2000));
}

bool vic_pixel_to_sky(vic_wcs *wcs, const double pixel[2], double sky[2]) {
    double from_one[2] = {pixel[0] + 1, pixel[1] + 1}, plane[2], phi, theta, world[2];
    if (wcsp2s(wcs, 1, 2, from_one, plane, &phi, &theta, world, &(int){0}))
        return false;
    sky[0] = world[wcs->lng] * VIC_DEGREE;
    sky[1] = world[wcs->lat] * VIC_DEGREE;
    if (is_galactic(wcs))
        eraG2icrs(sky[0], sky[1], &sky[0], &sky[1]);
    else if (is_b1950(wcs))
        eraFk45z(sky[0], sky[1], b1950_epoch, &sky[0], &sky[1]);
    return true;
}

bool vic_sky_to_pixel(vic_wcs *wcs, const double sky[2], double pixel[2]) {
    double longitude = sky[0], latitude = sky[1], plane[2], phi, theta, world[2];
    if (is_galactic(wcs)) {
        eraIcrs2g(sky[0], sky[1], &longitude, &latitude);
    } else if (is_b1950(wcs)) {
        /* ERFA's pair is inverse only to 20 microarcseconds; one correction makes it exact. */
        double back[2], motion[2];
        eraFk54z(sky[0], sky[1], b1950_epoch, &longitude, &latitude, &motion[0], &motion[1]);
        eraFk45z(longitude, latitude, b1950_epoch, &back[0], &back[1]);
        longitude += eraAnpm(sky[0] - back[0]);
        latitude += sky[1] - back[1];
    }
    world[wcs->lng] = longitude / VIC_DEGREE;
    world[wcs->lat] = latitude / VIC_DEGREE;
    if (wcss2p(wcs, 1, 2, world, &phi, &theta, plane, pixel, &(int){0}))
        return false;
    pixel[0] -= 1;
    pixel[1] -= 1;
    return isfinite(pixel[0]) && isfinite(pixel[1]);
}

void vic_wcs_steps(const vic_wcs *wcs, double steps[2][2]) {
    int swapped = wcs->lng == 1;
    for (int row = 0; row < 2; row++)
        for (int axis = 0; axis < 2; axis++)
            steps[row ^ swapped][axis] = wcs->cdelt[row] * wcs->pc[2 * row + axis] * VIC_DEGREE;
}
