/* Cells too coarse for the longest baselines, which see where in its pixel a source lies. */
#include "repair/remedies.h"
#include "repair/rewrite.h"

/* In cycles a pixel. Near the limit of a half, a point between pixels already needs a wide model.
 */
#define TOO_LONG 0.45
#define KEPT 0.35
/* Shares of the weight: aliases with less do no harm, and what is kept must have as much. */
#define LEAST_SHARE 0.02
/* Their residual has this much more power than that of the rest, unless the fault lies elsewhere.
 */
#define LEAST_EXCESS 1.5

typedef struct {
    double count, weight, power;
} tally;

typedef struct {
    vic_geometry geometry;
    tally kept, aliased;
} census;

static void drop(void *context, vic_visibilities *part, const vic_complex *model) {
    census *c = context;
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        const vic_channels *band = &part->bands[row->band];
        double length = hypot(row->uvw[0] * c->geometry.cell_x, row->uvw[1] * c->geometry.cell_y);
        for (size_t channel = 0, i = row->first; channel < band->count; channel++, i++) {
            double cycles = length * band->per_metre[channel], weight = part->weight[i];
            tally *own = cycles > KEPT ? &c->aliased : &c->kept;
            own->count += weight > 0;
            own->weight += weight;
            own->power += weight * vic_squared_distance(part->value[i], model[i]);
            if (cycles > KEPT)
                part->weight[i] = 0;
        }
    }
}

vic_status vic_drop_aliases(const vic_misfit *misfit, vic_dataset **repaired, vic_error *error) {
    const vic_dataset *data = misfit->data;
    census c = {.geometry = misfit->settings->geometry};
    if (misfit->longest_baseline * fmax(c.geometry.cell_x, c.geometry.cell_y) <= TOO_LONG)
        return VIC_OK;
    VIC_AUTO_PTR(vic_dataset) kept = NULL;
    VIC_TRY(vic_rewrite(data, &misfit->sky, drop, &c, &kept, error));
    vic_sum_doubles_over_ranks(data->ranks, (double *)&c.kept, 3);
    vic_sum_doubles_over_ranks(data->ranks, (double *)&c.aliased, 3);
    if (!kept || fmin(c.aliased.weight, c.kept.weight) < LEAST_SHARE * data->weight_sum ||
        c.aliased.power / c.aliased.count < LEAST_EXCESS * c.kept.power / c.kept.count)
        return VIC_OK;
    vic_note(misfit->progress,
             "the cells are too coarse for the longest baselines, so %.0f%% of the weight was left "
             "out and the beam is wider; cells %.1f times finer would hold it all",
             100 * (1 - kept->weight_sum / data->weight_sum),
             misfit->longest_baseline * fmax(c.geometry.cell_x, c.geometry.cell_y) / KEPT);
    *repaired = vic_steal(&kept);
    return VIC_OK;
}
