/* Copies of visibilities. Each is NULL if memory runs out. */
#ifndef VIC_VISIBILITY_COPY_H
#define VIC_VISIBILITY_COPY_H

#include "visibility/visibilities.h"

/* The description of `data`, with room for so many rows and samples, which are left unset. */
vic_visibilities *vic_visibilities_like(const vic_visibilities *data, size_t rows, size_t samples);

vic_visibilities *vic_copy_visibilities(const vic_visibilities *data);

#endif
