#include "imager/predict.h"

#include <string.h>

#include "base/phasor.h"
#include "imager/facet.h"

static void return_to_part(const vic_facet *facet, const vic_visibilities *part,
                           const vic_complex *own, vic_complex *values) {
    const vic_visibilities *cut = facet->cut;
    const double *shift = facet->shift;
    const vic_row *whole = part->rows;
    for (const vic_row *row = cut->rows; row < cut->rows + cut->row_count; row++) {
        while (whole + 1 < part->rows + part->row_count &&
               whole[1].first <= facet->origin[row->first])
            whole++;
        const vic_channels *band = &cut->bands[row->band];
        double path =
            whole->uvw[0] * shift[0] + whole->uvw[1] * shift[1] + whole->uvw[2] * shift[2];
        for (size_t c = 0; c < band->count; c++)
            values[facet->origin[row->first + c]] =
                vic_turned(own[row->first + c], path * band->per_metre[c]);
    }
}

vic_status vic_predict(const vic_sky_model *sky, const vic_visibilities *where,
                       const vic_dataset_pointing *pointing, vic_complex *values,
                       vic_error *error) {
    const vic_optics *optics = &sky->optics;
    VIC_AUTO_PTR(vic_facets) facets = NULL;
    VIC_TRY(vic_facets_create(optics, where, pointing, &facets, error));
    if (optics->gridder != VIC_GRIDDER_MOSAIC)
        return vic_facet_predict(facets->items, optics, sky->planes, sky->term_count, NULL, values,
                                 error);

    size_t pixels = vic_pixel_count(optics->geometry);
    VIC_AUTO float *gain = VIC_NEW(float, pixels);
    VIC_AUTO vic_complex *own = VIC_NEW(vic_complex, where->sample_count);
    if (!gain || !own)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++)
        gain[i] = sky->primary_beam[i] > 0 ? 1 / sky->primary_beam[i] : 0;
    memset(values, 0, where->sample_count * sizeof *values);
    for (vic_facet *facet = facets->items; facet < facets->items + facets->count; facet++) {
        VIC_TRY(vic_facet_predict(facet, optics, sky->planes, sky->term_count, gain, own, error));
        return_to_part(facet, where, own, values);
    }
    return VIC_OK;
}
