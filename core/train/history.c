#include "train/history.h"

#include "base/numbers.h"

static void add_pairs(float *values) {
    for (int k = 0; k < VIC_HISTORY_POINTS; k++)
        values[k] = k < VIC_HISTORY_POINTS / 2 ? values[2 * k] + values[2 * k + 1] : 0;
}

void vic_history_add(vic_history *history, float loss, double hopeless) {
    if (history->steps >> history->doublings == VIC_HISTORY_POINTS) {
        add_pairs(history->points.sum);
        add_pairs(history->points.count);
        history->doublings++;
    }
    uint64_t point = history->steps++ >> history->doublings;
    history->failures = history->failures << 1 | !(loss < hopeless);
    if (isfinite(history->points.sum[point] + loss)) {
        history->points.sum[point] += loss;
        history->points.count[point]++;
    }
}

void vic_history_add_validation(vic_history *history, double loss) {
    float *steps = history->points.validation_step, *losses = history->points.validation_loss;
    if (history->validation_count == VIC_HISTORY_POINTS) {
        history->validation_count /= 2;
        for (int k = 0; k < history->validation_count; k++) {
            steps[k] = steps[2 * k];
            losses[k] = losses[2 * k];
        }
    }
    steps[history->validation_count] = (float)history->steps;
    losses[history->validation_count++] = (float)loss;
}

bool vic_history_has_diverged(const vic_history *history) {
    return 2 * __builtin_popcount(history->failures) > (int)VIC_CLAMP(history->steps, 2, 32);
}

double vic_history_mean(const vic_history *history, uint64_t first, uint64_t end) {
    double sum = 0, count = 0;
    end = VIC_MIN(end, history->steps);
    for (uint64_t k = first >> history->doublings; k << history->doublings < end; k++) {
        sum += history->points.sum[k];
        count += history->points.count[k];
    }
    return count ? sum / count : NAN;
}
