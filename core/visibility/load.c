#include "visibility/load.h"

#include "visibility/planes.h"
#include "visibility/shelf.h"

vic_status vic_load_visibilities(vic_source *const *sources, size_t source_count,
                                 const vic_selection *selection, const vic_progress *progress,
                                 vic_visibilities **visibilities, vic_error *error) {
    vic_request request = {.selection = selection ? *selection : (vic_selection){0},
                           .is_one_part = true};
    VIC_AUTO_PTR(vic_planes) planes = NULL;
    VIC_AUTO_PTR(vic_dataset) dataset = NULL;
    VIC_TRY(vic_planes_open(sources, source_count, &request, progress, &planes, error));
    VIC_TRY(vic_planes_read_all(planes, 0, VIC_ALONE, progress, &dataset, error));
    if (!dataset->whole)
        return VIC_FAIL(error, VIC_BAD_INPUT, "no usable visibilities in %s", (*sources)->name);
    *visibilities = vic_steal(&dataset->shelf->items->part);
    return VIC_OK;
}
