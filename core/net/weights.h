/* A network's weights on the host: read from a safetensors file, made afresh, or written. */
#ifndef VIC_NET_WEIGHTS_H
#define VIC_NET_WEIGHTS_H

#include "net/design.h"
#include "net/parameters.h"
#include "net/safetensors.h"

typedef struct {
    vic_net_design design;
    vic_parameter_list parameters;
    float *values; /* the flat block, of parameters.floats */
} vic_net_weights;

/* Reads and checks `path`, of either recipe, or the weights built into the library if it is NULL.
 */
vic_status vic_net_weights_open(const char *path, vic_net_weights **weights, vic_error *error);

/* Untrained weights, drawn as PyTorch draws them: uniform within 1 / sqrt(a filter's terms), but
   for the layers that start at zero. */
vic_status vic_net_weights_create(const vic_net_design *design, uint64_t seed,
                                  vic_net_weights **weights, vic_error *error);

void vic_net_weights_free(vic_net_weights *weights);
VIC_DEFINE_AUTO(vic_net_weights)

/* As F16, with the design in the metadata and `notes` after it. The caller stages and renames. */
vic_status vic_net_weights_write(const vic_net_weights *weights, const vic_metadata *notes,
                                 size_t note_count, const char *path, vic_error *error);

#endif
