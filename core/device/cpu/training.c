/* The backward pass and the matrix product, shared out among the threads. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "device/cpu/cpu.h"

enum {
    MOST_PIECES = 512,
    TERMS_AT_ONCE = 192,
    MOST_BANDS = 32,
    LEAST_BAND_PIXELS = 16,
};

/* ---- Trainable filters ---- */

/* The input's gradient is itself a filter of the output's: a shuffle turns into a stride, and a
   stride into a shuffle. */
static vic_filter *new_transposed(vic_device *device, vic_filter_shape f) {
    size_t taps = (size_t)f.side * f.side, row = f.in_channels * taps;
    if (f.stride == 2) {
        vic_filter *spreading = vic_cpu_new_filter(
            device, &(vic_filter_shape){f.out_channels, 4 * f.in_channels, 1, 1, 0, true});
        if (spreading)
            spreading->layout = (vic_weight_layout){.out = 1, .in = row};
        return spreading;
    }
    int zoom = f.shuffle ? 2 : 1, side = zoom * f.side;
    vic_filter *turned = vic_cpu_new_filter(
        device, &(vic_filter_shape){f.out_channels / (zoom * zoom), f.in_channels, side, zoom,
                                    zoom * f.padding, false});
    if (!turned)
        return NULL;
    turned->layout = (vic_weight_layout){.out = taps, .in = row * zoom * zoom};
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            turned->layout.taps[y * side + x] =
                (y % zoom * zoom + x % zoom) * row + taps - 1 - (y / zoom * f.side + x / zoom);
    return turned;
}

/* Enough to keep the threads busy, and few enough to stay in cache. */
static int staged_rows(const vic_cpu *cpu, const vic_filter *filter) {
    return VIC_CLAMP(cpu->threads, 4, 32) * VIC_BLOCK_ROWS * (filter->winograd ? 1 : 4);
}

static size_t packed_channels(const vic_cpu *cpu, const vic_filter *filter) {
    return (size_t)filter->panel_count * cpu->filter->panel_width;
}

/* The parts of the device's stage, in floats from its start. */
typedef struct {
    vic_gradient_stage strides;
    size_t gradient, sums, bias, total;
} stage_plan;

/* Spare cache lines keep rows, points and panels out of each other's cache sets. */
static stage_plan plan_stage(const vic_cpu *cpu, const vic_filter *filter) {
    size_t rows = staged_rows(cpu, filter), points = vic_point_count(filter);
    stage_plan plan = {.strides = {.filter = filter, .row_stride = filter->depth | 16}};
    plan.strides.point_stride = rows * plan.strides.row_stride + 16;
    plan.strides.panel_stride = rows * cpu->filter->panel_width + 16;
    plan.gradient = points * plan.strides.point_stride;
    plan.sums = plan.gradient + points * filter->panel_count * plan.strides.panel_stride;
    plan.bias = plan.sums + points * filter->depth * packed_channels(cpu, filter);
    plan.total = plan.bias + (1 + MOST_PIECES) * packed_channels(cpu, filter);
    return plan;
}

vic_filter *vic_cpu_make_trainable_filter(vic_device *device, const vic_filter_shape *shape,
                                          const vic_filter_parameters *parameters) {
    vic_cpu *cpu = (vic_cpu *)device;
    vic_filter *filter = vic_cpu_new_filter(device, shape);
    if (!filter)
        return NULL;
    filter->master = *parameters;
    if (shape->in_channels % VIC_CHANNEL_MULTIPLE == 0 && shape->side <= 3) {
        filter->transposed = new_transposed(device, *shape);
        if (!filter->transposed)
            return NULL;
    }
    size_t floats = plan_stage(cpu, filter).total;
    return vic_cpu_reserve(&cpu->stage, &cpu->stage_floats, floats, 1) ? filter : NULL;
}

void vic_cpu_refresh_filter(vic_device *device, vic_filter *filter) {
    const float *weights = vic_cpu_floats(filter->master.weights, 0);
    vic_cpu_pack((vic_cpu *)device, filter, weights, vic_cpu_floats(filter->master.bias, 0));
    if (filter->transposed)
        vic_cpu_pack((vic_cpu *)device, filter->transposed, weights, NULL);
}

/* ---- The weights' gradient ---- */

typedef struct {
    int item, x, y, row;
} piece;

typedef struct {
    piece pieces[MOST_PIECES];
    int count, rows;
} group;

/* Takes as many pieces as the stage holds, from `*next` on. */
static void take_pieces(const vic_filter_job *job, int batch, int most_rows, piece *next,
                        group *taken) {
    taken->count = taken->rows = 0;
    while (next->item < batch && taken->count < MOST_PIECES) {
        int rows = vic_rows_across(job, next->x) * vic_rows_down(job, next->y);
        if (taken->rows + rows > most_rows)
            return;
        next->row = taken->rows;
        taken->pieces[taken->count++] = *next;
        taken->rows += rows;
        next->x += vic_piece_nx(job->filter);
        if (next->x >= job->nx)
            *next = (piece){.item = next->item, .y = next->y + vic_piece_ny(job->filter)};
        if (next->y >= job->ny)
            *next = (piece){.item = next->item + 1};
    }
}

/* Every thread of a parallel region calls it. `bias` holds the sums so far, then each piece's
   share. */
static void add_group(const vic_cpu *cpu, const vic_gradient_stage *stage,
                      const vic_filter_operands *operands, const group *g, bool start,
                      float *bias) {
    const vic_filter *filter = stage->filter;
    size_t channels = packed_channels(cpu, filter);
#pragma omp for schedule(static)
    for (int k = 0; k < g->count; k++) {
        piece p = g->pieces[k];
        vic_filter_job job = vic_cpu_filter_job(filter, operands, p.item);
        cpu->gradient->stage(stage, &job, p.x, p.y, p.row, bias + (1 + k) * channels,
                             cpu->scratch + omp_get_thread_num() * cpu->scratch_floats);
    }
#pragma omp single nowait
    for (int k = 0; k < g->count && filter->master.bias.buffer; k++) {
#pragma omp simd
        for (size_t c = 0; c < channels; c++)
            bias[c] += bias[(1 + k) * channels + c];
    }
#pragma omp for collapse(3) schedule(static)
    for (int point = 0; point < vic_point_count(filter); point++)
        for (int first = 0; first < filter->depth; first += TERMS_AT_ONCE)
            for (int panel = 0; panel < filter->panel_count; panel++)
                cpu->gradient->gather(stage, g->rows, point, panel, first,
                                      VIC_MIN(first + TERMS_AT_ONCE, filter->depth), start);
}

static void add_weight_gradient(const vic_cpu *cpu, int batch, const vic_filter *filter,
                                const vic_filter_operands *operands) {
    stage_plan plan = plan_stage(cpu, filter);
    vic_gradient_stage stage = plan.strides;
    stage.seen = cpu->stage;
    stage.gradient = cpu->stage + plan.gradient;
    stage.sums = cpu->stage + plan.sums;
    float *bias = cpu->stage + plan.bias;
    memset(bias, 0, packed_channels(cpu, filter) * sizeof *bias);
    vic_filter_job job = vic_cpu_filter_job(filter, operands, 0);
#pragma omp parallel num_threads(cpu->threads)
    {
        group g;
        piece next = {0};
        for (bool start = true; next.item < batch; start = false) {
            take_pieces(&job, batch, staged_rows(cpu, filter), &next, &g);
            add_group(cpu, &stage, operands, &g, start, bias);
        }
#pragma omp for schedule(static) nowait
        for (int panel = 0; panel < filter->panel_count; panel++)
            cpu->gradient->unpack(&stage, panel, bias);
    }
}

void vic_cpu_filter_backward(vic_device *device, int batch, const vic_filter *filter,
                             const vic_filter_backward_operands *operands) {
    vic_tensor_shape out = operands->out_gradient.shape;
    if (operands->before_silu.buffer)
        VIC_MAP(device, batch, (size_t)out.nx * out.ny * out.channels, NULL, silu_backward,
                {operands->out_gradient.values, operands->before_silu});
    add_weight_gradient((vic_cpu *)device, batch, filter,
                        &(vic_filter_operands){.in = operands->in,
                                               .out = operands->out_gradient,
                                               .modulation = operands->modulation});
    if (operands->seen_gradient.buffer)
        vic_cpu_filter(device, batch, filter->transposed,
                       &(vic_filter_operands){
                           .in = operands->out_gradient,
                           .out = {operands->in.shape, operands->seen_gradient},
                           .addend = operands->accumulate ? operands->seen_gradient : VIC_NO_VIEW,
                       });
}

/* ---- The other layers ---- */

/* The bands depend on the size alone, so that their sum does not depend on the threads. */
void vic_cpu_normalise_backward(vic_device *device, int batch,
                                const vic_normalise_backward_operands *operands) {
    const vic_cpu *cpu = (vic_cpu *)device;
    vic_tensor_shape shape = operands->in.shape;
    size_t pixels = (size_t)shape.nx * shape.ny;
    int bands = VIC_CLAMP(pixels / LEAST_BAND_PIXELS, 1, MOST_BANDS);
    float shares[MOST_BANDS][2 * VIC_MAX_NORMALISED_CHANNELS + 16] __attribute__((aligned(64)));
    for (int item = 0; item < batch; item++) {
        vic_normalise_job job = {shape.channels, vic_cpu_floats(operands->in.values, item),
                                 vic_cpu_floats(operands->modulation, item),
                                 vic_cpu_floats(operands->out_gradient, item),
                                 vic_cpu_floats(operands->in_gradient, item)};
#pragma omp parallel for schedule(static) num_threads(cpu->threads)
        for (int band = 0; band < bands; band++)
            cpu->attention->normalise_backward(&job, pixels * band / bands,
                                               pixels * (band + 1) / bands, shares[band]);
        if (!job.modulation)
            continue;
        for (int band = 1; band < bands; band++)
            for (int c = 0; c < 2 * shape.channels; c++)
                shares[0][c] += shares[band][c];
        memcpy(vic_cpu_floats(operands->modulation_gradient, item), shares[0],
               2 * (size_t)shape.channels * sizeof(float));
    }
}

void vic_cpu_attend_backward(vic_device *device, int batch,
                             const vic_attention_backward_operands *operands) {
    const vic_cpu *cpu = (vic_cpu *)device;
    int heads = operands->forward.queries.shape.channels / VIC_HEAD_CHANNELS;
#pragma omp parallel for collapse(2) num_threads(cpu->threads)
    for (int item = 0; item < batch; item++)
        for (int head = 0; head < heads; head++) {
            vic_attention_job job = vic_cpu_attention_job(&operands->forward, item);
            job.out_gradient = vic_cpu_floats(operands->out_gradient, item);
            job.query_gradient = vic_cpu_floats(operands->query_gradient, item);
            job.key_value_gradient = vic_cpu_floats(operands->key_value_gradient, item);
            job.token_gradient = vic_cpu_floats(operands->token_gradient, item);
            cpu->attention->attend_backward(&job, head);
        }
}

void vic_cpu_multiply(vic_device *device, int batch, const vic_product_operands *operands) {
    const vic_cpu *cpu = (vic_cpu *)device;
    int panels = VIC_CEIL_DIV(operands->columns, cpu->filter->panel_width);
#pragma omp parallel for collapse(3) schedule(static) num_threads(cpu->threads)
    for (int item = 0; item < batch; item++)
        for (int first = 0; first < operands->rows; first += VIC_PRODUCT_ROWS)
            for (int panel = 0; panel < panels; panel++)
                cpu->gradient->multiply(operands, vic_cpu_floats(operands->a, item),
                                        vic_cpu_floats(operands->b, item),
                                        vic_cpu_floats(operands->out, item), panel, first,
                                        VIC_MIN(first + VIC_PRODUCT_ROWS, operands->rows));
}
