/* The sum of the stored weights in each uv cell of an image, counting (u, v) and (-u, -v). */
#ifndef VIC_MEASURE_DENSITY_H
#define VIC_MEASURE_DENSITY_H

#include "base/geometry.h"
#include "visibility/dataset.h"

enum {
    VIC_LOCATED_CHANNELS = 256
};

/* The uv cells of an image. tclean puts the origin at a cell's centre for a cube's planes, and
   otherwise at its corner. */
typedef struct {
    vic_geometry geometry;
    bool is_centred;
} vic_uv_cells;

/* Only u >= 0 is stored, column by column. */
static inline size_t vic_density_cells(vic_geometry geometry) {
    return (size_t)(geometry.nx / 2 + 1) * geometry.ny;
}

/* The cells of a row's samples in up to VIC_LOCATED_CHANNELS channels. */
void vic_locate_cells(vic_uv_cells grid, const vic_row *row, const double *per_metre, int count,
                      int *cell);

/* Of one of the data's pointings, or with NULL of all, over all the ranks. Each cell also counts
   those within `box` of it. */
vic_status vic_count_density(const vic_dataset *data, const vic_dataset_pointing *pointing,
                             vic_uv_cells grid, int box, float *density, vic_error *error);

/* The sum of its squares over its sum, on the whole plane. */
double vic_typical_density(const float *density, vic_uv_cells grid);

#endif
