#include "measure/weights.h"

#include <string.h>

enum {
    PARTS = 64,    /* ranges of rows, each summed on its own whatever the thread count */
    STRETCH = 256, /* channels located at a time */
};

/* The sum of the weights in each uv cell of the image, counting (u, v) and (-u, -v). Only u >= 0
   is stored. Sums are in integers, which threads can add in any order. */
typedef struct {
    vic_geometry geometry;
    double unit; /* the weight that counts 1 */
    int64_t *cells;
} density_grid;

/* Gives each sample its weight over `base + slope * density`, times the taper. */
typedef struct {
    const density_grid *density; /* NULL for natural weights */
    double base, slope;
    double major[2], minor[2]; /* the taper is exp(-(major . uv)^2 - (minor . uv)^2) */
} weighting_rule;

typedef struct {
    double untapered, tapered;
} weight_sums;

/* The nearest cell, from -length / 2 to length / 2. Beyond Nyquist it is that of the alias. */
static inline int nearest_cell(double turns_per_pixel, int length) {
    const double rounder = 0x1.8p52;
    double alias = turns_per_pixel - ((turns_per_pixel + rounder) - rounder);
    /* The sum's low bits are the rounded product. Unlike a cast, reading them is always defined. */
    int cell = (int32_t)(union {
                   double real;
                   uint64_t bits;
               }){alias * length + rounder}
                   .bits;
    return VIC_CLAMP(cell, -length / 2, length / 2);
}

static void locate(vic_geometry geometry, const vic_row *row, const double *per_metre, int count,
                   int *cell) {
    double u = row->uvw[0] * geometry.cell_x, v = row->uvw[1] * geometry.cell_y;
    int nx = geometry.nx, ny = geometry.ny;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        int x = nearest_cell(u * per_metre[i], nx), y = nearest_cell(v * per_metre[i], ny);
        y = x < 0 ? -y : y;
        cell[i] = (x < 0 ? -x : x) * ny + (y < 0 ? y + ny : y);
    }
}

static void count_row(const density_grid *density, const vic_visibilities *visibilities,
                      const vic_row *row) {
    const vic_channels *band = &visibilities->bands[row->band];
    double per_unit = 1 / density->unit;
    for (size_t start = 0; start < band->count; start += STRETCH) {
        const float *weight = visibilities->weight + row->first + start;
        int cell[STRETCH], count = (int)VIC_MIN(STRETCH, band->count - start);
        locate(density->geometry, row, band->per_metre + start, count, cell);
        for (int i = 0; i < count;) {
            int here = cell[i];
            double sum = 0;
            for (; i < count && cell[i] == here; i++)
                sum += weight[i];
            int64_t units = (int64_t)(sum * per_unit) + (sum > 0);
#pragma omp atomic
            density->cells[here] += units;
        }
    }
}

/* The columns u = 0 and u = Nyquist are their own mirror images. */
static void add_mirror_image(int64_t *column, int ny) {
    for (int y = 0; y <= ny / 2; y++)
        column[y] = column[(ny - y) % ny] = column[y] + column[(ny - y) % ny];
}

static void count_density(const density_grid *density, const vic_visibilities *visibilities) {
    int nx = density->geometry.nx, ny = density->geometry.ny;
#pragma omp parallel for
    for (size_t row = 0; row < visibilities->row_count; row++)
        count_row(density, visibilities, &visibilities->rows[row]);
    add_mirror_image(density->cells, ny);
    add_mirror_image(density->cells + (size_t)(nx / 2) * ny, ny);
}

/* sum W^2 / sum W over the whole plane, in the grid's units. */
static double typical_density(const density_grid *density) {
    int nx = density->geometry.nx, ny = density->geometry.ny;
    double sum = 0, sum_of_squares = 0;
    for (int x = 0; x <= nx / 2; x++) {
        const int64_t *column = density->cells + (size_t)x * ny;
        double copies = x == 0 || x == nx / 2 ? 1 : 2;
        for (int y = 0; y < ny; y++)
            if (column[y]) {
                sum += copies * (double)column[y];
                sum_of_squares += copies * (double)column[y] * (double)column[y];
            }
    }
    return sum_of_squares / sum;
}

static void divide_by_density(const weighting_rule *rule, const vic_row *row,
                              const vic_channels *band, float *weight) {
    for (size_t start = 0; start < band->count; start += STRETCH) {
        int cell[STRETCH], count = (int)VIC_MIN(STRETCH, band->count - start);
        locate(rule->density->geometry, row, band->per_metre + start, count, cell);
        for (int i = 0; i < count; i++) {
            /* An unusable sample's cell may be empty. */
            double density = (double)VIC_MAX(rule->density->cells[cell[i]], 1);
            weight[start + i] = (float)(weight[start + i] / (rule->base + rule->slope * density));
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

static void weigh_row(const weighting_rule *rule, const vic_visibilities *visibilities,
                      const vic_row *row, float *all_weights, weight_sums *sums) {
    const vic_channels *band = &visibilities->bands[row->band];
    float *weight = all_weights + row->first;
    memcpy(weight, visibilities->weight + row->first, band->count * sizeof *weight);
    if (rule->density)
        divide_by_density(rule, row, band, weight);
    double sum = sum_of(weight, band->count);
    sums->untapered += sum;

    double along = rule->major[0] * row->uvw[0] + rule->major[1] * row->uvw[1];
    double across = rule->minor[0] * row->uvw[0] + rule->minor[1] * row->uvw[1];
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

static weight_sums weigh_rows(const weighting_rule *rule, const vic_visibilities *visibilities,
                              float *weight) {
    size_t rows = visibilities->row_count;
    weight_sums parts[PARTS], total = {0};
#pragma omp parallel for schedule(dynamic)
    for (size_t part = 0; part < PARTS; part++) {
        weight_sums sums = {0};
        for (size_t row = rows * part / PARTS; row < rows * (part + 1) / PARTS; row++)
            weigh_row(rule, visibilities, &visibilities->rows[row], weight, &sums);
        parts[part] = sums;
    }
    for (size_t part = 0; part < PARTS; part++) {
        total.untapered += parts[part].untapered;
        total.tapered += parts[part].tapered;
    }
    return total;
}

static weighting_rule taper_rule(vic_beam taper) {
    double per_width = M_SQRT2 * M_PI / VIC_FWHM_PER_SIGMA;
    double major = per_width * taper.major, minor = per_width * taper.minor;
    double east = sin(taper.angle), north = cos(taper.angle);
    return (weighting_rule){.major = {major * east, major * north},
                            .minor = {minor * north, -minor * east}};
}

vic_status vic_imaging_weights(const vic_visibilities *visibilities, vic_geometry geometry,
                               vic_weighting weighting, float *weight, double *sum,
                               vic_error *error) {
    bool briggs = weighting.scheme == VIC_BRIGGS;
    if (briggs && !(fabs(weighting.robust) <= 2))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "robust must be from -2 to 2, not %g",
                        weighting.robust);
    weighting_rule rule = taper_rule(weighting.taper);
    VIC_AUTO int64_t *cells = NULL;
    density_grid density = {geometry, visibilities->weight_sum * 0x1p-60, NULL};
    if (weighting.scheme != VIC_NATURAL) {
        cells = VIC_NEW_ZEROED(int64_t, (size_t)(geometry.nx / 2 + 1) * geometry.ny);
        if (!cells)
            return VIC_OUT_OF_MEMORY(error);
        density.cells = cells;
        count_density(&density, visibilities);
        rule.density = &density;
        rule.base = briggs ? 1 : 0;
        rule.slope = briggs ? pow(5 * pow(10, -weighting.robust), 2) / typical_density(&density)
                            : density.unit;
    }
    weight_sums sums = weigh_rows(&rule, visibilities, weight);
    if (!(sums.tapered > 1e-12 * sums.untapered))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the uv taper leaves no data: every baseline resolves out a Gaussian of "
                        "%.3g x %.3g arcsec",
                        weighting.taper.major / VIC_ARCSEC, weighting.taper.minor / VIC_ARCSEC);
    *sum = sums.tapered;
    return VIC_OK;
}
