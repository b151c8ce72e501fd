#include "repair/rewrite.h"

#include "visibility/assembly.h"
#include "visibility/copy.h"

/* `*model` is the caller's to free. */
static vic_status fetch(const vic_dataset *data, size_t index, const vic_sky_model *sky,
                        const vic_visibilities **part, vic_complex **model, vic_error *error) {
    VIC_TRY(vic_dataset_part(data, index, part, error));
    if (!(*model = VIC_NEW(vic_complex, (*part)->sample_count)))
        return VIC_OUT_OF_MEMORY(error);
    return vic_predict(sky, *part, &data->pointings[data->parts[index].pointing], *model, error);
}

vic_status vic_read_parts(const vic_dataset *data, const vic_sky_model *sky, vic_part_reader read,
                          void *context, vic_error *error) {
    for (size_t index = 0; index < data->part_count; index++) {
        const vic_visibilities *part;
        VIC_AUTO vic_complex *model = NULL;
        VIC_TRY(fetch(data, index, sky, &part, &model, error));
        read(context, part, model);
    }
    return VIC_OK;
}

static void recount(vic_visibilities *part) {
    part->usable_count = 0;
    part->weight_sum = 0;
    for (size_t i = 0; i < part->sample_count; i++) {
        if (part->weight[i] == 0)
            part->value[i] = (vic_complex){0, 0};
        part->usable_count += part->weight[i] > 0;
        part->weight_sum += part->weight[i];
    }
}

static vic_dataset *empty_like(const vic_dataset *data) {
    VIC_AUTO_PTR(vic_dataset) made = VIC_NEW(vic_dataset, 1);
    if (!made)
        return NULL;
    *made = (vic_dataset){.provenance = data->provenance,
                          .lowest_frequency = data->lowest_frequency,
                          .highest_frequency = data->highest_frequency,
                          .pointing_count = data->pointing_count,
                          .pointings = VIC_COPY(data->pointings, data->pointing_count),
                          .parts = VIC_NEW(vic_part, data->part_count), .ranks = data->ranks,
                                           .is_streamed = data->is_streamed,
                                           .shelf = VIC_NEW_ZEROED(vic_shelf, 1)};
    if (!made->pointings || !made->parts || !made->shelf)
        return NULL;
    made->shelf->spills = data->is_streamed;
    return vic_steal(&made);
}

/* False if some rank has nothing. */
static bool total_over_ranks(vic_dataset *data) {
    double sums[] = {(double)data->row_count, (double)data->sample_count,
                     (double)data->usable_count, data->weight_sum, data->part_count == 0};
    vic_sum_doubles_over_ranks(data->ranks, sums, VIC_COUNT(sums));
    data->row_count = (size_t)sums[0];
    data->sample_count = (size_t)sums[1];
    data->usable_count = (size_t)sums[2];
    data->weight_sum = sums[3];
    return sums[4] == 0;
}

vic_status vic_rewrite(const vic_dataset *data, const vic_sky_model *sky, vic_part_editor edit,
                       void *context, vic_dataset **copy, vic_error *error) {
    VIC_AUTO_PTR(vic_dataset) made = empty_like(data);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t index = 0; index < data->part_count; index++) {
        const vic_visibilities *part;
        VIC_AUTO vic_complex *model = NULL;
        VIC_TRY(fetch(data, index, sky, &part, &model, error));
        VIC_AUTO_PTR(vic_visibilities) own = vic_copy_visibilities(part);
        if (!own)
            return VIC_OUT_OF_MEMORY(error);
        edit(context, own, model);
        recount(own);
        if (!own->usable_count)
            continue;
        made->parts[made->part_count++] = data->parts[index];
        vic_count_part(made, own);
        VIC_TRY(vic_shelf_put(made->shelf, vic_steal(&own), error));
    }
    if (made->part_count == 1 && !made->is_streamed)
        made->whole = made->shelf->items->part;
    *copy = total_over_ranks(made) ? vic_steal(&made) : NULL;
    return VIC_OK;
}
