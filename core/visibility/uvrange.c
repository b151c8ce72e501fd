#include "visibility/uvrange.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/syntax.h"

struct vic_uvrange {
    size_t count;
    vic_range ranges[]; /* in wavelengths, or else in metres */
};

static bool is_of_lengths(vic_range range) {
    return range.low < range.high &&
           (range.dimension == VIC_UNITLESS || range.dimension == VIC_LENGTH ||
            range.dimension == VIC_WAVELENGTHS);
}

vic_status vic_uvrange_parse(const char *text, vic_uvrange **result, vic_error *error) {
    *result = NULL;
    if (vic_is_blank(text))
        return VIC_OK;
    VIC_AUTO char *copy = vic_copy_text(text);
    VIC_AUTO_PTR(vic_uvrange)
    uvrange = vic_alloc_zeroed(1, sizeof *uvrange + strlen(text) * sizeof(vic_range));
    if (!copy || !uvrange)
        return VIC_OUT_OF_MEMORY(error);
    char *rest = copy, *term;
    while ((term = vic_next_term(&rest, ","))) {
        vic_range range;
        if (!vic_parse_range(term, &range) || !is_of_lengths(range))
            break;
        uvrange->ranges[uvrange->count++] = range;
    }
    if (term || !uvrange->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "uvrange '%.200s' is not a rising range like '100~200km', '>500m' or "
                        "'<35klambda'",
                        term ? term : text);
    *result = vic_steal(&uvrange);
    return VIC_OK;
}

void vic_uvrange_free(vic_uvrange *uvrange) {
    free(uvrange);
}

bool vic_uvrange_has(const vic_uvrange *uvrange, double metres, double wavelengths) {
    for (size_t i = 0; i < uvrange->count; i++) {
        vic_range range = uvrange->ranges[i];
        if (vic_in_range(range, range.dimension == VIC_WAVELENGTHS ? wavelengths : metres))
            return true;
    }
    return false;
}
