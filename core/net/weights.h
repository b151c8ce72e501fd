/* A trained network, read from a safetensors file. */
#ifndef VIC_NET_WEIGHTS_H
#define VIC_NET_WEIGHTS_H

#include "base/error.h"
#include "base/memory.h"

typedef struct vic_net_weights vic_net_weights;

/* Reads and checks `path`, or the weights built into the library if it is NULL. */
vic_status vic_net_weights_open(const char *path, vic_net_weights **weights, vic_error *error);
void vic_net_weights_free(vic_net_weights *weights);
VIC_DEFINE_AUTO(vic_net_weights)

#endif
