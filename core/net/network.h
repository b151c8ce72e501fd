/* A network laid out on a device for one image size, to run or to train. */
#ifndef VIC_NET_NETWORK_H
#define VIC_NET_NETWORK_H

#include "device/device.h"
#include "net/weights.h"

typedef struct {
    int nx, ny;
    int token_count; /* see vic_recipe */
    int most_items;  /* of a batch */
} vic_net_size;

/* Everything that it points to is the device's. A run spends `images`, and writing them spends the
   output; the tokens and scalars stay. A network that is being trained keeps all four. */
typedef struct {
    vic_device *device;
    vic_graph graph;
    vic_view values[VIC_MAX_NODES];
    vic_filter *filters[VIC_MAX_NODES];
    vic_view images, tokens, scalars, output;

    /* Only in training. */
    vic_view output_gradient;
    vic_view gradients[VIC_MAX_NODES], before_silu[VIC_MAX_NODES], seen_gradient;
} vic_network;

/* `weights` are not kept. */
vic_status vic_network_init(vic_network *network, vic_device *device,
                            const vic_net_weights *weights, vic_net_size size, vic_error *error);

void vic_network_run(const vic_network *network, int batch);

static inline vic_tensor vic_network_tensor(const vic_network *network, vic_node_id v) {
    return (vic_tensor){network->graph.nodes[v].shape, network->values[v]};
}

/* ---- Training ---- */

enum {
    VIC_TRAINING_SIDE_MULTIPLE = 16
};

/* Master weights on a device, with the filters that are packed from them. Networks of several sizes
   may share one. `weights` and `gradients` are flat blocks, laid out as `parameters` says. */
typedef struct {
    vic_device *device;
    vic_net_design design;
    vic_parameter_list parameters;
    vic_view weights, gradients;
    vic_filter *filters[VIC_MAX_NODES];
} vic_trainable;

/* Uploads `start`, which is not kept, refreshes the filters and sets the gradients to zero. */
vic_status vic_trainable_init(vic_trainable *trainable, vic_device *device,
                              const vic_net_weights *start, vic_error *error);

/* Due after any change to `weights`, before the next run. */
void vic_trainable_refresh(const vic_trainable *trainable);

/* A network that follows the trainable's weights. With `backward` it keeps what the backward pass
   needs, and its sides must be multiples of VIC_TRAINING_SIDE_MULTIPLE; without, it is as small as
   one for imaging. */
vic_status vic_network_init_trainable(vic_network *network, const vic_trainable *trainable,
                                      vic_net_size size, bool backward, vic_error *error);

/* After a run of the same batch, with the loss's gradient in `output_gradient` (laid out as the
   output, and spent here): adds the weights' gradients, summed over the batch, to the trainable's.
   The caller clears those. */
void vic_network_backward(const vic_network *network, int batch);

#endif
