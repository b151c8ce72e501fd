#include "imager/facet.h"

#include <stdlib.h>

#include "base/statistics.h"

/* An error in the PSF is not averaged down as one in a visibility is, and a solve magnifies it. */
#define PSF_ACCURACY_FACTOR 0.1

void vic_facet_take(const vic_facet *facet, vic_geometry whole, const float *image,
                    const float *gain, float *out) {
    vic_window w = facet->window;
    size_t nx = w.geometry.nx;
#pragma omp parallel for
    for (size_t y = 0; y < (size_t)w.geometry.ny; y++) {
        size_t start = (y + w.y) * whole.nx + w.x;
#pragma omp simd
        for (size_t x = 0; x < nx; x++)
            out[y * nx + x] = image[start + x] * (gain ? gain[start + x] : 1) *
                              (facet->pattern ? facet->pattern[y * nx + x] : 1);
    }
}

void vic_facet_give(const vic_facet *facet, vic_geometry whole, const float *in, float factor,
                    float *image) {
    vic_window w = facet->window;
    size_t nx = w.geometry.nx;
#pragma omp parallel for
    for (size_t y = 0; y < (size_t)w.geometry.ny; y++) {
        float *row = image + (y + w.y) * whole.nx + w.x;
#pragma omp simd
        for (size_t x = 0; x < nx; x++)
            row[x] += factor * in[y * nx + x] * (facet->pattern ? facet->pattern[y * nx + x] : 1);
    }
}

static vic_status make_gridder(vic_facet *facet, const vic_optics *optics, vic_error *error) {
    if (facet->gridder)
        return VIC_OK;
    vic_w_mode mode = optics->gridder == VIC_GRIDDER_STANDARD ? VIC_W_IGNORED : VIC_W_AS_NEEDED;
    vic_cosines centre = {facet->shift[0], facet->shift[1]};
    VIC_TRY(vic_gridder_create_about(facet->data, facet->window.geometry, centre, optics->accuracy,
                                     mode, &facet->gridder, error));
    return vic_gridder_move(facet->gridder, optics->device, error);
}

/* sum = in (t - root) factor + term, for each of a sample's `width` numbers. Either array may be
 `sum`, and `term` may be NULL. */
static void times_t(const vic_visibilities *data, double reference, double root, double factor,
                    int width, const float *in, const float *term, float *sum) {
    double per_reference = VIC_LIGHT_SPEED / reference;
#pragma omp parallel for
    for (size_t index = 0; index < data->row_count; index++) {
        const vic_row *row = &data->rows[index];
        const vic_channels *band = &data->bands[row->band];
        for (size_t c = 0, i = (size_t)row->first * width; c < band->count; c++) {
            float t = (float)((band->per_metre[c] * per_reference - 1 - root) * factor);
            for (int k = 0; k < width; k++, i++)
                sum[i] = in[i] * t + (term ? term[i] : 0);
        }
    }
}

vic_status vic_facet_predict(vic_facet *facet, const vic_optics *optics, const float *sky,
                             int terms, const float *gain, vic_complex *values, vic_error *error) {
    size_t pixels = vic_pixel_count(optics->geometry);
    while (terms > 1 && vic_peak(sky + (terms - 1) * pixels, pixels) == 0)
        terms--;
    bool is_whole = !facet->pattern && !gain;
    VIC_AUTO float *seen =
        is_whole ? NULL : VIC_NEW(float, vic_pixel_count(facet->window.geometry));
    VIC_AUTO vic_complex *lower =
        terms > 1 ? VIC_NEW(vic_complex, facet->data->sample_count) : NULL;
    if ((!is_whole && !seen) || (terms > 1 && !lower))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(make_gridder(facet, optics, error));
    for (int term = terms - 1; term >= 0; term--) {
        const float *plane = sky + term * pixels;
        if (seen)
            vic_facet_take(facet, optics->geometry, plane, gain, seen);
        bool is_highest = term == terms - 1;
        VIC_TRY(
            vic_degrid(facet->gridder, seen ? seen : plane, is_highest ? values : lower, error));
        if (!is_highest)
            times_t(facet->data, optics->reference_frequency, 0, 1, 2, (const float *)values,
                    (const float *)lower, (float *)values);
    }
    return VIC_OK;
}

/* The weights times t^k or, with `nodes`, times the Lagrange polynomial of node k. They may lie in
   `scratch`, which is made if need be. NULL if out of memory. */
static const float *weights_for(const vic_facet *facet, const vic_optics *optics,
                                const float *weights, int k, const vic_nodes *nodes,
                                float **scratch) {
    for (int b = 0; b < (nodes ? nodes->count : k); b++) {
        if (nodes && b == k)
            continue;
        if (!*scratch && !(*scratch = VIC_NEW(float, facet->data->sample_count)))
            return NULL;
        times_t(facet->data, optics->reference_frequency, nodes ? nodes->t[b] : 0,
                nodes ? 1 / (nodes->t[k] - nodes->t[b]) : 1, 1, weights, NULL, *scratch);
        weights = *scratch;
    }
    return weights;
}

vic_status vic_facet_invert(vic_facet *facet, const vic_optics *optics, const float *weights,
                            const vic_complex *values, int terms, bool adds, float *images,
                            vic_error *error) {
    VIC_AUTO float *own = adds ? VIC_NEW(float, vic_pixel_count(facet->window.geometry)) : NULL;
    VIC_AUTO float *scratch = NULL;
    VIC_TRY(make_gridder(facet, optics, error));
    for (int term = 0; term < terms; term++) {
        const float *weighted = weights_for(facet, optics, weights, term, NULL, &scratch);
        if (!weighted || (adds && !own))
            return VIC_OUT_OF_MEMORY(error);
        float *plane = images + term * vic_pixel_count(optics->geometry);
        VIC_TRY(vic_grid(facet->gridder, weighted, values, adds ? own : plane, error));
        if (adds)
            vic_facet_give(facet, optics->geometry, own, 1, plane);
    }
    return VIC_OK;
}

vic_status vic_facet_psfs(const vic_facet *facet, const vic_optics *optics, const float *weights,
                          int count, const vic_nodes *nodes, float *psfs, vic_error *error) {
    vic_geometry doubled = vic_doubled(facet->window.geometry);
    double accuracy = fmax(PSF_ACCURACY_FACTOR * optics->accuracy, VIC_BEST_ACCURACY);
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_AUTO float *scratch = NULL;
    VIC_TRY(vic_gridder_create(facet->data, doubled, accuracy, VIC_W_IGNORED, &gridder, error));
    VIC_TRY(vic_gridder_move(gridder, optics->device, error));
    for (int term = 0; term < count; term++) {
        const float *weighted = weights_for(facet, optics, weights, term, nodes, &scratch);
        if (!weighted)
            return VIC_OUT_OF_MEMORY(error);
        VIC_TRY(vic_grid(gridder, weighted, NULL, psfs + term * vic_pixel_count(doubled), error));
    }
    return VIC_OK;
}
