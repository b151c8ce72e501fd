#include "selfcal/field.h"

#include <stdlib.h>

#include "selfcal/arithmetic.h"
#include "selfcal/fourier_sum.h"

/* Baselines within a site are this short beside the longest, and this far below all others. */
#define SITE_SHARE 0.01
#define SITE_GAP 5.0

/* In fringes of the longest baseline. */
#define NARROWEST_FIELD 9.0
#define WIDE_FIELD 16.0
#define FINE_CELL 0.2
#define COARSE_CELL 0.33

typedef struct {
    double length, amplitude;
} sample;

static int shorter(const void *a, const void *b) {
    double first = ((const sample *)a)->length, second = ((const sample *)b)->length;
    return (first > second) - (first < second);
}

static size_t count_within_site(const sample *samples, size_t count) {
    size_t within = 0;
    for (size_t k = 1; k < count && samples[k - 1].length < SITE_SHARE * samples[count - 1].length;
         k++)
        if (samples[k].length > SITE_GAP * samples[k - 1].length)
            within = k;
    return within;
}

/* A line through the log amplitude against the squared length, in which a null counts little. */
static void fit_gaussian(const sample *samples, size_t count, vic_search_field *field) {
    double total = 0, x = 0, y = 0, xx = 0, xy = 0, unit = samples[count - 1].length;
    for (const sample *s = samples; s < samples + count; s++) {
        double weight = s->amplitude * s->amplitude, square = pow(s->length / unit, 2);
        double level = s->amplitude > 0 ? log(s->amplitude) : 0;
        total += weight;
        x += weight * square;
        y += weight * level;
        xx += weight * square * square;
        xy += weight * square * level;
    }
    double slope = (total * xy - x * y) / (total * xx - x * x);
    double width = slope < 0 ? sqrt(-4 * M_LN2 * slope) / (M_PI * unit) : 0;
    field->width = VIC_CLAMP(width, 1 / field->longest, field->side * field->cell / 3);
    slope = -pow(M_PI * unit * field->width, 2) / (4 * M_LN2);
    field->flux = total > 0 ? exp((y - fmax(slope * x, -1.5 * total)) / total) : 0;
}

static void lay_out(const sample *samples, size_t count, vic_search_field *field) {
    double fringes = fmax(1.25 * field->longest / samples[count / 20].length, NARROWEST_FIELD);
    field->is_wide = fringes > WIDE_FIELD;
    field->cell = (field->is_wide ? COARSE_CELL : FINE_CELL) / field->longest;
    double side = fmin(fringes / (field->cell * field->longest), VIC_SUM_MOST_SIDE);
    field->side = VIC_SUM_SIDE_STEP * (int)ceil(side / VIC_SUM_SIDE_STEP);
    size_t few = VIC_CEIL_DIV(count, 5);
    while (few < count && samples[few].length < 2 * samples[0].length)
        few++;
    fit_gaussian(samples, few, field);
}

vic_status vic_size_search_field(const vic_visibilities *points, double variance_scale,
                                 vic_search_field *field, vic_error *error) {
    size_t count = points->row_count, detections = 0;
    VIC_AUTO sample *samples = VIC_NEW(sample, count);
    if (!samples)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++) {
        double power = vic_power(points->value[k]);
        samples[k] = (sample){vic_point_length(points, k), sqrt(power)};
        detections += power * points->weight[k] > 9 * variance_scale;
    }
    /* Noise alone passes 3 sigma once in 90 times. */
    if (detections < count / 10 + 3)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the source is too faint to self-calibrate: %zu of %zu scan averages stand "
                        "3 sigma above the noise",
                        detections, count);
    qsort(samples, count, sizeof *samples, shorter);
    size_t within = count_within_site(samples, count);
    *field = (vic_search_field){.longest = samples[count - 1].length,
                                .within_site = within ? samples[within].length / 2 : 0};
    if (samples[within].length > 0)
        lay_out(samples + within, count - within, field);
    if (!(field->flux > 0 && isfinite(field->flux)))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the baselines have no length, or the short ones no signal, to "
                        "self-calibrate on");
    return VIC_OK;
}
