/* What the weights add up to: over all samples, and in a mosaic at each pixel. */
#include "base/statistics.h"
#include "imager/sweep.h"

enum {
    MOMENTS = 2 * VIC_MAX_TERMS - 1,
    STRETCHES = 16, /* ranges of rows, each summed on its own whatever the thread count */
};

/* All doubles, so that ranks can add them up as an array. */
typedef struct {
    double moments[MOMENTS], variance;
} weight_totals;

typedef struct {
    weight_totals kinds[VIC_WEIGHT_KINDS];
    double w_phase_squares;
    vic_weight_sums sums;
} totals;

static int kind_count(const vic_measurement *m) {
    return m->weighter ? VIC_WEIGHT_KINDS : 1;
}

/* Adds the weight of each channel, the bands end to end, and after them the variance. */
static void add_rows(const vic_visibilities *data, const float *weights, const size_t *band_start,
                     size_t stretch, double *sums) {
    double variance = 0;
    size_t end = data->row_count * (stretch + 1) / STRETCHES;
    for (size_t index = data->row_count * stretch / STRETCHES; index < end; index++) {
        const vic_row *row = &data->rows[index];
        const float *own = weights + row->first, *stored = data->weight + row->first;
        double *sum = sums + band_start[row->band];
        size_t count = data->bands[row->band].count;
#pragma omp simd reduction(+ : variance)
        for (size_t c = 0; c < count; c++) {
            sum[c] += own[c];
            variance += (double)own[c] * (own[c] / VIC_MAX(stored[c], 0x1p-126F));
        }
    }
    sums[band_start[data->band_count]] = variance;
}

static vic_status total_facet(const vic_visibilities *data, const float *weights, double reference,
                              weight_totals *total, vic_error *error) {
    VIC_AUTO size_t *start = VIC_NEW_ZEROED(size_t, data->band_count + 1);
    for (size_t b = 0; start && b < data->band_count; b++)
        start[b + 1] = start[b] + data->bands[b].count;
    size_t length = start ? VIC_ROUND_UP(start[data->band_count] + 1, 8) : 0;
    VIC_AUTO double *sums = VIC_NEW_ZEROED(double, STRETCHES *length);
    if (!start || !sums)
        return VIC_OUT_OF_MEMORY(error);
#pragma omp parallel for
    for (size_t stretch = 0; stretch < STRETCHES; stretch++)
        add_rows(data, weights, start, stretch, sums + stretch * length);
    for (const double *own = sums; own < sums + STRETCHES * length; own += length) {
        total->variance += own[start[data->band_count]];
        for (size_t b = 0; b < data->band_count; b++)
            for (size_t c = 0; c < data->bands[b].count; c++) {
                double t = data->bands[b].per_metre[c] * VIC_LIGHT_SPEED / reference - 1;
                double term = own[start[b] + c];
                for (int k = 0; k < MOMENTS; k++, term *= t)
                    total->moments[k] += term;
            }
    }
    return VIC_OK;
}

static vic_status add_facet(vic_measurement *m, vic_held_facet *work, void *context,
                            vic_error *error) {
    totals *all = context;
    const vic_facet *facet = work->facet;
    for (int kind = 0; kind < kind_count(m); kind++) {
        double before = all->kinds[kind].moments[0];
        VIC_TRY(total_facet(facet->data, work->weights[kind], m->optics.reference_frequency,
                            &all->kinds[kind], error));
        if (!facet->pattern)
            continue;
        /* Against the stored weights' sum, so as to stay within a float's range. */
        double share = (all->kinds[kind].moments[0] - before) / m->data->weight_sum;
        vic_facet_give(facet, m->optics.geometry, facet->pattern, (float)share,
                       m->sensitivity[kind].weight);
    }
    all->w_phase_squares += facet->data->weight_sum * facet->w_phase * facet->w_phase;
    return VIC_OK;
}

static vic_status flatten_noise(vic_measurement *m, int kind, double pblimit, vic_error *error) {
    vic_sensitivity *s = &m->sensitivity[kind];
    size_t pixels = vic_pixel_count(m->optics.geometry);
    vic_sum_over_ranks(m->data->ranks, s->weight, pixels);
    vic_multiply(s->weight, pixels, m->data->weight_sum / s->sum);
    float peak = vic_peak(s->weight, pixels);
    if (!(peak > 1e-6))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "no pointing's primary beam reaches the image: check --phasecenter");
    s->primary_beam = VIC_NEW(float, pixels);
    s->gain = VIC_NEW(float, pixels);
    if (!s->primary_beam || !s->gain)
        return VIC_OUT_OF_MEMORY(error);
    /* Both kinds cover the same pixels. */
    const float *limiting = m->sensitivity[VIC_IMAGING_WEIGHTS].primary_beam;
    for (size_t i = 0; i < pixels; i++) {
        float beam = s->primary_beam[i] = sqrtf(s->weight[i] / peak);
        s->gain[i] = limiting[i] > pblimit && beam > 1e-6F ? 1 / beam : 0;
    }
    s->scale /= peak;
    s->variance /= peak;
    return VIC_OK;
}

vic_status vic_survey_weights(vic_measurement *m, double pblimit, vic_error *error) {
    bool is_mosaic = m->optics.gridder == VIC_GRIDDER_MOSAIC;
    for (int kind = 0; is_mosaic && kind < kind_count(m); kind++)
        if (!(m->sensitivity[kind].weight =
                  VIC_NEW_ZEROED(float, vic_pixel_count(m->optics.geometry))))
            return VIC_OUT_OF_MEMORY(error);
    totals all = {0};
    VIC_TRY(vic_sweep(m, add_facet, &all, error));
    for (size_t index = 0; index < m->data->part_count; index++) {
        all.sums.untapered += m->parts[index].sums.untapered;
        all.sums.tapered += m->parts[index].sums.tapered;
    }
    vic_sum_doubles_over_ranks(m->data->ranks, (double *)&all, sizeof all / sizeof(double));
    m->w_phase = sqrt(all.w_phase_squares / m->data->weight_sum);
    if (m->weighter)
        VIC_TRY(vic_check_taper(m->weighter, all.sums, error));

    for (int kind = 0; kind < kind_count(m); kind++) {
        vic_sensitivity *s = &m->sensitivity[kind];
        s->sum = all.kinds[kind].moments[0];
        s->scale = 1 / s->sum;
        s->variance = all.kinds[kind].variance / s->sum / s->sum;
        for (int k = 0; k < MOMENTS; k++)
            s->moments[k] = all.kinds[kind].moments[k] / s->sum;
        if (is_mosaic)
            VIC_TRY(flatten_noise(m, kind, pblimit, error));
    }
    return VIC_OK;
}

void vic_apply_gain(const float *gain, size_t pixels, int planes, float *images) {
    for (float *plane = images; plane < images + planes * pixels; plane += pixels)
#pragma omp parallel for simd
        for (size_t i = 0; i < pixels; i++)
            plane[i] *= gain[i];
}

/* Each facet sees a pixel through b = pattern / primary beam, and the weighted sum of b^2 is the
   same everywhere. So the overlap falls with lag as the weighted sum of b's squared slope. */
typedef struct {
    vic_weight_kind kind;
    double sums[4]; /* of slope_x^2, slope_x slope_y, slope_y^2 and b^2 */
} overlap;

static vic_status add_slopes(vic_measurement *m, vic_held_facet *work, void *context,
                             vic_error *error) {
    (void)error;
    overlap *o = context;
    const vic_facet *facet = work->facet;
    const float *gain = vic_measurement_sensitivity(m, o->kind)->gain;
    double weight = vic_sum(work->weights[o->kind], facet->data->sample_count);
    size_t nx = facet->window.geometry.nx, stride = m->optics.geometry.nx;
    for (size_t y = 0; y + 1 < (size_t)facet->window.geometry.ny; y += 2)
        for (size_t x = 0; x + 1 < nx; x += 2) {
            const float *p = facet->pattern + y * nx + x;
            const float *g = gain + (y + facet->window.y) * stride + x + facet->window.x;
            if (g[0] == 0 || g[1] == 0 || g[stride] == 0)
                continue;
            double b = p[0] * g[0], dx = p[1] * g[1] - b, dy = p[nx] * g[stride] - b;
            const double terms[] = {dx * dx, dx * dy, dy * dy, b * b};
            for (int k = 0; k < 4; k++)
                o->sums[k] += weight * terms[k] / (g[0] * g[0]);
        }
    return VIC_OK;
}

vic_status vic_taper_psfs(vic_measurement *m, vic_weight_kind kind, int count, float *psfs,
                          vic_error *error) {
    overlap o = {.kind = kind};
    VIC_TRY(vic_sweep(m, add_slopes, &o, error));
    vic_sum_doubles_over_ranks(m->data->ranks, o.sums, VIC_COUNT(o.sums));
    if (!(o.sums[3] > 0))
        return VIC_OK;
    vic_geometry g = vic_doubled(m->optics.geometry);
#pragma omp parallel for
    for (int y = 0; y < g.ny; y++)
        for (int x = 0; x < g.nx; x++) {
            double dx = x - 0.5 * g.nx, dy = y - 0.5 * g.ny;
            double square =
                (o.sums[0] * dx * dx + 2 * o.sums[1] * dx * dy + o.sums[2] * dy * dy) / o.sums[3];
            float taper = square < 60 ? expf((float)(-square / 2)) : 0;
            for (size_t k = 0; k < (size_t)count; k++)
                psfs[(k * g.ny + y) * g.nx + x] *= taper;
        }
    return VIC_OK;
}
