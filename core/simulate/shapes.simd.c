#include "simulate/shapes.h"

#include "base/elementary.h"
#include "base/phasor.h"

typedef struct {
    float along, across;
} place;

VIC_INLINE place place_of(vic_axes axes, int column, int row) {
    float x = (float)column - axes.x, y = (float)row - axes.y;
    return (place){axes.along[0] * x + axes.along[1] * y, axes.across[0] * x + axes.across[1] * y};
}

VIC_INLINE float radius_of(place at) {
    return sqrtf(at.along * at.along + at.across * at.across);
}

VIC_INLINE float *row_of(vic_patch patch, int y) {
    return patch.image + (size_t)y * patch.nx;
}

/* exp(-x), cut off long before the slow denormal numbers. */
VIC_INLINE float fade(float x) {
    return x < 25 ? vic_exp(-x) : 0;
}

VIC_INLINE float raise(float x, float power) {
    return vic_exp(power * vic_log(x + 1e-20f));
}

static double add_ridge(vic_patch patch, vic_axes axes, vic_ridge ridge, float height) {
    double total = 0;
    for (int y = patch.bottom; y < patch.top; y++) {
        float *row = row_of(patch, y), sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int x = patch.left; x < patch.right; x++) {
            float offset = (radius_of(place_of(axes, x, y)) - ridge.radius) / ridge.width;
            float within = fade(2 * offset);
            float value =
                fade(raise(fabsf(offset), ridge.power)) + ridge.inside * (within / (1 + within));
            row[x] += height * value;
            sum += value;
        }
        total += sum;
    }
    return total;
}

static void draw_disc(vic_patch patch, vic_axes axes, const vic_disc *shape) {
    vic_disc disc = *shape;
    for (int y = patch.bottom; y < patch.top; y++) {
        float *row = row_of(patch, y);
#pragma omp simd
        for (int x = patch.left; x < patch.right; x++) {
            float r = radius_of(place_of(axes, x, y));
            float value = raise(r + disc.core, -disc.slope) * fade(raise(r, disc.edge));
            VIC_UNROLL
            for (int k = 0; k < VIC_DISC_GAPS; k++) {
                float offset = (r - disc.gaps[k].radius) / disc.gaps[k].width;
                value *= 1 - disc.gaps[k].depth * fade(offset * offset);
            }
            row[x] = value;
        }
    }
}

/* Measures `across` from the jet's path. */
VIC_INLINE place straighten(vic_jet jet, place at) {
    float turns = at.along * (jet.waves / jet.length / (float)(2 * M_PI));
    return (place){at.along, at.across - jet.swing * at.along * vic_phasor(turns).im};
}

static void draw_jet(vic_patch patch, vic_axes axes, vic_jet jet) {
    for (int y = patch.bottom; y < patch.top; y++) {
        float *row = row_of(patch, y);
#pragma omp simd
        for (int x = patch.left; x < patch.right; x++) {
            place at = straighten(jet, place_of(axes, x, y));
            float distance = fabsf(at.along), out = distance / jet.length;
            float off = at.across / (jet.width + jet.opening * distance);
            row[x] = fade(0.5f * off * off + out * out * out * out) *
                     raise(1 + distance / 3, -jet.fading) * (at.along > 0 ? 1 : jet.counter);
        }
    }
}

static void draw_lobe(vic_patch patch, vic_axes axes, vic_jet jet, vic_lobe lobe) {
    for (int y = patch.bottom; y < patch.top; y++) {
        float *row = row_of(patch, y);
#pragma omp simd
        for (int x = patch.left; x < patch.right; x++) {
            place at = straighten(jet, place_of(axes, x, y));
            place scaled = {(at.along - lobe.at) / lobe.length, at.across / lobe.width};
            row[x] = fade(raise(radius_of(scaled), lobe.power));
        }
    }
}

static void tilt(vic_patch patch, vic_axes axes, float strength, float angle, float core) {
    place bright = {strength * cosf(angle), strength * sinf(angle)};
    for (int y = patch.bottom; y < patch.top; y++) {
        float *row = row_of(patch, y);
#pragma omp simd
        for (int x = patch.left; x < patch.right; x++) {
            place at = place_of(axes, x, y);
            float r = radius_of(at);
            row[x] *=
                vic_exp((bright.along * at.along + bright.across * at.across) / VIC_MAX(r, core));
        }
    }
}

static void mottle(float *image, const float *field, size_t count, float strength) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        image[i] *= vic_exp(strength * field[i]);
}

static void power_law(float *power, int nx, int ny, float knee, float slope, float smoothing) {
    int columns = nx / 2 + 1;
    for (int j = 0; j < ny; j++, power += columns) {
        float v = (float)VIC_MIN(j, ny - j) / (float)ny;
#pragma omp simd
        for (int i = 0; i < columns; i++) {
            float u = (float)i / (float)nx, square = u * u + v * v;
            power[i] =
                fade(slope * vic_log(1 + square / (knee * knee)) + square * smoothing * smoothing);
        }
    }
}

const vic_shapes VIC_SIMD_NAME(vic_shape_loops) = {add_ridge, draw_disc, draw_jet, draw_lobe,
                                                   tilt,      mottle,    power_law};
