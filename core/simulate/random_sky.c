#include "simulate/random_sky.h"

#include <string.h>

/* Leaves a peak of 1. True if it fills the field. */
static bool paint_component(vic_painter *p, const vic_sky_mixture *mixture, float *image) {
    bool whole = false;
    if (vic_chance(&p->dice, mixture->picture_fraction))
        whole = mixture->paint_picture(mixture->context, &p->dice, image);
    else
        vic_paint_source(p, image);
    vic_scale_to_peak(p->pixels, image);
    return whole;
}

static double random_sign(vic_painter *p, bool is_signed) {
    return is_signed && vic_chance(&p->dice, 0.5) ? -1 : 1;
}

/* As in Stokes Q, the sign changes across the source; or, as in absorption, it is one throughout.
 */
static void give_signs(vic_painter *p, float *image) {
    const float *field = vic_chance(&p->dice, 0.5) ? vic_random_field(p) : NULL;
    float sign = (float)random_sign(p, true);
    for (size_t i = 0; i < p->pixels; i++)
        image[i] *= field ? tanhf(field[i]) : sign;
}

static void add_points(vic_painter *p, const vic_sky_mixture *mixture, double sign, float *image) {
    vic_paint_points(p, !mixture->never_negative && vic_chance(&p->dice, 0.7), p->layer);
    vic_add_layer(p->pixels, image, p->layer, sign * vic_log_uniform(&p->dice, 0.3, 1000));
}

static void add_background(vic_painter *p, float *image) {
    float level = (float)vic_log_uniform(&p->dice, 0.003, 0.3);
    for (size_t i = 0; i < p->pixels; i++)
        p->layer[i] = level;
    vic_mottle(p, vic_uniform(&p->dice, 0, 0.7), p->layer);
    for (size_t i = 0; i < p->pixels; i++)
        image[i] += p->layer[i];
}

vic_sky_traits vic_paint_random_sky(vic_painter *p, const vic_sky_mixture *mixture, float *image) {
    if (paint_component(p, mixture, image))
        return (vic_sky_traits){.is_filled = true};
    bool is_signed = !mixture->never_negative && vic_chance(&p->dice, 0.1);
    bool only_points = mixture->picture_fraction < 1 && vic_chance(&p->dice, 0.08);
    if (only_points) {
        memset(image, 0, p->pixels * sizeof *image);
    } else {
        if (is_signed)
            give_signs(p, image);
        double second = vic_sometimes(&p->dice, 0.3, 0.003, 1);
        if (second > 0 && !paint_component(p, mixture, p->layer))
            vic_add_layer(p->pixels, image, p->layer, second * random_sign(p, is_signed));
    }
    if (only_points || vic_chance(&p->dice, 0.35))
        add_points(p, mixture, random_sign(p, is_signed), image);
    bool is_filled = !is_signed && vic_chance(&p->dice, 0.04);
    if (is_filled)
        add_background(p, image);
    return (vic_sky_traits){is_signed, is_filled};
}
