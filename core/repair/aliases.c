/* Cells too coarse for the longest baselines, which see where in its pixel a source lies. */
#include "repair/remedies.h"
#include "repair/rewrite.h"

/* In cycles a pixel. Nearer to the limit of a half, a point between pixels needs a wide model. */
#define NYQUIST 0.5
#define KEPT 0.35
/* Shares of the weight: aliases with less do no harm, and what is kept must have as much. */
#define LEAST_SHARE 0.02

typedef struct {
    vic_geometry geometry;
    double aliased; /* weight */
} census;

static void drop(void *context, vic_visibilities *part, const vic_complex *model) {
    (void)model;
    census *c = context;
    for (const vic_row *row = part->rows; row < part->rows + part->row_count; row++) {
        const vic_channels *band = &part->bands[row->band];
        double length = hypot(row->uvw[0] * c->geometry.cell_x, row->uvw[1] * c->geometry.cell_y);
        float *weight = part->weight + row->first;
        for (size_t channel = 0; channel < band->count; channel++) {
            double cycles = length * band->per_metre[channel];
            c->aliased += cycles > NYQUIST ? weight[channel] : 0;
            weight[channel] = cycles > KEPT ? 0 : weight[channel];
        }
    }
}

vic_status vic_drop_aliases(const vic_misfit *misfit, vic_dataset **repaired, vic_error *error) {
    const vic_dataset *data = misfit->data;
    census c = {.geometry = misfit->settings->geometry};
    if (misfit->longest_baseline * fmax(c.geometry.cell_x, c.geometry.cell_y) <= NYQUIST)
        return VIC_OK;
    VIC_AUTO_PTR(vic_dataset) kept = NULL;
    VIC_TRY(vic_rewrite(data, NULL, drop, &c, &kept, error));
    vic_sum_doubles_over_ranks(data->ranks, &c.aliased, 1);
    if (!kept || fmin(c.aliased, kept->weight_sum) < LEAST_SHARE * data->weight_sum)
        return VIC_OK;
    vic_note(misfit->progress,
             "the cells are too coarse for the longest baselines, so %.0f%% of the weight was left "
             "out and the beam is wider; cells %.1f times finer would hold it all",
             100 * (1 - kept->weight_sum / data->weight_sum),
             misfit->longest_baseline * fmax(c.geometry.cell_x, c.geometry.cell_y) / KEPT);
    *repaired = vic_steal(&kept);
    return VIC_OK;
}
