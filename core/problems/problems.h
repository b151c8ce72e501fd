/* Random training problems: a sky, a uv coverage, noise and small calibration faults.

   Images are in units of the dirty image's noise, so that dirty = H truth + noise of covariance H,
   with H the convolution by the PSF. As with real data, that is often not quite so: some problems
   have gain errors, emission outside the field, or a noise level that is not the stated one. */
#ifndef VIC_PROBLEMS_PROBLEMS_H
#define VIC_PROBLEMS_PROBLEMS_H

#include "diffusion/vicddpm.h"
#include "visibility/visibilities.h"

enum {
    VIC_MIN_PROBLEM_SIDE = 16,
    VIC_MAX_PROBLEM_SIDE = 1024,
};

/* The made-up skies' share in the training of the shipped network. */
#define VIC_MADE_UP_SHARE 5.5

/* One of a user's skies, of any size and in any unit. Negative pixels count as 0. */
typedef struct {
    const float *pixels;
    int nx, ny;
} vic_picture;

/* Blank pictures are passed over. */
typedef struct {
    const char *name; /* for messages */
    double share;     /* of the skies, against the other shares; above 0 */
    const vic_picture *pictures;
    size_t count;
} vic_collection;

/* The collections' pixels must outlive the problems. Nothing else is kept. */
typedef struct {
    int side; /* even */
    uint64_t seed;

    double made_up_share; /* 0 takes the skies from the collections alone */
    const vic_collection *collections;
    size_t collection_count;

    /* At most one of these two; with neither, each problem has an array of its own. */
    const char *array;                    /* one of VIC_ARRAY_NAMES, or a table of stations */
    const vic_visibilities *visibilities; /* only their uv coverage and weights are used */
    double cell; /* radians, for either of them; 0 draws one for each problem */

    /* No gain errors, no emission outside the field, and noise at just the stated level. */
    bool faultless;
    bool extremes; /* as extremes.h has them */
} vic_problems_settings;

/* The arrays are the caller's. */
typedef struct {
    float *truth, *dirty; /* side x side */
    float *psf;           /* 2 side x 2 side, with a peak of 1 at (side, side) */
    vic_sky_prior prior;
} vic_training_problem;

typedef struct vic_problems vic_problems;

/* Makes work space for OpenMP's current number of threads. */
vic_status vic_problems_create(const vic_problems_settings *settings, vic_problems **result,
                               vic_error *error);
void vic_problems_free(vic_problems *problems);
VIC_DEFINE_AUTO(vic_problems)

/* Fills `out` with the problems of these indices, a thread to a problem. Each depends on the
   settings and its index alone. One call at a time. */
void vic_draw_listed_problems(vic_problems *problems, const uint64_t *indices, int count,
                              vic_training_problem *out);

#endif
