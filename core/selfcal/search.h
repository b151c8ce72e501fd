/* The best of many fits from different starts. With few stations, quite different skies fit
   equally well, and a fit finds only the one nearest to its start. */
#ifndef VIC_SELFCAL_SEARCH_H
#define VIC_SELFCAL_SEARCH_H

#include "base/progress.h"
#include "selfcal/sky_fit.h"

/* Two images with this correlation show the same thing. */
#define VIC_AGREEING_CORRELATION 0.9

typedef struct {
    int starts;
    int good;         /* those that ended about as well as the best, which is one of them */
    int agreeing;     /* those of the good ones that show the same as the best */
    double agreement; /* the least correlation of a good one with the best */
} vic_consensus;

/* Anneals towards `terms` from one start, of which number 0 is the field's Gaussian. Fills `sky`,
   and returns its cost. */
double vic_fit_from_start(const vic_fit_data *data, vic_sky_fit *fit, const vic_fit_terms *terms,
                          uint64_t seed, int index, float *sky);

/* `best` and `rival`, which is the good fit least like the
   best, get vic_sky_size floats each. */
vic_status vic_search_skies(const vic_fit_data *data, const vic_fit_terms *terms, uint64_t seed,
                            const vic_progress *progress, float *best, float *rival,
                            vic_consensus *consensus, vic_error *error);

#endif
