#include "prox/line.h"

#include "base/elementary.h"

#define PRECISION 1e-4 /* of the height */
#define LEAST_RATIO 1e-30f

enum {
    MOST_STEPS = 60,
    RUN = 256, /* terms that are added in single precision */
};

static void add_terms(const vic_line *line, size_t first, size_t end, float t, double *value,
                      double *slope) {
    const float *start = line->start, *direction = line->direction, *weight = line->weight;
    float sum = 0, rate = 0;
    if (line->entropy > 0)
        for (size_t i = first; i < end; i++) {
            float c = fmaxf(start[i] + t * direction[i], 0);
            float logarithm = vic_log(fmaxf(c / weight[i], LEAST_RATIO));
            sum += (float)line->entropy * (c * logarithm - c + weight[i]);
            rate += (float)line->entropy * direction[i] * logarithm;
        }
    else
#pragma omp simd reduction(+ : sum, rate)
        for (size_t i = first; i < end; i++) {
            float c = start[i] + t * direction[i], signed_weight = copysignf(weight[i], c);
            sum += signed_weight * c;
            rate += signed_weight * direction[i];
        }
    *value += sum;
    *slope += rate;
}

static double evaluate(const vic_line *line, double t, double *slope) {
    double value = line->constant + t * (line->slope + t * line->curvature / 2);
    *slope = line->slope + t * line->curvature;
    for (size_t first = 0; first < line->count; first += RUN)
        add_terms(line, first, VIC_MIN(first + RUN, line->count), (float)t, &value, slope);
    return value;
}

double vic_line_at(const vic_line *line, double t) {
    double slope;
    return evaluate(line, t, &slope);
}

/* On a convex function, Newton's method comes to a root from the outside and never passes it. So
   if it passes the minimum there is none, and it gives NAN. */
static double find_end(const vic_line *line, double height, double t, double side, double lowest) {
    for (int step = 0; step < MOST_STEPS; step++) {
        t = fmax(t, lowest);
        double slope, excess = evaluate(line, t, &slope) - height;
        if (fabs(excess) < PRECISION * height || (excess < 0 && t == lowest && side < 0))
            return t;
        if (excess > 0 && (side * slope <= 0 || (t == lowest && side > 0)))
            return NAN;
        t = side * slope > 0 ? t - excess / slope : t + side * sqrt(2 * height / line->curvature);
    }
    return t;
}

bool vic_line_span(const vic_line *line, double height, double centre, double lowest,
                   double span[2]) {
    if (!(line->curvature > 0))
        return false;
    double reach = sqrt(2 * height / line->curvature);
    span[1] = find_end(line, height, centre + reach, 1, lowest);
    span[0] = isnan(span[1]) ? NAN : find_end(line, height, centre - reach, -1, lowest);
    return !isnan(span[0]);
}
