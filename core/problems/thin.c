#include "problems/thin.h"

#include "simulate/dice.h"

static void append(vic_visibilities *to, const vic_visibilities *from, vic_row row,
                   size_t channel) {
    size_t sample = row.first + channel, count = to->row_count;
    for (int axis = 0; axis < 3; axis++)
        row.uvw[axis] *= from->bands[row.band].per_metre[channel];
    row.first = count;
    row.band = 0;
    to->rows[count] = row;
    to->value[count] = from->value[sample];
    to->weight[count] = from->weight[sample];
    to->weight_sum += from->weight[sample];
    to->row_count = to->sample_count = to->usable_count = count + 1;
}

vic_visibilities *vic_thin_visibilities(const vic_visibilities *data, size_t most) {
    size_t left = data->usable_count, wanted = VIC_MIN(most, left);
    VIC_AUTO_PTR(vic_visibilities) thin = VIC_NEW_ZEROED(vic_visibilities, 1);
    if (!thin || !(thin->bands = VIC_NEW(vic_channels, 1)))
        return NULL;
    thin->provenance = data->provenance;
    thin->band_count = 1;
    *thin->bands = (vic_channels){1, VIC_NEW(double, 1)};
    thin->rows = VIC_NEW(vic_row, wanted);
    thin->value = VIC_NEW(vic_complex, wanted);
    thin->weight = VIC_NEW(float, wanted);
    if (!thin->bands->per_metre || !thin->rows || !thin->value || !thin->weight)
        return NULL;
    *thin->bands->per_metre = 1;
    /* A stride could keep to the same baselines or channels. */
    vic_dice dice = {0};
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++)
        for (size_t c = 0; c < data->bands[row->band].count; c++)
            if (data->weight[row->first + c] > 0 &&
                vic_pick(&dice, left--) < wanted - thin->row_count)
                append(thin, data, *row, c);
    return vic_steal(&thin);
}
