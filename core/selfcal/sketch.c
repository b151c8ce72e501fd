#include "selfcal/sketch.h"

#include "base/numbers.h"
#include "base/statistics.h"

enum {
    SHIFT_REACH = 4 /* about the shift that matches the centres */
};

static void blur_line(float *line, int count, int stride) {
    float before = 0;
    for (int i = 0; i < count; i++) {
        float own = line[i * stride], after = i + 1 < count ? line[(i + 1) * stride] : 0;
        line[i * stride] = 0.5f * own + 0.25f * (before + after);
        before = own;
    }
}

void vic_blur_sketch(int side, float *image, int passes) {
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < side; y++)
            blur_line(image + y * side, side, 1);
        for (int x = 0; x < side; x++)
            blur_line(image + x, side, side);
    }
}

vic_offset vic_sketch_centre(int side, const float *image, double cap) {
    double peak = vic_peak(image, (size_t)side * side), sum = 0, x_sum = 0, y_sum = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            double weight = pow(fmin(image[y * side + x] / peak, cap), 2);
            sum += weight;
            x_sum += weight * x;
            y_sum += weight * y;
        }
    return (vic_offset){x_sum / sum - side / 2.0, y_sum / sum - side / 2.0};
}

static double overlap(int side, const float *first, const float *second, int dx, int dy) {
    double sum = 0;
    for (int y = VIC_MAX(0, -dy); y < VIC_MIN(side, side - dy); y++) {
        float row = 0;
#pragma omp simd reduction(+ : row)
        for (int x = VIC_MAX(0, -dx); x < VIC_MIN(side, side - dx); x++)
            row += first[y * side + x] * second[(y + dy) * side + x + dx];
        sum += row;
    }
    return sum;
}

double vic_sketch_correlation(int side, const float *first, const float *second) {
    size_t pixels = (size_t)side * side;
    vic_offset from = vic_sketch_centre(side, first, 1), to = vic_sketch_centre(side, second, 1);
    int dx = (int)lround(to.x - from.x), dy = (int)lround(to.y - from.y);
    double best = 0;
    for (int y = dy - SHIFT_REACH; y <= dy + SHIFT_REACH; y++)
        for (int x = dx - SHIFT_REACH; x <= dx + SHIFT_REACH; x++)
            best = fmax(best, overlap(side, first, second, x, y));
    double a = vic_sum(first, pixels), b = vic_sum(second, pixels);
    return (best - a * b / pixels) / sqrt((overlap(side, first, first, 0, 0) - a * a / pixels) *
                                          (overlap(side, second, second, 0, 0) - b * b / pixels));
}

/* Catmull and Rom's interpolating cubic. */
static double cubic(double distance) {
    double d = fabs(distance);
    return d < 1 ? 1 + d * d * (1.5 * d - 2.5) : 2 + d * (-4 + d * (2.5 - 0.5 * d));
}

static double interpolate(int side, const float *root, double x, double y) {
    if (fmin(x, y) < -2 || fmax(x, y) > side + 1)
        return 0;
    int left = (int)floor(x) - 1, bottom = (int)floor(y) - 1;
    double sum = 0;
    for (int j = VIC_MAX(bottom, 0); j < VIC_MIN(bottom + 4, side); j++)
        for (int i = VIC_MAX(left, 0); i < VIC_MIN(left + 4, side); i++)
            sum += cubic(x - i) * cubic(y - j) * fabsf(root[j * side + i]);
    return sum;
}

void vic_resample_sketch(int side, const float *root, double cell, double flux, vic_offset centre,
                         vic_geometry geometry, float *image) {
    double step_x = geometry.cell_x / cell, step_y = geometry.cell_y / cell;
    for (int y = 0; y < geometry.ny; y++)
        for (int x = 0; x < geometry.nx; x++) {
            double value =
                interpolate(side, root, side / 2.0 + centre.x + (x - geometry.nx / 2.0) * step_x,
                            side / 2.0 + centre.y + (y - geometry.ny / 2.0) * step_y);
            *image++ = flux * step_x * step_y * value * value;
        }
}
