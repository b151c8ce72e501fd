/* The U-Net, laid out on a device for one image size. */
#ifndef VIC_NET_NETWORK_H
#define VIC_NET_NETWORK_H

#include "device/device.h"
#include "net/weights.h"

/* Everything that it points to is the device's. A run spends `images`, and writing them spends the
   output. */
typedef struct {
    vic_device *device;
    vic_graph graph;
    vic_view values[VIC_MAX_NODES];
    vic_filter *filters[VIC_MAX_NODES];
    vic_view images, tokens, scalars, output;
} vic_network;

/* For batches of up to `most_items`. `weights` are not kept. */
vic_status vic_network_init(vic_network *network, vic_device *device,
                            const vic_net_weights *weights, int nx, int ny, int most_items,
                            vic_error *error);

void vic_network_run(const vic_network *network, int batch);

#endif
