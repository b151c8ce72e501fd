/* With the block's pixels b and its indicator e, the image moves by t e - b. Its effect on the data
   takes three sums over the block, and only the coefficients in its footprint change. */
#include "prox/intervals.h"

#include <stdlib.h>
#include <string.h>

#include "wavelet/footprint.h"

enum {
    PATTERN, /* b */
    FLAT,    /* e */
    LAYERS,
};

/* One thread's block and work space. */
typedef struct {
    const vic_landscape *landscape;
    const vic_filter_bank *bank;
    const vic_footprint *across, *down;
    float *layers[LAYERS];   /* the block's size */
    float *response[LAYERS]; /* H times each, inside the block */
    float *turned;           /* a footprint level's weights, transposed */
    float *halfway, *row;    /* each layer transformed across; and then one row of it, down */
    float *at_minimum;       /* for each of the line's terms */
    vic_line line;
} block;

static void add_scaled(float *restrict sum, const float *restrict values, float factor, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        sum[i] += factor * values[i];
}

static double dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* `out` gets `count` values: the rows of `matrix`, each times its factor, added up. */
static void combine_rows(float *out, const float *factors, const float *matrix, int rows,
                         int count) {
    memset(out, 0, count * sizeof *out);
    for (int k = 0; k < rows; k++)
        if (factors[k] != 0)
            add_scaled(out, matrix + k * count, factors[k], count);
}

static void respond(const block *b, int layer) {
    const vic_minimum *m = &b->landscape->minimum;
    int nx = b->across->run, ny = b->down->run;
    memset(b->response[layer], 0, (size_t)nx * ny * sizeof(float));
    for (int i = 0; i < nx * ny; i++) {
        const float *lags = m->psf + (size_t)(m->ny - i / nx) * 2 * m->nx + m->nx - i % nx;
        for (int y = 0; b->layers[layer][i] != 0 && y < ny; y++)
            add_scaled(b->response[layer] + y * nx, lags + (size_t)y * 2 * m->nx,
                       b->layers[layer][i], nx);
    }
}

static void add_term(block *b, float at_minimum, float pattern, float flat, float weight) {
    size_t k = b->line.count++;
    b->at_minimum[k] = at_minimum;
    b->line.start[k] = at_minimum - pattern;
    b->line.direction[k] = flat;
    b->line.weight[k] = weight;
}

static void add_level(block *b, int basis, int depth) {
    const vic_landscape *l = b->landscape;
    const vic_footprint_level *across = &b->across->levels[basis * b->bank->levels + depth];
    const vic_footprint_level *down = &b->down->levels[basis * b->bank->levels + depth];
    int nx = b->across->run, ny = b->down->run, count = across->count;
    for (int k = 0; k < count; k++)
        for (int x = 0; x < nx; x++)
            b->turned[x * count + k] = b->bank->scale * across->weights[k * nx + x];
    for (int y = 0; y < ny; y++)
        for (int layer = 0; layer < LAYERS; layer++)
            combine_rows(b->halfway + (y * LAYERS + layer) * count, b->layers[layer] + y * nx,
                         b->turned, nx, count);
    for (int j = 0; j < down->count; j++) {
        const float *plane_row =
            l->coefficients + basis * l->pixels + (size_t)down->place[j] * l->minimum.nx;
        combine_rows(b->row, down->weights + j * ny, b->halfway, ny, LAYERS * count);
        bool is_split_again = j < down->low_count && depth < b->bank->levels - 1;
        for (int k = is_split_again ? across->low_count : 0; k < count; k++) {
            float c = plane_row[across->place[k]];
            add_term(b, c, b->row[k], b->row[count + k], vic_weight_at(&l->minimum.prior, c));
        }
    }
}

/* Fills the line's terms, and returns the prior's part of them at the minimum. */
static double gather_terms(block *b, size_t pixels) {
    b->line.count = 0;
    for (size_t i = 0; b->line.entropy > 0 && i < pixels; i++) {
        float x = b->layers[PATTERN][i];
        if (b->layers[FLAT][i] > 0)
            add_term(b, x, x, 1, fmaxf(x, VIC_FAINTEST));
    }
    if (!b->landscape->coefficients)
        return 0;
    for (int basis = 0; basis < b->bank->basis_count; basis++)
        for (int depth = 0; depth < b->bank->levels; depth++)
            add_level(b, basis, depth);
    vic_line prior_alone = {.count = b->line.count,
                            .start = b->at_minimum,
                            .direction = b->line.direction,
                            .weight = b->line.weight};
    return vic_line_at(&prior_alone, 0);
}

static size_t place_of(const block *b, size_t i) {
    size_t nx = b->across->run;
    return (b->down->first + i / nx) * b->landscape->minimum.nx + b->across->first + i % nx;
}

static void find_interval(block *b, double margin, double span[2]) {
    const vic_minimum *m = &b->landscape->minimum;
    size_t pixels = (size_t)b->across->run * b->down->run;
    const float *pattern = b->layers[PATTERN], *flat = b->layers[FLAT];
    double pushes[LAYERS] = {0}; /* the residual's, on each layer */
    for (size_t i = 0; i < pixels; i++) {
        size_t at = place_of(b, i);
        b->layers[PATTERN][i] = m->x[at];
        b->layers[FLAT][i] = m->allowed[at];
        for (int layer = 0; b->landscape->coefficients && layer < LAYERS; layer++)
            pushes[layer] += (double)m->residual[at] * b->layers[layer][i];
    }
    double allowed = dot(flat, flat, pixels), mean = dot(pattern, flat, pixels) / fmax(allowed, 1);
    span[0] = span[1] = mean;
    if (allowed == 0)
        return;
    respond(b, PATTERN);
    respond(b, FLAT);
    double overlap = dot(pattern, b->response[FLAT], pixels), prior = gather_terms(b, pixels);
    double lowest = m->prior.positive ? 0 : -INFINITY, found[2];
    vic_line *line = &b->line;
    line->curvature = dot(flat, b->response[FLAT], pixels);
    line->slope = -pushes[FLAT] - overlap;
    line->constant = pushes[PATTERN] + dot(pattern, b->response[PATTERN], pixels) / 2 - prior;
    if (vic_line_span(line, margin, overlap / line->curvature, lowest, found)) {
        memcpy(span, found, sizeof found);
        return;
    }
    vic_line shifted = *line;
    shifted.start = b->at_minimum;
    shifted.slope = -pushes[FLAT];
    shifted.constant = -prior;
    if (vic_line_span(&shifted, margin, 0, lowest - mean, found)) {
        span[0] += found[0];
        span[1] += found[1];
    }
}

/* Lays the block's arrays out in `space`, unless that is NULL. Returns the floats that they take.
 */
static size_t lay_out(block *b, int side, float *space) {
    size_t area = (size_t)side * side, room = vic_footprint_room(side), used = 0;
    size_t terms = room * room * b->bank->basis_count * b->bank->levels;
    const struct {
        float **array;
        size_t count;
    } arrays[] = {
        {&b->layers[PATTERN], area}, {&b->layers[FLAT], area},  {&b->response[PATTERN], area},
        {&b->response[FLAT], area},  {&b->turned, side * room}, {&b->halfway, LAYERS * room * side},
        {&b->row, LAYERS * room},    {&b->at_minimum, terms},   {&b->line.start, terms},
        {&b->line.direction, terms}, {&b->line.weight, terms},
    };
    for (size_t k = 0; k < VIC_COUNT(arrays); used += arrays[k++].count)
        *arrays[k].array = space ? space + used : NULL;
    return used;
}

/* One row of blocks. False if out of memory. */
static bool sweep(block b, vic_footprint *const *columns, int side, int row, double margin,
                  float *const ends[2]) {
    const vic_minimum *m = &b.landscape->minimum;
    VIC_AUTO float *space = VIC_NEW(float, lay_out(&b, side, NULL));
    VIC_AUTO vic_footprint *down =
        vic_make_footprint(b.bank, m->ny, row * side, VIC_MIN(side, m->ny - row * side));
    if (!space || !down)
        return false;
    lay_out(&b, side, space);
    b.down = down;
    for (int column = 0; column * side < m->nx; column++) {
        double span[2];
        b.across = columns[column];
        find_interval(&b, margin, span);
        for (size_t i = 0; i < (size_t)b.across->run * down->run; i++)
            for (int end = 0; end < 2; end++)
                ends[end][place_of(&b, i)] = b.layers[FLAT][i] * (float)span[end];
    }
    return true;
}

vic_status vic_local_intervals(const vic_landscape *landscape, int side, double margin,
                               float *lower, float *upper, vic_error *error) {
    const vic_minimum *m = &landscape->minimum;
    vic_filter_bank bank = vic_filter_bank_of(
        landscape->coefficients ? m->prior.dictionary : (vic_dictionary){VIC_DIRAC, 1}, m->nx,
        m->ny);
    int column_count = VIC_CEIL_DIV(m->nx, side);
    VIC_AUTO vic_footprint **columns = VIC_NEW(vic_footprint *, column_count);
    if (!columns)
        return VIC_OUT_OF_MEMORY(error);
    int failures = 0;
    for (int k = 0; k < column_count; k++) {
        columns[k] = vic_make_footprint(&bank, m->nx, k * side, VIC_MIN(side, m->nx - k * side));
        failures += !columns[k];
    }
    block start = {landscape, &bank, .line.entropy = vic_entropy_weight(&m->prior)};
    int row_count = failures ? 0 : VIC_CEIL_DIV(m->ny, side);
#pragma omp parallel for schedule(dynamic) reduction(+ : failures)
    for (int row = 0; row < row_count; row++)
        failures += !sweep(start, columns, side, row, margin, (float *[]){lower, upper});
    for (int k = 0; k < column_count; k++)
        free(columns[k]);
    return failures ? VIC_OUT_OF_MEMORY(error) : VIC_OK;
}
