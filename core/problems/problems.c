#include "problems/problems.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "problems/extremes.h"
#include "problems/pictures.h"
#include "problems/response.h"
#include "simulate/streams.h"

/* One thread's work space. The transform is of twice the image's size. */
typedef struct {
    vic_painter *painter;
    vic_plane_fft *fft;
    vic_track_sample *samples;
    vic_response response;
} bench;

struct vic_problems {
    uint64_t seed;
    bool faultless, extremes, makes_up_skies;
    vic_gallery *gallery;
    vic_sky_mixture skies;
    vic_observatory *observatory;
    int bench_count;
    bench *benches;
};

static bool set_up(bench *b, int side) {
    b->painter = vic_painter_create(side, side);
    b->fft = vic_plane_fft_create(2 * side, 2 * side);
    b->samples = VIC_NEW(vic_track_sample, VIC_MAX_TRACK_SAMPLES);
    if (!b->painter || !b->fft || !b->samples)
        return false;
    b->response.weight = VIC_NEW(float, b->fft->mode_count);
    b->response.gain = VIC_NEW(vic_complex, b->fft->mode_count);
    return b->response.weight && b->response.gain;
}

vic_status vic_problems_create(const vic_problems_settings *settings, vic_problems **result,
                               vic_error *error) {
    VIC_AUTO_PTR(vic_problems) problems = VIC_NEW_ZEROED(vic_problems, 1);
    if (!problems)
        return VIC_OUT_OF_MEMORY(error);
    problems->seed = settings->seed;
    problems->faultless = settings->faultless;
    problems->extremes = settings->extremes;
    problems->makes_up_skies = settings->made_up_share > 0;
    VIC_TRY(vic_gallery_create(settings, &problems->gallery, error));
    problems->skies = vic_varied_skies(problems->gallery);
    VIC_TRY(vic_observatory_create(settings, &problems->observatory, error));
    int threads = omp_get_max_threads();
    if (!(problems->benches = VIC_NEW_ZEROED(bench, threads)))
        return VIC_OUT_OF_MEMORY(error);
    while (problems->bench_count < threads)
        if (!set_up(&problems->benches[problems->bench_count++], settings->side))
            return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&problems);
    return VIC_OK;
}

void vic_problems_free(vic_problems *problems) {
    if (!problems)
        return;
    for (int i = 0; i < problems->bench_count; i++) {
        bench *b = &problems->benches[i];
        vic_painter_free(b->painter);
        vic_plane_fft_free(b->fft);
        free(b->samples);
        free(b->response.weight);
        free(b->response.gain);
    }
    free(problems->benches);
    vic_observatory_free(problems->observatory);
    vic_gallery_free(problems->gallery);
    free(problems);
}

static void copy_square(int side, float *to, size_t to_stride, const float *from,
                        size_t from_stride) {
    for (int y = 0; y < side; y++)
        memcpy(to + y * to_stride, from + y * from_stride, side * sizeof *to);
}

/* A picture may show nothing where it is looked at. */
static vic_sky_traits paint_sky(const vic_problems *problems, vic_painter *painter, float *sky) {
    vic_sky_traits traits = vic_paint_random_sky(painter, &problems->skies, sky);
    for (int tries = 0; tries < 20 && vic_peak(sky, painter->pixels) < 1e-6f; tries++)
        traits = vic_paint_random_sky(painter, &problems->skies, sky);
    vic_scale_to_peak(painter->pixels, sky);
    return traits;
}

/* Puts the sky in one quarter of the periodic plane, and other skies that peak at `outside` in the
   two quarters beside it. */
static void lay_out_sky(const vic_problems *problems, bench *b, const float *sky, double outside,
                        float *spare) {
    int side = b->painter->nx;
    size_t stride = b->fft->nx;
    memset(b->fft->image, 0, stride * stride * sizeof *b->fft->image);
    copy_square(side, b->fft->image, stride, sky, side);
    for (int k = 0; outside > 0 && k < 2; k++) {
        paint_sky(problems, b->painter, spare);
        vic_multiply(spare, b->painter->pixels,
                     k ? outside * vic_uniform(&b->painter->dice, 0, 1) : outside);
        copy_square(side, b->fft->image + (k ? side * stride : (size_t)side), stride, spare, side);
    }
}

static void observe(const bench *b, float *dirty) {
    const vic_plane_fft *fft = b->fft;
    vic_image_to_modes(fft);
#pragma omp simd
    for (size_t i = 0; i < fft->mode_count; i++) {
        vic_complex v = fft->modes[i], g = b->response.gain[i];
        fft->modes[i] = (vic_complex){v.re * g.re - v.im * g.im, v.re * g.im + v.im * g.re};
    }
    vic_modes_to_image(fft);
    copy_square(fft->nx / 2, dirty, fft->nx / 2, fft->image, fft->nx);
}

static void add_noise(const bench *b, double level, float *dirty) {
    const vic_plane_fft *fft = b->fft;
    memset(fft->modes, 0, fft->mode_count * sizeof *fft->modes);
    vic_add_noise_modes(fft, b->response.weight, (float)level, &b->painter->dice);
    vic_modes_to_image(fft);
    for (int y = 0, side = fft->nx / 2; y < side; y++)
#pragma omp simd
        for (int x = 0; x < side; x++)
            dirty[y * side + x] += fft->image[y * fft->nx + x];
}

/* Alternating signs move the peak to the centre. */
static void make_psf(const bench *b, float *psf) {
    const vic_plane_fft *fft = b->fft;
    for (int j = 0, mode = 0; j < fft->ny; j++)
        for (int i = 0; i < fft->columns; i++, mode++)
            fft->modes[mode] =
                (vic_complex){(float)(1 - 2 * ((i + j) & 1)) * b->response.weight[mode], 0};
    vic_modes_to_image(fft);
    copy_square(fft->nx, psf, fft->nx, fft->image, fft->nx);
}

static void draw_problem(const vic_problems *problems, bench *b, uint64_t index,
                         vic_training_problem *out) {
    vic_dice *dice = &b->painter->dice;
    size_t pixels = b->painter->pixels;
    *dice = vic_dice_for(problems->seed, VIC_STREAM_PROBLEMS, index);
    vic_extreme extreme = problems->extremes ? vic_draw_extreme(dice) : (vic_extreme){0};
    /* Faults would hide all that a high peak is there to teach. */
    double faults = problems->faultless || extreme.peak > 0 ? 0 : 1;

    vic_sky_traits traits = paint_sky(problems, b->painter, out->truth);
    if (problems->makes_up_skies && !traits.is_filled)
        vic_paint_extreme(b->painter, extreme, out->truth);
    out->prior = traits.is_filled   ? VIC_SKY_FILLED
                 : traits.is_signed ? VIC_SKY_SIGNED
                                    : VIC_SKY_POSITIVE;
    bool sparse = extreme.core > 0 || (traits.is_filled && vic_chance(dice, 0.6));
    vic_tracks tracks =
        vic_draw_tracks(problems->observatory, sparse, extreme.pixels_a_fringe, dice, b->samples);
    double gain_error = vic_sometimes(dice, 0.25 * faults, 0.001, 0.05);
    vic_find_response(b->fft, tracks, gain_error, dice, b->response);
    lay_out_sky(problems, b, out->truth, vic_sometimes(dice, 0.1 * faults, 1e-4, 0.05), out->dirty);
    observe(b, out->dirty);

    bool all_but_empty = vic_chance(dice, 0.06);
    double peak = all_but_empty ? vic_log_uniform(dice, 0.05, 8) : vic_log_uniform(dice, 8, 1e5);
    double gain =
        (extreme.peak > 0 ? extreme.peak : peak) / fmax(vic_peak(out->dirty, pixels), 1e-6);
    vic_multiply(out->truth, pixels, gain);
    vic_multiply(out->dirty, pixels, gain);
    add_noise(b, vic_chance(dice, 0.25 * faults) ? vic_log_uniform(dice, 0.3, 2.5) : 1, out->dirty);
    make_psf(b, out->psf);
}

void vic_draw_listed_problems(vic_problems *problems, const uint64_t *indices, int count,
                              vic_training_problem *out) {
#pragma omp parallel for schedule(dynamic) num_threads(problems->bench_count)
    for (int i = 0; i < count; i++)
        draw_problem(problems, &problems->benches[omp_get_thread_num()], indices[i], &out[i]);
}
