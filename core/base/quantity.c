#include "base/quantity.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

typedef struct {
    const char *name;
    double size;
    vic_dimension dimension;
    bool shown; /* used in output; within a dimension these come in rising size */
} unit;

static const unit units[] = {
    {"", 1, VIC_UNITLESS, true},
    {"uas", 1e-6 * VIC_ARCSEC, VIC_ANGLE, true},
    {"mas", 1e-3 * VIC_ARCSEC, VIC_ANGLE, true},
    {"arcsec", VIC_ARCSEC, VIC_ANGLE, true},
    {"arcmin", 60 * VIC_ARCSEC, VIC_ANGLE, true},
    {"deg", VIC_DEGREE, VIC_ANGLE, true},
    {"µas", 1e-6 * VIC_ARCSEC, VIC_ANGLE, false}, /* the micro sign */
    {"μas", 1e-6 * VIC_ARCSEC, VIC_ANGLE, false}, /* Greek mu */
    {"uarcsec", 1e-6 * VIC_ARCSEC, VIC_ANGLE, false},
    {"marcsec", 1e-3 * VIC_ARCSEC, VIC_ANGLE, false},
    {"asec", VIC_ARCSEC, VIC_ANGLE, false},
    {"\"", VIC_ARCSEC, VIC_ANGLE, false},
    {"amin", 60 * VIC_ARCSEC, VIC_ANGLE, false},
    {"'", 60 * VIC_ARCSEC, VIC_ANGLE, false},
    {"rad", 1, VIC_ANGLE, false},
    {"microarcsec", 1e-6 * VIC_ARCSEC, VIC_ANGLE, false},
    {"milliarcsec", 1e-3 * VIC_ARCSEC, VIC_ANGLE, false},
    {"arcsecond", VIC_ARCSEC, VIC_ANGLE, false},
    {"as", VIC_ARCSEC, VIC_ANGLE, false},
    {"''", VIC_ARCSEC, VIC_ANGLE, false},
    {"arcminute", 60 * VIC_ARCSEC, VIC_ANGLE, false},
    {"degree", VIC_DEGREE, VIC_ANGLE, false},
    {"°", VIC_DEGREE, VIC_ANGLE, false},
    {"radian", 1, VIC_ANGLE, false},
    {"nJy", 1e-9, VIC_FLUX, true},
    {"uJy", 1e-6, VIC_FLUX, true},
    {"mJy", 1e-3, VIC_FLUX, true},
    {"Jy", 1, VIC_FLUX, true},
    {"µJy", 1e-6, VIC_FLUX, false},
    {"μJy", 1e-6, VIC_FLUX, false},
    {"microJy", 1e-6, VIC_FLUX, false},
    {"kJy", 1e3, VIC_FLUX, false},
    {"MJy", 1e6, VIC_FLUX, false},
    {"Hz", 1, VIC_FREQUENCY, true},
    {"kHz", 1e3, VIC_FREQUENCY, true},
    {"MHz", 1e6, VIC_FREQUENCY, true},
    {"GHz", 1e9, VIC_FREQUENCY, true},
    {"THz", 1e12, VIC_FREQUENCY, true},
    {"m", 1, VIC_LENGTH, true},
    {"km", 1e3, VIC_LENGTH, true},
    {"lambda", 1, VIC_WAVELENGTHS, true},
    {"klambda", 1e3, VIC_WAVELENGTHS, true},
    {"Mlambda", 1e6, VIC_WAVELENGTHS, true},
    {"Glambda", 1e9, VIC_WAVELENGTHS, true},
    {"λ", 1, VIC_WAVELENGTHS, false},
    {"kλ", 1e3, VIC_WAVELENGTHS, false},
    {"Mλ", 1e6, VIC_WAVELENGTHS, false},
    {"Gλ", 1e9, VIC_WAVELENGTHS, false},
    {"kl", 1e3, VIC_WAVELENGTHS, false},
    {"Ml", 1e6, VIC_WAVELENGTHS, false},
    {"kilolambda", 1e3, VIC_WAVELENGTHS, false},
    {"s", 1, VIC_TIME, true},
    {"min", 60, VIC_TIME, true},
    {"h", 3600, VIC_TIME, true},
    {"d", VIC_DAY, VIC_TIME, true},
    {"ms", 1e-3, VIC_TIME, false},
    {"sec", 1, VIC_TIME, false},
    {"second", 1, VIC_TIME, false},
    {"minute", 60, VIC_TIME, false},
    {"hr", 3600, VIC_TIME, false},
    {"hour", 3600, VIC_TIME, false},
    {"day", VIC_DAY, VIC_TIME, false},
};

static const unit *find_unit(const char *name, size_t length) {
    const unit *in_any_case = NULL;
    for (const unit *u = units; u < units + VIC_COUNT(units); u++) {
        if (strlen(u->name) != length)
            continue;
        if (strncmp(u->name, name, length) == 0)
            return u;
        if (!in_any_case && strncasecmp(u->name, name, length) == 0)
            in_any_case = u;
    }
    bool is_plural = length > 2 && tolower((unsigned char)name[length - 1]) == 's' &&
                     tolower((unsigned char)name[length - 2]) != 's';
    return !in_any_case && is_plural ? find_unit(name, length - 1) : in_any_case;
}

bool vic_parse_quantity(const char *text, vic_quantity *quantity) {
    char *name;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double number = strtod_l(text, &name, plain);
    freelocale(plain);
    if (name == text)
        return false;

    name += strspn(name, " \t");
    size_t length = strlen(name), suffix = strlen("/beam");
    while (length && isspace((unsigned char)name[length - 1]))
        length--;
    bool per_beam = length > suffix && strncasecmp(name + length - suffix, "/beam", suffix) == 0;
    const unit *found = find_unit(name, per_beam ? length - suffix : length);
    if (!found || (per_beam && found->dimension != VIC_FLUX) || !isfinite(number * found->size))
        return false;
    *quantity = (vic_quantity){number * found->size, found->dimension};
    return true;
}

/* Moves `*text` past the digits, and a fraction if that is allowed. */
static bool read_part(const char **text, bool has_fraction, double *part) {
    size_t length = strspn(*text, has_fraction ? "0123456789." : "0123456789");
    char digits[32];
    vic_quantity number = {0};
    snprintf(digits, sizeof digits, "%.*s", (int)VIC_MIN(length, sizeof digits - 1), *text);
    *text += length;
    bool is_number = vic_parse_quantity(digits, &number);
    *part = number.value;
    return is_number;
}

static const char *past_mark(const char *text) {
    if (strncmp(text, "°", strlen("°")) == 0 || strncmp(text, "''", 2) == 0)
        text += 2;
    else
        text += *text && strchr("hdmsHDMS:.'\"", *text);
    return text + strspn(text, " \t");
}

bool vic_parse_sexagesimal(const char *text, bool is_in_hours, double *radians) {
    const char *at = text + (*text == '+' || *text == '-');
    char mark = (char)tolower((unsigned char)at[strspn(at, "0123456789")]);
    if (!mark || (!strchr("hd:. ", mark) && mark != *"°"))
        return false;
    double sum = 0, part;
    int count = 0;
    for (; count < 3 && isdigit((unsigned char)*at); count++, at = past_mark(at)) {
        if (!read_part(&at, mark != '.' || count == 2, &part) || part > (count ? 60 : 360))
            return false;
        sum += part / pow(60, count);
    }
    bool is_bare = mark == ':' || mark == ' ';
    if (*at || count < (mark == '.' ? 3 : is_bare ? 2 : 1))
        return false;
    *radians = (*text == '-' ? -sum : sum) * (mark == 'h' || (is_bare && is_in_hours) ? 15 : 1) *
               VIC_DEGREE;
    return true;
}

const char *vic_format_quantity(vic_quantity quantity, char *text, size_t size) {
    const unit *best = units;
    double magnitude = quantity.value != 0 ? fabs(quantity.value) : 1;
    for (const unit *u = units; u < units + VIC_COUNT(units); u++)
        if (u->shown && u->dimension == quantity.dimension &&
            (best->dimension != u->dimension || magnitude >= 0.99995 * u->size))
            best = u;
    snprintf(text, size, "%.4g%s%s", quantity.value / best->size, *best->name ? " " : "",
             best->name);
    return text;
}
