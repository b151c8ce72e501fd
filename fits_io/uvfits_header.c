#include "fits_io/uvfits_header.h"

#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits_cells.h"
#include "visibility/syntax.h"

enum {
    MAX_AXES = 16,
    MAX_PARAMETERS = 999, /* as many as keywords can name */
    MAX_GROUP_SIZE = 1 << 28,
};

_Static_assert(VIC_NAME_SIZE >= FLEN_VALUE, "a name holds the value of any card");

double vic_uvfits_number(fitsfile *file, const char *key, double otherwise) {
    int status = 0;
    double value;
    return fits_read_key_dbl(file, key, &value, NULL, &status) ? otherwise : value;
}

void vic_uvfits_text(fitsfile *file, const char *key, char text[VIC_NAME_SIZE]) {
    int status = 0;
    char value[FLEN_VALUE];
    if (fits_read_key_str(file, key, value, NULL, &status))
        *value = '\0';
    snprintf(text, VIC_NAME_SIZE, "%s", vic_trim(value));
}

int vic_uvfits_stokes_code(vic_correlation correlation) {
    if (correlation == VIC_OTHER_CORRELATION)
        return 0;
    int index = (int)correlation;
    return correlation < VIC_RR ? index + 1 : VIC_RR - index - 1;
}

static const char *indexed(const char *root, size_t number, char key[FLEN_KEYWORD]) {
    snprintf(key, FLEN_KEYWORD, "%s%zu", root, number);
    return key;
}

/* Whether `type` is `name`, alone or padded with dashes as in "UU---SIN". */
static bool is_named(const char *type, const char *name) {
    size_t length = strlen(name);
    return strncasecmp(type, name, length) == 0 && (!type[length] || type[length] == '-');
}

static vic_status read_parameters(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                                  vic_error *error) {
    static const char *const names[VIC_UVFITS_PARAMETER_COUNT] = {
        "UU",       "VV",       "WW",     "DATE",    "BASELINE", "ANTENNA1",
        "ANTENNA2", "SUBARRAY", "SOURCE", "FREQSEL", "INTTIM"};
    for (size_t i = 0; i < VIC_MIN(layout->parameter_count, MAX_PARAMETERS); i++) {
        char key[FLEN_KEYWORD], type[VIC_NAME_SIZE];
        vic_uvfits_text(file, indexed("PTYPE", i + 1, key), type);
        if (is_named(type, "UU") && strcasestr(type, "NCP"))
            return VIC_FAIL(error, VIC_BAD_INPUT,
                            "%s has uv coordinates for the NCP projection; only SIN is supported",
                            path);
        for (size_t meaning = 0; meaning < VIC_COUNT(names); meaning++) {
            vic_uvfits_parameter *parameter = &layout->parameters[meaning];
            /* astropy calls the second of two alike "_DATE", and some writers keep that. */
            if (!is_named(type + (*type == '_'), names[meaning]) || parameter->count == 2)
                continue;
            parameter->index[parameter->count] = i;
            parameter->scale[parameter->count++] =
                vic_uvfits_number(file, indexed("PSCAL", i + 1, key), 1);
            parameter->zero += vic_uvfits_number(file, indexed("PZERO", i + 1, key), 0);
        }
    }
    for (int meaning = VIC_UVFITS_U; meaning <= VIC_UVFITS_V; meaning++)
        if (!layout->parameters[meaning].count)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not UVFITS: it has no %s parameter", path,
                            names[meaning]);
    return VIC_OK;
}

static vic_status read_axes(fitsfile *file, const char *path, int count, const LONGLONG *lengths,
                            vic_uvfits_layout *layout, vic_error *error) {
    const struct {
        const char *name;
        vic_uvfits_axis *axis;
        bool required;
    } known[] = {{"COMPLEX", &layout->complex, true}, {"STOKES", &layout->stokes, true},
                 {"FREQ", &layout->channel, true},    {"IF", &layout->window, false},
                 {"BAND", &layout->window, false},    {"RA", &layout->ra, false},
                 {"DEC", &layout->dec, false}};
    layout->window.length = 1;
    size_t stride = 1;
    for (int n = 2; n <= count; n++) {
        char key[FLEN_KEYWORD], type[VIC_NAME_SIZE];
        vic_uvfits_text(file, indexed("CTYPE", n, key), type);
        vic_uvfits_axis *axis = NULL;
        for (size_t i = 0; i < VIC_COUNT(known); i++)
            if (is_named(type, known[i].name))
                axis = known[i].axis;
        LONGLONG length = lengths[n - 1];
        bool may_be_long = axis && !axis->present && axis != &layout->ra && axis != &layout->dec;
        if (length < 1 || (size_t)length > MAX_GROUP_SIZE / stride || (length > 1 && !may_be_long))
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s: axis %d ('%s') cannot have length %lld",
                            path, n, type, length);
        if (axis && !axis->present)
            *axis = (vic_uvfits_axis){length,
                                      stride,
                                      vic_uvfits_number(file, indexed("CRVAL", n, key), NAN),
                                      vic_uvfits_number(file, indexed("CDELT", n, key), 1),
                                      vic_uvfits_number(file, indexed("CRPIX", n, key), 1),
                                      true};
        stride *= length;
    }
    layout->group_size = layout->parameter_count + stride;

    for (size_t i = 0; i < VIC_COUNT(known); i++)
        if (known[i].required && !known[i].axis->present)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not UVFITS: it has no %s axis", path,
                            known[i].name);
    if (layout->complex.length < 2 || layout->stokes.length > VIC_MAX_CORRELATIONS)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is not UVFITS: its COMPLEX and STOKES axes have lengths %zu and %zu",
                        path, layout->complex.length, layout->stokes.length);
    return VIC_OK;
}

static vic_status refuse_other_fits(fitsfile *file, const char *path, vic_error *error) {
    bool is_idi = vic_aips_first_table(file, "UV_DATA");
    if (is_idi || vic_aips_first_table(file, "AIPS UV"))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is %s, not UVFITS; convert it with %s", path,
                        is_idi ? "FITS-IDI" : "an AIPS FITAB table",
                        is_idi ? "CASA's importfitsidi" : "FITTP");
    return VIC_FAIL(error, VIC_BAD_INPUT, "%s is FITS but not UVFITS: it holds no visibilities",
                    path);
}

vic_status vic_uvfits_read_layout(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                                  vic_error *error) {
    int status = 0, axis_count = 0;
    LONGLONG lengths[MAX_AXES] = {0};
    *layout = (vic_uvfits_layout){0};
    fits_get_img_paramll(file, MAX_AXES, &layout->bitpix, &axis_count, lengths, &status);
    VIC_TRY(vic_fits_read_status(status, path, error));
    double groups = vic_uvfits_number(file, "GCOUNT", 1);
    double parameters = vic_uvfits_number(file, "PCOUNT", 0);
    if (axis_count < 2 || axis_count > MAX_AXES || parameters < 1 || parameters > MAX_GROUP_SIZE ||
        vic_uvfits_number(file, "NAXIS1", 1) != 0)
        return refuse_other_fits(file, path, error);
    if (groups < 1)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no visibilities", path);

    layout->parameter_count = (size_t)parameters;
    layout->scale = vic_uvfits_number(file, "BSCALE", 1);
    layout->zero = vic_uvfits_number(file, "BZERO", 0);
    layout->blank = layout->bitpix > 0 ? vic_uvfits_number(file, "BLANK", NAN) : NAN;
    VIC_TRY(read_axes(file, path, axis_count, lengths, layout, error));
    VIC_TRY(read_parameters(file, path, layout, error));
    /* CFITSIO's own arithmetic would wrap around. */
    if (groups * layout->group_size > 0x1p56)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: it claims %g groups", path, groups);
    layout->group_count = (size_t)groups;
    VIC_TRY(vic_fits_check_length(file, path, error));
    /* Where a card is missing or given twice, CFITSIO counts otherwise. */
    if (groups * layout->group_size * abs(layout->bitpix) / 8 > file->Fptr->filesize)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is truncated: it ends before its groups do",
                        path);
    return VIC_OK;
}
