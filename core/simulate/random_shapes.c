#include "simulate/random_shapes.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"

enum {
    MOST_BLOBS = 12,
    MOST_POINTS = 256,
};

vic_painter *vic_painter_create(int nx, int ny) {
    VIC_AUTO_PTR(vic_painter) painter = VIC_NEW(vic_painter, 1);
    if (!painter)
        return NULL;
    size_t pixels = (size_t)nx * ny;
    *painter = (vic_painter){nx,
                             ny,
                             pixels,
                             .shapes = VIC_SIMD_PICK(vic_shape_loops),
                             .fft = vic_plane_fft_create(nx, ny),
                             .part = VIC_NEW(float, pixels), .layer = VIC_NEW(float, pixels)};
    return painter->fft && painter->part && painter->layer ? vic_steal(&painter) : NULL;
}

void vic_painter_free(vic_painter *painter) {
    if (!painter)
        return;
    vic_plane_fft_free(painter->fft);
    free(painter->part);
    free(painter->layer);
    free(painter);
}

static double inverse_peak(size_t pixels, const float *image) {
    return 1 / fmax(vic_peak(image, pixels), 1e-20);
}

void vic_add_layer(size_t pixels, float *image, const float *layer, double peak) {
    float factor = (float)(peak * inverse_peak(pixels, layer));
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        image[i] += factor * layer[i];
}

void vic_scale_to_peak(size_t pixels, float *image) {
    vic_multiply(image, pixels, inverse_peak(pixels, image));
}

float *vic_random_field(vic_painter *p) {
    const vic_plane_fft *fft = p->fft;
    double knee = vic_log_uniform(&p->dice, 0.004, 0.05), slope = vic_uniform(&p->dice, 1.4, 2.6);
    double smoothing = M_SQRT2 * vic_log_uniform(&p->dice, 2, 16);
    float *power = fft->image;
    p->shapes->power_law(power, p->nx, p->ny, knee, slope, smoothing);
    power[0] = 0;
    memset(fft->modes, 0, fft->mode_count * sizeof *fft->modes);
    vic_add_noise_modes(fft, power, 1, &p->dice);
    vic_modes_to_image(fft);
    vic_multiply(fft->image, p->pixels, 1 / fmax(vic_rms(fft->image, p->pixels), 1e-20));
    return fft->image;
}

void vic_mottle(vic_painter *p, double strength, float *image) {
    if (strength > 0)
        p->shapes->mottle(image, vic_random_field(p), p->pixels, strength);
}

static vic_patch all_of(const vic_painter *p, float *image) {
    return (vic_patch){image, p->nx, 0, p->nx, 0, p->ny};
}

static double side_of(const vic_painter *p) {
    return VIC_MIN(p->nx, p->ny);
}

/* In units of `size` pixels, about a place up to `spread` of the field from its centre. */
static vic_axes random_axes(vic_painter *p, double spread, double flattest, double size) {
    double x = p->nx * (0.5 + spread * vic_uniform(&p->dice, -1, 1));
    double y = p->ny * (0.5 + spread * vic_uniform(&p->dice, -1, 1));
    double angle = vic_uniform(&p->dice, 0, 2 * M_PI);
    double ratio = fmin(vic_uniform(&p->dice, flattest, 1.3), 1);
    double c = cos(angle) / size, s = sin(angle) / size;
    return (vic_axes){x, y, {c, s}, {-s / ratio, c / ratio}};
}

static void paint_blobs(vic_painter *p, float *image) {
    double count = vic_log_uniform(&p->dice, 1, 14), spread = vic_log_uniform(&p->dice, 0.05, 0.5);
    for (int k = 0; k < count && k < MOST_BLOBS; k++) {
        vic_axes axes = random_axes(p, spread, 0.25, 1);
        vic_ridge blob = {.width = vic_log_uniform(&p->dice, 0.7, side_of(p) / 8)};
        blob.power = fmin(vic_uniform(&p->dice, 0.7, 3), 2);
        p->shapes->add_ridge(all_of(p, image), axes, blob, vic_log_uniform(&p->dice, 0.01, 1));
    }
}

static vic_ridge random_ring(vic_dice *dice, double radius) {
    vic_ridge ring = {1, .width = fmax(vic_log_uniform(dice, 0.04, 0.45), 0.7 / radius)};
    ring.power = fmin(vic_uniform(dice, 1, 2.5), 2);
    ring.inside = vic_chance(dice, 0.4) ? vic_uniform(dice, 0, 0.6) : 0;
    return ring;
}

static vic_disc random_disc(vic_dice *dice) {
    vic_disc disc = {.core = vic_log_uniform(dice, 0.05, 2)};
    disc.slope = vic_uniform(dice, 0, 1.2);
    disc.edge = vic_log_uniform(dice, 1.5, 12);
    for (int k = 0; k < VIC_DISC_GAPS; k++) {
        disc.gaps[k].radius = vic_uniform(dice, 0, 1);
        disc.gaps[k].width = vic_log_uniform(dice, 0.03, 0.2);
        disc.gaps[k].depth = fmax(vic_uniform(dice, -1, 1), 0);
    }
    return disc;
}

/* A crescent, a shell or a disc with gaps. */
static void paint_round(vic_painter *p, float *image) {
    vic_patch patch = all_of(p, image);
    double radius = vic_log_uniform(&p->dice, 5, side_of(p) / 3);
    vic_axes axes = random_axes(p, vic_log_uniform(&p->dice, 0.01, 0.25), 0.45, radius);
    if (vic_chance(&p->dice, 0.5)) {
        p->shapes->add_ridge(patch, axes, random_ring(&p->dice, radius), 1);
    } else {
        vic_disc disc = random_disc(&p->dice);
        p->shapes->disc(patch, axes, &disc);
    }
    double lopsided = fmax(vic_uniform(&p->dice, -0.4, 1.3), 0);
    p->shapes->tilt(patch, axes, lopsided, vic_uniform(&p->dice, 0, 2 * M_PI), 1);
    vic_mottle(p, vic_uniform(&p->dice, -0.3, 0.6), image);
}

static vic_jet random_jet(vic_dice *dice, double longest) {
    vic_jet jet = {.length = vic_log_uniform(dice, 8, longest)};
    jet.swing = vic_uniform(dice, -0.25, 0.25);
    jet.waves = vic_uniform(dice, 0, 3);
    jet.width = vic_log_uniform(dice, 0.6, 2);
    jet.opening = vic_log_uniform(dice, 0.02, 0.35);
    jet.fading = vic_uniform(dice, 0, 2);
    jet.counter = vic_sometimes(dice, 0.5, 0.02, 1);
    return jet;
}

static void perhaps_add_lobe(vic_painter *p, vic_axes axes, vic_jet jet, double at, float *image) {
    double peak = vic_sometimes(&p->dice, 0.35, 0.05, 3);
    if (peak == 0)
        return;
    vic_lobe lobe = {at, .width = jet.length * vic_uniform(&p->dice, 0.1, 0.35)};
    lobe.length = lobe.width * vic_uniform(&p->dice, 1, 2);
    lobe.power = vic_uniform(&p->dice, 2, 5);
    p->shapes->lobe(all_of(p, p->part), axes, jet, lobe);
    vic_mottle(p, vic_uniform(&p->dice, 0.2, 0.9), p->part);
    vic_add_layer(p->pixels, image, p->part, peak);
}

static void paint_jet(vic_painter *p, float *image) {
    vic_axes axes = random_axes(p, vic_log_uniform(&p->dice, 0.01, 0.3), 1, 1);
    vic_jet jet = random_jet(&p->dice, side_of(p) / 2);
    p->shapes->jet(all_of(p, image), axes, jet);
    vic_mottle(p, vic_uniform(&p->dice, 0.1, 1), image);
    vic_scale_to_peak(p->pixels, image);
    perhaps_add_lobe(p, axes, jet, jet.length, image);
    perhaps_add_lobe(p, axes, jet, -jet.length * vic_uniform(&p->dice, 0.6, 1.2), image);
    vic_ridge core = {.width = sqrt(vic_log_uniform(&p->dice, 0.5, 4)), .power = 2};
    p->shapes->add_ridge(all_of(p, image), axes, core, vic_sometimes(&p->dice, 0.8, 0.3, 100));
}

static void paint_clouds(vic_painter *p, float *image) {
    vic_axes axes = random_axes(p, 0.25, 0.25, vic_log_uniform(&p->dice, 8, side_of(p) / 2));
    vic_ridge outline = {.width = 1, .power = vic_uniform(&p->dice, 1, 5)};
    p->shapes->add_ridge(all_of(p, image), axes, outline, 1);
    float *field = vic_random_field(p);
    if (vic_chance(&p->dice, 0.35)) /* filaments, along the field's zeros */
        for (size_t i = 0; i < p->pixels; i++)
            field[i] = -1.5f * fabsf(field[i]);
    p->shapes->mottle(image, field, p->pixels, vic_uniform(&p->dice, 0.3, 2));
}

void vic_paint_source(vic_painter *p, float *image) {
    static void (*const kinds[])(vic_painter *, float *) = {paint_round, paint_jet, paint_clouds};
    memset(image, 0, p->pixels * sizeof *image);
    if (vic_chance(&p->dice, 2.0 / 11))
        paint_blobs(p, image);
    else
        kinds[vic_pick(&p->dice, VIC_COUNT(kinds))](p, image);
}

/* Lagrange's weight for a pixel this far from the point. */
static double cubic(double distance) {
    double t = fabs(distance);
    return t < 1 ? (1 - t * t) * (2 - t) / 2 : (1 - t) * (2 - t) * (3 - t) / 6;
}

static void add_point(const vic_painter *p, double x, double y, double flux, float *image) {
    for (int row = VIC_MAX((int)y - 1, 0); row <= VIC_MIN((int)y + 2, p->ny - 1); row++)
        for (int column = VIC_MAX((int)x - 1, 0); column <= VIC_MIN((int)x + 2, p->nx - 1);
             column++)
            image[(size_t)row * p->nx + column] += flux * cubic(row - y) * cubic(column - x);
}

void vic_paint_points(vic_painter *p, bool between_pixels, float *image) {
    double count = vic_log_uniform(&p->dice, 0.5, (double)p->pixels / 128);
    double slope = vic_uniform(&p->dice, 0.6, 2.5), margin = fmin(2, side_of(p) / 2 - 1);
    memset(image, 0, p->pixels * sizeof *image);
    for (int k = 0; k < count && k < MOST_POINTS; k++) {
        double x = vic_uniform(&p->dice, margin, p->nx - 1 - margin);
        double y = vic_uniform(&p->dice, margin, p->ny - 1 - margin);
        double flux = pow(vic_uniform(&p->dice, 1e-4, 1), -slope);
        add_point(p, between_pixels ? x : round(x), between_pixels ? y : round(y), flux, image);
    }
}
