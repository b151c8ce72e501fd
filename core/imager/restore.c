#include "imager/restore.h"

#include "base/statistics.h"

/* A spectral index is given where the image is this many times the noise. */
#define LEAST_SIGNIFICANCE 5.0

/* Of the matrix of the weights' moments. It takes residuals to a sky's Taylor terms. */
static double inverse(const vic_polynomials *p, int row, int column) {
    double sum = 0;
    for (int j = 0; j < p->count; j++)
        sum += p->of[j][row] * p->of[j][column];
    return sum;
}

static vic_status find_alpha(vic_images *images, const vic_polynomials *p, vic_error *error) {
    size_t pixels = vic_pixel_count(images->geometry);
    images->alpha = VIC_NEW(float, pixels);
    images->alpha_error = VIC_NEW(float, pixels);
    if (!images->alpha || !images->alpha_error)
        return VIC_OUT_OF_MEMORY(error);
    double noise = fmax(images->residual_rms, images->thermal_noise);
    double v00 = inverse(p, 0, 0), v01 = inverse(p, 0, 1), v11 = inverse(p, 1, 1);
    double least = LEAST_SIGNIFICANCE * noise * sqrt(v00);
#pragma omp parallel for
    for (size_t i = 0; i < pixels; i++) {
        double level = images->image[i];
        double alpha = fabs(level) > least ? images->image[pixels + i] / level : NAN;
        images->alpha[i] = (float)alpha;
        images->alpha_error[i] =
            (float)(noise * sqrt(v11 - 2 * alpha * v01 + alpha * alpha * v00) / fabs(level));
    }
    return VIC_OK;
}

vic_status vic_restore(vic_images *images, int terms, vic_error *error) {
    size_t pixels = vic_pixel_count(images->geometry);
    images->image = VIC_NEW_ZEROED(float, terms *pixels);
    if (!images->image)
        return VIC_OUT_OF_MEMORY(error);
    vic_polynomials p = vic_orthonormal_polynomials(images->weight_sums, terms);
    for (int term = 0; term < terms; term++) {
        const float *model = images->model + term * pixels;
        float *image = images->image + term * pixels;
        if (vic_peak(model, pixels) != 0)
            VIC_TRY(vic_convolve_with_beam(images->beam, images->geometry, model, image, error));
        for (int k = 0; k < terms; k++) {
            const float *residual = images->residual + k * pixels;
            float factor = (float)inverse(&p, term, k);
#pragma omp parallel for simd
            for (size_t i = 0; i < pixels; i++)
                image[i] += factor * residual[i];
        }
    }
    return terms > 1 ? find_alpha(images, &p, error) : VIC_OK;
}

vic_status vic_correct_primary_beam(vic_images *images, double pblimit, vic_error *error) {
    size_t pixels = vic_pixel_count(images->geometry);
    if (!images->corrected && !(images->corrected = VIC_NEW(float, pixels)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++) {
        float beam = images->primary_beam[i];
        images->corrected[i] = beam > pblimit ? images->image[i] / beam : NAN;
    }
    return VIC_OK;
}

double vic_jvm_factor(const float *psf, vic_geometry geometry, vic_beam beam) {
    enum {
        RINGS_PER_WIDTH = 4,
        RINGS = 8 * RINGS_PER_WIDTH,
    };
    double sums[RINGS] = {0}, counts[RINGS] = {0};
    double east = sin(beam.angle), north = cos(beam.angle), reach = 8 * beam.major;
    int half_x = (int)fmin(reach / geometry.cell_x, geometry.nx / 2.0 - 1);
    int half_y = (int)fmin(reach / geometry.cell_y, geometry.ny / 2.0 - 1);
    for (int y = -half_y; y <= half_y; y++)
        for (int x = -half_x; x <= half_x; x++) {
            double l = -x * geometry.cell_x, m = y * geometry.cell_y;
            double along = (l * east + m * north) / beam.major,
                   across = (l * north - m * east) / beam.minor;
            double ring = RINGS_PER_WIDTH * sqrt(along * along + across * across);
            if (ring >= RINGS)
                continue;
            sums[(int)ring] +=
                psf[(size_t)(y + geometry.ny / 2) * geometry.nx + x + geometry.nx / 2];
            counts[(int)ring]++;
        }
    /* A PSF on a shelf has no null nearby, and its first minimum stands for one. */
    double volume = 0, previous = INFINITY;
    for (int ring = 0; ring < RINGS; ring++) {
        if (counts[ring] == 0)
            continue;
        double level = sums[ring] / counts[ring];
        if (level <= 0 || level > previous)
            break;
        volume += sums[ring];
        previous = level;
    }
    return vic_beam_area(beam, geometry) / volume;
}
