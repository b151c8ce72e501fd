#include "measure/weights.h"

#include <stdlib.h>
#include <string.h>

#include "measure/density.h"

enum {
    STRETCHES = 64 /* ranges of rows, each summed on its own whatever the thread count */
};

/* Gives each sample its weight over `base + slope * density`. */
typedef struct {
    double l, m; /* of its pointing */
    float *density;
    double base, slope;
} density_rule;

struct vic_weighter {
    vic_uv_cells grid;
    vic_weighting weighting;
    double major[2], minor[2]; /* the taper is exp(-(major . uv)^2 - (minor . uv)^2) */
    size_t rule_count;         /* none, one, or one for each pointing */
    density_rule rules[];
};

/* Over the band, a baseline would spread its weight along this many cells. */
static double spread_over_band(const vic_weighter *weighter, const vic_row *row, double per_metre) {
    vic_geometry g = weighter->grid.geometry;
    double cells = weighter->weighting.fractional_bandwidth * per_metre *
                   hypot(row->uvw[0] * g.nx * g.cell_x, row->uvw[1] * g.ny * g.cell_y);
    return cells < 1 ? (4 - cells) / (4 - 2 * cells) : cells + 0.5;
}

static void divide_by_density(const vic_weighter *weighter, const density_rule *rule,
                              const vic_row *row, const vic_channels *band, float *weight) {
    bool spreads = weighter->weighting.scheme == VIC_BRIGGS_BANDWIDTH_TAPER;
    for (size_t start = 0; start < band->count; start += VIC_LOCATED_CHANNELS) {
        int cell[VIC_LOCATED_CHANNELS],
            count = (int)VIC_MIN(VIC_LOCATED_CHANNELS, band->count - start);
        vic_locate_cells(weighter->grid, row, band->per_metre + start, count, cell);
        for (int i = 0; i < count; i++) {
            float *own = &weight[start + i];
            /* A channel that was regridded may have strayed into an empty cell. */
            double density = VIC_MAX(rule->density[cell[i]], *own);
            if (spreads)
                density /= spread_over_band(weighter, row, band->per_metre[start + i]);
            *own = *own > 0 ? (float)(*own / (rule->base + rule->slope * density)) : 0;
        }
    }
}

static double sum_of(const float *weight, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += weight[i];
    return sum;
}

static void weigh_row(const vic_weighter *weighter, const density_rule *rule,
                      const vic_visibilities *part, const vic_row *row, float *all_weights,
                      vic_weight_sums *sums) {
    const vic_channels *band = &part->bands[row->band];
    float *weight = all_weights + row->first;
    memcpy(weight, part->weight + row->first, band->count * sizeof *weight);
    if (rule)
        divide_by_density(weighter, rule, row, band, weight);
    for (size_t i = 0; weighter->weighting.scheme == VIC_RADIAL && i < band->count; i++)
        weight[i] *= (float)(hypot(row->uvw[0], row->uvw[1]) * band->per_metre[i]);
    double sum = sum_of(weight, band->count);
    sums->untapered += sum;

    double along = weighter->major[0] * row->uvw[0] + weighter->major[1] * row->uvw[1];
    double across = weighter->minor[0] * row->uvw[0] + weighter->minor[1] * row->uvw[1];
    double rate = along * along + across * across;
    if (rate > 0) {
        for (size_t i = 0; i < band->count; i++) {
            /* Denormal weights would slow the gridder down, and add nothing. */
            float exponent = (float)(rate * band->per_metre[i] * band->per_metre[i]);
            weight[i] *= exponent < 40 ? expf(-exponent) : 0;
        }
        sum = sum_of(weight, band->count);
    }
    sums->tapered += sum;
}

static const density_rule *rule_for(const vic_weighter *weighter, const vic_dataset_pointing *at) {
    const density_rule *best = weighter->rule_count ? weighter->rules : NULL;
    for (size_t i = 1; i < weighter->rule_count; i++) {
        const density_rule *rule = &weighter->rules[i];
        if (hypot(rule->l - at->l, rule->m - at->m) < hypot(best->l - at->l, best->m - at->m))
            best = rule;
    }
    return best;
}

vic_weight_sums vic_weigh(const vic_weighter *weighter, const vic_visibilities *part,
                          const vic_dataset_pointing *pointing, float *weight) {
    const density_rule *rule = rule_for(weighter, pointing);
    size_t rows = part->row_count;
    vic_weight_sums stretches[STRETCHES], total = {0};
#pragma omp parallel for schedule(dynamic)
    for (size_t k = 0; k < STRETCHES; k++) {
        vic_weight_sums sums = {0};
        for (size_t row = rows * k / STRETCHES; row < rows * (k + 1) / STRETCHES; row++)
            weigh_row(weighter, rule, part, &part->rows[row], weight, &sums);
        stretches[k] = sums;
    }
    for (size_t k = 0; k < STRETCHES; k++) {
        total.untapered += stretches[k].untapered;
        total.tapered += stretches[k].tapered;
    }
    return total;
}

static void set_taper(vic_weighter *weighter, vic_beam taper) {
    double per_width = M_SQRT2 * M_PI / VIC_FWHM_PER_SIGMA;
    double major = per_width * taper.major, minor = per_width * taper.minor;
    double east = sin(taper.angle), north = cos(taper.angle);
    weighter->major[0] = major * east;
    weighter->major[1] = major * north;
    weighter->minor[0] = minor * north;
    weighter->minor[1] = -minor * east;
}

static bool is_briggs(vic_weighting weighting) {
    return weighting.scheme == VIC_BRIGGS || weighting.scheme == VIC_BRIGGS_BANDWIDTH_TAPER;
}

static vic_status make_rule(const vic_weighter *weighter, const vic_dataset *data,
                            const vic_dataset_pointing *pointing, density_rule *rule,
                            vic_error *error) {
    vic_weighting weighting = weighter->weighting;
    *rule = (density_rule){.l = pointing ? pointing->l : 0,
                           .m = pointing ? pointing->m : 0,
                           .density = VIC_NEW(float, vic_density_cells(weighter->grid.geometry)),
                                              .slope = 1};
    if (!rule->density)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_count_density(data, pointing, weighter->grid, weighting.box, rule->density, error));
    if (is_briggs(weighting)) {
        rule->base = 1;
        rule->slope = pow(5 * pow(10, -weighting.robust), 2) /
                      vic_typical_density(rule->density, weighter->grid);
    }
    return VIC_OK;
}

vic_status vic_weighter_create(const vic_dataset *data, vic_geometry geometry,
                               vic_weighting weighting, vic_weighter **weighter, vic_error *error) {
    if (is_briggs(weighting) && !(fabs(weighting.robust) <= 2))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "robust must be from -2 to 2, not %g",
                        weighting.robust);
    size_t rules = weighting.per_pointing ? data->pointing_count : 1;
    if (weighting.scheme == VIC_NATURAL || weighting.scheme == VIC_RADIAL)
        rules = 0;
    VIC_AUTO_PTR(vic_weighter)
    made = vic_alloc_zeroed(1, sizeof *made + rules * sizeof *made->rules);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    made->grid = (vic_uv_cells){geometry, weighting.centres_cells};
    made->weighting = weighting;
    made->rule_count = rules;
    set_taper(made, weighting.taper);
    for (size_t i = 0; i < rules; i++)
        VIC_TRY(
            make_rule(made, data, rules > 1 ? &data->pointings[i] : NULL, &made->rules[i], error));
    *weighter = vic_steal(&made);
    return VIC_OK;
}

void vic_weighter_free(vic_weighter *weighter) {
    for (size_t i = 0; weighter && i < weighter->rule_count; i++)
        free(weighter->rules[i].density);
    free(weighter);
}

vic_status vic_check_taper(const vic_weighter *weighter, vic_weight_sums sums, vic_error *error) {
    vic_beam taper = weighter->weighting.taper;
    if (sums.tapered > 1e-12 * sums.untapered)
        return VIC_OK;
    return VIC_FAIL(error, VIC_BAD_PARAMETER,
                    "the uv taper leaves no data: every baseline resolves out a Gaussian of "
                    "%.3g x %.3g arcsec",
                    taper.major / VIC_ARCSEC, taper.minor / VIC_ARCSEC);
}
