#include "score/withheld.h"

#include "base/random.h"
#include "visibility/copy.h"

enum {
    STRETCHES = 16
};

static void drop_row(vic_visibilities *data, const vic_row *row) {
    for (size_t i = row->first; i < row->first + data->bands[row->band].count; i++) {
        data->usable_count -= data->weight[i] > 0;
        data->weight_sum -= data->weight[i];
        data->weight[i] = 0;
        data->value[i] = (vic_complex){0, 0};
    }
}

vic_status vic_withhold(const vic_visibilities *data, double share, uint64_t seed,
                        vic_visibilities **kept, vic_visibilities **withheld, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) used = vic_copy_visibilities(data);
    VIC_AUTO_PTR(vic_visibilities) spared = vic_copy_visibilities(data);
    if (!used || !spared)
        return VIC_OUT_OF_MEMORY(error);
    const vic_row *end = data->rows + data->row_count;
    double first = INFINITY, last = -INFINITY;
    for (const vic_row *row = data->rows; row < end; row++) {
        first = fmin(first, row->time);
        last = fmax(last, row->time);
    }
    for (const vic_row *row = data->rows; row < end; row++) {
        int stretch = (int)(STRETCHES * (row->time - first) / (last - first + 1));
        vic_random_key key = {seed, VIC_MIN(row->antenna1, row->antenna2),
                              VIC_MAX(row->antenna1, row->antenna2)};
        double uniform = 0.5 * erfc(vic_random_normal(key, stretch).re * M_SQRT1_2);
        drop_row(uniform < share ? used : spared, row);
    }
    if (!used->usable_count || !spared->usable_count)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "the data have too few baselines and times to withhold %g of them: use --withhold 0",
            share);
    *kept = vic_steal(&used);
    *withheld = vic_steal(&spared);
    return VIC_OK;
}
