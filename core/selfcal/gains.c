#include "selfcal/gains.h"

#include "base/statistics.h"
#include "selfcal/arithmetic.h"
#include "visibility/copy.h"

vic_complex *vic_unit_gains(const vic_timeline *timeline) {
    vic_complex *gains = VIC_NEW(vic_complex, vic_gain_count(timeline));
    for (size_t i = 0; gains && i < vic_gain_count(timeline); i++)
        gains[i] = (vic_complex){1, 0};
    return gains;
}

void vic_multiply_gains(const vic_timeline *timeline, vic_complex *gains, const vic_spans *spans,
                        const vic_complex *factors) {
    size_t width = timeline->band_count * timeline->station_count;
    for (size_t i = 0, span = 0; i < timeline->count; i++) {
        span = spans ? span + (i == spans->first[span + 1]) : i;
        for (size_t k = 0; k < width; k++)
            gains[i * width + k] = vic_times(gains[i * width + k], factors[span * width + k]);
    }
}

vic_status vic_apply_gains(const vic_visibilities *data, const vic_timeline *timeline,
                           const vic_complex *gains, vic_visibilities **calibrated,
                           vic_error *error) {
    vic_visibilities *out = *calibrated = *calibrated ? *calibrated : vic_copy_visibilities(data);
    if (!out)
        return VIC_OUT_OF_MEMORY(error);
#pragma omp parallel for
    for (size_t cell = 0; cell < timeline->count * timeline->band_count; cell++) {
        const vic_complex *own = gains + cell * timeline->station_count;
        for (uint32_t r = timeline->first[cell]; r < timeline->first[cell + 1]; r++) {
            const vic_row *row = &data->rows[timeline->rows[r]];
            vic_complex gain = vic_correlate(own[timeline->station[row->antenna1]],
                                             own[timeline->station[row->antenna2]]);
            float power = vic_power(gain);
            gain = vic_scaled(gain, 1 / power);
            for (size_t i = row->first; i < row->first + data->bands[row->band].count; i++) {
                out->value[i] = vic_correlate(data->value[i], gain);
                out->weight[i] = data->weight[i] * power;
            }
        }
    }
    out->weight_sum = vic_sum(out->weight, out->sample_count);
    return VIC_OK;
}
