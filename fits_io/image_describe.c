/* What a FITS header says beyond the sky's coordinates. WCSLIB is not asked, since it refuses many
   a spectral axis that old programs wrote. */
#include <erfa.h>
#include <limits.h>
#include <string.h>

#include "base/quantity.h"
#include "fits_io/image.h"
#include "fits_io/image_reader.h"
#include "fits_io/uvfits_cells.h"

static double number_or(const vic_image_reader *reader, const char *key, double otherwise) {
    double value = vic_header_number(reader, key);
    return isfinite(value) ? value : otherwise;
}

typedef struct {
    char type[FLEN_VALUE], unit[FLEN_VALUE];
    double value, pixel, step; /* the reference pixel counts from 0 */
    int aips_velocity;         /* VELREF: its frame, plus 256 if it is a radio velocity */
} linear_axis;

/* Such as CDELT3, or the diagonal's PC3_3. */
#define AXIS_KEY(stem, axis) axis_key(stem, axis, (char[FLEN_KEYWORD]){0})
static const char *axis_key(const char *stem, int axis, char key[FLEN_KEYWORD]) {
    bool is_matrix = strlen(stem) == 2;
    snprintf(key, FLEN_KEYWORD, is_matrix ? "%s%d_%d" : "%s%d", stem, axis + 1, axis + 1);
    return key;
}

/* As the standard has it, CD overrides CDELT, and PC multiplies that and overrides CD. */
static double step_of(const vic_image_reader *reader, int axis) {
    double factor = vic_header_number(reader, AXIS_KEY("PC", axis));
    double step = number_or(reader, AXIS_KEY("CDELT", axis), isfinite(factor));
    double element = number_or(reader, AXIS_KEY("CD", axis), 0);
    return isfinite(factor) ? factor * step : element != 0 ? element : step;
}

static linear_axis read_axis(const vic_image_reader *reader, int axis) {
    linear_axis found = {.value = number_or(reader, AXIS_KEY("CRVAL", axis), 0),
                         .pixel = number_or(reader, AXIS_KEY("CRPIX", axis), 1) - 1,
                         .step = step_of(reader, axis),
                         .aips_velocity = (int)VIC_CLAMP(number_or(reader, "VELREF", 0), 0, 512)};
    vic_header_text(reader, AXIS_KEY("CTYPE", axis), found.type);
    vic_header_text(reader, AXIS_KEY("CUNIT", axis), found.unit);
    return found;
}

static bool is_type(const linear_axis *axis, const char *type) {
    return strncmp(axis->type, type, strlen(type)) == 0;
}

static double size_of_unit(const char *unit, double otherwise) {
    char one[FLEN_VALUE + 2];
    snprintf(one, sizeof one, "1 %s", unit);
    vic_quantity size;
    return *unit && vic_parse_quantity(one, &size) ? size.value : otherwise;
}

/* The frequency over the rest frequency, and its derivative, at a speed in units of light's. A
   VELO that names its frame is AIPS's or MIRIAD's, and a radio velocity unless VELREF denies it. */
static double doppler_factor(const linear_axis *axis, double speed, double *slope) {
    bool is_standard = strlen(axis->type) == 4 || axis->type[6] == '2';
    bool is_old = is_type(axis, "VELO") && !is_standard;
    bool says_optical = axis->aips_velocity > 0 && axis->aips_velocity < 256;
    if (is_type(axis, "VOPT") || is_type(axis, "FELO") || (is_old && says_optical)) {
        *slope = -1 / ((1 + speed) * (1 + speed));
        return 1 / (1 + speed);
    }
    *slope = -1;
    if (is_type(axis, "VRAD") || is_old || (is_type(axis, "VELO") && axis->aips_velocity > 256))
        return 1 - speed;
    double factor = is_type(axis, "VELO") ? sqrt((1 - speed) / (1 + speed)) : NAN;
    *slope = -factor / (1 - speed * speed);
    return factor;
}

/* At a pixel counted from 0; NAN if the axis is not spectral. */
static double frequency_at(const linear_axis *axis, double pixel, double rest) {
    double offset = (pixel - axis->pixel) * axis->step, slope;
    if (is_type(axis, "FREQ"))
        return size_of_unit(axis->unit, 1) * (axis->value + offset);
    if (!(rest > 0))
        return NAN;
    double scale = (strncasecmp(axis->unit, "km", 2) == 0 ? 1e3 : 1) / VIC_LIGHT_SPEED;
    if (!is_type(axis, "FELO") && !strstr(axis->type, "-F2"))
        return rest * doppler_factor(axis, scale * (axis->value + offset), &slope);
    /* These are evenly spaced in frequency, and their step is that at the reference pixel. */
    double factor = doppler_factor(axis, scale * axis->value, &slope);
    return rest * (factor + slope * scale * offset);
}

static bool read_channels(const linear_axis *axis, long long length, vic_image_axes *axes) {
    double last = (double)VIC_MAX(length - 1, 1);
    double first = frequency_at(axis, 0, axes->rest_frequency);
    if (!isfinite(first))
        return false;
    axes->provenance.frequency = first;
    axes->provenance.bandwidth = (frequency_at(axis, last, axes->rest_frequency) - first) / last;
    axes->channel_count = (int)length;
    return true;
}

static bool read_stokes(const linear_axis *axis, long long length, vic_image_axes *axes) {
    if (!is_type(axis, "STOKES") || length > VIC_MAX_CORRELATIONS)
        return false;
    axes->stokes_count = (int)length;
    for (int i = 0; i < length; i++) {
        double code = axis->value + (i - axis->pixel) * axis->step;
        vic_correlation stokes = VIC_STOKES_I; /* which some programs number 0 */
        while (code != 0 && stokes < VIC_OTHER_CORRELATION && vic_fits_stokes_code(stokes) != code)
            stokes++;
        axes->stokes[i] = stokes;
    }
    return true;
}

/* Seconds since MJD 0; 0 if unknown. */
static double start_time(const vic_image_reader *reader) {
    char date[FLEN_VALUE];
    int year, month, day, hour, minute;
    double second, origin, mjd;
    if (fits_str2time(vic_header_text(reader, "DATE-OBS", date), &year, &month, &day, &hour,
                      &minute, &second, &(int){0}) ||
        eraCal2jd(year, month, day, &origin, &mjd))
        return number_or(reader, "MJD-OBS", 0) * VIC_DAY;
    return mjd * VIC_DAY + 3600 * hour + 60 * minute + second;
}

static void read_provenance(const vic_image_reader *reader, vic_provenance *provenance) {
    char frame[FLEN_VALUE];
    vic_header_text(reader, "OBJECT", provenance->field.name);
    vic_header_text(reader, "TELESCOP", provenance->telescope);
    vic_header_text(reader, "OBSERVER", provenance->observer);
    snprintf(provenance->spectral_frame, sizeof provenance->spectral_frame, "%.8s",
             vic_header_text(reader, "SPECSYS", frame));
    provenance->start_time = start_time(reader);
    provenance->frequency = number_or(reader, "FREQ", 0); /* ehtim's */
}

/* AIPS gives its beam only in HISTORY cards, of which the last counts. */
static double beam_axis(const vic_image_reader *reader, const char *key) {
    double degrees = vic_header_number(reader, key);
    char card[FLEN_CARD], number[FLEN_CARD];
    if (isfinite(degrees) && degrees != 0)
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

/* CASA's table. False if there is none, or it lacks a plane. */
static bool read_beam_table(fitsfile *file, const vic_image_axes *axes, vic_beam *beams) {
    char *names[] = {"BMAJ", "BMIN", "BPA", "CHAN", "POL"};
    int home, status = 0, found = 0;
    fits_get_hdu_num(file, &home);
    status = vic_aips_first_table(file, "BEAMS") ? 0 : BAD_HDU_NUM;
    int columns[VIC_COUNT(names)] = {0};
    double units[] = {VIC_ARCSEC, VIC_ARCSEC, VIC_DEGREE, 1, 1};
    for (size_t i = 0; i < VIC_COUNT(names) && !status; i++) {
        char unit[FLEN_VALUE] = "";
        fits_get_colnum(file, CASEINSEN, names[i], &columns[i], &status);
        fits_get_bcolparms(file, columns[i], NULL, unit, NULL, NULL, NULL, NULL, NULL, NULL,
                           &status);
        units[i] = size_of_unit(unit, units[i]);
    }
    for (int row = 1; row <= vic_plane_count(axes) && !status; row++) {
        double cells[VIC_COUNT(names)] = {0};
        for (size_t i = 0; i < VIC_COUNT(names); i++)
            fits_read_col_dbl(file, columns[i], row, 1, 1, 0, &cells[i], &(int){0}, &status);
        if (status || !(cells[3] >= 0 && cells[3] < axes->channel_count && cells[4] >= 0 &&
                        cells[4] < axes->stokes_count))
            break;
        beams[(int)cells[4] * axes->channel_count + (int)cells[3]] =
            (vic_beam){cells[0] * units[0], cells[1] * units[1], cells[2] * units[2]};
        found++;
    }
    fits_movabs_hdu(file, home, NULL, &(int){0});
    return found == vic_plane_count(axes);
}

static vic_status read_beams(const vic_image_reader *reader, vic_image_contents *contents,
                             vic_error *error) {
    int count = vic_plane_count(&contents->axes);
    VIC_AUTO vic_beam *beams = VIC_NEW_ZEROED(vic_beam, count);
    if (!beams)
        return VIC_OUT_OF_MEMORY(error);
    if (!read_beam_table(reader->file, &contents->axes, beams)) {
        double angle = beam_axis(reader, "BPA");
        vic_beam beam = {beam_axis(reader, "BMAJ"), beam_axis(reader, "BMIN"),
                         isfinite(angle) ? angle : 0};
        if (!(beam.major > 0 && beam.minor > 0))
            return VIC_OK;
        for (int plane = 0; plane < count; plane++)
            beams[plane] = beam;
    }
    contents->beams = vic_steal(&beams);
    return VIC_OK;
}

vic_status vic_describe_image(const vic_image_reader *reader, vic_image_contents *contents,
                              vic_error *error) {
    if (reader->plane_count > INT_MAX)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%s has too many planes", reader->path);
    const vic_provenance unknown = {.frequency = 0};
    vic_geometry sides = {reader->nx, reader->ny, 0, 0};
    *contents = (vic_image_contents){.axes = vic_continuum_axes(sides, &unknown)};
    vic_image_axes *axes = &contents->axes;
    memcpy(contents->shape, reader->shape, sizeof contents->shape);
    vic_header_text(reader, "BUNIT", contents->unit);
    read_provenance(reader, &axes->provenance);
    axes->rest_frequency = number_or(reader, "RESTFRQ", number_or(reader, "RESTFREQ", 0));
    for (int index = 2; index < VIC_MAX_IMAGE_AXES; index++) {
        linear_axis axis = read_axis(reader, index);
        if (!contents->channel_axis && read_channels(&axis, reader->shape[index], axes))
            contents->channel_axis = index;
        else if (!contents->stokes_axis && read_stokes(&axis, reader->shape[index], axes))
            contents->stokes_axis = index;
    }
    return read_beams(reader, contents, error);
}

double vic_unit_janskys(const char *unit, double pixel, const vic_beam *beam, double frequency) {
    const double boltzmann_in_janskys = 1380.649;
    if (strcasecmp(unit, "K") == 0)
        return 2 * boltzmann_in_janskys * pow(frequency / VIC_LIGHT_SPEED, 2) * pixel;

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
        return beam ? flux.value * pixel / (M_PI / (4 * M_LN2) * beam->major * beam->minor) : 0;
    if (strncasecmp(per, "arcsec", 6) == 0)
        return flux.value * pixel / (VIC_ARCSEC * VIC_ARCSEC);
    return strncasecmp(per, "sr", 2) == 0 ? flux.value * pixel : 0;
}
