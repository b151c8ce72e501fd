/* The network operations, shared out among the threads. */
#include <omp.h>
#include <stdlib.h>

#include "device/cpu/cpu.h"

vic_filter *vic_cpu_new_filter(vic_device *device, const vic_filter_shape *shape) {
    vic_cpu *cpu = (vic_cpu *)device;
    vic_filter *filter = vic_cpu_own(device, VIC_NEW_ZEROED(vic_filter, 1), free);
    if (!filter)
        return NULL;
    int width = cpu->filter->panel_width;
    int taps = shape->side * shape->side;
    filter->shape = *shape;
    filter->layout = (vic_weight_layout){.out = (size_t)shape->in_channels * taps, .in = taps};
    for (int tap = 0; tap < taps; tap++)
        filter->layout.taps[tap] = tap;
    filter->winograd = shape->side == 3 && shape->stride == 1 && shape->padding == 1 &&
                       shape->in_channels % VIC_CHANNEL_MULTIPLE == 0;
    int terms = shape->in_channels * (filter->winograd ? 1 : taps);
    filter->depth = VIC_ROUND_UP(terms, VIC_CHANNEL_MULTIPLE);
    filter->panel_count = VIC_CEIL_DIV(shape->out_channels, width);
    /* One panel more, which the last product fetches ahead. */
    size_t panels = filter->panel_count * vic_point_count(filter) + 1;
    filter->weights = vic_cpu_own(device, VIC_NEW(float, panels * filter->depth * width), free);
    filter->bias = vic_cpu_own(device, VIC_NEW(float, filter->panel_count * width), free);
    if (!filter->weights || !filter->bias ||
        !vic_cpu_reserve(&cpu->scratch, &cpu->scratch_floats, cpu->filter->scratch_floats(filter),
                         cpu->threads))
        return NULL;
    return filter;
}

void vic_cpu_pack(const vic_cpu *cpu, vic_filter *filter, const float *weights, const float *bias) {
#pragma omp parallel for num_threads(cpu->threads)
    for (int panel = 0; panel < filter->panel_count; panel++)
        cpu->filter->pack(filter, panel, weights, bias);
}

vic_filter *vic_cpu_make_filter(vic_device *device, const vic_filter_shape *shape,
                                const float *weights, const float *bias) {
    vic_filter *filter = vic_cpu_new_filter(device, shape);
    if (filter)
        vic_cpu_pack((vic_cpu *)device, filter, weights, bias);
    return filter;
}

vic_filter_job vic_cpu_filter_job(const vic_filter *filter, const vic_filter_operands *operands,
                                  int item) {
    int zoom = filter->shape.shuffle ? 2 : 1;
    return (vic_filter_job){
        .filter = filter,
        .in_shape = operands->in.shape,
        .out_shape = operands->out.shape,
        .nx = VIC_CEIL_DIV(operands->out.shape.nx, zoom),
        .ny = VIC_CEIL_DIV(operands->out.shape.ny, zoom),
        .in = vic_cpu_floats(operands->in.values, item),
        .modulation = vic_cpu_floats(operands->modulation, item),
        .out = vic_cpu_floats(operands->out.values, item),
        .addend = vic_cpu_floats(operands->addend, item),
        .before_silu = vic_cpu_floats(operands->before_silu, item),
        .silu = operands->silu,
    };
}

void vic_cpu_filter(vic_device *device, int batch, const vic_filter *filter,
                    const vic_filter_operands *operands) {
    const vic_cpu *cpu = (vic_cpu *)device;
    vic_filter_job first = vic_cpu_filter_job(filter, operands, 0);
    int piece_nx = vic_piece_nx(filter), piece_ny = vic_piece_ny(filter);
    int across = VIC_CEIL_DIV(first.nx, piece_nx), down = VIC_CEIL_DIV(first.ny, piece_ny);
    /* With too few pieces for the threads, each is split by its output channels. */
    int pieces = batch * across * down;
    int splits = VIC_MIN(filter->panel_count, VIC_CEIL_DIV(cpu->threads, pieces));
#pragma omp parallel for schedule(guided) num_threads(cpu->threads)
    for (int task = 0; task < pieces * splits; task++) {
        int split = task / pieces, piece = task % pieces;
        vic_filter_job job = vic_cpu_filter_job(filter, operands, piece / (across * down));
        (filter->winograd ? cpu->filter->winograd : cpu->filter->direct)(
            &job, piece % across * piece_nx, piece / across % down * piece_ny,
            filter->panel_count * split / splits, filter->panel_count * (split + 1) / splits,
            cpu->scratch + omp_get_thread_num() * cpu->scratch_floats);
    }
}

void vic_cpu_normalise(vic_device *device, int batch, vic_tensor in, vic_tensor out) {
    const vic_cpu *cpu = (vic_cpu *)device;
    size_t row = (size_t)in.shape.nx * in.shape.channels;
#pragma omp parallel for collapse(2) num_threads(cpu->threads)
    for (int item = 0; item < batch; item++)
        for (int y = 0; y < in.shape.ny; y++)
            cpu->attention->normalise(vic_cpu_floats(in.values, item) + y * row,
                                      vic_cpu_floats(out.values, item) + y * row, in.shape.nx,
                                      in.shape.channels);
}

vic_attention_job vic_cpu_attention_job(const vic_attention_operands *operands, int item) {
    return (vic_attention_job){
        .shape = operands->queries.shape,
        .token_count = operands->token_keys_values.shape.nx,
        .queries = vic_cpu_floats(operands->queries.values, item),
        .keys_values = vic_cpu_floats(operands->keys_values.values, item),
        .token_keys_values = vic_cpu_floats(operands->token_keys_values.values, item),
        .out = vic_cpu_floats(operands->out.values, item),
    };
}

void vic_cpu_attend(vic_device *device, int batch, const vic_attention_operands *operands) {
    const vic_cpu *cpu = (vic_cpu *)device;
    vic_tensor_shape shape = operands->queries.shape;
#pragma omp parallel for collapse(4) num_threads(cpu->threads)
    for (int item = 0; item < batch; item++)
        for (int y = 0; y < shape.ny; y += VIC_WINDOW_SIDE)
            for (int x = 0; x < shape.nx; x += VIC_WINDOW_SIDE)
                for (int head = 0; head < shape.channels / VIC_HEAD_CHANNELS; head++) {
                    vic_attention_job job = vic_cpu_attention_job(operands, item);
                    cpu->attention->attend(&job, x, y, head);
                }
}
