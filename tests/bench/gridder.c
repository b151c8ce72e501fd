/* Times the gridder on a Measurement Set, for gridder_peer.py.

       gridder MS SIZE CELL_ARCSEC w|flat FOLDER

   Prints the best times as JSON. FOLDER receives the inputs and outputs as raw arrays, so that a
   peer can be given the same work: the dirty image, and the visibilities predicted from it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/gridder/gridder.h"
#include "ms_io/ms.h"
#include "visibility/load.h"

enum {
    REPEATS = 3
};

typedef struct {
    double plan, grid, degrid;
    int w_planes;
} timings;

typedef struct {
    const vic_visibilities *data;
    vic_geometry geometry;
    vic_w_mode w_mode;
    float *dirty;
    vic_complex *predicted;
} trial;

static void lap(double *start, double *best) {
    double now = vic_seconds();
    *best = fmin(*best, now - *start);
    *start = now;
}

static vic_status time_once(const trial *work, timings *best, vic_error *error) {
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    double start = vic_seconds();
    VIC_TRY(vic_gridder_create(work->data, work->geometry, VIC_DEFAULT_ACCURACY, work->w_mode,
                               &gridder, error));
    lap(&start, &best->plan);
    VIC_TRY(vic_grid(gridder, work->data->weight, work->data->value, work->dirty, error));
    lap(&start, &best->grid);
    VIC_TRY(vic_degrid(gridder, work->dirty, work->predicted, error));
    lap(&start, &best->degrid);
    best->w_planes = vic_gridder_w_planes(gridder);
    return VIC_OK;
}

static vic_status save(const char *folder, const char *name, const void *values, size_t bytes,
                       vic_error *error) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(values, 1, bytes, file) == bytes;
    if ((file && fclose(file) != 0) || !written)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s", path);
    return VIC_OK;
}

static vic_status save_all(const trial *work, const char *folder, vic_error *error) {
    const vic_visibilities *data = work->data;
    size_t samples = data->sample_count, pixels = vic_pixel_count(work->geometry);
    VIC_AUTO double *uvw = VIC_NEW(double, 3 * data->row_count);
    if (!uvw)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < data->row_count; row++)
        memcpy(uvw + 3 * row, data->rows[row].uvw, sizeof data->rows->uvw);
    VIC_TRY(save(folder, "uvw", uvw, 3 * data->row_count * sizeof *uvw, error));
    VIC_TRY(save(folder, "per_metre", data->bands->per_metre, data->bands->count * sizeof(double),
                 error));
    VIC_TRY(save(folder, "weight", data->weight, samples * sizeof(float), error));
    VIC_TRY(save(folder, "value", data->value, samples * sizeof(vic_complex), error));
    VIC_TRY(save(folder, "dirty", work->dirty, pixels * sizeof(float), error));
    return save(folder, "predicted", work->predicted, samples * sizeof(vic_complex), error);
}

static vic_status run(const char *path, vic_geometry geometry, vic_w_mode w_mode,
                      const char *folder, vic_error *error) {
    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_AUTO_PTR(vic_visibilities) data = NULL;
    VIC_TRY(vic_ms_open(path, NULL, &source, error));
    VIC_TRY(vic_load_visibilities(&source, 1, NULL, NULL, &data, error));
    if (data->band_count != 1)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the peer takes only one spectral window");
    VIC_AUTO float *dirty = VIC_NEW(float, vic_pixel_count(geometry));
    VIC_AUTO vic_complex *predicted = VIC_NEW(vic_complex, data->sample_count);
    if (!dirty || !predicted)
        return VIC_OUT_OF_MEMORY(error);

    trial work = {data, geometry, w_mode, dirty, predicted};
    timings best = {INFINITY, INFINITY, INFINITY, 0};
    for (int repeat = 0; repeat < REPEATS; repeat++)
        VIC_TRY(time_once(&work, &best, error));
    printf("{\"plan\": %.6f, \"grid\": %.6f, \"degrid\": %.6f, \"w_planes\": %d}\n", best.plan,
           best.grid, best.degrid, best.w_planes);
    return save_all(&work, folder, error);
}

int main(int argc, char **argv) {
    if (argc != 6) {
        fputs("usage: gridder MS SIZE CELL_ARCSEC w|flat FOLDER\n", stderr);
        return 2;
    }
    int size = (int)strtol(argv[2], NULL, 10);
    double cell = strtod(argv[3], NULL) * VIC_ARCSEC;
    vic_w_mode w_mode = strcmp(argv[4], "flat") == 0 ? VIC_W_IGNORED : VIC_W_AS_NEEDED;
    vic_error error;
    if (run(argv[1], (vic_geometry){size, size, cell, cell}, w_mode, argv[5], &error) == VIC_OK)
        return 0;
    fprintf(stderr, "gridder: %s\n", error.message);
    return 1;
}
