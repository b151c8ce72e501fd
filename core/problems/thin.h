#ifndef VIC_PROBLEMS_THIN_H
#define VIC_PROBLEMS_THIN_H

#include "visibility/visibilities.h"

/* The usable samples, or `most` of them picked at random, always the same ones. Each gets a row of
   its own, with its uvw in wavelengths. NULL if out of memory. */
vic_visibilities *vic_thin_visibilities(const vic_visibilities *data, size_t most);

#endif
