#include "imager/sweep.h"

#include <stdlib.h>

static void release_part(vic_held_part *held) {
    for (size_t i = 0; i < held->count; i++) {
        free(held->work[i].own_weights);
        free(held->work[i].values);
    }
    held->count = 0;
    free(vic_steal(&held->work));
    vic_facets_free(vic_steal(&held->facets));
}

void vic_release_parts(vic_measurement *m) {
    for (size_t index = 0; m->parts && index < m->data->part_count; index++)
        release_part(&m->parts[index]);
}

/* The weights are those of the part, whose uv have not been moved to a window. */
static vic_status weigh_facets(const vic_measurement *m, const vic_visibilities *part,
                               const vic_dataset_pointing *pointing, vic_held_part *held,
                               vic_error *error) {
    VIC_AUTO float *weights = VIC_NEW(float, part->sample_count);
    if (!weights)
        return VIC_OUT_OF_MEMORY(error);
    held->sums = vic_weigh(m->weighter, part, pointing, weights);
    for (vic_held_facet *work = held->work; work < held->work + held->count; work++) {
        const uint32_t *origin = work->facet->origin;
        size_t count = work->facet->data->sample_count;
        work->own_weights = origin ? VIC_NEW(float, count) : vic_steal(&weights);
        if (!work->own_weights)
            return VIC_OUT_OF_MEMORY(error);
        for (size_t i = 0; origin && i < count; i++)
            work->own_weights[i] = weights[origin[i]];
        work->weights[VIC_IMAGING_WEIGHTS] = work->own_weights;
    }
    return VIC_OK;
}

static vic_status hold_part(vic_measurement *m, size_t index, vic_error *error) {
    vic_held_part *held = &m->parts[index];
    const vic_dataset_pointing *pointing = &m->data->pointings[m->data->parts[index].pointing];
    const vic_visibilities *part;
    VIC_TRY(vic_dataset_part(m->data, index, &part, error));
    VIC_TRY(vic_facets_create(&m->optics, part, pointing, &held->facets, error));
    held->work = VIC_NEW(vic_held_facet, held->facets->count);
    if (!held->work)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < held->facets->count; i++) {
        vic_facet *facet = &held->facets->items[i];
        held->work[i] =
            (vic_held_facet){facet, .weights = {facet->data->weight, facet->data->weight}};
    }
    held->count = held->facets->count;
    held->sums = (vic_weight_sums){part->weight_sum, part->weight_sum};
    return m->weighter ? weigh_facets(m, part, pointing, held, error) : VIC_OK;
}

vic_status vic_sweep(vic_measurement *m, vic_visit visit, void *context, vic_error *error) {
    for (size_t index = 0; index < m->data->part_count; index++) {
        vic_held_part *held = &m->parts[index];
        if (!held->facets)
            VIC_TRY(hold_part(m, index, error));
        for (vic_held_facet *work = held->work; work < held->work + held->count; work++) {
            VIC_TRY(visit(m, work, context, error));
            if (work->facet->gridder)
                m->w_planes = VIC_MAX(m->w_planes, vic_gridder_w_planes(work->facet->gridder));
        }
        if (m->data->is_streamed)
            release_part(held);
    }
    return VIC_OK;
}
