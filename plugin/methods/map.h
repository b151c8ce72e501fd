/* What the methods with a sparse prior share. */
#ifndef VIC_METHODS_MAP_H
#define VIC_METHODS_MAP_H

#include "plugin/parameters/arguments.h"
#include "wavelet/dictionary.h"

/* From --dictionary and --levels. */
vic_status vic_read_dictionary(const vic_arguments *arguments, unsigned default_bases,
                               vic_dictionary *dictionary, vic_error *error);

#endif
