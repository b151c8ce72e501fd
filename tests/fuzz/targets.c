#include "tests/fuzz/targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "visibility/planes.h"

bool run_fuzz_target(const char *name, const void *input, size_t size) {
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {{"parameters", fuzz_parameters}, {"regions", fuzz_regions},
                   {"selection", fuzz_selection},   {"stations", fuzz_stations},
                   {"uvfits", fuzz_uvfits},         {"weights", fuzz_weights}};
    VIC_AUTO char *text = calloc(size + 1, 1);
    for (size_t i = 0; text && i < VIC_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return targets[i].run(memcpy(text, input, size), size);
    abort();
}

void require_at(bool holds, const char *condition, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
    abort();
}

bool succeeded(vic_status status, const vic_error *error) {
    REQUIRE(status == VIC_OK ||
            (error->status == status && *error->message && !strchr(error->message, '\n')));
    return status == VIC_OK;
}

memory_file open_memory_file(void) {
    memory_file file = {.stream = fdopen(memfd_create("input", MFD_CLOEXEC), "w")};
    REQUIRE(file.stream);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", fileno(file.stream));
    return file;
}

static void check_part(const vic_visibilities *part) {
    size_t usable = 0;
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        REQUIRE(isfinite(row->uvw[0] + row->uvw[1] + row->uvw[2] + row->time));
        REQUIRE((size_t)VIC_MAX(row->antenna1, row->antenna2) < part->station_count);
        const vic_channels *band = &part->bands[row->band];
        for (size_t c = 0, k = row->first; c < band->count; c++, k++) {
            REQUIRE(band->per_metre[c] > 0 && isfinite(band->per_metre[c]));
            REQUIRE(isfinite(part->value[k].re) && isfinite(part->value[k].im));
            REQUIRE(part->weight[k] >= 0 && isfinite(part->weight[k]));
            usable += part->weight[k] > 0;
        }
    }
    REQUIRE(usable == part->usable_count);
}

static bool read_plane(vic_planes *planes, size_t channel, int stokes) {
    vic_error error = {0};
    VIC_AUTO_PTR(vic_dataset) dataset = NULL;
    if (!succeeded(vic_planes_read(planes, channel, stokes, NULL, &dataset, &error), &error))
        return false;
    REQUIRE(isfinite(dataset->provenance.frequency) && dataset->provenance.bandwidth > 0);
    for (size_t i = 0; i < dataset->part_count; i++) {
        const vic_visibilities *part;
        REQUIRE(vic_dataset_part(dataset, i, &part, &error) == VIC_OK);
        check_part(part);
    }
    return true;
}

bool read_planes(vic_source *source, const vic_request *request) {
    vic_error error = {0};
    VIC_AUTO_PTR(vic_planes) planes = NULL;
    if (!succeeded(vic_planes_open(&source, 1, request, NULL, &planes, &error), &error))
        return false;
    const vic_plane_layout *layout = vic_planes_layout(planes);
    REQUIRE(layout->axis.count >= 1 && layout->axis.count <= VIC_MAX_PLANE_CHANNELS);
    REQUIRE(isfinite(layout->axis.start) && isfinite(layout->axis.width));
    return read_plane(planes, 0, 0) &&
           read_plane(planes, layout->axis.count - 1, layout->stokes_count - 1);
}
