#include "measure/density.h"

#include <string.h>

/* Sums are in integers, which threads can add in any order. */
typedef struct {
    vic_uv_cells grid;
    double unit; /* the weight that counts 1 */
    int64_t *cells;
} tally;

/* The cell nearest to a place less `shift` cells, from -length / 2 to length / 2. Beyond Nyquist it
 is that of the alias. */
static inline int nearest_cell(double turns_per_pixel, int length, double shift) {
    const double rounder = 0x1.8p52;
    double alias = turns_per_pixel - ((turns_per_pixel + rounder) - rounder);
    /* The sum's low bits are the rounded product. Unlike a cast, reading them is always defined. */
    int cell = (int32_t)(union {
                   double real;
                   uint64_t bits;
               }){alias * length - shift + rounder}
                   .bits;
    return VIC_CLAMP(cell, -length / 2, length / 2);
}

void vic_locate_cells(vic_uv_cells grid, const vic_row *row, const double *per_metre, int count,
                      int *cell) {
    vic_geometry geometry = grid.geometry;
    int corner = !grid.is_centred;
    double u = row->uvw[0] * geometry.cell_x, v = row->uvw[1] * geometry.cell_y;
    int nx = geometry.nx, ny = geometry.ny;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        int x = nearest_cell(u * per_metre[i], nx, 0.5 * corner),
            y = nearest_cell(v * per_metre[i], ny, 0.5 * corner);
        y = x < 0 ? -y - corner : y;
        cell[i] = (x < 0 ? -x - corner : x) * ny + (y < 0 ? y + ny : y);
    }
}

static void count_row(const tally *density, const vic_visibilities *part, const vic_row *row) {
    const vic_channels *band = &part->bands[row->band];
    double per_unit = 1 / density->unit;
    for (size_t start = 0; start < band->count; start += VIC_LOCATED_CHANNELS) {
        const float *weight = part->weight + row->first + start;
        int cell[VIC_LOCATED_CHANNELS],
            count = (int)VIC_MIN(VIC_LOCATED_CHANNELS, band->count - start);
        vic_locate_cells(density->grid, row, band->per_metre + start, count, cell);
        for (int i = 0; i < count;) {
            int here = cell[i];
            double sum = 0;
            for (; i < count && cell[i] == here; i++)
                sum += weight[i];
            int64_t units = (int64_t)(sum * per_unit) + (sum > 0);
#pragma omp atomic
            density->cells[here] += units;
        }
    }
}

/* The columns u = 0 and u = Nyquist are their own mirror images. */
static void add_mirror_image(int64_t *column, int ny) {
    for (int y = 0; y <= ny / 2; y++)
        column[y] = column[(ny - y) % ny] = column[y] + column[(ny - y) % ny];
}

static vic_status sum_boxes(vic_uv_cells grid, int box, float *density, vic_error *error) {
    vic_geometry geometry = grid.geometry;
    int corner = !grid.is_centred;
    int last = geometry.nx / 2, ny = geometry.ny;
    VIC_AUTO float *along_v = VIC_NEW_ZEROED(float, vic_density_cells(geometry));
    if (!along_v)
        return VIC_OUT_OF_MEMORY(error);
    box = VIC_MIN(box, VIC_MIN(last, ny / 2));
#pragma omp parallel for
    for (size_t x = 0; x <= (size_t)last; x++)
        for (int y = 0; y < ny; y++)
            for (int k = -box; k <= box; k++)
                along_v[x * ny + y] += density[x * ny + (y + k + ny) % ny];
#pragma omp parallel for
    for (int x = 0; x <= last; x++) {
        float *column = memset(density + (size_t)x * ny, 0, ny * sizeof *density);
        for (int k = x - box; k <= VIC_MIN(x + box, last); k++)
            for (int y = 0; y < ny; y++)
                column[y] += k < 0 ? along_v[(size_t)(-k - corner) * ny + (ny - y - corner) % ny]
                                   : along_v[(size_t)k * ny + y];
    }
    return VIC_OK;
}

vic_status vic_count_density(const vic_dataset *data, const vic_dataset_pointing *pointing,
                             vic_uv_cells grid, int box, float *density, vic_error *error) {
    vic_geometry geometry = grid.geometry;
    size_t count = vic_density_cells(geometry);
    VIC_AUTO int64_t *cells = VIC_NEW_ZEROED(int64_t, count);
    if (!cells)
        return VIC_OUT_OF_MEMORY(error);
    tally sums = {grid, data->weight_sum * 0x1p-60, cells};
    for (size_t index = 0; index < data->part_count; index++) {
        if (pointing && pointing != &data->pointings[data->parts[index].pointing])
            continue;
        const vic_visibilities *part;
        VIC_TRY(vic_dataset_part(data, index, &part, error));
#pragma omp parallel for
        for (size_t row = 0; row < part->row_count; row++)
            count_row(&sums, part, &part->rows[row]);
    }
    if (grid.is_centred) {
        add_mirror_image(cells, geometry.ny);
        add_mirror_image(cells + count - geometry.ny, geometry.ny);
    }
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        density[i] = (float)((double)cells[i] * sums.unit);
    vic_sum_over_ranks(data->ranks, density, count);
    return box ? sum_boxes(grid, box, density, error) : VIC_OK;
}

double vic_typical_density(const float *density, vic_uv_cells grid) {
    vic_geometry geometry = grid.geometry;
    double sum = 0, sum_of_squares = 0;
    for (int x = 0; x <= geometry.nx / 2; x++) {
        const float *column = density + (size_t)x * geometry.ny;
        double copies = grid.is_centred && (x == 0 || x == geometry.nx / 2) ? 1 : 2;
#pragma omp simd reduction(+ : sum, sum_of_squares)
        for (int y = 0; y < geometry.ny; y++) {
            sum += copies * column[y];
            sum_of_squares += copies * column[y] * column[y];
        }
    }
    return sum_of_squares / sum;
}
