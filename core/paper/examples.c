#include "paper/examples.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "measure/coverage.h"
#include "measure/gridder/gridder.h"
#include "problems/pictures.h"
#include "problems/tracks.h"
#include "simulate/simulate.h"
#include "simulate/streams.h"
#include "visibility/load.h"

#define PAPER_ARRAY "eht-paper"
#define PAPER_FIELD (291e-6 * VIC_ARCSEC)

/* One thread's work space. */
typedef struct {
    vic_painter *painter;
    vic_convolver *psf; /* of all the samples */
} easel;

struct vic_examples {
    vic_geometry geometry;
    vic_gallery *gallery;
    vic_tokeniser *tokeniser;
    vic_gridder *gridder; /* of the tokeniser's samples */
    int easel_count;
    easel *easels;
};

static vic_status observe_nothing(const char *array, vic_visibilities **data, vic_error *error) {
    vic_simulation_settings settings = vic_default_simulation();
    settings.array = array;
    settings.sky_name = "empty";
    settings.geometry.nx = VIC_MIN_IMAGE_SIDE;
    VIC_AUTO_PTR(vic_simulation) simulation = NULL;
    VIC_TRY(vic_simulate(&settings, &simulation, error));
    vic_source *source = &simulation->source;
    return vic_load_visibilities(&source, 1, NULL, NULL, data, error);
}

static vic_status make_easels(vic_examples *e, const vic_visibilities *data, vic_error *error) {
    int side = e->geometry.nx, threads = omp_get_max_threads();
    VIC_AUTO float *psf = VIC_NEW(float, 4 * vic_pixel_count(e->geometry));
    if (!psf || !(e->easels = VIC_NEW_ZEROED(easel, threads)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_unweighted_image(data, e->geometry, true, psf, error));
    vic_kernel kernel = {psf, 2 * side, 2 * side};
    while (e->easel_count < threads) {
        easel *own = &e->easels[e->easel_count++];
        if (!(own->painter = vic_painter_create(side, side)))
            return VIC_OUT_OF_MEMORY(error);
        VIC_TRY(vic_convolver_create(side, side, kernel, &own->psf, error));
    }
    return VIC_OK;
}

static vic_status take_coverage(vic_examples *e, const vic_problems_settings *s, vic_error *error) {
    VIC_TRY(vic_check_coverage(s, error));
    const char *array = s->array ? s->array : PAPER_ARRAY;
    VIC_AUTO_PTR(vic_visibilities) simulated = NULL;
    if (!s->visibilities)
        VIC_TRY(observe_nothing(array, &simulated, error));
    const vic_visibilities *data = simulated ? simulated : s->visibilities;
    vic_geometry wanted = {s->side, s->side, s->cell, s->cell};
    VIC_TRY(vic_suggest_geometry(data, wanted, &e->geometry, error));
    if (s->cell == 0 && simulated && strcasecmp(array, PAPER_ARRAY) == 0)
        e->geometry.cell_x = e->geometry.cell_y = fmin(PAPER_FIELD / s->side, e->geometry.cell_x);
    VIC_TRY(vic_tokeniser_create(data, &e->tokeniser, error));
    VIC_TRY(vic_gridder_create(e->tokeniser->samples, e->geometry, VIC_DEFAULT_ACCURACY,
                               VIC_W_AS_NEEDED, &e->gridder, error));
    return make_easels(e, data, error);
}

vic_status vic_examples_create(const vic_problems_settings *settings, vic_examples **examples,
                               vic_error *error) {
    VIC_AUTO_PTR(vic_examples) e = VIC_NEW_ZEROED(vic_examples, 1);
    if (!e)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_gallery_create(settings, &e->gallery, error));
    VIC_TRY(take_coverage(e, settings, error));
    *examples = vic_steal(&e);
    return VIC_OK;
}

void vic_examples_free(vic_examples *e) {
    if (!e)
        return;
    for (int i = 0; i < e->easel_count; i++) {
        vic_painter_free(e->easels[i].painter);
        vic_convolver_free(e->easels[i].psf);
    }
    free(e->easels);
    vic_gridder_free(e->gridder);
    vic_tokeniser_free(e->tokeniser);
    vic_gallery_free(e->gallery);
    free(e);
}

vic_geometry vic_examples_geometry(const vic_examples *examples) {
    return examples->geometry;
}

const vic_tokeniser *vic_examples_tokeniser(const vic_examples *examples) {
    return examples->tokeniser;
}

/* It fails only for lack of memory. */
static bool draw_example(const vic_examples *e, vic_dice dice, float *clean, float *dirty,
                         vic_paper_token *tokens) {
    const easel *own = &e->easels[omp_get_thread_num()];
    size_t pixels = own->painter->pixels;
    vic_sky_mixture skies = vic_plain_skies(e->gallery);
    own->painter->dice = dice;
    vic_paint_random_sky(own->painter, &skies, clean);
    vic_scale_to_peak(pixels, clean);
    vic_complex values[VIC_PAPER_MOST_SAMPLES];
    vic_error ignored;
    if (vic_degrid(e->gridder, clean, values, &ignored) != VIC_OK)
        return false;
    vic_make_paper_tokens(e->tokeniser, values, tokens);
    vic_convolve(own->psf, clean, dirty);
    vic_scale_to_peak(pixels, dirty);
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        clean[i] = 2 * clean[i] - 1;
    return true;
}

vic_status vic_draw_examples(vic_examples *e, uint64_t seed, uint64_t first, int count,
                             vic_example_batch out, vic_error *error) {
    size_t pixels = vic_pixel_count(e->geometry), tokens = e->tokeniser->token_count;
    int failures = 0;
#pragma omp parallel for schedule(dynamic) num_threads(e->easel_count) reduction(+ : failures)
    for (int k = 0; k < count; k++)
        failures +=
            !draw_example(e, vic_dice_for(seed, VIC_STREAM_PROBLEMS, first + k),
                          out.clean + k * pixels, out.dirty + k * pixels, out.tokens + k * tokens);
    return failures ? VIC_OUT_OF_MEMORY(error) : VIC_OK;
}
