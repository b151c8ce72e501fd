/* NAME.png: the restored image and, if there is a posterior, its mean and its uncertainty; or each
   Stokes plane; or a cube's peak and spectrum. */
#ifndef VIC_PRODUCTS_PICTURE_H
#define VIC_PRODUCTS_PICTURE_H

#include "plugin/products/products.h"

vic_status vic_write_picture(const char *path, const vic_run_record *run, vic_error *error);

#endif
