/* Everything that an imaging run writes: FITS images, a summary and a picture. */
#ifndef VIC_PRODUCTS_PRODUCTS_H
#define VIC_PRODUCTS_PRODUCTS_H

#include "fits_io/image.h"
#include "imager/imager.h"

typedef struct {
    const char *name; /* the products are NAME.image.fits and so on */
    const vic_images *images;
    const vic_visibilities *visibilities;
    const char *method;        /* the deconvolver as the user names it; unused if none ran */
    const uint8_t *mask;       /* as the imager had it; NULL if none */
    const char *mask_path;     /* the file that it came from, which is left alone; NULL if none */
    const char *const *inputs; /* the other files that the run read, likewise left alone */
    size_t input_count;
    const vic_named_text *parameters;
    size_t parameter_count;
    const char *const *notes;
    size_t note_count;
    double reading_seconds;
    double start; /* vic_seconds() when the run began */
} vic_run_record;

static inline bool vic_run_deconvolved(const vic_run_record *run) {
    return run->images->outcome.stop_reason != VIC_STOP_DIRTY;
}

/* A quick test, for before the work starts, that products can be written under `name` without
   replacing one of the `inputs`. `mask_path` may be NULL. */
vic_status vic_check_product_name(const char *name, const char *const *inputs, size_t input_count,
                                  const char *mask_path, vic_error *error);

/* Writes all the products or none, and removes those of an earlier run that this one does not make.
   If `summary` is not NULL it gets the text of NAME.summary.json, which the caller frees. */
vic_status vic_write_products(const vic_run_record *run, char **summary, vic_error *error);

#endif
