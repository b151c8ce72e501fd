#include "measure/gridder/planes.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    COLUMNS = 8, /* transformed together: a cache line */
    ROWS_AHEAD = 24,
    MOST_PLANES = 16,
    /* Each batch visits the samples again, which matters only if they are many: so the memory that
       is worth spending grows with their number. */
    BYTES_PER_SAMPLE = 24,
    LEAST_BYTES = 4 << 20,
};

/* One thread's. */
typedef struct {
    vic_complex *lines; /* COLUMNS of them */
    vic_complex *spare; /* one more */
    double *depth;      /* COLUMNS rows of the image; NULL without a w-term */
} scratch;

struct vic_w_planes {
    const vic_grid_design *design;
    const vic_tiles *tiles;
    const vic_screen_loops *loops;
    vic_fft *u_fft, *v_fft;
    vic_complex *cells;
    size_t row_stride, plane_stride, line_stride;
    int capacity;
    int first, count;   /* the batch's planes */
    int u_begin, u_end; /* the rows that its samples reach */
    vic_complex *lines;
    double *depths;
};

/* An odd number of cache lines, so that the rows of a column fall in different cache sets. */
static size_t padded(int length) {
    return (size_t)(VIC_CEIL_DIV(length, COLUMNS) | 1) * COLUMNS;
}

static int choose_capacity(int planes, size_t plane_bytes, size_t samples) {
    size_t fitting = VIC_MAX(LEAST_BYTES, BYTES_PER_SAMPLE * samples) / VIC_MAX(plane_bytes, 1);
    int most = (int)VIC_CLAMP(fitting, 1, MOST_PLANES);
    int batches = VIC_CEIL_DIV(planes, most);
    return VIC_CEIL_DIV(planes, batches);
}

vic_w_planes *vic_w_planes_create(const vic_grid_design *design, const vic_tiles *tiles,
                                  const vic_screen_loops *loops, vic_fft_direction direction) {
    VIC_AUTO_PTR(vic_w_planes) planes = VIC_NEW_ZEROED(vic_w_planes, 1);
    if (!planes)
        return NULL;
    size_t threads = omp_get_max_threads();
    planes->design = design;
    planes->tiles = tiles;
    planes->loops = loops;
    planes->row_stride = padded(VIC_MAX(tiles->v_end - tiles->v_begin, design->geometry.ny));
    planes->plane_stride = (size_t)(tiles->u_end - tiles->u_begin + 1) * planes->row_stride;
    planes->line_stride = padded(VIC_MAX(design->u.length, design->v.length));
    planes->capacity = choose_capacity(design->w.planes, planes->plane_stride * sizeof(vic_complex),
                                       tiles->usable_count);
    planes->u_fft = vic_fft_create(design->u.length, direction);
    planes->v_fft = vic_fft_create(design->v.length, direction);
    planes->cells = VIC_NEW(vic_complex, planes->capacity * planes->plane_stride);
    planes->lines = VIC_NEW(vic_complex, threads * (COLUMNS + 1) * planes->line_stride);
    planes->depths = VIC_NEW(double, threads * COLUMNS * design->geometry.nx);
    if (!planes->u_fft || !planes->v_fft || !planes->cells || !planes->lines || !planes->depths)
        return NULL;
    return vic_steal(&planes);
}

void vic_w_planes_free(vic_w_planes *planes) {
    if (!planes)
        return;
    vic_fft_free(planes->u_fft);
    vic_fft_free(planes->v_fft);
    free(planes->cells);
    free(planes->lines);
    free(planes->depths);
    free(planes);
}

int vic_batch_capacity(const vic_w_planes *planes) {
    return planes->capacity;
}

vic_job vic_job_in_batch(const vic_w_planes *planes, const vic_job *job) {
    return vic_job_within(job, planes->first - planes->design->w.taps.count + 1,
                          planes->first + planes->count);
}

bool vic_next_batch(vic_w_planes *planes) {
    const vic_tiles *tiles = planes->tiles;
    do {
        planes->first += planes->count;
        planes->count = VIC_MIN(planes->capacity, planes->design->w.planes - planes->first);
        if (planes->count == 0)
            return false;
        planes->u_begin = tiles->u_end;
        planes->u_end = 0;
        for (size_t index = 0; index < tiles->group_start[VIC_JOB_GROUPS]; index++) {
            const vic_job *job = &tiles->jobs[index];
            if (job->u >= planes->u_begin && job->u + VIC_TILE_REACH <= planes->u_end)
                continue;
            vic_job part = vic_job_in_batch(planes, job);
            if (part.begin < part.end) {
                planes->u_begin = VIC_MIN(planes->u_begin, job->u);
                planes->u_end = VIC_MAX(planes->u_end, job->u + VIC_TILE_REACH);
            }
        }
    } while (planes->u_end == 0);
    return true;
}

static vic_complex *row_at(const vic_w_planes *planes, int plane, int u) {
    return planes->cells + plane * planes->plane_stride +
           (size_t)(u - planes->tiles->u_begin) * planes->row_stride;
}

vic_patch vic_patch_of(const vic_w_planes *planes, const vic_job *job) {
    return (vic_patch){row_at(planes, 0, job->u) + (job->v - planes->tiles->v_begin),
                       planes->row_stride, planes->plane_stride, planes->first, planes->count};
}

static void clear(vic_complex *cells, size_t count) {
    memset(cells, 0, count * sizeof *cells);
}

static void copy(vic_complex *to, const vic_complex *from, size_t count) {
    memcpy(to, from, count * sizeof *to);
}

static void add(vic_complex *to, vic_complex value) {
    to->re += value.re;
    to->im += value.im;
}

void vic_clear_batch(vic_w_planes *planes) {
#pragma omp parallel for collapse(2)
    for (int plane = 0; plane < planes->count; plane++)
        for (int u = planes->u_begin; u < planes->u_end; u++)
            clear(row_at(planes, plane, u), planes->tiles->v_end - planes->tiles->v_begin);
}

/* With its lines cleared. */
static scratch claim_scratch(const vic_w_planes *planes) {
    size_t thread = omp_get_thread_num();
    vic_complex *lines = planes->lines + thread * (COLUMNS + 1) * planes->line_stride;
    double *depth = planes->depths + thread * COLUMNS * planes->design->geometry.nx;
    clear(lines, (COLUMNS + 1) * planes->line_stride);
    return (scratch){lines, lines + COLUMNS * planes->line_stride,
                     planes->design->w.method == VIC_W_NONE ? NULL : depth};
}

/* A transform has the image's centre first, so the image's two halves lie at its two ends. */
static void row_to_y(const vic_w_planes *planes, vic_complex *row, scratch own) {
    int begin = planes->tiles->v_begin, end = planes->tiles->v_end;
    int length = planes->design->v.length, half = planes->design->geometry.ny / 2;
    clear(own.lines, VIC_MAX(end - length, 0));
    copy(own.lines + begin, row, VIC_MIN(end, length) - begin);
    for (int v = length; v < end; v++)
        add(&own.lines[v - length], row[v - begin]);
    vic_fft_run(planes->v_fft, own.lines, own.spare);
    copy(row, own.spare + length - half, half);
    copy(row + half, own.spare, half);
}

static void row_to_v(const vic_w_planes *planes, vic_complex *row, scratch own) {
    int begin = planes->tiles->v_begin, end = planes->tiles->v_end;
    int length = planes->design->v.length, half = planes->design->geometry.ny / 2;
    copy(own.lines + length - half, row, half);
    copy(own.lines, row + half, half);
    vic_fft_run(planes->v_fft, own.lines, own.spare);
    copy(row, own.spare + begin, VIC_MIN(end, length) - begin);
    if (end > length)
        copy(row + length - begin, own.spare, end - length);
}

static void transform_rows(const vic_w_planes *planes,
                           void (*transform)(const vic_w_planes *, vic_complex *, scratch)) {
#pragma omp parallel
    {
        scratch own = claim_scratch(planes);
#pragma omp for collapse(2) schedule(dynamic, 32)
        for (int plane = 0; plane < planes->count; plane++)
            for (int u = planes->u_begin; u < planes->u_end; u++)
                transform(planes, row_at(planes, plane, u), own);
    }
}

/* The rows' padding lets these two move COLUMNS columns even at the image's edge. */
static void columns_to_lines(const vic_w_planes *planes, int plane, int y, vic_complex *lines) {
    int length = planes->design->u.length, end = planes->u_end;
    size_t stride = planes->line_stride, row_stride = planes->row_stride;
    for (int column = 0; end > length && column < COLUMNS; column++)
        clear(lines + column * stride, end - length);
    const vic_complex *from = row_at(planes, plane, planes->u_begin) + y;
    for (int u = planes->u_begin; u < end; u++, from += row_stride) {
        if (u + ROWS_AHEAD < end)
            __builtin_prefetch(from + ROWS_AHEAD * row_stride);
        if (u < length)
#pragma GCC unroll 8
            for (int column = 0; column < COLUMNS; column++)
                lines[column * stride + u] = from[column];
        else
            for (int column = 0; column < COLUMNS; column++)
                add(&lines[column * stride + u - length], from[column]);
    }
}

static void lines_to_columns(const vic_w_planes *planes, int plane, int y,
                             const vic_complex *lines) {
    int length = planes->design->u.length, end = planes->u_end;
    size_t stride = planes->line_stride, row_stride = planes->row_stride;
    vic_complex *to = row_at(planes, plane, planes->u_begin) + y;
    for (int u = planes->u_begin; u < end; u++, to += row_stride) {
        if (u + ROWS_AHEAD < end)
            __builtin_prefetch(to + ROWS_AHEAD * row_stride, 1);
        const vic_complex *from = lines + (u < length ? u : u - length);
#pragma GCC unroll 8
        for (int column = 0; column < COLUMNS; column++)
            to[column] = from[column * stride];
    }
}

static double w_of(const vic_w_planes *planes, int plane) {
    const vic_w_axis *axis = &planes->design->w;
    return axis->method == VIC_W_NONE ? 0 : vic_plane_w(axis, planes->first + plane);
}

static double *depth_at(scratch own, size_t offset) {
    return own.depth ? own.depth + offset : NULL;
}

static void columns_to_image(const vic_w_planes *planes, int y, float *image, scratch own) {
    const vic_grid_design *design = planes->design;
    size_t nx = design->geometry.nx;
    int half = design->geometry.nx / 2, rows = VIC_MIN(COLUMNS, design->geometry.ny - y);
    for (int row = 0; own.depth && row < rows; row++)
        planes->loops->find_depths(design, y + row, own.depth + row * nx);
    for (int plane = 0; plane < planes->count; plane++) {
        double w = w_of(planes, plane);
        columns_to_lines(planes, plane, y, own.lines);
        for (int row = 0; row < rows; row++) {
            float *pixels = image + (y + row) * nx;
            vic_fft_run(planes->u_fft, own.lines + row * planes->line_stride, own.spare);
            planes->loops->add_screened(own.spare + design->u.length - half,
                                        depth_at(own, row * nx), w, half, pixels);
            planes->loops->add_screened(own.spare, depth_at(own, row * nx + half), w, half,
                                        pixels + half);
        }
    }
}

static void image_to_columns(const vic_w_planes *planes, int y, const float *image,
                             const bool *row_used, scratch own) {
    const vic_grid_design *design = planes->design;
    size_t nx = design->geometry.nx;
    int half = design->geometry.nx / 2, rows = VIC_MIN(COLUMNS, design->geometry.ny - y);
    for (int row = 0; row < rows; row++)
        if (!row_used[y + row])
            clear(own.lines + row * planes->line_stride, design->u.length);
        else if (own.depth)
            planes->loops->find_depths(design, y + row, own.depth + row * nx);
    for (int plane = 0; plane < planes->count; plane++) {
        double w = w_of(planes, plane);
        for (int row = 0; row < rows; row++) {
            if (!row_used[y + row])
                continue;
            const float *pixels = image + (y + row) * nx;
            planes->loops->screen(pixels, depth_at(own, row * nx), w, half,
                                  own.spare + design->u.length - half);
            planes->loops->screen(pixels + half, depth_at(own, row * nx + half), w, half,
                                  own.spare);
            vic_fft_run(planes->u_fft, own.spare, own.lines + row * planes->line_stride);
        }
        lines_to_columns(planes, plane, y, own.lines);
    }
}

void vic_batch_to_image(vic_w_planes *planes, float *image) {
    transform_rows(planes, row_to_y);
#pragma omp parallel
    {
        scratch own = claim_scratch(planes);
#pragma omp for schedule(dynamic, 2)
        for (int y = 0; y < planes->design->geometry.ny; y += COLUMNS)
            columns_to_image(planes, y, image, own);
    }
}

void vic_image_to_batch(vic_w_planes *planes, const float *image, const bool *row_used) {
#pragma omp parallel
    {
        scratch own = claim_scratch(planes);
#pragma omp for schedule(dynamic, 2)
        for (int y = 0; y < planes->design->geometry.ny; y += COLUMNS)
            image_to_columns(planes, y, image, row_used, own);
    }
    transform_rows(planes, row_to_v);
}
