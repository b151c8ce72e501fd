#include "mask/background.h"

#include "base/numbers.h"
#include "base/statistics.h"

enum {
    SAMPLES = 1 << 15
};

vic_background vic_measure_background(const float *values, const uint8_t *counts, size_t count) {
    float sample[SAMPLES];
    /* An odd stride does not keep to the same columns of an image. */
    size_t stride = VIC_CEIL_DIV(count, SAMPLES) | 1, taken = 0;
    for (size_t i = 0; i < count; i += stride)
        if (!counts || counts[i])
            sample[taken++] = values[i];
    if (!taken)
        return (vic_background){0};
    double sigma = vic_robust_sigma(sample, taken);
    return (vic_background){vic_quantile(sample, taken, 0.5), sigma};
}
