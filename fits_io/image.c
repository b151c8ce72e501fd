#include "fits_io/image.h"

#include <erfa.h>
#include <string.h>
#include <time.h>
#include <wcshdr.h>
#include <zlib.h>

#include "base/quantity.h"
#include "config.h"
#include "fits_io/image_reader.h"

enum {
    CARD_LENGTH = 80,
    HISTORY_LENGTH = 63, /* what a card has left after HISTORY and our prefix */
    FIXED_VALUE_LENGTH = 20,
    ESCAPE_LENGTH = 4,
    MAX_AXES = 5,
};

const char *vic_frame_system(vic_frame frame) {
    return frame == VIC_FRAME_ICRS ? "ICRS" : frame == VIC_FRAME_B1950 ? "FK4" : "FK5";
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

static void describe_other_axes(const vic_image_header *header, struct wcsprm *wcs) {
    const vic_provenance *provenance = header->provenance;
    vic_set_wcs_axis(wcs, 2, "FREQ", "Hz", 1, provenance->frequency, provenance->bandwidth);
    vic_set_wcs_axis(wcs, 3, "STOKES", "", 1, 1, 1);
    if (header->sample_count)
        vic_set_wcs_axis(wcs, 4, "SAMPLE", "", 1, 1, 1);
    wcs->restfrq = provenance->frequency;
    snprintf(wcs->specsys, sizeof wcs->specsys, "%s",
             *provenance->spectral_frame ? provenance->spectral_frame : "TOPOCENT");
    if (vic_observation_date(provenance, wcs->dateobs)) {
        wcs->mjdobs = provenance->start_time / VIC_DAY;
        snprintf(wcs->timesys, sizeof wcs->timesys, "UTC");
    }
}

static void write_wcs(fitsfile *file, const vic_image_header *header, int axis_count, int *status) {
    VIC_AUTO_PTR(vic_wcs)
    wcs = vic_make_wcs(header->geometry, &header->provenance->field, axis_count);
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

static void write_keywords(fitsfile *file, const vic_image_header *header, int *status) {
    const vic_provenance *provenance = header->provenance;
    write_text(file, "BUNIT", header->unit, status);
    write_text(file, "BTYPE", "Intensity", status);
    if (header->beam) {
        write_degrees(file, "BMAJ", header->beam->major, "[deg] Beam's major FWHM", status);
        write_degrees(file, "BMIN", header->beam->minor, "[deg] Beam's minor FWHM", status);
        write_degrees(file, "BPA", header->beam->angle, "[deg] From north through east", status);
    }
    write_text(file, "OBJECT", provenance->field.name, status);
    write_text(file, "TELESCOP", provenance->telescope, status);
    write_text(file, "OBSERVER", provenance->observer, status);
    write_degrees(file, "OBSRA", eraAnp(provenance->field.ra), "[deg] Phase centre", status);
    write_degrees(file, "OBSDEC", provenance->field.dec, "[deg] Phase centre", status);
    write_text(file, "ORIGIN", PACKAGE_STRING, status);
    fits_write_key_str(file, "VICPROD", header->product, "Which product of viclean", status);
    fits_write_key_lng(file, "VICFMT", VIC_PRODUCT_FORMAT, "Version of its format", status);
    for (size_t i = 0; i < header->parameter_count; i++)
        write_parameter(file, header->parameters[i], status);
}

/* Not DATASUM, which an editor of the file would bring up to date. */
static unsigned long seal_of(const float *pixels, size_t count) {
    return crc32_z(0, (const Bytef *)pixels, count * sizeof *pixels);
}

vic_status vic_write_fits_image(const char *path, const vic_image_header *header,
                                const float *pixels, vic_error *error) {
    fitsfile *file;
    VIC_TRY(vic_fits_create(path, &file, error));
    long planes = VIC_MAX(header->sample_count, 1);
    long shape[MAX_AXES] = {header->geometry.nx, header->geometry.ny, 1, 1, planes};
    int axis_count = header->sample_count ? MAX_AXES : MAX_AXES - 1, status = 0;
    fits_create_img(file, FLOAT_IMG, axis_count, shape, &status);
    write_wcs(file, header, axis_count, &status);
    if (header->is_sealed)
        fits_write_key_ulng(file, "VICSEAL", seal_of(pixels, vic_pixel_count(header->geometry)),
                            "CRC-32 of the pixels as viclean wrote them", &status);
    write_keywords(file, header, &status);
    fits_write_img_flt(file, 1, 1, planes * (LONGLONG)vic_pixel_count(header->geometry),
                       (float *)pixels, &status);
    return vic_fits_finish(file, status, path, error);
}

bool vic_is_fits_product(const char *path, const char *product) {
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    vic_error ignored;
    if (vic_open_image(path, &reader, &ignored) != VIC_OK ||
        strcmp(vic_header_text(reader, "VICPROD", (char[FLEN_VALUE]){0}), product) != 0)
        return false;
    double seal = vic_header_number(reader, "VICSEAL");
    return isnan(seal) || (vic_read_plane(reader, 0, &ignored) == VIC_OK &&
                           seal == seal_of(reader->plane, (size_t)reader->nx * reader->ny));
}
