#include "imager/vetting.h"

#include "calibrate/noise.h"
#include "calibrate/phase_check.h"

enum {
    MOST_PARTS = 6
};

vic_status vic_dataset_variance_scale(const vic_dataset *data, double *scale, vic_error *error) {
    size_t count = VIC_MIN(data->part_count, MOST_PARTS);
    double sums[2] = {0, 0};
    for (size_t k = 0; k < count; k++) {
        const vic_visibilities *part;
        VIC_TRY(vic_dataset_part(data, (2 * k + 1) * data->part_count / (2 * count), &part, error));
        VIC_TRY(vic_variance_scale(part, scale, error));
        sums[0] += part->weight_sum * *scale;
        sums[1] += part->weight_sum;
    }
    vic_sum_doubles_over_ranks(data->ranks, sums, 2);
    *scale = sums[0] / sums[1];
    return VIC_OK;
}

vic_status vic_dataset_check_phases(const vic_dataset *data, double variance_scale,
                                    vic_error *error) {
    size_t largest = 0;
    for (size_t index = 1; index < data->part_count; index++)
        if (data->parts[index].sample_count > data->parts[largest].sample_count)
            largest = index;
    const vic_visibilities *part;
    VIC_TRY(vic_dataset_part(data, largest, &part, error));
    return vic_check_phases(part, variance_scale, error);
}
