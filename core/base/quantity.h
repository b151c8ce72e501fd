/* Numbers with units, as astronomers type them: "0.5arcsec", "5 mJy", "1.4GHz", "100klambda". */
#ifndef VIC_BASE_QUANTITY_H
#define VIC_BASE_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    VIC_UNITLESS,
    VIC_ANGLE,       /* radians */
    VIC_FLUX,        /* janskys; "/beam" may follow the unit */
    VIC_FREQUENCY,   /* hertz */
    VIC_LENGTH,      /* metres */
    VIC_WAVELENGTHS, /* a baseline in wavelengths */
    VIC_TIME,        /* seconds */
} vic_dimension;

typedef struct {
    double value; /* in the unit that its dimension names above */
    vic_dimension dimension;
} vic_quantity;

/* Reads all of `text`, whatever the locale. Spaces may surround the number and the unit. Letter
   case matters only where it tells milli from mega, and a word may be plural. False if the text is
   anything else, or the number is not finite. */
bool vic_parse_quantity(const char *text, vic_quantity *quantity);

/* Reads all of an angle such as 12:30:49.4, 12h30m49.4s, -28d20m06.4s, -28°20'06.4", 12 30 49.4 or
   CASA's -028.20.06.4. Colons and blanks mean hours if `is_in_hours`, and else degrees. */
bool vic_parse_sexagesimal(const char *text, bool is_in_hours, double *radians);

/* Writes four significant digits in the unit that suits the size, such as "1.5 mas". Returns
   `text`. */
const char *vic_format_quantity(vic_quantity quantity, char *text, size_t size);

/* The same as an argument of printf; the text lives until the end of the enclosing block. */
#define VIC_QUANTITY_TEXT(value, dimension) \
    vic_format_quantity((vic_quantity){value, dimension}, (char[32]){0}, 32)

#endif
