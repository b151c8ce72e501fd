/* Ways to write one number. Each reads all of `text`, and is false if it is anything else. */
#ifndef VIC_PARAMETERS_NOTATIONS_H
#define VIC_PARAMETERS_NOTATIONS_H

#include "base/quantity.h"
#include "visibility/request.h"

/* A number in any unit of the same dimension as `unit`, which stands in for a missing one. With a
   NULL `unit`, a plain number. */
bool vic_read_in_unit(const char *text, const char *unit, vic_quantity *value);

/* For the table's `read`. */
bool vic_read_taper(const char *text, int position, vic_quantity *value);
bool vic_read_right_ascension(const char *text, int position, vic_quantity *value);
bool vic_read_declination(const char *text, int position, vic_quantity *value);
bool vic_read_date(const char *text, int position, vic_quantity *value);  /* seconds since MJD 0 */
bool vic_read_bytes(const char *text, int position, vic_quantity *value); /* GB without a unit */

/* "[FRAME] RA DEC" as CASA writes it. A Galactic direction becomes ICRS. */
bool vic_read_direction(const char *text, vic_direction *direction);

#endif
