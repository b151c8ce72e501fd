#include "measure/coverage.h"

#include "base/fft.h"

enum {
    LEAST_SIDE = 128,
    MOST_SIDE = 2048,
    PIXELS_PER_FRINGE = 4,
    FINE_PIXELS_PER_FRINGE = 8,
    BINS_PER_OCTAVE = 16,
    LEAST_OCTAVE = -8,
    BINS = 48 * BINS_PER_OCTAVE, /* of baseline length, up to 1e12 wavelengths */
};

static const double SHORT_QUANTILE = 0.05;
/* The field to image, in units of wavelength / dish: out to about a quarter of the peak response.
 */
static const double PRIMARY_BEAM = 1.5;
/* Or in fringes of a short baseline. */
static const double SHORT_FRINGES = 4;
/* An array this many dishes long does VLBI: smearing leaves it only a speck of its primary beam. */
static const double VLBI_LENGTH = 5000;
/* In wavelengths: it tells VLBI from a small array whose dishes are unknown. */
static const double VLBI_BASELINE = 1e7;

/* Of a row's usable samples, with f for their wavelengths per metre. */
typedef struct {
    size_t count;
    double least_f, most_f;
    double weight, weighted_f_squared;
} row_summary;

static row_summary summarise(const vic_visibilities *visibilities, const vic_row *row) {
    const vic_channels *band = &visibilities->bands[row->band];
    const float *weight = visibilities->weight + row->first;
    row_summary summary = {.least_f = INFINITY};
    for (size_t channel = 0; channel < band->count; channel++) {
        double f = band->per_metre[channel];
        if (!(weight[channel] > 0))
            continue;
        summary.count++;
        summary.least_f = VIC_MIN(summary.least_f, f);
        summary.most_f = VIC_MAX(summary.most_f, f);
        summary.weight += weight[channel];
        summary.weighted_f_squared += weight[channel] * f * f;
    }
    return summary;
}

static int bin_of(double length) {
    double bin = (log2f((float)length) - LEAST_OCTAVE) * BINS_PER_OCTAVE;
    return (int)VIC_CLAMP(bin, 0, BINS - 1);
}

/* Baselines too short to resolve even the largest field, as within an EHT site, do not count. */
static double short_baseline(const double *histogram, double longest) {
    int bin = bin_of(longest * PIXELS_PER_FRINGE / MOST_SIDE);
    double total = 0;
    for (int i = bin; i < BINS; i++)
        total += histogram[i];
    for (double below = histogram[bin]; below < SHORT_QUANTILE * total;)
        below += histogram[++bin];
    return exp2((bin + 0.5) / BINS_PER_OCTAVE + LEAST_OCTAVE);
}

/* All doubles, so that ranks can add them up as an array. */
typedef struct {
    double histogram[BINS], weight, weighted_w_squared;
} coverage_sums;

static void add_part(const vic_visibilities *visibilities, vic_coverage *coverage,
                     coverage_sums *sums) {
    for (size_t index = 0; index < visibilities->row_count; index++) {
        const double *uvw = visibilities->rows[index].uvw;
        row_summary row = summarise(visibilities, &visibilities->rows[index]);
        if (row.count == 0)
            continue;
        double metres = sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1]);
        coverage->shortest = VIC_MIN(coverage->shortest, metres * row.least_f);
        coverage->longest = VIC_MAX(coverage->longest, metres * row.most_f);
        coverage->w_largest = VIC_MAX(coverage->w_largest, fabs(uvw[2]) * row.most_f);
        sums->histogram[bin_of(metres * (row.least_f + row.most_f) / 2)] += (double)row.count;
        sums->weight += row.weight;
        sums->weighted_w_squared += uvw[2] * uvw[2] * row.weighted_f_squared;
    }
}

static vic_coverage conclude(vic_coverage coverage, const coverage_sums *sums) {
    if (sums->weight == 0)
        return (vic_coverage){0};
    double low = short_baseline(sums->histogram, coverage.longest);
    coverage.short_baseline = VIC_CLAMP(low, coverage.shortest, coverage.longest);
    coverage.w_rms = sqrt(sums->weighted_w_squared / sums->weight);
    return coverage;
}

vic_coverage vic_measure_coverage(const vic_visibilities *visibilities) {
    vic_coverage coverage = {.shortest = INFINITY};
    coverage_sums sums = {0};
    add_part(visibilities, &coverage, &sums);
    return conclude(coverage, &sums);
}

static vic_status share_extremes(vic_ranks ranks, vic_coverage *coverage, vic_error *error) {
    VIC_AUTO vic_coverage *all = VIC_NEW_ZEROED(vic_coverage, ranks.count);
    if (!all)
        return VIC_OUT_OF_MEMORY(error);
    all[ranks.rank] = *coverage;
    vic_sum_doubles_over_ranks(ranks, (double *)all, ranks.count * sizeof *all / sizeof(double));
    for (int rank = 0; rank < ranks.count; rank++) {
        coverage->shortest = fmin(coverage->shortest, all[rank].shortest);
        coverage->longest = fmax(coverage->longest, all[rank].longest);
        coverage->w_largest = fmax(coverage->w_largest, all[rank].w_largest);
    }
    return VIC_OK;
}

vic_status vic_dataset_coverage(const vic_dataset *data, vic_coverage *coverage, vic_error *error) {
    *coverage = (vic_coverage){.shortest = INFINITY};
    coverage_sums sums = {0};
    for (size_t index = 0; index < data->part_count; index++) {
        const vic_visibilities *part;
        VIC_TRY(vic_dataset_part(data, index, &part, error));
        add_part(part, coverage, &sums);
    }
    if (data->ranks.count > 1)
        VIC_TRY(share_extremes(data->ranks, coverage, error));
    vic_sum_doubles_over_ranks(data->ranks, (double *)&sums, sizeof sums / sizeof(double));
    *coverage = conclude(*coverage, &sums);
    return VIC_OK;
}

/* The angle nearest in ratio that is a round number of arcseconds, and not above `most`. */
static double round_angle(double angle, double most) {
    static const double round_numbers[] = {0.8, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10};
    double wanted = fmin(angle, most);
    double decade = pow(10, floor(log10(wanted / VIC_ARCSEC))) * VIC_ARCSEC;
    double best = round_numbers[0] * decade;
    for (size_t i = 1; i < VIC_COUNT(round_numbers); i++) {
        double candidate = round_numbers[i] * decade;
        if (candidate <= most && fabs(log(candidate / wanted)) < fabs(log(best / wanted)))
            best = candidate;
    }
    return best;
}

/* In wavelengths; 0 if it is unknown, or does not set the field. */
static double limiting_dish(const vic_provenance *provenance, const vic_coverage *coverage) {
    double dish = provenance->dish_diameter * provenance->frequency / VIC_LIGHT_SPEED;
    return coverage->longest < VLBI_LENGTH * dish ? dish : 0;
}

/* A multiple of 16 with a quick transform, whose corners are above the horizon if it can be. */
static int side_for(double field, double cell) {
    int side = LEAST_SIDE;
    while (side < MOST_SIDE && side * cell < field) {
        int next = 2 * vic_fft_good_length(side / 2 + 1);
        if (next * cell > M_SQRT2)
            break;
        side = next;
    }
    return side;
}

vic_status vic_dataset_geometry(const vic_dataset *data, vic_geometry wanted,
                                vic_geometry *geometry, vic_error *error) {
    if (wanted.nx && wanted.ny && wanted.cell_x > 0 && wanted.cell_y > 0) {
        *geometry = wanted;
        return VIC_OK;
    }
    vic_coverage coverage;
    VIC_TRY(vic_dataset_coverage(data, &coverage, error));
    if (!(coverage.longest > 1e-6 && coverage.longest < 1e15))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "cannot choose a cell and size: the longest baseline is %g wavelengths",
                        coverage.longest);
    int side = VIC_MAX(wanted.nx, wanted.ny);
    double dish = limiting_dish(&data->provenance, &coverage);
    double field = dish > 0 ? PRIMARY_BEAM / dish : SHORT_FRINGES / coverage.short_baseline;
    /* A source that so few fringes span, as with the EHT, is imaged well below the beam. */
    bool compact = dish == 0 && coverage.longest > VLBI_BASELINE &&
                   field * coverage.longest * PIXELS_PER_FRINGE < LEAST_SIDE;
    int per_fringe = compact ? FINE_PIXELS_PER_FRINGE : PIXELS_PER_FRINGE;
    double cell =
        round_angle(1 / (per_fringe * coverage.longest), M_SQRT2 / (side ? side : LEAST_SIDE));
    geometry->cell_x = wanted.cell_x > 0 ? wanted.cell_x : cell;
    geometry->cell_y = wanted.cell_y > 0 ? wanted.cell_y : cell;
    double farthest_l = 0, farthest_m = 0;
    for (size_t i = 0; data->pointing_count > 1 && i < data->pointing_count; i++) {
        farthest_l = fmax(farthest_l, fabs(data->pointings[i].l));
        farthest_m = fmax(farthest_m, fabs(data->pointings[i].m));
    }
    geometry->nx = wanted.nx ? wanted.nx : side_for(field + 2 * farthest_l, geometry->cell_x);
    geometry->ny = wanted.ny ? wanted.ny : side_for(field + 2 * farthest_m, geometry->cell_y);
    return VIC_OK;
}

vic_status vic_suggest_geometry(const vic_visibilities *visibilities, vic_geometry wanted,
                                vic_geometry *geometry, vic_error *error) {
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    VIC_TRY(vic_dataset_of(visibilities, &data, error));
    return vic_dataset_geometry(data, wanted, geometry, error);
}
