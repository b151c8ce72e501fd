#include "imager/audit.h"

#include "base/random.h"
#include "base/statistics.h"
#include "imager/sweep.h"

#define HOUR 3600.0
#define SPIKE_SIGMAS 8.0

enum {
    STRETCHES = 16 /* ranges of rows, each summed on its own whatever the thread count */
};

typedef struct {
    double spike_power;
    double variances[2]; /* that the others add to the image, and that the spikes do */
} tally;

static float sign_of(const vic_row *row) {
    vic_random_key baseline = {0, row->antenna1, row->antenna2};
    return vic_random_uniform(baseline, (uint64_t)fmin(fabs(row->time) / HOUR, 1e18)) < 0.5 ? -1
                                                                                            : 1;
}

static void scramble(void *context, const vic_visibilities *data, const vic_complex *residuals,
                     float *weights) {
    tally *t = context;
    double sums[STRETCHES][2];
#pragma omp parallel for
    for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
        double all = 0, spikes = 0;
        const vic_row *end = data->rows + data->row_count * (stretch + 1) / STRETCHES;
        for (const vic_row *row = data->rows + data->row_count * stretch / STRETCHES; row < end;
             row++) {
            float sign = sign_of(row);
#pragma omp simd reduction(+ : all, spikes)
            for (size_t i = row->first; i < row->first + data->bands[row->band].count; i++) {
                double weight = data->weight[i];
                double power = weight * (pow(residuals[i].re, 2) + pow(residuals[i].im, 2));
                all += weight * power;
                spikes += power > t->spike_power ? weight * power : 0;
                weights[i] = sign * data->weight[i];
            }
        }
        sums[stretch][0] = all - spikes;
        sums[stretch][1] = spikes;
    }
    for (size_t stretch = 0; stretch < STRETCHES; stretch++)
        for (int k = 0; k < 2; k++)
            t->variances[k] += sums[stretch][k];
}

vic_status vic_audit_residual(vic_measurement *m, vic_model model, double variance_scale,
                              const uint8_t *observed, vic_audit *audit, vic_error *error) {
    size_t pixels = vic_pixel_count(m->optics.geometry);
    VIC_AUTO float *image = VIC_NEW(float, pixels);
    if (!image)
        return VIC_OUT_OF_MEMORY(error);
    tally t = {.spike_power = SPIKE_SIGMAS * SPIKE_SIGMAS * variance_scale};
    VIC_TRY(vic_reweighted_residual(m, model, (vic_reweighting){scramble, &t}, image, error));
    vic_sum_doubles_over_ranks(m->data->ranks, t.variances, 2);
    *audit = (vic_audit){vic_robust_sigma_within(image, observed, pixels),
                         t.variances[1] / fmax(t.variances[0] + t.variances[1], 1e-300)};
    return VIC_OK;
}
