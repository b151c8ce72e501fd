/* The observation, from the primary header and the AIPS tables FQ, SU and AN. */
#include "fits_io/uvfits_header.h"

#include <erfa.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "visibility/stokes.h"
#include "visibility/syntax.h"

enum {
    MAX_CHANNELS = 1 << 26, /* over all bands */
};

/* Moves to the first table of that name, and returns its rows; 0 if it is missing or cut short. */
static size_t enter_table(fitsfile *file, const char *name) {
    int status = 0;
    LONGLONG rows = 0;
    vic_error ignored;
    fits_movnam_hdu(file, ANY_HDU, (char *)name, 0, &status);
    fits_get_num_rowsll(file, &rows, &status);
    if (status || vic_uvfits_number(file, "NAXIS1", 0) < 1 || rows > file->Fptr->filesize ||
        vic_fits_check_length(file, name, &ignored) != VIC_OK)
        return 0;
    return rows;
}

/* Element `element` of a cell, both from 0, or `otherwise` if there is no such thing. */
static double cell_number(fitsfile *file, const char *name, size_t row, size_t element,
                          double otherwise) {
    int status = 0, column = 0;
    double value;
    fits_get_colnum(file, CASEINSEN, (char *)name, &column, &status);
    fits_read_col_dbl(file, column, row + 1, element + 1, 1, 0, &value, NULL, &status);
    return status ? otherwise : value;
}

static int cell_id(fitsfile *file, const char *name, size_t row) {
    double id = cell_number(file, name, row, 0, NAN);
    return fabs(id) < INT_MAX ? (int)id : (int)row + 1;
}

static void cell_text(fitsfile *file, const char *name, size_t row, char text[VIC_NAME_SIZE]) {
    int status = 0, column = 0, width = 0;
    fits_get_colnum(file, CASEINSEN, (char *)name, &column, &status);
    fits_get_col_display_width(file, column, &width, &status);
    VIC_AUTO char *whole = status ? NULL : calloc(VIC_MAX(width, FLEN_VALUE) + 1, 1);
    if (whole && !fits_read_col_str(file, column, row + 1, 1, 1, "", &whole, NULL, &status))
        snprintf(text, VIC_NAME_SIZE, "%s", vic_trim(whole));
}

static double coordinate(const vic_uvfits_axis *axis, size_t index, double step) {
    return axis->value + (index + 1 - axis->reference) * step;
}

/* An equinox of 0 says nothing, and AIPS writes -1 for apparent places. */
static void set_equinox(vic_field *field, double equinox) {
    if (equinox == 0)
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

static vic_status read_fields(fitsfile *file, vic_field from_header, vic_uvfits_layout *layout,
                              vic_observation *observation, vic_error *error) {
    size_t rows = layout->parameters[VIC_UVFITS_SOURCE].count ? enter_table(file, "AIPS SU") : 0;
    layout->has_source_table = rows > 0;
    observation->field_count = VIC_MAX(rows, 1);
    if (!(observation->fields = VIC_NEW(vic_field, observation->field_count)))
        return VIC_OUT_OF_MEMORY(error);
    observation->fields[0] = from_header;
    for (size_t row = 0; row < rows; row++) {
        vic_field *field = &observation->fields[row];
        *field = from_header;
        field->id = cell_id(file, "ID. NO.", row);
        field->ra = eraAnp(VIC_DEGREE * cell_number(file, "RAEPO", row, 0, NAN));
        field->dec = VIC_DEGREE * cell_number(file, "DECEPO", row, 0, NAN);
        cell_text(file, "SOURCE", row, field->name);
        set_equinox(field, cell_number(file, "EPOCH", row, 0, 0));
    }
    for (size_t row = rows; row-- > 0;)
        for (size_t band = 0; band < observation->band_count; band++) {
            double line = cell_number(file, "RESTFREQ", row, band % layout->window.length, 0);
            if (vic_usable_frequency(line))
                observation->bands[band].rest_frequency = line;
        }
    qsort(observation->fields, rows, sizeof(vic_field), by_id);
    return VIC_OK;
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
        if (cell_number(file, "CH WIDTH", 0, i, 0) < 0)
            return false;
    bool falling = layout->channel.step < 0, lower = cell_number(file, "SIDEBAND", 0, 0, 1) < 0;
    return falling == lower && (falling || !from_casacore);
}

/* CDELT is the step of the very first IF, and is more precise than the table. */
static double channel_step(fitsfile *file, const vic_uvfits_layout *layout, size_t setup,
                           size_t window, bool by_sideband) {
    double ratio =
        cell_number(file, "CH WIDTH", setup, window, 0) / cell_number(file, "CH WIDTH", 0, 0, 0);
    double step = layout->channel.step * (isnormal(ratio) ? ratio : 1);
    return by_sideband ? copysign(step, cell_number(file, "SIDEBAND", setup, window, 1)) : step;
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
    if (count > MAX_CHANNELS / common.channel_count)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%s has more than %d channels", path, MAX_CHANNELS);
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
            layout->setup_ids[setup] = cell_id(file, "FRQSEL", setup);
            offset = cell_number(file, "IF FREQ", setup, window, NAN);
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

/* Where decode_antennas looks for the station of that row. */
static size_t station_index(fitsfile *file, size_t row) {
    int number = cell_id(file, "NOSTA", row);
    return number > 0 && number < (int)VIC_MOST_ANTENNAS ? (size_t)number - 1
           : number == 0                                 ? VIC_UVFITS_LARGE_ARRAY - 1
                                                         : row;
}

/* Positions are relative to the array's centre, with x in its meridian; VLBI arrays have none. */
static vic_status read_stations(fitsfile *file, vic_observation *observation, vic_error *error) {
    size_t rows = enter_table(file, "AIPS AN"), count = 0;
    for (size_t row = 0; row < rows; row++)
        count = VIC_MAX(count, station_index(file, row) + 1);
    if (!(observation->stations = VIC_NEW_ZEROED(vic_station, count)))
        return VIC_OUT_OF_MEMORY(error);
    observation->station_count = count;
    double x = vic_uvfits_number(file, "ARRAYX", 0), y = vic_uvfits_number(file, "ARRAYY", 0);
    double z = vic_uvfits_number(file, "ARRAYZ", 0), longitude = x || y ? atan2(y, x) : 0;
    for (size_t row = 0; row < rows; row++) {
        vic_station *station = &observation->stations[station_index(file, row)];
        double out = cell_number(file, "STABXYZ", row, 0, 0);
        double east = cell_number(file, "STABXYZ", row, 1, 0);
        station->position[0] = x + out * cos(longitude) - east * sin(longitude);
        station->position[1] = y + out * sin(longitude) + east * cos(longitude);
        station->position[2] = z + cell_number(file, "STABXYZ", row, 2, 0);
        station->diameter = cell_number(file, "DIAMETER", row, 0, 0);
        cell_text(file, "ANNAME", row, station->name);
    }
    return VIC_OK;
}

vic_status vic_uvfits_describe(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                               vic_observation *observation, vic_error *error) {
    char origin[VIC_NAME_SIZE];
    vic_uvfits_text(file, "ORIGIN", origin);
    vic_uvfits_text(file, "TELESCOP", observation->telescope);
    vic_uvfits_text(file, "OBSERVER", observation->observer);
    vic_field field = read_header_field(file, layout);
    vic_band band = read_header_band(file, layout);

    VIC_TRY(read_bands(file, path, band, strcasestr(origin, "casa"), layout, observation, error));
    VIC_TRY(read_fields(file, field, layout, observation, error));
    VIC_TRY(read_stations(file, observation, error));
    int status = 0;
    fits_clear_errmsg();
    return vic_fits_read_status(fits_movabs_hdu(file, 1, NULL, &status), path, error);
}
