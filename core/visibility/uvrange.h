/* Selection by projected baseline length: --uvrange. */
#ifndef VIC_VISIBILITY_UVRANGE_H
#define VIC_VISIBILITY_UVRANGE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct vic_uvrange vic_uvrange;

/* Gives NULL for blank text, which selects everything. */
vic_status vic_uvrange_parse(const char *text, vic_uvrange **result, vic_error *error);
void vic_uvrange_free(vic_uvrange *uvrange);
VIC_DEFINE_AUTO(vic_uvrange)

/* Whether a sample whose sqrt(u^2 + v^2) is both of these lengths is selected. */
bool vic_uvrange_has(const vic_uvrange *uvrange, double metres, double wavelengths);

#endif
