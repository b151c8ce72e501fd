#include "paper/field.h"

#include <stdio.h>

#include "base/quantity.h"
#include "problems/problems.h"

#define SIDE "image_side"
#define PIXELS_PER_FRINGE "pixels_per_fringe"

void vic_describe_paper_field(vic_paper_field field, vic_field_text *text, vic_metadata *notes) {
    snprintf(text->side, sizeof text->side, "%d", field.side);
    snprintf(text->pixels_per_fringe, sizeof text->pixels_per_fringe, "%.9g",
             field.pixels_per_fringe);
    notes[0] = (vic_metadata){SIDE, text->side};
    notes[1] = (vic_metadata){PIXELS_PER_FRINGE, text->pixels_per_fringe};
}

/* NAN unless it is a plain number. */
static double number_in(const char *text) {
    vic_quantity number;
    return text && vic_parse_quantity(text, &number) && number.dimension == VIC_UNITLESS
               ? number.value
               : NAN;
}

vic_status vic_read_paper_field(const char *path, vic_paper_field *field, vic_error *error) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    VIC_TRY(vic_safetensors_open(path, &file, error));
    *field = (vic_paper_field){0};
    if (!vic_safetensors_metadata(file, SIDE))
        return VIC_OK;
    double side = number_in(vic_safetensors_metadata(file, SIDE));
    double pixels = number_in(vic_safetensors_metadata(file, PIXELS_PER_FRINGE));
    if (!(side >= VIC_MIN_PROBLEM_SIDE && side <= VIC_MAX_PROBLEM_SIDE && fmod(side, 2) == 0 &&
          pixels > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s has an impossible " SIDE " or " PIXELS_PER_FRINGE " in its metadata",
                        path);
    *field = (vic_paper_field){(int)side, pixels};
    return VIC_OK;
}
