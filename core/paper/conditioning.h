/* What the paper's network is told of the data: a dirty image and visibility tokens. As published,
   neither uses the visibilities' weights. Both are scaled, so that the unit of flux is of no
   account. */
#ifndef VIC_PAPER_CONDITIONING_H
#define VIC_PAPER_CONDITIONING_H

#include "base/geometry.h"
#include "net/network.h"
#include "visibility/visibilities.h"

enum {
    VIC_PAPER_GROUP = 20, /* points to a token */
    /* Each sample gives two points, itself and its conjugate. More samples are thinned. */
    VIC_PAPER_MOST_SAMPLES = VIC_ATTENDED_TOKENS * VIC_PAPER_GROUP / 2,
};

typedef float vic_paper_token[VIC_PAPER_TOKEN_FEATURES];

typedef struct {
    vic_visibilities *samples; /* those that the tokens are made of: see problems/thin.h */
    double longest;            /* of all the baselines, in wavelengths */
    int token_count;
    uint16_t by_angle[2 * VIC_PAPER_MOST_SAMPLES]; /* 2 k is sample k, and 2 k + 1 its conjugate */
    vic_paper_token positions[VIC_ATTENDED_TOKENS];
} vic_tokeniser;

vic_status vic_tokeniser_create(const vic_visibilities *data, vic_tokeniser **tokeniser,
                                vic_error *error);
void vic_tokeniser_free(vic_tokeniser *tokeniser);
VIC_DEFINE_AUTO(vic_tokeniser)

/* A token is its group's mean of u, v, sin and cos of 2^k pi u and 2^k pi v for k from 0 to 4, Re V
   and Im V; with u and v over the longest baseline, and V over its rms. `values` has one for each
   of the tokeniser's samples. */
void vic_make_paper_tokens(const vic_tokeniser *tokeniser, const vic_complex *values,
                           vic_paper_token *tokens);

/* The sum over the samples with equal weights: the dirty image or, with `psf`, the PSF on the
   doubled grid. It peaks at 1. */
vic_status vic_unweighted_image(const vic_visibilities *data, vic_geometry geometry, bool psf,
                                float *image, vic_error *error);

/* The network's inputs, on its device. Those that an ablation leaves out are not read. */
typedef struct {
    vic_view noisy, dirty, tokens, timesteps;
} vic_paper_inputs;

/* Leaves the estimated noise in the network's output. */
void vic_estimate_noise(const vic_network *network, int batch, const vic_paper_inputs *inputs);

#endif
