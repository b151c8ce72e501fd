#include "plugin/run/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fits_io/uvfits.h"
#include "imager/optics.h"
#include "ms_io/ms.h"
#include "plugin/memory/held.h"
#include "plugin/mpi/join.h"
#include "plugin/parameters/notations.h"
#include "plugin/products/staging.h"
#include "plugin/run/paths.h"
#include "visibility/load.h"

/* The rest is for imaging weights, the gridder's index, model visibilities and the images. */
enum {
    MEMORY_PER_VISIBILITY_BYTE = 4,
};

static bool is_repeated(char *const *paths, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (vic_same_file(paths[i], paths[index]))
            return true;
    return false;
}

vic_status vic_open_file(const char *path, const char *datacolumn, vic_source **source,
                         vic_error *error) {
    struct stat file;
    if (stat(path, &file))
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    return S_ISDIR(file.st_mode) ? vic_ms_open(path, datacolumn, source, error)
                                 : vic_uvfits_open(path, source, error);
}

vic_status vic_inputs_open(const vic_arguments *arguments, const vic_progress *progress,
                           vic_inputs **inputs, vic_error *error) {
    const vic_setting *vis = &arguments->values[VIC_P_VIS];
    const char *column = vic_text(arguments, VIC_P_DATACOLUMN);
    VIC_AUTO_PTR(vic_inputs)
    opened = vic_alloc_zeroed(1, sizeof *opened + vis->count * sizeof(vic_source *));
    if (!opened)
        return VIC_OUT_OF_MEMORY(error);

    bool any_column = false;
    for (size_t i = 0; i < vis->count; i++) {
        const char *path = vis->paths[i];
        const vic_visibility_arrays *arrays = vic_find_held(arguments->held, path);
        VIC_TRY(arrays ? vic_source_of_arrays(arrays, &opened->sources[i], error)
                       : vic_open_file(path, column, &opened->sources[i], error));
        opened->count++;
        any_column |= *opened->sources[i]->observation.column != 0;
        if (!arrays && is_repeated(vis->paths, i))
            vic_note(progress, "%s is named twice, so its data count twice", path);
    }
    if (!any_column && column && strcmp(column, "data") != 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a UVFITS file has no %s column: leave out --datacolumn", column);
    *inputs = vic_steal(&opened);
    return VIC_OK;
}

void vic_inputs_free(vic_inputs *inputs) {
    for (size_t i = 0; inputs && i < inputs->count; i++)
        vic_source_free(inputs->sources[i]);
    free(inputs);
}

size_t vic_memory_limit(const vic_arguments *arguments) {
    size_t share = vic_physical_memory() / (size_t)vic_ranks_on_machine();
    return (size_t)vic_number(arguments, VIC_P_MAX_MEMORY, (double)share);
}

static vic_selection selection_of(const vic_arguments *arguments) {
    return (vic_selection){.field = vic_text(arguments, VIC_P_FIELD),
                           .spw = vic_text(arguments, VIC_P_SPW),
                           .uvrange = vic_text(arguments, VIC_P_UVRANGE),
                           .antenna = vic_text(arguments, VIC_P_ANTENNA),
                           .timerange = vic_text(arguments, VIC_P_TIMERANGE),
                           .scan = vic_text(arguments, VIC_P_SCAN),
                           .intent = vic_text(arguments, VIC_P_INTENT),
                           .observation = vic_text(arguments, VIC_P_OBSERVATION)};
}

static vic_spectral_request spectrum_of(const vic_arguments *arguments) {
    return (vic_spectral_request){.mode = vic_choice(arguments, VIC_P_SPECMODE),
                                  .count =
                                      (size_t)fmax(vic_number(arguments, VIC_P_CUBE_NCHAN, 0), 0),
                                  .start = vic_text(arguments, VIC_P_CUBE_START),
                                  .width = vic_text(arguments, VIC_P_CUBE_WIDTH),
                                  .outframe = vic_text(arguments, VIC_P_OUTFRAME),
                                  .rest_frequency = vic_number(arguments, VIC_P_RESTFREQ, 0),
                                  .velocity_kind = vic_choice(arguments, VIC_P_VELTYPE),
                                  .interpolation = vic_choice(arguments, VIC_P_INTERPOLATION)};
}

vic_status vic_inputs_planes(const vic_inputs *inputs, const vic_arguments *arguments,
                             const vic_progress *progress, vic_planes **planes, vic_error *error) {
    vic_request request = {.selection = selection_of(arguments),
                           .is_mosaic = vic_choice(arguments, VIC_P_GRIDDER) == VIC_GRIDDER_MOSAIC,
                           .stokes = vic_text(arguments, VIC_P_STOKES),
                           .spectral = spectrum_of(arguments),
                           .follows_tclean = vic_choice(arguments, VIC_P_CONVENTIONS) > 0,
                           .memory = vic_memory_limit(arguments) / MEMORY_PER_VISIBILITY_BYTE};
    if (request.follows_tclean && request.spectral.mode == VIC_SPECMODE_MFS &&
        !request.spectral.outframe)
        request.spectral.outframe = "LSRK";
    const char *centre = vic_text(arguments, VIC_P_PHASECENTER);
    if (centre && !vic_read_direction(centre, &request.centre))
        request.centre_field = centre;
    return vic_planes_open(inputs->sources, inputs->count, &request, progress, planes, error);
}

vic_status vic_inputs_load(const vic_inputs *inputs, const vic_arguments *arguments,
                           const vic_progress *progress, vic_visibilities **visibilities,
                           vic_error *error) {
    vic_selection selection = selection_of(arguments);
    return vic_load_visibilities(inputs->sources, inputs->count, &selection, progress, visibilities,
                                 error);
}
