/* UVFITS with one source. Each band is an IF. */
#include "fits_io/uvfits.h"

#include <ctype.h>
#include <endian.h>
#include <erfa.h>
#include <erfam.h>
#include <stdint.h>
#include <string.h>

#include "fits_io/uvfits_header.h"
#include "visibility/export.h"

static const char *const parameter_names[] = {"UU",   "VV",       "WW",    "DATE",
                                              "DATE", "BASELINE", "INTTIM"};
enum {
    PARAMETER_COUNT = VIC_COUNT(parameter_names),
    FIRST_DATE = 3,
    DIGITS = -17, /* CFITSIO's way to ask for every digit of a double */
};

typedef struct {
    fitsfile *file;
    int status; /* CFITSIO's: once it is set, its calls do nothing */
    const vic_observation *observation;
    int stokes_start, stokes_step;
    int stokes_slot[VIC_MAX_CORRELATIONS]; /* of each of the band's correlations */
    double first_day;                      /* MJD */
    char date[FLEN_VALUE];
} writer;

/* The STOKES axis runs through consecutive codes, away from 0. */
static bool arrange_correlations(writer *w, const vic_band *band) {
    int codes[VIC_MAX_CORRELATIONS], taken = 0;
    for (int i = 0; i < band->correlation_count; i++) {
        codes[i] = vic_uvfits_stokes_code(band->correlations[i]);
        if (i == 0 || abs(codes[i]) < abs(w->stokes_start))
            w->stokes_start = codes[i];
    }
    w->stokes_step = w->stokes_start < 0 ? -1 : 1;
    for (int i = 0; i < band->correlation_count; i++) {
        w->stokes_slot[i] = (codes[i] - w->stokes_start) * w->stokes_step;
        taken |= w->stokes_slot[i] >= 0 ? 1 << w->stokes_slot[i] : 0;
    }
    return w->stokes_start != 0 && taken == (1 << band->correlation_count) - 1;
}

static double channel_step(const vic_band *band) {
    size_t last = band->channel_count - 1;
    double step = last ? (band->frequency[last] - band->frequency[0]) / last : band->width[0];
    return isnormal(step) ? step : 1;
}

static bool fits_beside(const vic_band *band, const vic_band *first) {
    double step = channel_step(band);
    for (size_t i = 0; i < band->channel_count; i++)
        if (fabs(band->frequency[0] + i * step - band->frequency[i]) > 1e-4 * fabs(step))
            return false;
    return band->channel_count == first->channel_count &&
           band->correlation_count == first->correlation_count &&
           memcmp(band->correlations, first->correlations,
                  band->correlation_count * sizeof *band->correlations) == 0;
}

/* FITS text is printable ASCII. */
static const char *ascii(const char *text, char copy[VIC_NAME_SIZE]) {
    size_t i = 0;
    for (; text[i] && i < VIC_NAME_SIZE - 1; i++)
        copy[i] = isascii(text[i]) && isprint(text[i]) ? text[i] : '?';
    copy[i] = '\0';
    return copy;
}

static void put_text(writer *w, const char *key, const char *text) {
    char copy[VIC_NAME_SIZE];
    fits_write_key_str(w->file, key, ascii(text, copy), NULL, &w->status);
}

static void put_number(writer *w, const char *key, double value) {
    fits_write_key_dbl(w->file, key, value, DIGITS, NULL, &w->status);
}

static void put_integer(writer *w, const char *key, long value) {
    fits_write_key_lng(w->file, key, value, NULL, &w->status);
}

static const char *numbered(writer *w, const char *root, int number, char key[FLEN_KEYWORD]) {
    fits_make_keyn(root, number, key, &w->status);
    return key;
}

static void write_header(writer *w) {
    const vic_band *band = w->observation->bands;
    const vic_field *field = w->observation->fields;
    const struct {
        const char *type;
        double value, step;
    } axes[] = {{"", 0, 1},
                {"COMPLEX", 1, 1},
                {"STOKES", w->stokes_start, w->stokes_step},
                {"FREQ", band->frequency[0], channel_step(band)},
                {"IF", 1, 1},
                {"RA", field->ra / VIC_DEGREE, 1},
                {"DEC", field->dec / VIC_DEGREE, 1}};
    long lengths[] = {
        0, 3, band->correlation_count, (long)band->channel_count, (long)w->observation->band_count,
        1, 1};
    fits_write_grphdr(w->file, true, FLOAT_IMG, VIC_COUNT(lengths), lengths, PARAMETER_COUNT,
                      (LONGLONG)(w->observation->row_count / w->observation->band_count), true,
                      &w->status);
    char key[FLEN_KEYWORD] = "";
    for (int i = 0; i < (int)VIC_COUNT(axes); i++) {
        put_text(w, numbered(w, "CTYPE", i + 1, key), axes[i].type);
        put_number(w, numbered(w, "CRVAL", i + 1, key), axes[i].value);
        put_number(w, numbered(w, "CDELT", i + 1, key), axes[i].step);
        put_number(w, numbered(w, "CRPIX", i + 1, key), 1);
    }
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        put_text(w, numbered(w, "PTYPE", i + 1, key), parameter_names[i]);
        put_number(w, numbered(w, "PSCAL", i + 1, key), 1);
        put_number(w, numbered(w, "PZERO", i + 1, key),
                   i == FIRST_DATE ? ERFA_DJM0 + w->first_day : 0);
    }
    put_number(w, "BSCALE", 1);
    put_number(w, "BZERO", 0);
    put_text(w, "BUNIT", "JY");
    put_text(w, "OBJECT", field->name);
    put_text(w, "TELESCOP", w->observation->telescope);
    put_text(w, "INSTRUME", w->observation->telescope);
    put_text(w, "OBSERVER", w->observation->observer);
    put_text(w, "DATE-OBS", w->date);
    put_number(w, "OBSRA", field->ra / VIC_DEGREE);
    put_number(w, "OBSDEC", field->dec / VIC_DEGREE);
    double equinox = field->frame == VIC_FRAME_B1950 ? 1950 : 2000;
    put_number(w, "EQUINOX", equinox);
    put_number(w, "EPOCH", equinox); /* pyuvdata knows only this older name */
    if (field->frame == VIC_FRAME_ICRS)
        put_text(w, "RADESYS", "ICRS");
    if (*band->spectral_frame)
        put_text(w, "SPECSYS", band->spectral_frame);
    put_text(w, "ORIGIN", "viclean");
    fits_set_hdustruc(w->file, &w->status);
}

static uint32_t encode(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return htobe32(bits);
}

static void encode_group(const writer *w, const vic_chunk *chunk, size_t r, uint32_t *group) {
    const vic_chunk_row *row = &chunk->rows[r];
    int first = row->antenna1 + 1, second = row->antenna2 + 1;
    double day = (row->time - w->first_day * VIC_DAY) / VIC_DAY;
    float parameters[PARAMETER_COUNT] = {
        row->uvw[0] / VIC_LIGHT_SPEED,
        row->uvw[1] / VIC_LIGHT_SPEED,
        row->uvw[2] / VIC_LIGHT_SPEED,
        (float)day,
        day - (float)day,
        w->observation->station_count < VIC_UVFITS_SMALL_ARRAY
            ? first * VIC_UVFITS_SMALL_ARRAY + second
            : first * VIC_UVFITS_LARGE_ARRAY + second + VIC_UVFITS_LARGE_MARK,
        w->observation->integration,
    };
    for (int i = 0; i < PARAMETER_COUNT; i++)
        *group++ = encode(parameters[i]);

    const vic_band *band = w->observation->bands;
    size_t hands = band->correlation_count, k = r * band->channel_count * hands;
    group += 3 * chunk->band * band->channel_count * hands;
    for (size_t channel = 0; channel < band->channel_count; channel++, group += 3 * hands)
        for (size_t hand = 0; hand < hands; hand++, k++) {
            uint32_t *sample = group + 3 * w->stokes_slot[hand];
            sample[0] = encode(chunk->value[k].re);
            sample[1] = encode(chunk->value[k].im);
            sample[2] = encode(chunk->weight[k]);
        }
}

/* `chunk` holds the first rows. */
static vic_status write_groups(writer *w, vic_source *source, vic_chunk *chunk, vic_error *error) {
    const vic_band *band = w->observation->bands;
    size_t bands = w->observation->band_count, written = 0;
    size_t size = PARAMETER_COUNT + 3 * bands * band->channel_count * band->correlation_count;
    VIC_AUTO uint32_t *groups = VIC_NEW(uint32_t, size * vic_chunk_room(chunk, band));
    if (!groups)
        return VIC_OUT_OF_MEMORY(error);
    while (chunk->row_count && !w->status) {
        size_t rows = chunk->row_count;
        for (size_t b = 0; b < bands; b++) {
            if (chunk->band != b || chunk->row_count != rows)
                return VIC_FAIL(error, VIC_BAD_INPUT,
                                "the bands of %s do not share their rows, as the IFs of UVFITS do",
                                source->name);
            for (size_t r = 0; r < rows; r++)
                encode_group(w, chunk, r, groups + r * size);
            VIC_TRY(vic_read_for_export(source, chunk, error));
        }
        fits_write_ext(w->file, written * size * sizeof *groups, rows * size * sizeof *groups,
                       groups, &w->status);
        written += rows;
    }
    if (!w->status && written * bands != w->observation->row_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s gave %zu rows of the %zu that it declares",
                        source->name, written * bands, w->observation->row_count);
    return VIC_OK;
}

static void write_frequency_table(writer *w) {
    const vic_observation *observation = w->observation;
    long count = (long)observation->band_count;
    char doubles[FLEN_VALUE], floats[FLEN_VALUE], integers[FLEN_VALUE];
    snprintf(doubles, sizeof doubles, "%ldD", count);
    snprintf(floats, sizeof floats, "%ldE", count);
    snprintf(integers, sizeof integers, "%ldJ", count);
    char *names[] = {"FRQSEL", "IF FREQ", "CH WIDTH", "TOTAL BANDWIDTH", "SIDEBAND"};
    char *forms[] = {"1J", doubles, floats, floats, integers},
         *units[] = {"", "HZ", "HZ", "HZ", ""};
    fits_create_tbl(w->file, BINARY_TBL, 0, VIC_COUNT(names), names, forms, units, "AIPS FQ",
                    &w->status);
    put_integer(w, "EXTVER", 1);
    put_integer(w, "NO_IF", count);
    fits_write_col_dbl(w->file, 1, 1, 1, 1, &(double){1}, &w->status);
    for (long i = 0; i < count; i++) {
        const vic_band *band = &observation->bands[i];
        double step = channel_step(band);
        double cells[] = {band->frequency[0] - observation->bands->frequency[0], step,
                          fabs(step) * band->channel_count, step < 0 ? -1 : 1};
        for (int column = 0; column < (int)VIC_COUNT(cells); column++)
            fits_write_col_dbl(w->file, column + 2, 1, i + 1, 1, &cells[column], &w->status);
    }
}

static void write_array_keywords(writer *w) {
    int year, month, day;
    double fraction, leap_seconds = 0;
    if (eraJd2cal(ERFA_DJM0, w->first_day, &year, &month, &day, &fraction) == 0)
        eraDat(year, month, day, 0, &leap_seconds);
    put_integer(w, "EXTVER", 1);
    /* With the array's centre at the Earth's, no reader rotates the positions. */
    const char *const zeros[] = {"ARRAYX", "ARRAYY", "ARRAYZ", "POLARX",
                                 "POLARY", "UT1UTC", "DATUTC"};
    for (size_t i = 0; i < VIC_COUNT(zeros); i++)
        put_number(w, zeros[i], 0);
    put_number(w, "GSTIA0", eraGst94(ERFA_DJM0, w->first_day) / VIC_DEGREE);
    put_number(w, "DEGPDY", 360.9856473);
    put_number(w, "IATUTC", leap_seconds);
    put_number(w, "FREQ", w->observation->bands->frequency[0]);
    put_text(w, "RDATE", w->date);
    put_text(w, "TIMESYS", "UTC"); /* as the memo spells it, */
    put_text(w, "TIMSYS", "UTC");  /* and as AIPS does */
    put_text(w, "ARRNAM", w->observation->telescope);
    put_text(w, "XYZHAND", "RIGHT");
    put_text(w, "FRAME", "ITRF");
    put_text(w, "POLTYPE", "APPROX");
    put_integer(w, "NUMORB", 0);
    put_integer(w, "NOPCAL", 0);
    put_integer(w, "NO_IF", (long)w->observation->band_count);
    put_integer(w, "FREQID", 1);
}

/* The columns after those that are filled stay 0, which for MNTSTA is an alt-azimuth mount. */
static void write_antenna_table(writer *w) {
    const vic_observation *observation = w->observation;
    size_t longest = 8;
    for (size_t i = 0; i < observation->station_count; i++)
        longest = VIC_MAX(longest, strlen(observation->stations[i].name));
    char name_form[FLEN_VALUE];
    snprintf(name_form, sizeof name_form, "%zuA", longest);
    enum {
        ANNAME = 1,
        STABXYZ,
        NOSTA = 4,
        DIAMETER = 7,
        POLTYA,
        POLTYB = 11
    };
    char *names[] = {"ANNAME", "STABXYZ", "ORBPARM", "NOSTA",  "MNTSTA", "STAXOF", "DIAMETER",
                     "POLTYA", "POLAA",   "POLCALA", "POLTYB", "POLAB",  "POLCALB"};
    char *forms[] = {name_form, "3D", "0D", "1J", "1J", "1E", "1E",
                     "1A",      "1E", "0E", "1A", "1E", "0E"};
    char *units[] = {"", "m", "", "", "", "m", "m", "", "deg", "", "", "deg", ""};
    fits_create_tbl(w->file, BINARY_TBL, 0, VIC_COUNT(names), names, forms, units, "AIPS AN",
                    &w->status);
    write_array_keywords(w);
    fits_insert_rows(w->file, 0, observation->station_count, &w->status);

    const char *receptors = vic_receptors(observation->bands);
    for (long row = 1; row <= (long)observation->station_count; row++) {
        vic_station station = observation->stations[row - 1];
        char *texts[] = {station.name, (char[]){receptors[0], 0}, (char[]){receptors[1], 0}};
        ascii(station.name, station.name);
        fits_write_col_str(w->file, ANNAME, row, 1, 1, &texts[0], &w->status);
        fits_write_col_dbl(w->file, STABXYZ, row, 1, 3, station.position, &w->status);
        fits_write_col_lng(w->file, NOSTA, row, 1, 1, &row, &w->status);
        fits_write_col_dbl(w->file, DIAMETER, row, 1, 1, &station.diameter, &w->status);
        fits_write_col_str(w->file, POLTYA, row, 1, 1, &texts[1], &w->status);
        fits_write_col_str(w->file, POLTYB, row, 1, 1, &texts[2], &w->status);
    }
}

static vic_status arrange(writer *w, const char *name, vic_error *error) {
    const vic_observation *observation = w->observation;
    bool is_regular = observation->field_count == 1 && !*observation->fields->other_frame;
    for (size_t band = 0; band < observation->band_count; band++)
        is_regular &= fits_beside(&observation->bands[band], observation->bands);
    if (!is_regular || !arrange_correlations(w, observation->bands))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is not one field with bands of one shape and evenly spaced channels, "
                        "which is all that is written as UVFITS",
                        name);
    if (observation->station_count >= VIC_UVFITS_LARGE_ARRAY)
        return VIC_FAIL(error, VIC_TOO_LARGE, "UVFITS holds at most %d stations, and %s has %zu",
                        VIC_UVFITS_LARGE_ARRAY - 1, name, observation->station_count);
    return VIC_OK;
}

vic_status vic_uvfits_check(const vic_source *source, vic_error *error) {
    return arrange(&(writer){.observation = &source->observation}, source->name, error);
}

static vic_status set_date(writer *w, const vic_chunk *first, const char *name, vic_error *error) {
    int year, month, day;
    double fraction;
    w->first_day = first->row_count ? floor(first->rows->time / VIC_DAY) : NAN;
    if (!isfinite(w->first_day) ||
        eraJd2cal(ERFA_DJM0, w->first_day, &year, &month, &day, &fraction) != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s has no rows, or no valid time", name);
    snprintf(w->date, sizeof w->date, "%04d-%02d-%02d", year, month, day);
    return VIC_OK;
}

vic_status vic_uvfits_write(const char *path, vic_source *source, vic_error *error) {
    writer w = {.observation = &source->observation};
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_AUTO_PTR(fitsfile) file = NULL;
    VIC_TRY(arrange(&w, source->name, error));
    VIC_TRY(vic_chunk_create(w.observation, &chunk, error));
    VIC_TRY(vic_read_for_export(source, chunk, error));
    VIC_TRY(set_date(&w, chunk, source->name, error));

    VIC_TRY(vic_fits_create(path, &file, error));
    w.file = file;
    write_header(&w);
    VIC_TRY(write_groups(&w, source, chunk, error));
    write_antenna_table(&w);
    write_frequency_table(&w);
    return vic_fits_finish(vic_steal(&file), w.status, path, error);
}
