/* One image among a run's products, in either format. */
#ifndef VIC_PRODUCTS_IMAGE_PRODUCT_H
#define VIC_PRODUCTS_IMAGE_PRODUCT_H

#include "plugin/products/catalogue.h"

vic_status vic_write_image_product(const vic_run_record *run, const vic_product *product,
                                   vic_error *error);

/* Whether `path` is an image that viclean wrote as the product `name`; if that is a mask, also that
   its pixels are unchanged. */
bool vic_is_image_product(const char *path, const char *name);

#endif
