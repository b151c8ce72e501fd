/* Cutting a part of a dataset into facets. */
#include <stdlib.h>

#include "base/phasor.h"
#include "imager/facet.h"
#include "measure/coverage.h"
#include "measure/gridder/design.h"

/* Channels within this fraction of each other in frequency share a primary beam. */
#define SLICE_WIDTH 0.04

/* Of the reach of a primary beam, about where it is at a half. */
#define HALF_POWER 0.23

enum {
    MOST_SLICES = 32,
    LEAST_WINDOW = 16,
};

/* Even steps in the logarithm of frequency. */
typedef struct {
    double lowest, step; /* of log(per_metre) */
    int count;
} slicing;

static slicing plan_slices(const vic_visibilities *part) {
    double lowest = INFINITY, highest = 0;
    vic_cover_channels(part, &lowest, &highest);
    double span = fmax(log(highest / lowest), 1e-9);
    int count = (int)fmin(ceil(span / SLICE_WIDTH), MOST_SLICES);
    return (slicing){log(lowest / VIC_LIGHT_SPEED), span / count, count};
}

/* Neighbouring channels of a band. */
typedef struct {
    size_t first, count;
} channel_range;

static channel_range channels_in(const vic_channels *band, slicing slices, int slice) {
    channel_range range = {0, 0};
    int previous = -1;
    bool rises = band->count && band->per_metre[0] <= band->per_metre[band->count - 1];
    for (size_t c = 0; c < band->count; c++) {
        int own = (int)((log(band->per_metre[c]) - slices.lowest) / slices.step);
        own = VIC_CLAMP(own, 0, slices.count - 1);
        /* A channel that is out of order stays with its neighbours. */
        previous = !c ? own : rises ? VIC_MAX(own, previous) : VIC_MIN(own, previous);
        if (previous == slice && range.count++ == 0)
            range.first = c;
    }
    return range;
}

static bool make_room(const vic_visibilities *part, const channel_range *ranges, vic_facet *facet) {
    vic_visibilities *cut = facet->cut = VIC_NEW_ZEROED(vic_visibilities, 1);
    if (!cut || !(cut->bands = VIC_NEW_ZEROED(vic_channels, part->band_count)))
        return false;
    facet->data = cut;
    cut->provenance = part->provenance;
    cut->band_count = part->band_count;
    for (size_t b = 0; b < part->band_count; b++) {
        vic_channels *band = &cut->bands[b];
        if (!(band->per_metre = VIC_NEW(double, ranges[b].count)))
            return false;
        for (; band->count < ranges[b].count; band->count++)
            band->per_metre[band->count] = part->bands[b].per_metre[ranges[b].first + band->count];
    }
    size_t rows = 0, samples = 0;
    for (size_t index = 0; index < part->row_count; index++) {
        rows += ranges[part->rows[index].band].count > 0;
        samples += ranges[part->rows[index].band].count;
    }
    cut->rows = VIC_NEW(vic_row, rows);
    cut->value = VIC_NEW(vic_complex, samples);
    cut->weight = VIC_NEW(float, samples);
    facet->origin = VIC_NEW(uint32_t, samples);
    return cut->rows && cut->value && cut->weight && facet->origin;
}

static void copy_channels(const vic_visibilities *part, const channel_range *ranges,
                          vic_facet *facet) {
    vic_visibilities *cut = facet->cut;
    double weighted_per_metre = 0;
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        channel_range range = ranges[row->band];
        if (range.count == 0)
            continue;
        cut->rows[cut->row_count] = *row;
        cut->rows[cut->row_count++].first = (uint32_t)cut->sample_count;
        for (size_t c = 0; c < range.count; c++) {
            size_t from = row->first + range.first + c, to = cut->sample_count++;
            float weight = cut->weight[to] = part->weight[from];
            cut->value[to] = part->value ? part->value[from] : (vic_complex){0, 0};
            facet->origin[to] = (uint32_t)from;
            cut->usable_count += weight > 0;
            cut->weight_sum += weight;
            weighted_per_metre += weight * cut->bands[row->band].per_metre[c];
        }
    }
    cut->provenance.frequency = VIC_LIGHT_SPEED * weighted_per_metre / cut->weight_sum;
}

/* The pixels within `reach` of `middle`, or the nearest few. */
static void cover(double middle, double reach, int side, int *first, int *count) {
    int least = VIC_MIN(LEAST_WINDOW, side);
    int low = (int)VIC_CLAMP(floor(middle - reach), 0, side - least);
    int high = (int)VIC_CLAMP(ceil(middle + reach) + 1, low + least, side);
    *count = VIC_ROUND_UP(high - low, 2);
    *first = VIC_MIN(low, side - *count);
}

static void place_window(const vic_optics *optics, const vic_dataset_pointing *pointing,
                         double reach, vic_facet *facet) {
    vic_geometry g = optics->geometry;
    vic_window w = {g, 0, 0};
    cover(0.5 * g.nx - pointing->l / g.cell_x, reach / g.cell_x, g.nx, &w.x, &w.geometry.nx);
    cover(0.5 * g.ny + pointing->m / g.cell_y, reach / g.cell_y, g.ny, &w.y, &w.geometry.ny);
    double l = (0.5 * (g.nx - w.geometry.nx) - w.x) * g.cell_x;
    double m = (w.y - 0.5 * (g.ny - w.geometry.ny)) * g.cell_y;
    double offset = hypot(l, m);
    double radius = hypot(w.geometry.nx * g.cell_x, w.geometry.ny * g.cell_y) / 2;
    if (offset + radius >= 1)
        return;
    facet->window = w;
    facet->shift[0] = l;
    facet->shift[1] = m;
    facet->shift[2] = vic_n_less_one(offset * offset);
}

static void move_to_window(vic_facet *facet) {
    vic_visibilities *cut = facet->cut;
    const double *shift = facet->shift;
#pragma omp parallel for
    for (size_t index = 0; index < cut->row_count; index++) {
        vic_row *row = &cut->rows[index];
        const vic_channels *band = &cut->bands[row->band];
        double path = row->uvw[0] * shift[0] + row->uvw[1] * shift[1] + row->uvw[2] * shift[2];
        for (size_t c = 0; c < band->count; c++) {
            vic_complex *v = &cut->value[row->first + c];
            *v = vic_turned(*v, -path * band->per_metre[c]);
        }
        /* The part of the w-term that is linear across the window. */
        for (int axis = 0; axis < 2; axis++)
            row->uvw[axis] -= row->uvw[2] * shift[axis] / (1 + shift[2]);
    }
}

static vic_status aim(const vic_optics *optics, const vic_dataset_pointing *pointing,
                      vic_facet *facet, vic_error *error) {
    double frequency = facet->cut->provenance.frequency;
    double reach = vic_primary_beam_reach(&optics->pattern, pointing, frequency);
    vic_coverage coverage = vic_measure_coverage(facet->cut);
    facet->lowest_frequency = INFINITY;
    facet->highest_frequency = 0;
    vic_cover_channels(facet->cut, &facet->lowest_frequency, &facet->highest_frequency);
    place_window(optics, pointing, reach, facet);
    move_to_window(facet);
    vic_dataset_pointing seen = *pointing;
    seen.l -= facet->shift[0];
    seen.m -= facet->shift[1];
    facet->w_phase = M_PI * coverage.w_rms * pow(hypot(seen.l, seen.m) + HALF_POWER * reach, 2);
    facet->pattern = VIC_NEW(float, vic_pixel_count(facet->window.geometry));
    if (!facet->pattern)
        return VIC_OUT_OF_MEMORY(error);
    vic_draw_primary_beam(&optics->pattern, &seen, frequency, facet->window.geometry,
                          facet->pattern);
    return VIC_OK;
}

static void clear_facet(vic_facet *facet) {
    vic_gridder_free(facet->gridder);
    vic_visibilities_free(facet->cut);
    free(facet->origin);
    free(facet->pattern);
}

vic_status vic_facets_create(const vic_optics *optics, const vic_visibilities *part,
                             const vic_dataset_pointing *pointing, vic_facets **facets,
                             vic_error *error) {
    bool is_mosaic = optics->gridder == VIC_GRIDDER_MOSAIC;
    slicing slices = is_mosaic ? plan_slices(part) : (slicing){.count = 1};
    VIC_AUTO_PTR(vic_facets)
    made = vic_alloc_zeroed(1, sizeof *made + slices.count * sizeof *made->items);
    VIC_AUTO channel_range *ranges = VIC_NEW(channel_range, part->band_count);
    if (!made || !ranges)
        return VIC_OUT_OF_MEMORY(error);
    for (int slice = 0; slice < slices.count; slice++) {
        vic_facet *facet = &made->items[made->count++];
        *facet = (vic_facet){.data = part, .window.geometry = optics->geometry};
        if (!is_mosaic)
            break;
        VIC_TRY(vic_check_primary_beam(&optics->pattern, pointing, error));
        for (size_t b = 0; b < part->band_count; b++)
            ranges[b] = channels_in(&part->bands[b], slices, slice);
        if (!make_room(part, ranges, facet))
            return VIC_OUT_OF_MEMORY(error);
        copy_channels(part, ranges, facet);
        if (facet->cut->usable_count)
            VIC_TRY(aim(optics, pointing, facet, error));
        else
            clear_facet(&made->items[--made->count]);
    }
    *facets = vic_steal(&made);
    return VIC_OK;
}

void vic_facets_free(vic_facets *facets) {
    for (size_t i = 0; facets && i < facets->count; i++)
        clear_facet(&facets->items[i]);
    free(facets);
}
