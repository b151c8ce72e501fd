/* The observation, from the primary header and the AIPS tables FQ and SU. */
#include "fits_io/uvfits_header.h"

#include <erfa.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "fits_io/uvfits_cells.h"
#include "visibility/stokes.h"
#include "visibility/syntax.h"

enum {
    MAX_BANDS = 1 << 16,
    MAX_CHANNELS = 1 << 22, /* over all bands */
};

/* Moves to the first table of that name, and returns its rows; 0 if it is missing or cut short. */
static size_t enter_table(fitsfile *file, const char *name) {
    return vic_aips_first_table(file, name) ? vic_aips_rows(file) : 0;
}

static vic_status check_size(size_t bands, size_t channels, const char *path, vic_error *error) {
    if (bands > MAX_BANDS || bands > MAX_CHANNELS / channels)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%s has more than %d windows, or %d channels in all",
                        path, MAX_BANDS, MAX_CHANNELS);
    return VIC_OK;
}

static double coordinate(const vic_uvfits_axis *axis, size_t index, double step) {
    return axis->value + (index + 1 - axis->reference) * step;
}

/* An equinox of 0, or pyuvdata's NaN, says nothing, and AIPS writes -1 for apparent places. */
static void set_equinox(vic_field *field, double equinox) {
    if (equinox == 0 || isnan(equinox))
        return;
    *field->other_frame = '\0';
    if (fabs(equinox - 1950) < 0.01)
        field->frame = VIC_FRAME_B1950;
    else if (fabs(equinox - 2000) < 0.01)
        field->frame = field->frame == VIC_FRAME_ICRS ? VIC_FRAME_ICRS : VIC_FRAME_J2000;
    else if (equinox < 0)
        snprintf(field->other_frame, sizeof field->other_frame, "apparent");
    else
        snprintf(field->other_frame, sizeof field->other_frame, "equinox %.6g", equinox);
}

static void read_frame(fitsfile *file, vic_field *field) {
    char system[VIC_NAME_SIZE], equinox[VIC_NAME_SIZE];
    vic_uvfits_text(file, "RADESYS", system);
    if (!*system)
        vic_uvfits_text(file, "RADECSYS", system);
    if (strcasecmp(system, "ICRS") == 0) {
        field->frame = VIC_FRAME_ICRS;
        return;
    }
    field->frame = strncasecmp(system, "FK4", 3) == 0 ? VIC_FRAME_B1950 : VIC_FRAME_J2000;
    const char *key = "EQUINOX";
    vic_uvfits_text(file, key, equinox);
    if (!*equinox)
        vic_uvfits_text(file, key = "EPOCH", equinox);
    vic_quantity year = {0};
    vic_parse_quantity(equinox + strspn(equinox, "JBjb"), &year);
    set_equinox(field, vic_uvfits_number(file, key, year.value));
    if (*system && strncasecmp(system, "FK", 2) != 0)
        snprintf(field->other_frame, sizeof field->other_frame, "%.20s", system);
}

static vic_field read_header_field(fitsfile *file, const vic_uvfits_layout *layout) {
    vic_field field = {.id = 1};
    double ra = layout->ra.present ? layout->ra.value : NAN;
    double dec = layout->dec.present ? layout->dec.value : NAN;
    field.ra = eraAnp(VIC_DEGREE * (isnan(ra) ? vic_uvfits_number(file, "OBSRA", NAN) : ra));
    field.dec = VIC_DEGREE * (isnan(dec) ? vic_uvfits_number(file, "OBSDEC", NAN) : dec);
    vic_uvfits_text(file, "OBJECT", field.name);
    read_frame(file, &field);
    return field;
}

static int by_id(const void *a, const void *b) {
    int first = ((const vic_field *)a)->id, second = ((const vic_field *)b)->id;
    return (first > second) - (first < second);
}

/* `rows` are those of the SU table, which is the current one. */
static vic_status read_fields(fitsfile *file, size_t rows, vic_field from_header,
                              vic_observation *observation, vic_error *error) {
    observation->field_count = VIC_MAX(rows, 1);
    if (!(observation->fields = VIC_NEW(vic_field, observation->field_count)))
        return VIC_OUT_OF_MEMORY(error);
    observation->fields[0] = from_header;
    for (size_t row = 0; row < rows; row++) {
        vic_field *field = &observation->fields[row];
        *field = from_header;
        field->id = vic_aips_id(file, "ID. NO.", row);
        field->ra = eraAnp(VIC_DEGREE * vic_aips_number(file, "RAEPO", row, 0, NAN));
        field->dec = VIC_DEGREE * vic_aips_number(file, "DECEPO", row, 0, NAN);
        vic_aips_text(file, "SOURCE", row, field->name);
        set_equinox(field, vic_aips_number(file, "EPOCH", row, 0, 0));
    }
    qsort(observation->fields, rows, sizeof(vic_field), by_id);
    return VIC_OK;
}

/* Each IF takes the line of the first source that has one. */
static void read_lines(fitsfile *file, size_t rows, size_t windows, vic_observation *observation) {
    int column = rows ? vic_aips_column(file, "RESTFREQ") : 0;
    for (size_t row = rows; row-- > 0;)
        for (size_t window = 0; window < windows; window++) {
            double line = vic_aips_cell(file, column, row, window, NAN);
            if (isnan(line))
                break;
            if (vic_usable_frequency(line))
                observation->bands[window].rest_frequency = line;
        }
    for (size_t band = windows; band < observation->band_count; band++)
        observation->bands[band].rest_frequency = observation->bands[band % windows].rest_frequency;
}

/* What all the bands have in common. */
static vic_band read_header_band(fitsfile *file, const vic_uvfits_layout *layout) {
    vic_band band = {.channel_count = layout->channel.length,
                     .correlation_count = (int)layout->stokes.length};
    for (int i = 0; i < band.correlation_count; i++) {
        double code = round(coordinate(&layout->stokes, i, layout->stokes.step));
        vic_correlation found = VIC_STOKES_I;
        while (found < VIC_OTHER_CORRELATION && vic_uvfits_stokes_code(found) != code)
            found++;
        band.correlations[i] = found;
    }
    /* VELREF names the frame of the velocities only; AIPS frequencies are as observed. */
    static const char *const frames[] = {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK",
                                         "LSRD",     "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE"};
    char stated[VIC_NAME_SIZE];
    vic_uvfits_text(file, "SPECSYS", stated);
    size_t frame = VIC_COUNT(frames) - 1;
    while (frame && strcasecmp(stated, frames[frame]) != 0)
        frame--;
    snprintf(band.spectral_frame, sizeof band.spectral_frame, "%s", frames[frame]);
    double line = vic_uvfits_number(file, "RESTFREQ", vic_uvfits_number(file, "RESTFRQ", 0));
    band.rest_frequency = vic_usable_frequency(line) ? line : 0;
    return band;
}

/* Most writers sign CH WIDTH. Others leave it positive and give the direction in SIDEBAND, which
   casacore sets to -1 also for channels that rise. */
static bool sideband_gives_direction(fitsfile *file, const vic_uvfits_layout *layout,
                                     bool from_casacore) {
    for (size_t i = 0; i < layout->window.length; i++)
        if (vic_aips_number(file, "CH WIDTH", 0, i, 0) < 0)
            return false;
    bool falling = layout->channel.step < 0, lower = vic_aips_number(file, "SIDEBAND", 0, 0, 1) < 0;
    return falling == lower && (falling || !from_casacore);
}

/* CDELT is the step of the very first IF, and is more precise than the table. */
static double channel_step(fitsfile *file, const vic_uvfits_layout *layout, size_t setup,
                           size_t window, bool by_sideband) {
    double ratio = vic_aips_number(file, "CH WIDTH", setup, window, 0) /
                   vic_aips_number(file, "CH WIDTH", 0, 0, 0);
    double step = layout->channel.step * (isnormal(ratio) ? ratio : 1);
    return by_sideband ? copysign(step, vic_aips_number(file, "SIDEBAND", setup, window, 1)) : step;
}

static vic_status read_bands(fitsfile *file, const char *path, vic_band common, bool from_casacore,
                             vic_uvfits_layout *layout, vic_observation *observation,
                             vic_error *error) {
    size_t rows = enter_table(file, "AIPS FQ"), windows = layout->window.length;
    if (!rows && windows > 1)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is truncated or incomplete: it has %zu IFs but no FQ table", path,
                        windows);
    layout->setup_count = rows && layout->parameters[VIC_UVFITS_FREQSEL].count ? rows : 1;
    size_t count = layout->setup_count * windows;
    VIC_TRY(check_size(count, common.channel_count, path, error));
    layout->setup_ids = VIC_NEW_ZEROED(int, layout->setup_count);
    observation->bands = VIC_NEW(vic_band, count);
    if (!layout->setup_ids || !observation->bands)
        return VIC_OUT_OF_MEMORY(error);

    bool by_sideband = rows && sideband_gives_direction(file, layout, from_casacore);
    for (size_t i = 0; i < count; i++) {
        size_t setup = i / windows, window = i % windows;
        vic_band *band = &observation->bands[observation->band_count++];
        *band = common;
        band->window = (int)i;
        band->frequency = VIC_NEW(double, band->channel_count);
        band->width = VIC_NEW(double, band->channel_count);
        if (!band->frequency || !band->width)
            return VIC_OUT_OF_MEMORY(error);
        double offset = 0, step = layout->channel.step;
        if (rows) {
            layout->setup_ids[setup] = vic_aips_id(file, "FRQSEL", setup);
            offset = vic_aips_number(file, "IF FREQ", setup, window, NAN);
            step = channel_step(file, layout, setup, window, by_sideband);
        }
        band->reference_frequency = offset + layout->channel.value;
        for (size_t channel = 0; channel < band->channel_count; channel++) {
            band->frequency[channel] = offset + coordinate(&layout->channel, channel, step);
            band->width[channel] = step;
        }
    }
    return VIC_OK;
}

/* Appends the first `count` bands again, each moved by the offset of its IF. */
static vic_status add_moved_bands(const double *offsets, size_t windows, size_t count,
                                  vic_observation *observation, vic_error *error) {
    vic_band *bands =
        reallocarray(observation->bands, observation->band_count + count, sizeof *bands);
    if (!bands)
        return VIC_OUT_OF_MEMORY(error);
    observation->bands = bands;
    for (size_t i = 0; i < count; i++) {
        vic_band *band = &bands[observation->band_count++];
        *band = bands[i];
        band->frequency = VIC_COPY(band->frequency, band->channel_count);
        band->width = VIC_COPY(band->width, band->channel_count);
        if (!band->frequency || !band->width)
            return VIC_OUT_OF_MEMORY(error);
        band->reference_frequency += offsets[i % windows];
        for (size_t channel = 0; channel < band->channel_count; channel++)
            band->frequency[channel] += offsets[i % windows];
    }
    return VIC_OK;
}

/* False if all are 0. */
static bool read_offsets(fitsfile *file, size_t row, size_t windows, double *offsets) {
    bool any = false;
    int column = vic_aips_column(file, "FREQOFF");
    for (size_t i = 0; i < windows; i++) {
        offsets[i] = vic_aips_cell(file, column, row, i, NAN);
        if (!isfinite(offsets[i]))
            return false;
        any |= offsets[i] != 0;
    }
    return any;
}

/* Doppler tracking tunes each source of the SU table apart. */
static vic_status tune_sources(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                               vic_observation *observation, vic_error *error) {
    size_t windows = layout->window.length, count = observation->band_count;
    VIC_AUTO double *offsets = VIC_NEW(double, windows);
    if (!offsets || !(layout->first_bands = VIC_NEW_ZEROED(int, observation->field_count)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < observation->field_count; row++) {
        if (!read_offsets(file, row, windows, offsets))
            continue;
        const vic_field *field =
            bsearch(&(vic_field){.id = vic_aips_id(file, "ID. NO.", row)}, observation->fields,
                    observation->field_count, sizeof *field, by_id);
        layout->first_bands[field - observation->fields] = (int)observation->band_count;
        VIC_TRY(check_size(observation->band_count + count, layout->channel.length, path, error));
        VIC_TRY(add_moved_bands(offsets, windows, count, observation, error));
    }
    return VIC_OK;
}

static double read_first_day(fitsfile *file) {
    char date[VIC_NAME_SIZE];
    int status = 0, year, month, day;
    double origin, mjd;
    vic_uvfits_text(file, "DATE-OBS", date);
    if (fits_str2date(date, &year, &month, &day, &status) ||
        eraCal2jd(year, month, day, &origin, &mjd))
        return NAN;
    return mjd;
}

vic_status vic_uvfits_describe(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                               vic_observation *observation, vic_error *error) {
    char origin[VIC_NAME_SIZE];
    vic_uvfits_text(file, "ORIGIN", origin);
    vic_uvfits_text(file, "TELESCOP", observation->telescope);
    if (!*observation->telescope)
        vic_uvfits_text(file, "INSTRUME", observation->telescope);
    vic_uvfits_text(file, "OBSERVER", observation->observer);
    vic_field field = read_header_field(file, layout);
    vic_band band = read_header_band(file, layout);
    layout->first_day = read_first_day(file);

    VIC_TRY(read_bands(file, path, band, strcasestr(origin, "casa"), layout, observation, error));
    size_t sources = layout->parameters[VIC_UVFITS_SOURCE].count ? enter_table(file, "AIPS SU") : 0;
    VIC_TRY(read_fields(file, sources, field, observation, error));
    read_lines(file, sources, layout->window.length, observation);
    return sources ? tune_sources(file, path, layout, observation, error) : VIC_OK;
}
