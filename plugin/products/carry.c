#include "plugin/products/carry.h"

#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

vic_status vic_carry_text(vic_carrier carrier, char **text, vic_error *error) {
    size_t size = *text ? strlen(*text) + 1 : 0;
    carrier.move(carrier.context, &size, sizeof size);
    if (size && !carrier.is_sending && !(*text = malloc(size)))
        return VIC_OUT_OF_MEMORY(error);
    if (size)
        carrier.move(carrier.context, *text, size);
    return VIC_OK;
}

static vic_status carry_files(vic_carrier carrier, vic_results *results, int plane,
                              vic_error *error) {
    for (vic_plane_file *file = results->planes[plane].files;; file = file->next) {
        ssize_t size = file ? (ssize_t)file->size : -1;
        carrier.move(carrier.context, &size, sizeof size);
        if (size < 0)
            return VIC_OK;
        if (!carrier.is_sending)
            file = vic_results_add_file(results, plane, size);
        if (!file)
            return VIC_OUT_OF_MEMORY(error);
        carrier.move(carrier.context, file->suffix, sizeof file->suffix);
        carrier.move(carrier.context, file->bytes, file->size);
    }
}

vic_status vic_carry_plane(vic_carrier carrier, vic_results *results, int plane, vic_error *error) {
    vic_plane_result *result = &results->planes[plane];
    carrier.move(carrier.context, &result->figures, sizeof result->figures);
    VIC_TRY(vic_carry_text(carrier, &result->details, error));
    VIC_TRY(vic_carry_text(carrier, &result->notes, error));
    return carry_files(carrier, results, plane, error);
}
