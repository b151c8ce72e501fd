/* The most probable image under a sparse prior. With x in units of the noise, it minimises

       U(x) = x' H x / 2 - dirty' x + weight |Psi' x|_1,

   where H is convolution by the naturally weighted PSF: the first two terms are chi-squared / 2,
   less a constant. */
#ifndef VIC_PROX_SPARSE_H
#define VIC_PROX_SPARSE_H

#include "measure/deconvolver.h"
#include "wavelet/dictionary.h"

typedef struct {
    vic_dictionary dictionary;
    bool synthesis;   /* the norm is that of the sparsest coefficients that add up to x */
    bool constrained; /* the weight is whatever puts x on the chi-squared ball */
    bool reweighted;  /* as SARA: a large coefficient is penalised less */
    bool positive;    /* unless the problem is signed */
    double weight;    /* 0 chooses it */
} vic_sparse_settings;

/* Leaves the image and its exact residual in `problem`, and gives the weight that it ended with.
   The unit of x is `outcome->noise`. */
vic_status vic_solve_sparse(const vic_problem *problem, const vic_sparse_settings *settings,
                            vic_outcome *outcome, double *weight, vic_error *error);

#endif
