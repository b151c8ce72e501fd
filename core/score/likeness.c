#include "score/likeness.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/statistics.h"

enum {
    WINDOW = 7
};

static double window_similarity(const float *a, const float *b, size_t nx, double range) {
    const double count = WINDOW * WINDOW;
    double sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
    for (size_t y = 0; y < WINDOW; y++)
        for (size_t i = y * nx; i < y * nx + WINDOW; i++) {
            double p = a[i], q = b[i];
            sum_a += p;
            sum_b += q;
            aa += p * p;
            bb += q * q;
            ab += p * q;
        }
    double mean_a = sum_a / count, mean_b = sum_b / count;
    double variances = (aa + bb - sum_a * mean_a - sum_b * mean_b) / (count - 1);
    double covariance = (ab - sum_a * mean_b) / (count - 1);
    double c1 = pow(0.01 * range, 2), c2 = pow(0.03 * range, 2);
    return (2 * mean_a * mean_b + c1) * (2 * covariance + c2) /
           ((mean_a * mean_a + mean_b * mean_b + c1) * (variances + c2));
}

static double similarity(const float *image, const float *truth, vic_geometry g, double range) {
    int across = g.nx - WINDOW + 1, down = g.ny - WINDOW + 1;
    if (across < 1 || down < 1)
        return NAN;
    double total = 0;
#pragma omp parallel for ordered schedule(static, 1)
    for (size_t y = 0; y < (size_t)down; y++) {
        double row = 0;
        for (size_t i = y * g.nx; i < y * g.nx + across; i++)
            row += window_similarity(image + i, truth + i, g.nx, range);
#pragma omp ordered
        total += row;
    }
    return total / across / down;
}

vic_likeness vic_score_image(const float *image, const float *truth, vic_geometry geometry) {
    size_t pixels = vic_pixel_count(geometry);
    double low = INFINITY, high = -INFINITY, squares = 0;
    for (size_t i = 0; i < pixels; i++) {
        double difference = (double)image[i] - truth[i];
        squares += difference * difference;
        low = VIC_MIN(low, truth[i]);
        high = VIC_MAX(high, truth[i]);
    }
    double rms = sqrt(squares / (double)pixels);
    return (vic_likeness){20 * log10(vic_rms(truth, pixels) / rms), 20 * log10((high - low) / rms),
                          similarity(image, truth, geometry, high - low)};
}

static float shifted(const float *image, vic_geometry g, int x, int y) {
    return x >= 0 && x < g.nx && y >= 0 && y < g.ny ? image[(size_t)y * g.nx + x] : 0;
}

static double overlap(const float *image, const float *truth, vic_geometry g, int dx, int dy) {
    double sum = 0;
    for (int y = 0; y < g.ny; y++)
        for (int x = 0; x < g.nx; x++)
            sum += (double)image[(size_t)y * g.nx + x] * shifted(truth, g, x - dx, y - dy);
    return sum;
}

static void centroid(const float *image, vic_geometry g, double place[2]) {
    double sums[3] = {0, 0, 1e-300};
    for (int y = 0; y < g.ny; y++)
        for (int x = 0; x < g.nx; x++) {
            double value = VIC_MAX(image[(size_t)y * g.nx + x], 0);
            sums[0] += value * x;
            sums[1] += value * y;
            sums[2] += value;
        }
    place[0] = sums[0] / sums[2];
    place[1] = sums[1] / sums[2];
}

vic_status vic_align_truth(const float *image, vic_geometry g, float *truth, vic_error *error) {
    VIC_AUTO float *before = VIC_COPY(truth, vic_pixel_count(g));
    if (!before)
        return VIC_OUT_OF_MEMORY(error);
    double to[2], from[2];
    centroid(image, g, to);
    centroid(truth, g, from);
    int dx = (int)lround(to[0] - from[0]), dy = (int)lround(to[1] - from[1]);
    double best = overlap(image, truth, g, dx, dy);
    for (int k = 0; k < 25; k++) { /* uphill from there, two pixels each way at a time */
        int x = dx + k % 5 - 2, y = dy + k / 5 - 2;
        double sum = overlap(image, truth, g, x, y);
        if (sum > best) {
            best = sum;
            dx = x;
            dy = y;
            k = -1;
        }
    }
    for (int y = 0; y < g.ny; y++)
        for (int x = 0; x < g.nx; x++)
            truth[(size_t)y * g.nx + x] = shifted(before, g, x - dx, y - dy);
    return VIC_OK;
}
