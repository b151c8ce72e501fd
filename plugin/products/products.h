/* Everything that a run writes: images in FITS or CASA's format, a summary and a picture. */
#ifndef VIC_PRODUCTS_PRODUCTS_H
#define VIC_PRODUCTS_PRODUCTS_H

#include "plugin/products/results.h"

/* In the order of --format's choices. */
typedef enum {
    VIC_PRODUCTS_FITS,
    VIC_PRODUCTS_CASA,
    VIC_PRODUCTS_BOTH,
    VIC_PRODUCTS_NONE, /* no file at all */
} vic_product_format;

typedef struct {
    const char *name; /* the products are NAME.image.fits, or NAME.image, and so on */
    vic_product_format format;
    const vic_results *results;
    const char *method;       /* the deconvolver as the user names it; unused if none ran */
    const char *const *masks; /* the masks read: one that is NAME.mask.fits is left alone */
    size_t mask_count;
    bool replaces_mask;        /* unless this is set, since the new one grew from it */
    const char *const *inputs; /* the other files that the run read, which may not be replaced */
    size_t input_count;
    const vic_named_text *parameters;
    size_t parameter_count;
    const char *const *notes;
    size_t note_count;
    bool names_terms; /* as mtmfs does: even a lone Taylor term is .tt0 */
    bool shows_model; /* in the picture, even without a posterior */
    double pblimit;   /* above 0, images are masked where the primary beam is below it */
    /* The run adds to the images of an earlier one: nothing is removed, and there is no .sumwt. */
    bool continues;
    const char *coordinates_from; /* as in vic_image_description, for images of its format */
    double reading_seconds;
    double start; /* vic_seconds() when the run began */
} vic_run_record;

/* A quick test, for before the work starts, that products can be written under the record's name
   without replacing one of its inputs. It needs no results. */
vic_status vic_check_products(const vic_run_record *run, vic_error *error);

/* Writes all the products or none, and removes those of an earlier run that this one does not make.
   If `summary` is not NULL it gets the text of NAME.summary.json, which the caller frees. */
vic_status vic_write_products(const vic_run_record *run, char **summary, vic_error *error);

/* What a command returns after it has written the products of an unconverged run. */
static inline vic_status vic_fail_unconverged(const char *method, vic_error *error) {
    return VIC_FAIL(error, VIC_UNCONVERGED,
                    "%s did not converge: its results are kept, but must not be trusted", method);
}

#endif
