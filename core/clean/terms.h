/* Fitting a component's spectrum: the Taylor terms of multi-term CLEAN (Rau & Cornwell 2011). */
#ifndef VIC_CLEAN_TERMS_H
#define VIC_CLEAN_TERMS_H

#include "measure/problem.h"

enum {
    VIC_MAX_PSF_TERMS = 2 * VIC_MAX_TERMS - 1
};

static inline int vic_terms_of(const vic_problem *problem) {
    return problem->term_count > 1 ? problem->term_count : 1;
}

/* Takes the residual's terms at one position to values with independent noise, as much as the first
   term has, which it leaves alone. Their norm is the position's strength: a component there lowers
   chi-squared as much as a flat spectrum with that residual would. */
typedef struct {
    int count;
    int measured;                             /* the rows from here on are 0 */
    float rows[VIC_MAX_TERMS][VIC_MAX_TERMS]; /* lower triangular */
} vic_term_basis;

/* `responses` are the centres of the 2 count - 1 PSFs, as one scale sees them. */
vic_term_basis vic_make_term_basis(const float *responses, int count);

/* The component that takes `share` times the first response of whitened values, each `stride`
   after the last. */
void vic_fit_terms(const vic_term_basis *basis, const float *whitened, int stride, float share,
                   float *fluxes);

/* How much of each PSF a component of `fluxes` adds to each whitened value. */
void vic_mix_terms(const vic_term_basis *basis, const float *fluxes,
                   float amounts[VIC_MAX_TERMS][VIC_MAX_PSF_TERMS]);

#endif
