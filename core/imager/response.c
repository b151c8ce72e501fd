/* The product of two Taylor terms is a polynomial in t, and so follows from its values at a few
   nodes. Each node has a PSF, made with the weights times its Lagrange polynomial, which convolves
   the sky as it is there. That takes 2 terms - 1 convolutions, and not terms squared. */
#include "imager/response.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "convolve/convolver.h"
#include "imager/sweep.h"

/* An rms phase, in radians. */
#define NEGLIGIBLE_W_PHASE 3e-3

enum {
    MOST_FACET_NODES = 3 /* a facet's band is narrow */
};

typedef struct element {
    vic_facet place; /* only its window and its pattern, which it owns */
    vic_nodes nodes;
    vic_convolver *convolver;
    float *transfers; /* of the nodes after the first */
    struct element *next;
} element;

struct vic_response {
    vic_measurement *measurement;
    vic_weight_kind kind;
    int terms;
    element *elements;
    float *sky, *at_node, *window;
};

void vic_response_free(vic_response *response) {
    if (!response)
        return;
    while (response->elements) {
        element *e = response->elements;
        response->elements = e->next;
        free(e->place.pattern);
        vic_convolver_free(e->convolver);
        free(e->transfers);
        free(e);
    }
    free(response->sky);
    free(response->at_node);
    free(response->window);
    free(response);
}

static vic_nodes chebyshev_nodes(double lowest, double highest, double reference, int count) {
    vic_nodes nodes = {.count = highest - lowest > 1e-6 * lowest ? count : 1};
    for (int b = 0; b < nodes.count; b++) {
        double place = cos(M_PI * (b + 0.5) / nodes.count);
        nodes.t[b] = (highest + lowest + place * (highest - lowest)) / (2 * reference) - 1;
    }
    return nodes;
}

static vic_status add_element(vic_response *response, const vic_facet *place, vic_nodes nodes,
                              const float *psfs, vic_error *error) {
    element *e = VIC_NEW(element, 1);
    if (!e)
        return VIC_OUT_OF_MEMORY(error);
    *e = (element){.place.window = place->window, .nodes = nodes, .next = response->elements};
    response->elements = e;
    vic_geometry g = place->window.geometry;
    size_t pixels = vic_pixel_count(g);
    vic_kernel psf = {psfs, 2 * g.nx, 2 * g.ny};
    VIC_TRY(vic_convolver_create(g.nx, g.ny, psf, &e->convolver, error));
    size_t floats = vic_transfer_floats(e->convolver);
    e->transfers = VIC_NEW(float, (nodes.count - 1) * floats);
    e->place.pattern = place->pattern ? VIC_COPY(place->pattern, pixels) : NULL;
    if (!e->transfers || (place->pattern && !e->place.pattern))
        return VIC_OUT_OF_MEMORY(error);
    for (int b = 1; b < nodes.count; b++) {
        psf.values += 4 * pixels;
        vic_transform_kernel(e->convolver, psf, e->transfers + (b - 1) * floats);
    }
    return VIC_OK;
}

static vic_status add_facet(vic_measurement *m, vic_held_facet *work, void *context,
                            vic_error *error) {
    vic_response *response = context;
    const vic_facet *facet = work->facet;
    vic_nodes nodes = chebyshev_nodes(facet->lowest_frequency, facet->highest_frequency,
                                      m->optics.reference_frequency,
                                      VIC_MIN(2 * response->terms - 1, MOST_FACET_NODES));
    size_t floats = 4 * vic_pixel_count(facet->window.geometry) * nodes.count;
    VIC_AUTO float *psfs = VIC_NEW(float, floats);
    if (!psfs)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_facet_psfs(facet, &m->optics, work->weights[response->kind], nodes.count, &nodes,
                           psfs, error));
    vic_multiply(psfs, floats, vic_measurement_sensitivity(m, response->kind)->scale);
    return add_element(response, facet, nodes, psfs, error);
}

static vic_status add_whole(vic_response *response, vic_error *error) {
    vic_measurement *m = response->measurement;
    vic_nodes nodes = chebyshev_nodes(m->data->lowest_frequency, m->data->highest_frequency,
                                      m->optics.reference_frequency, 2 * response->terms - 1);
    VIC_AUTO float *psfs = VIC_NEW(float, 4 * vic_pixel_count(m->optics.geometry) * nodes.count);
    if (!psfs)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_double_size_psfs(m, response->kind, nodes.count, &nodes, psfs, error));
    return add_element(response, &(vic_facet){.window.geometry = m->optics.geometry}, nodes, psfs,
                       error);
}

vic_status vic_response_create(vic_measurement *m, vic_weight_kind kind, int terms,
                               vic_response **response, vic_error *error) {
    size_t pixels = vic_pixel_count(m->optics.geometry);
    VIC_AUTO_PTR(vic_response) made = VIC_NEW(vic_response, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_response){m,
                           kind,
                           terms,
                           NULL,
                           VIC_NEW(float, terms *pixels),
                                   VIC_NEW(float, pixels), VIC_NEW(float, pixels)};
    if (!made->sky || !made->at_node || !made->window)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(m->sensitivity->gain ? vic_sweep(m, add_facet, made, error) : add_whole(made, error));
    *response = vic_steal(&made);
    return VIC_OK;
}

static void add_node(vic_response *r, const element *e, int node, const float *gain,
                     float *images) {
    vic_geometry whole = r->measurement->optics.geometry;
    size_t pixels = vic_pixel_count(whole), count = vic_pixel_count(e->place.window.geometry);
    float t = (float)e->nodes.t[node];
    vic_facet_take(&e->place, whole, r->sky + (r->terms - 1) * pixels, gain, r->at_node);
    for (int term = r->terms - 2; term >= 0; term--) {
        vic_facet_take(&e->place, whole, r->sky + term * pixels, gain, r->window);
#pragma omp parallel for simd
        for (size_t i = 0; i < count; i++)
            r->at_node[i] = r->at_node[i] * t + r->window[i];
    }
    float *transfer = node ? e->transfers + (node - 1) * vic_transfer_floats(e->convolver) : NULL;
    vic_convolve_by(e->convolver, transfer, r->at_node, r->at_node);
    for (int term = 0; term < r->terms; term++)
        vic_facet_give(&e->place, whole, r->at_node, powf(t, (float)term), images + term * pixels);
}

void vic_apply_response(vic_response *r, float *sky) {
    const vic_measurement *m = r->measurement;
    const float *gain = vic_measurement_sensitivity(m, r->kind)->gain;
    size_t pixels = vic_pixel_count(m->optics.geometry), floats = r->terms * pixels;
    memcpy(r->sky, sky, floats * sizeof *sky);
    memset(sky, 0, floats * sizeof *sky);
    for (const element *e = r->elements; e; e = e->next)
        for (int node = 0; node < e->nodes.count; node++)
            add_node(r, e, node, gain, sky);
    if (!gain)
        return;
    vic_sum_over_ranks(m->data->ranks, sky, floats);
    vic_apply_gain(gain, pixels, r->terms, sky);
}

bool vic_response_is_exact(const vic_measurement *m) {
    return m->sensitivity->gain && m->w_phase < NEGLIGIBLE_W_PHASE;
}
