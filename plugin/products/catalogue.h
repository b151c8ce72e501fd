/* Which files a run's results become. */
#ifndef VIC_PRODUCTS_CATALOGUE_H
#define VIC_PRODUCTS_CATALOGUE_H

#include "plugin/products/products.h"

typedef enum {
    VIC_PRODUCT_PICTURE,
    VIC_PRODUCT_FITS,
    VIC_PRODUCT_CASA,
    VIC_PRODUCT_ATTACHMENT,
    VIC_PRODUCT_PLANE_FILE,
    VIC_PRODUCT_SUMMARY,
} vic_product_kind;

typedef struct {
    vic_product_kind kind;
    char suffix[2 * VIC_STACK_NAME_SIZE];
    /* Of an image. Two that tclean always writes need no stack: "sumwt" and an open "mask". */
    char name[VIC_STACK_NAME_SIZE];
    const vic_stack *stack;
    int term; /* of "sumwt" */
    const vic_attachment *attachment;
    const vic_plane_file *file;
    const char *staged; /* where it is written; NULL if it is not */
} vic_product;

/* The picture takes longest, so it comes first; the summary times the rest, so it comes last.
   Returns NULL without memory; the caller frees the list. */
vic_product *vic_list_products(const vic_run_record *run, size_t *count);

#endif
