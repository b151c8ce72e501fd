#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "imager/sweep.h"

enum {
    SUM_PIECES = 64
};

vic_status vic_measurement_create(const vic_dataset *data, const vic_optics *optics,
                                  const vic_weighter *weighter, double pblimit,
                                  vic_measurement **measurement, vic_error *error) {
    VIC_AUTO_PTR(vic_measurement) made = VIC_NEW(vic_measurement, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_measurement){data, *optics, weighter,
                              .parts = VIC_NEW_ZEROED(vic_held_part, data->part_count)};
    if (!made->parts)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_survey_weights(made, pblimit, error));
    *measurement = vic_steal(&made);
    return VIC_OK;
}

void vic_measurement_free(vic_measurement *m) {
    if (!m)
        return;
    vic_release_parts(m);
    for (int kind = 0; kind < VIC_WEIGHT_KINDS; kind++) {
        free(m->sensitivity[kind].weight);
        free(m->sensitivity[kind].primary_beam);
        free(m->sensitivity[kind].gain);
    }
    free(m->parts);
    free(m->last_planes);
    free(m);
}

const vic_sensitivity *vic_measurement_sensitivity(const vic_measurement *m, vic_weight_kind kind) {
    return &m->sensitivity[m->weighter ? kind : VIC_IMAGING_WEIGHTS];
}

void vic_measurement_set_accuracy(vic_measurement *m, double accuracy) {
    m->optics.accuracy = accuracy;
    m->holds_residual = m->knows_power = false;
    for (const vic_held_part *held = m->parts; held < m->parts + m->data->part_count; held++)
        for (size_t i = 0; held->facets && i < held->facets->count; i++)
            vic_gridder_free(vic_steal(&held->facets->items[i].gridder));
}

int vic_measurement_w_planes(const vic_measurement *m) {
    double planes = m->w_planes;
    vic_sum_doubles_over_ranks(m->data->ranks, &planes, 1);
    return (int)ceil(planes / VIC_MAX(m->data->ranks.count, 1));
}

int vic_measurement_predictions(const vic_measurement *m) {
    return m->predictions;
}

/* One pass over the visibilities. */
typedef struct {
    vic_model model;
    bool subtracts; /* the model from the data, or else takes it alone */
    bool is_held;   /* the facets' values are already that */
    int terms;      /* of `images`; 0 for none */
    float *images;
    const vic_nodes *nodes;      /* of PSFs */
    bool has_begun;              /* `images` hold a sum to add to */
    vic_reweighting reweighting; /* optional */
    bool wants_power;
    double power;
} pass;

static double weighted_power(const vic_complex *values, const float *weight, size_t samples) {
    double pieces[SUM_PIECES], power = 0;
#pragma omp parallel for
    for (size_t piece = 0; piece < SUM_PIECES; piece++) {
        double sum = 0;
        for (size_t i = samples * piece / SUM_PIECES; i < samples * (piece + 1) / SUM_PIECES; i++)
            sum += weight[i] *
                   ((double)values[i].re * values[i].re + (double)values[i].im * values[i].im);
        pieces[piece] = sum;
    }
    for (size_t piece = 0; piece < SUM_PIECES; piece++)
        power += pieces[piece];
    return power;
}

static vic_status predict(const vic_measurement *m, vic_held_facet *work, const pass *p,
                          vic_error *error) {
    const vic_visibilities *data = work->facet->data;
    if (!work->values && !(work->values = VIC_NEW(vic_complex, data->sample_count)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_facet_predict(work->facet, &m->optics, p->model.planes, p->model.terms,
                              vic_measurement_sensitivity(m, p->model.kind)->gain, work->values,
                              error));
    if (!p->subtracts)
        return VIC_OK;
    const float *observed = (const float *)data->value;
    float *parts = (float *)work->values;
#pragma omp parallel for simd
    for (size_t i = 0; i < 2 * data->sample_count; i++)
        parts[i] = observed[i] - parts[i];
    return VIC_OK;
}

static vic_status pass_facet(vic_measurement *m, vic_held_facet *work, void *context,
                             vic_error *error) {
    pass *p = context;
    const vic_visibilities *data = work->facet->data;
    if (p->model.planes && !p->is_held)
        VIC_TRY(predict(m, work, p, error));
    const vic_complex *values = p->model.planes ? work->values : data->value;
    if (p->wants_power)
        p->power += weighted_power(values, data->weight, data->sample_count);
    VIC_AUTO float *own = NULL;
    if (p->reweighting.weigh) {
        if (!(own = VIC_NEW(float, data->sample_count)))
            return VIC_OUT_OF_MEMORY(error);
        p->reweighting.weigh(p->reweighting.context, data, values, own);
    }
    if (p->terms)
        VIC_TRY(vic_facet_invert(work->facet, &m->optics, own ? own : work->weights[p->model.kind],
                                 values, p->terms, p->has_begun, p->images, error));
    p->has_begun = true;
    return VIC_OK;
}

static vic_status run_pass(vic_measurement *m, pass *p, vic_error *error) {
    const vic_sensitivity *s = vic_measurement_sensitivity(m, p->model.kind);
    size_t pixels = vic_pixel_count(m->optics.geometry), floats = p->terms * pixels;
    p->has_begun = s->gain || m->data->part_count == 0;
    if (p->has_begun && p->terms)
        memset(p->images, 0, floats * sizeof *p->images);
    VIC_TRY(vic_sweep(m, pass_facet, p, error));
    if (p->wants_power)
        vic_sum_doubles_over_ranks(m->data->ranks, &p->power, 1);
    if (p->terms)
        vic_sum_over_ranks(m->data->ranks, p->images, floats);
    vic_multiply(p->images, floats, s->scale);
    if (s->gain)
        vic_apply_gain(s->gain, pixels, p->terms, p->images);
    return VIC_OK;
}

static bool is_last(const vic_measurement *m, vic_model model) {
    size_t bytes = model.terms * vic_pixel_count(m->optics.geometry) * sizeof(float);
    bool same_beam = model.kind == m->last.kind || !m->sensitivity->gain || !m->weighter;
    return model.planes && m->last.planes && model.terms == m->last.terms && same_beam &&
           memcmp((const char *)m->last.planes, (const char *)model.planes, bytes) == 0;
}

static vic_status remember(vic_measurement *m, vic_model model, vic_error *error) {
    size_t floats = model.terms * vic_pixel_count(m->optics.geometry);
    if (model.terms != m->last.terms) {
        free(m->last_planes);
        m->last_planes = VIC_NEW(float, floats);
    }
    m->last = (vic_model){m->last_planes, m->last_planes ? model.terms : 0, model.kind};
    m->holds_residual = m->knows_power = false;
    if (!m->last_planes)
        return VIC_OUT_OF_MEMORY(error);
    memcpy(m->last_planes, model.planes, floats * sizeof(float));
    return VIC_OK;
}

static vic_status subtract(vic_measurement *m, pass *p, vic_error *error) {
    if (!p->model.planes)
        return run_pass(m, p, error);
    if (!is_last(m, p->model))
        VIC_TRY(remember(m, p->model, error));
    if (!p->terms && m->knows_power) {
        p->power = m->power;
        return VIC_OK;
    }
    p->subtracts = true;
    p->is_held = m->holds_residual && !m->data->is_streamed;
    p->wants_power = true; /* it may save a pass, and every rank must want the same */
    m->predictions += !m->holds_residual;
    m->holds_residual = m->knows_power = false;
    VIC_TRY(run_pass(m, p, error));
    m->holds_residual = m->knows_power = true;
    m->power = p->power;
    return VIC_OK;
}

vic_status vic_residual_images(vic_measurement *m, vic_model model, int terms, float *residuals,
                               vic_error *error) {
    return subtract(m, &(pass){model, .terms = terms, .images = residuals}, error);
}

vic_status vic_reweighted_residual(vic_measurement *m, vic_model model, vic_reweighting reweighting,
                                   float *image, vic_error *error) {
    return subtract(m, &(pass){model, .terms = 1, .images = image, .reweighting = reweighting},
                    error);
}

vic_status vic_residual_power(vic_measurement *m, vic_model model, double *power,
                              vic_error *error) {
    pass p = {model, .wants_power = true};
    VIC_TRY(subtract(m, &p, error));
    *power = p.power;
    return VIC_OK;
}

vic_status vic_sky_response(vic_measurement *m, vic_weight_kind kind, int terms, float *sky,
                            vic_error *error) {
    VIC_AUTO float *copy = VIC_COPY(sky, terms * vic_pixel_count(m->optics.geometry));
    if (!copy)
        return VIC_OUT_OF_MEMORY(error);
    m->holds_residual = false;
    m->predictions++;
    return run_pass(m, &(pass){{copy, terms, kind}, .terms = terms, .images = sky}, error);
}

static vic_status add_psfs(vic_measurement *m, vic_held_facet *work, void *context,
                           vic_error *error) {
    pass *p = context;
    const float *weights = work->weights[p->model.kind];
    if (!p->has_begun) {
        p->has_begun = true;
        return vic_facet_psfs(work->facet, &m->optics, weights, p->terms, p->nodes, p->images,
                              error);
    }
    vic_geometry whole = vic_doubled(m->optics.geometry),
                 g = vic_doubled(work->facet->window.geometry);
    VIC_AUTO float *own = VIC_NEW(float, p->terms *vic_pixel_count(g));
    if (!own)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_facet_psfs(work->facet, &m->optics, weights, p->terms, p->nodes, own, error));
    vic_facet middle = {.window = {g, (whole.nx - g.nx) / 2, (whole.ny - g.ny) / 2}};
    for (int k = 0; k < p->terms; k++)
        vic_facet_give(&middle, whole, own + k * vic_pixel_count(g), 1,
                       p->images + k * vic_pixel_count(whole));
    return VIC_OK;
}

vic_status vic_double_size_psfs(vic_measurement *m, vic_weight_kind kind, int count,
                                const vic_nodes *nodes, float *psfs, vic_error *error) {
    const vic_sensitivity *s = vic_measurement_sensitivity(m, kind);
    size_t floats = count * vic_pixel_count(vic_doubled(m->optics.geometry));
    pass p = {.model.kind = kind,
              .terms = count,
              .nodes = nodes,
              .images = psfs,
              .has_begun = s->gain || m->data->part_count == 0};
    if (p.has_begun)
        memset(psfs, 0, floats * sizeof *psfs);
    VIC_TRY(vic_sweep(m, add_psfs, &p, error));
    vic_sum_over_ranks(m->data->ranks, psfs, floats);
    vic_multiply(psfs, floats, 1 / s->sum);
    return s->gain ? vic_taper_psfs(m, kind, count, psfs, error) : VIC_OK;
}

static vic_status add_central_psfs(vic_measurement *m, vic_held_facet *work, void *context,
                                   vic_error *error) {
    const pass *p = context;
    vic_geometry whole = m->optics.geometry;
    size_t pixels = vic_pixel_count(whole);
    VIC_AUTO float *psfs = VIC_NEW(float, (p->terms + 1) * pixels);
    if (!psfs)
        return VIC_OUT_OF_MEMORY(error);
    vic_facet half = {work->facet->data,
                      .window.geometry = {whole.nx / 2, whole.ny / 2, whole.cell_x, whole.cell_y}};
    VIC_TRY(vic_facet_psfs(&half, &m->optics, work->weights[VIC_IMAGING_WEIGHTS], p->terms, NULL,
                           psfs, error));
    float *seen = psfs + p->terms * pixels;
    for (int k = 0; k < p->terms; k++) {
        vic_facet_take(work->facet, whole, psfs + k * pixels, NULL, seen);
        vic_facet_give(&(vic_facet){.window = work->facet->window}, whole, seen, 1,
                       p->images + k * pixels);
    }
    return VIC_OK;
}

vic_status vic_central_psfs(vic_measurement *m, int count, float *psfs, vic_error *error) {
    vic_geometry g = m->optics.geometry;
    size_t floats = count * vic_pixel_count(g);
    VIC_AUTO float *sums = VIC_NEW_ZEROED(float, floats);
    if (!sums)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_sweep(m, add_central_psfs, &(pass){.terms = count, .images = sums}, error));
    vic_sum_over_ranks(m->data->ranks, sums, floats);
    float peak = sums[(size_t)g.ny / 2 * g.nx + g.nx / 2];
    for (size_t i = 0; peak > 0 && i < floats; i++)
        psfs[i] = sums[i] / peak;
    return VIC_OK;
}
