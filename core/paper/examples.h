/* What the paper's network learns from: skies seen without noise through one uv coverage. */
#ifndef VIC_PAPER_EXAMPLES_H
#define VIC_PAPER_EXAMPLES_H

#include "paper/conditioning.h"
#include "problems/problems.h"

typedef struct vic_examples vic_examples;

/* The coverage is that of the settings' visibilities, or else of their array's default observation,
   or else the paper's. The default cell is the paper's for its own array, and otherwise the one
   that imaging would choose. */
vic_status vic_examples_create(const vic_problems_settings *settings, vic_examples **examples,
                               vic_error *error);
void vic_examples_free(vic_examples *examples);
VIC_DEFINE_AUTO(vic_examples)

vic_geometry vic_examples_geometry(const vic_examples *examples);
const vic_tokeniser *vic_examples_tokeniser(const vic_examples *examples);

/* The caller's arrays, with each example's part after the last one's. */
typedef struct {
    float *clean; /* from -1 for no emission to 1 for the peak */
    float *dirty;
    vic_paper_token *tokens;
} vic_example_batch;

/* Examples `first` to `first + count - 1` of the run that `seed` picks; the settings' own seed is
   not used. Each depends on those and on nothing else. */
vic_status vic_draw_examples(vic_examples *examples, uint64_t seed, uint64_t first, int count,
                             vic_example_batch out, vic_error *error);

#endif
