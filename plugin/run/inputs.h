/* The files that --vis names, of either format. */
#ifndef VIC_RUN_INPUTS_H
#define VIC_RUN_INPUTS_H

#include "plugin/parameters/arguments.h"
#include "visibility/planes.h"

typedef struct {
    size_t count;
    vic_source *sources[];
} vic_inputs;

/* A Measurement Set if `path` is a folder, else UVFITS. `datacolumn` may be NULL. */
vic_status vic_open_file(const char *path, const char *datacolumn, vic_source **source,
                         vic_error *error);

vic_status vic_inputs_open(const vic_arguments *arguments, const vic_progress *progress,
                           vic_inputs **inputs, vic_error *error);
void vic_inputs_free(vic_inputs *inputs);
VIC_DEFINE_AUTO(vic_inputs)

/* --max-memory in bytes, or else this process's share of what it may have. */
size_t vic_memory_limit(const vic_arguments *arguments);

/* The image planes that the arguments ask for. `inputs` and `arguments` must outlive them. */
vic_status vic_inputs_planes(const vic_inputs *inputs, const vic_arguments *arguments,
                             const vic_progress *progress, vic_planes **planes, vic_error *error);

/* Reads Stokes I of all that is selected into memory. */
vic_status vic_inputs_load(const vic_inputs *inputs, const vic_arguments *arguments,
                           const vic_progress *progress, vic_visibilities **visibilities,
                           vic_error *error);

#endif
