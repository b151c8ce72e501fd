/* The gradient of a filter's weights, and the general matrix product. For a 3 x 3 filter the
   gradient is summed among the Winograd points, so it too takes a quarter of the products. */
#include "device/cpu/pieces.h"

enum {
    STEPS_AT_ONCE = 128, /* a panel of this many stays in the first cache */
};

/* ---- Products ---- */

/* Element (row, step) is at values[row * row_stride + step * step_stride]. */
typedef struct {
    const float *values;
    size_t row_stride, step_stride;
} factor;

VIC_INLINE void add_rows(int rows, factor left, const float *panel, int steps, bool start,
                         float *sums) {
    vic_floats low[MOST_ROWS], high[MOST_ROWS];
    VIC_UNROLL
    for (int row = 0; row < rows; row++) {
        low[row] = start ? vic_splat(0) : vic_load(sums + row * PANEL_WIDTH);
        high[row] = start ? vic_splat(0) : vic_load(sums + row * PANEL_WIDTH + VIC_LANES);
    }
    for (int step = 0; step < steps; step++, left.values += left.step_stride) {
        vic_floats panel_low = vic_load(panel + step * PANEL_WIDTH);
        vic_floats panel_high = vic_load(panel + step * PANEL_WIDTH + VIC_LANES);
        VIC_UNROLL
        for (int row = 0; row < rows; row++) {
            low[row] += left.values[row * left.row_stride] * panel_low;
            high[row] += left.values[row * left.row_stride] * panel_high;
        }
    }
    VIC_UNROLL
    for (int row = 0; row < rows; row++) {
        vic_store(sums + row * PANEL_WIDTH, low[row]);
        vic_store(sums + row * PANEL_WIDTH + VIC_LANES, high[row]);
    }
}

/* sums[rows][PANEL_WIDTH] gets left x panel[steps][PANEL_WIDTH], or has it added. */
VIC_INLINE void add_product(int rows, factor left, const float *panel, int steps, bool start,
                            float *sums) {
    for (int taken; rows > 0; rows -= taken) {
        if (rows >= MOST_ROWS && rows != 8)
            add_rows(taken = MOST_ROWS, left, panel, steps, start, sums);
        else if (rows >= ROW_MULTIPLE)
            add_rows(taken = ROW_MULTIPLE, left, panel, steps, start, sums);
        else
            add_rows(taken = 1, left, panel, steps, start, sums);
        left.values += taken * left.row_stride;
        sums += taken * PANEL_WIDTH;
    }
}

static void pack_columns(const vic_product_operands *product, const float *b, int first_step,
                         int steps, int first_column, int columns, float (*panel)[PANEL_WIDTH]) {
    if (columns < PANEL_WIDTH)
        memset(panel, 0, steps * sizeof *panel);
    if (product->transpose_b)
        for (int c = 0; c < columns; c++)
            for (int step = 0; step < steps; step++)
                panel[step][c] = b[(size_t)(first_column + c) * product->depth + first_step + step];
    else
        for (int step = 0; step < steps; step++)
            memcpy(panel[step], b + (size_t)(first_step + step) * product->columns + first_column,
                   columns * sizeof *b);
}

static void multiply_panel(const vic_product_operands *product, const float *a, const float *b,
                           float *out, int panel, int first, int end) {
    float packed[STEPS_AT_ONCE][PANEL_WIDTH] __attribute__((aligned(64)));
    float sums[VIC_PRODUCT_ROWS][PANEL_WIDTH] __attribute__((aligned(64))) = {0};
    int column = panel * PANEL_WIDTH, columns = VIC_MIN(PANEL_WIDTH, product->columns - column);
    factor left = {.row_stride = product->transpose_a ? 1 : product->depth,
                   .step_stride = product->transpose_a ? product->rows : 1};
    for (int step = 0; step < product->depth; step += STEPS_AT_ONCE) {
        int steps = VIC_MIN(STEPS_AT_ONCE, product->depth - step);
        left.values = a + first * left.row_stride + step * left.step_stride;
        pack_columns(product, b, step, steps, column, columns, packed);
        add_product(end - first, left, (float *)packed, steps, false, (float *)sums);
    }
    float alpha = product->alpha, beta = product->beta;
    for (int row = first; row < end; row++) {
        float *to = out + (size_t)row * product->columns + column;
        if (beta == 0)
            memset(to, 0, columns * sizeof *to);
#pragma omp simd
        for (int c = 0; c < columns; c++)
            to[c] = alpha * sums[row - first][c] + beta * to[c];
    }
}

/* ---- Staging ---- */

/* One panel of the output's gradient at `count` pixels along a row, added also to `bias_share`. */
VIC_INLINE void load_run(const vic_filter_job *job, int x, int y, int count, int panel,
                         float *values, float *bias_share) {
    for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES) {
        int first = panel * PANEL_WIDTH + c;
        bool whole = has_whole_vectors(job);
        span from = whole ? span_of(job, x, y, count, first) : (span){0};
        for (int k = 0; k < count; k++, from.at += from.step)
            vic_store(values + k * PANEL_WIDTH + c,
                      k < from.count ? vic_load(job->out + from.at) : vic_splat(0));
        for (int lane = 0; !whole && lane < VIC_LANES; lane++) {
            from = span_of(job, x, y, count, first + lane);
            for (int k = 0; k < from.count; k++, from.at += from.step)
                values[k * PANEL_WIDTH + c + lane] = job->out[from.at];
        }
        vic_floats sum = {0};
        for (int k = 0; k < count; k++)
            sum += vic_load(values + k * PANEL_WIDTH + c);
        vic_store(bias_share + first, vic_load(bias_share + first) + sum);
    }
}

/* From [y][x][PANEL_WIDTH] of one tile. */
VIC_INLINE void transform_tile_gradient(const float *pixels, float *points, size_t point_stride) {
    vic_floats half[VIC_TILE_INPUTS][VIC_TILE_SIDE], line[VIC_TILE_INPUTS];
    VIC_UNROLL
    for (int row = 0; row < VIC_TILE_SIDE; row++) {
        VIC_UNROLL
        for (int column = 0; column < VIC_TILE_SIDE; column++, pixels += PANEL_WIDTH)
            line[column] = vic_load(pixels);
        winograd_out_backward(line, &half[0][row], VIC_TILE_SIDE);
    }
    VIC_UNROLL
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        winograd_out_backward(half[column], line, 1);
        VIC_UNROLL
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += point_stride)
            vic_store(points, line[row]);
    }
}

static void stage_tile_gradient(const vic_gradient_stage *stage, const vic_filter_job *job, int x,
                                int y, int row, float *bias_share) {
    float pixels[VIC_TILE_SIDE][VIC_TILE_SIDE * PANEL_WIDTH] __attribute__((aligned(64)));
    int nx = VIC_MIN(VIC_TILE_SIDE, job->nx - x), ny = VIC_MIN(VIC_TILE_SIDE, job->ny - y);
    int panels = job->filter->panel_count;
    if (nx < VIC_TILE_SIDE || ny < VIC_TILE_SIDE)
        memset(pixels, 0, sizeof pixels);
    for (int panel = 0; panel < panels; panel++) {
        for (int line = 0; line < ny; line++)
            load_run(job, x, y + line, nx, panel, pixels[line], bias_share);
        float *to = stage->gradient + panel * stage->panel_stride + row * PANEL_WIDTH;
        for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES)
            transform_tile_gradient((float *)pixels + c, to + c, panels * stage->panel_stride);
    }
}

static void stage_tiles(const vic_gradient_stage *stage, const vic_filter_job *job, int x, int y,
                        int row, float *bias_share, float *patch) {
    int nx = vic_rows_across(job, x) * VIC_TILE_SIDE, ny = vic_rows_down(job, y) * VIC_TILE_SIDE;
    int channels = job->filter->depth;
    size_t line = (size_t)PATCH_NX * channels;
    stage_patch(job, x, y, nx + 2, ny + 2, patch);
    for (int dy = 0; dy < ny; dy += VIC_TILE_SIDE)
        for (int dx = 0; dx < nx; dx += VIC_TILE_SIDE, row++) {
            for (int c = 0; c < channels; c += VIC_LANES)
                transform_tile_in(patch + dy * line + dx * channels + c, line, channels,
                                  stage->seen + row * stage->row_stride + c, stage->point_stride);
            stage_tile_gradient(stage, job, x + dx, y + dy, row, bias_share);
        }
}

static void stage_pixels(const vic_gradient_stage *stage, const vic_filter_job *job, int x, int y,
                         int row, float *bias_share) {
    int count = vic_rows_across(job, x), depth = job->filter->depth;
    for (int k = 0; k < count; k++) {
        float *window = stage->seen + (row + k) * stage->row_stride;
        memset(window + depth - VIC_CHANNEL_MULTIPLE, 0, VIC_CHANNEL_MULTIPLE * sizeof *window);
        gather_window(job, x + k, y, window);
    }
    for (int panel = 0; panel < job->filter->panel_count; panel++)
        load_run(job, x, y, count, panel,
                 stage->gradient + panel * stage->panel_stride + row * PANEL_WIDTH, bias_share);
}

static void stage_piece(const vic_gradient_stage *stage, const vic_filter_job *job, int x, int y,
                        int row, float *bias_share, float *scratch) {
    memset(bias_share, 0, job->filter->panel_count * sizeof(float[PANEL_WIDTH]));
    if (job->filter->winograd)
        stage_tiles(stage, job, x, y, row, bias_share, scratch);
    else
        stage_pixels(stage, job, x, y, row, bias_share);
}

/* ---- Summing ---- */

static float *sums_at(const vic_gradient_stage *stage, int panel, int point, int term) {
    const vic_filter *filter = stage->filter;
    size_t matrix = (size_t)panel * vic_point_count(filter) + point;
    return stage->sums + (matrix * filter->depth + term) * PANEL_WIDTH;
}

static void gather(const vic_gradient_stage *stage, int rows, int point, int panel, int first,
                   int end, bool start) {
    const float *seen = stage->seen + point * stage->point_stride + first;
    const float *gradient =
        stage->gradient + (point * stage->filter->panel_count + panel) * stage->panel_stride;
    for (int row = 0; row < rows; row += STEPS_AT_ONCE)
        add_product(end - first, (factor){seen + row * stage->row_stride, 1, stage->row_stride},
                    gradient + row * PANEL_WIDTH, VIC_MIN(STEPS_AT_ONCE, rows - row),
                    start && row == 0, sums_at(stage, panel, point, first));
}

/* One vector of output channels and one input channel, from [x][y] points to [y][x] taps. */
static void transform_taps_backward(const float *points, size_t point_stride, float *taps) {
    vic_floats half[3][VIC_TILE_INPUTS], line[VIC_TILE_INPUTS];
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += point_stride)
            line[row] = vic_load(points);
        winograd_taps_backward(line, &half[0][column], VIC_TILE_INPUTS);
    }
    for (int row = 0; row < 3; row++) {
        winograd_taps_backward(half[row], line, 1);
        for (int column = 0; column < 3; column++, taps += PANEL_WIDTH)
            vic_store(taps, line[column]);
    }
}

static void unpack(const vic_gradient_stage *stage, int panel, const float *bias_sums) {
    const vic_filter *filter = stage->filter;
    vic_filter_shape shape = filter->shape;
    float *weights = vic_cpu_floats(filter->master.weight_gradient, 0);
    float *bias = vic_cpu_floats(filter->master.bias_gradient, 0);
    int tap_count = shape.side * shape.side, channels[PANEL_WIDTH];
    int count = VIC_MIN(PANEL_WIDTH, shape.out_channels - panel * PANEL_WIDTH);
    for (int k = 0; k < count; k++) {
        channels[k] = channel_at(shape, panel * PANEL_WIDTH + k);
        if (bias)
            bias[channels[k]] += bias_sums[panel * PANEL_WIDTH + k];
    }
    float transformed[3 * 3 * PANEL_WIDTH] __attribute__((aligned(64)));
    size_t tap_stride = (size_t)PANEL_WIDTH * (filter->winograd ? 1 : shape.in_channels);
    for (int in = 0; in < shape.in_channels; in++) {
        const float *taps = sums_at(stage, panel, 0, in);
        if (filter->winograd) {
            for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES)
                transform_taps_backward(taps + c, (size_t)filter->depth * PANEL_WIDTH,
                                        transformed + c);
            taps = transformed;
        }
        for (int k = 0; k < count; k++) {
            float *to = weights + channels[k] * filter->layout.out + in * filter->layout.in;
            for (int tap = 0; tap < tap_count; tap++)
                to[tap] += taps[tap * tap_stride + k];
        }
    }
}

const vic_gradient_kernels VIC_SIMD_NAME(vic_gradient_kernels) = {stage_piece, gather, unpack,
                                                                  multiply_panel};
