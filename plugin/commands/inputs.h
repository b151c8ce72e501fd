/* The files that --vis names, of either format. */
#ifndef VIC_COMMANDS_INPUTS_H
#define VIC_COMMANDS_INPUTS_H

#include "plugin/parameters/arguments.h"

typedef struct {
    size_t count;
    vic_source *sources[];
} vic_inputs;

vic_status vic_inputs_open(const vic_arguments *arguments, const vic_progress *progress,
                           vic_inputs **inputs, vic_error *error);
void vic_inputs_free(vic_inputs *inputs);
VIC_DEFINE_AUTO(vic_inputs)

/* Reads what --field, --spw and --uvrange select. */
vic_status vic_inputs_load(const vic_inputs *inputs, const vic_arguments *arguments,
                           const vic_progress *progress, vic_visibilities **visibilities,
                           vic_error *error);

#endif
