#include "fits_io/image.h"

#include <erfa.h>
#include <string.h>
#include <time.h>
#include <wcshdr.h>

#include "base/quantity.h"
#include "config.h"
#include "fits_io/image_reader.h"

enum {
    CARD_LENGTH = 80,
    HISTORY_LENGTH = 63, /* what a card has left after HISTORY and our prefix */
    FIXED_VALUE_LENGTH = 20,
    ESCAPE_LENGTH = 4,
    MAX_AXES = 5,
    PIECE_PIXELS = 32 * 720, /* whole FITS blocks */
};

const char *vic_frame_system(vic_frame frame) {
    return frame == VIC_FRAME_ICRS ? "ICRS" : frame == VIC_FRAME_B1950 ? "FK4" : "FK5";
}

int vic_fits_stokes_code(vic_correlation stokes) {
    return stokes < VIC_RR ? 1 + (int)stokes : (int)VIC_RR - 1 - (int)stokes;
}

/* Returns what did not fit. */
static const char *escape(const char *text, char *out, size_t size) {
    size_t length = 0;
    for (; *text; text++) {
        unsigned char byte = *text;
        bool plain = byte >= ' ' && byte <= '~';
        if (length + (plain ? 1 : ESCAPE_LENGTH) >= size)
            break;
        length += snprintf(out + length, size - length, plain ? "%c" : "\\x%02x", byte);
    }
    out[length] = '\0';
    return text;
}

char *vic_ascii_text(const char *text, char *out, size_t size) {
    escape(text, out, size);
    return out;
}

bool vic_observation_date(const vic_provenance *provenance, char date[static 32]) {
    const double unix_epoch = 40587 * VIC_DAY, year_9999 = 2973119 * VIC_DAY;
    if (!(provenance->start_time > 0 && provenance->start_time < year_9999))
        return false;
    long long milliseconds = llround(1e3 * provenance->start_time);
    time_t seconds = milliseconds / 1000 - (time_t)unix_epoch;
    struct tm parts;
    size_t length = strftime(date, 32, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(date + length, 32 - length, ".%03lld", milliseconds % 1000);
    return true;
}

static void write_text(fitsfile *file, const char *key, const char *text, int *status) {
    /* A quotation mark takes two of a value's 68 columns. */
    char value[69];
    size_t columns = 0, length = 0;
    for (vic_ascii_text(text, value, sizeof value); value[length]; length++)
        if ((columns += value[length] == '\'' ? 2 : 1) >= sizeof value)
            break;
    value[length] = '\0';
    fits_write_key_str(file, key, value, NULL, status);
}

/* The shortest digits that give `value` back, or else all that fit the fixed format, outside which
   casacore complains. That keeps at least 14 digits, and all of a position's that matter. A sign
   is always counted, so that square cells stay exactly square. */
static void write_number(fitsfile *file, const char *key, double value, const char *comment,
                         int *status) {
    int digits = 13;
    for (double back = NAN; digits < 17 && back != value; digits++) {
        char text[FLEN_VALUE];
        if (snprintf(text, sizeof text, "%+.*G", digits + 1, value) > FIXED_VALUE_LENGTH)
            break;
        back = strtod(text, NULL);
    }
    fits_write_key_dbl(file, key, value, -digits, comment, status);
}

static void write_degrees(fitsfile *file, const char *key, double radians, const char *comment,
                          int *status) {
    write_number(file, key, radians / VIC_DEGREE, comment, status);
}

static void write_wcs_card(fitsfile *file, char *card, int *status) {
    char key[FLEN_KEYWORD], text[FLEN_VALUE] = "", comment[FLEN_COMMENT], type = 0;
    fits_get_keyname(card, key, &(int){0}, status);
    fits_parse_value(card, text, comment, status);
    if (*text)
        fits_get_keytype(text, &type, status);
    vic_quantity number;
    if (type == 'F' && vic_parse_quantity(text, &number))
        write_number(file, key, number.value, comment, status);
    else
        fits_write_record(file, card, status);
}

/* Every card starts with our name, so that no text of a user's can pass for another program's. */
static void write_parameter(fitsfile *file, vic_named_text parameter, int *status) {
    VIC_AUTO char *line = NULL;
    if (asprintf(&line, "%s = %s", parameter.name, parameter.value) < 0) {
        line = NULL;
        *status = MEMORY_ALLOCATION;
        return;
    }
    for (const char *rest = line; *rest;) {
        char card[FLEN_CARD];
        int start = snprintf(card, sizeof card, "HISTORY viclean%c ", rest == line ? ':' : '+');
        rest = escape(rest, card + start, HISTORY_LENGTH + 1);
        fits_write_record(file, card, status);
    }
}

static void describe_other_axes(const vic_image_description *header, struct wcsprm *wcs) {
    const vic_image_axes *axes = header->axes;
    const vic_provenance *provenance = &axes->provenance;
    int first = vic_fits_stokes_code(axes->stokes[0]);
    int step = axes->stokes_count > 1 ? vic_fits_stokes_code(axes->stokes[1]) - first : 1;
    vic_set_wcs_axis(wcs, 2, "FREQ", "Hz", 1, provenance->frequency, provenance->bandwidth);
    vic_set_wcs_axis(wcs, 3, "STOKES", "", 1, first, step);
    if (header->sample_count)
        vic_set_wcs_axis(wcs, 4, "SAMPLE", "", 1, 1, 1);
    wcs->restfrq = vic_rest_frequency(axes);
    snprintf(wcs->specsys, sizeof wcs->specsys, "%s",
             *provenance->spectral_frame ? provenance->spectral_frame : "TOPOCENT");
    if (vic_observation_date(provenance, wcs->dateobs)) {
        wcs->mjdobs = provenance->start_time / VIC_DAY;
        snprintf(wcs->timesys, sizeof wcs->timesys, "UTC");
    }
}

/* `model` is NULL, or lends its first two axes. */
static void write_wcs(fitsfile *file, const vic_image_description *header, const vic_wcs *model,
                      int axis_count, int *status) {
    VIC_AUTO_PTR(vic_wcs)
    wcs = model ? vic_extend_wcs(model, axis_count)
                : vic_make_wcs(header->axes->geometry, &header->axes->provenance.field, axis_count);
    if (!wcs) {
        *status = MEMORY_ALLOCATION;
        return;
    }
    describe_other_axes(header, wcs);

    VIC_AUTO char *cards = NULL;
    int count = 0;
    if (wcshdo(WCSHDO_P16 | WCSHDO_EFMT, wcs, &count, &cards))
        *status = BAD_WCS_VAL;
    for (int i = 0; i < count; i++) {
        char card[FLEN_CARD];
        snprintf(card, sizeof card, "%.*s", CARD_LENGTH, cards + i * CARD_LENGTH);
        write_wcs_card(file, card, status);
    }
}

static void write_card(fitsfile *file, const vic_card *card, int *status) {
    if (card->text) {
        write_text(file, card->key, card->text, status);
        if (card->comment)
            fits_modify_comment(file, card->key, card->comment, status);
    } else if (card->number == round(card->number) && fabs(card->number) < 1e15) {
        fits_write_key_lng(file, card->key, (LONGLONG)card->number, card->comment, status);
    } else {
        write_number(file, card->key, card->number, card->comment, status);
    }
}

static void write_keywords(fitsfile *file, const vic_image_description *header, int *status) {
    const vic_provenance *provenance = &header->axes->provenance;
    write_text(file, "BUNIT", header->unit, status);
    write_text(file, "BTYPE", "Intensity", status);
    if (vic_beams_differ(header)) {
        fits_write_key_log(file, "CASAMBM", 1, "Each plane's beam is in the table BEAMS", status);
    } else if (header->beams) {
        write_degrees(file, "BMAJ", header->beams->major, "[deg] Beam's major FWHM", status);
        write_degrees(file, "BMIN", header->beams->minor, "[deg] Beam's minor FWHM", status);
        write_degrees(file, "BPA", header->beams->angle, "[deg] From north through east", status);
    }
    write_text(file, "OBJECT", provenance->field.name, status);
    write_text(file, "TELESCOP", provenance->telescope, status);
    write_text(file, "OBSERVER", provenance->observer, status);
    write_degrees(file, "OBSRA", eraAnp(provenance->field.ra), "[deg] Phase centre", status);
    write_degrees(file, "OBSDEC", provenance->field.dec, "[deg] Phase centre", status);
    write_text(file, "ORIGIN", PACKAGE_STRING, status);
    fits_write_key_str(file, "VICPROD", header->product, "Which product of viclean", status);
    fits_write_key_lng(file, "VICFMT", VIC_PRODUCT_FORMAT, "Version of its format", status);
    for (size_t i = 0; i < header->card_count; i++)
        write_card(file, &header->cards[i], status);
    for (size_t i = 0; i < header->parameter_count; i++)
        write_parameter(file, header->parameters[i], status);
}

static void write_beam_table(fitsfile *file, const vic_image_description *header, int *status) {
    char *names[] = {"BMAJ", "BMIN", "BPA", "CHAN", "POL"};
    char *forms[] = {"1E", "1E", "1E", "1J", "1J"}, *units[] = {"arcsec", "arcsec", "deg", "", ""};
    int count = vic_plane_count(header->axes), channels = header->axes->channel_count;
    fits_create_tbl(file, BINARY_TBL, count, VIC_COUNT(names), names, forms, units, "BEAMS",
                    status);
    fits_write_key_lng(file, "EXTVER", 1, NULL, status);
    fits_write_key_lng(file, "NCHAN", channels, NULL, status);
    fits_write_key_lng(file, "NPOL", header->axes->stokes_count, NULL, status);
    for (int plane = 0; plane < count; plane++) {
        vic_beam beam = header->beams[plane];
        int stokes = plane / channels;
        double row[] = {beam.major / VIC_ARCSEC, beam.minor / VIC_ARCSEC, beam.angle / VIC_DEGREE,
                        plane % channels, stokes};
        for (int column = 0; column < (int)VIC_COUNT(row); column++)
            fits_write_col_dbl(file, column + 1, plane + 1, 1, 1, &row[column], status);
    }
}

/* CFITSIO swaps the bytes of what it is given in place, so that is a copy. */
static void write_plane(fitsfile *file, vic_plane_view view, size_t count, int plane, int *status) {
    float piece[PIECE_PIXELS];
    for (size_t done = 0; done < count; done += PIECE_PIXELS) {
        size_t length = VIC_MIN(count - done, (size_t)PIECE_PIXELS);
        memcpy(piece, view.pixels + done, length * sizeof *piece);
        for (size_t i = 0; view.is_valid && i < length; i++)
            piece[i] = view.is_valid[done + i] ? piece[i] : NAN;
        fits_write_img_flt(file, 1, 1 + plane * (LONGLONG)count + (LONGLONG)done, (LONGLONG)length,
                           piece, status);
    }
}

vic_status vic_write_fits_planes(const char *path, const vic_image_description *header,
                                 vic_plane_source source, vic_error *error) {
    VIC_AUTO_PTR(vic_image_reader) model = NULL;
    if (header->coordinates_from)
        VIC_TRY(vic_open_image(header->coordinates_from, &model, error));
    VIC_AUTO_PTR(fitsfile) file = NULL;
    VIC_TRY(vic_fits_create(path, &file, error));
    const vic_image_axes *axes = header->axes;
    int depth = VIC_MAX(header->sample_count, 1);
    long shape[MAX_AXES] = {axes->geometry.nx, axes->geometry.ny, axes->channel_count,
                            axes->stokes_count, depth};
    int axis_count = header->sample_count ? MAX_AXES : MAX_AXES - 1, status = 0;
    fits_create_img(file, FLOAT_IMG, axis_count, shape, &status);
    write_wcs(file, header, model ? model->wcs : NULL, axis_count, &status);
    write_keywords(file, header, &status);
    for (int plane = 0; plane < depth * vic_plane_count(axes) && !status; plane++) {
        vic_plane_view view = {0};
        VIC_TRY(source.get(source.context, plane, &view, error));
        write_plane(file, view, vic_pixel_count(axes->geometry), plane, &status);
    }
    if (vic_beams_differ(header))
        write_beam_table(file, header, &status);
    return vic_fits_finish(vic_steal(&file), status, path, error);
}

static vic_status only_plane(void *pixels, int plane, vic_plane_view *view, vic_error *error) {
    (void)plane, (void)error;
    view->pixels = pixels;
    return VIC_OK;
}

vic_status vic_write_fits_image(const char *path, const vic_image_header *header,
                                const float *pixels, vic_error *error) {
    vic_image_axes axes = vic_continuum_axes(header->geometry, header->provenance);
    vic_image_description description = {.axes = &axes,
                                         .product = header->product,
                                         .unit = header->unit,
                                         .parameters = header->parameters,
                                         .parameter_count = header->parameter_count};
    return vic_write_fits_planes(path, &description, (vic_plane_source){only_plane, (void *)pixels},
                                 error);
}

bool vic_is_fits_product(const char *path, const char *product) {
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    vic_error ignored;
    return vic_open_image(path, &reader, &ignored) == VIC_OK &&
           strcmp(vic_header_text(reader, "VICPROD", (char[FLEN_VALUE]){0}), product) == 0;
}
