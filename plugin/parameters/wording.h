/* Phrases that several commands' reports share. Each lives until the end of the enclosing block. */
#ifndef VIC_PARAMETERS_WORDING_H
#define VIC_PARAMETERS_WORDING_H

#include "base/geometry.h"
#include "base/quantity.h"

enum {
    VIC_PHRASE_SIZE = 96
};

const char *vic_word_geometry(vic_geometry geometry, char *text);
const char *vic_word_direction(double ra, double dec, char *text);
const char *vic_word_date(double seconds, char *text);
const char *vic_word_count(size_t count, const char *noun, char *text);

/* "512 x 512 pixels of 1 arcsec" */
#define VIC_GEOMETRY_TEXT(geometry) vic_word_geometry(geometry, (char[VIC_PHRASE_SIZE]){0})
/* "12:30:49.423 +12:23:28.04" */
#define VIC_DIRECTION_TEXT(ra, dec) vic_word_direction(ra, dec, (char[VIC_PHRASE_SIZE]){0})
/* "2017-04-11 00:30:00", from seconds since MJD 0 */
#define VIC_DATE_TEXT(seconds) vic_word_date(seconds, (char[VIC_PHRASE_SIZE]){0})
/* "1 row", "2 rows" */
#define VIC_COUNT_TEXT(count, noun) vic_word_count(count, noun, (char[VIC_PHRASE_SIZE]){0})

#endif
