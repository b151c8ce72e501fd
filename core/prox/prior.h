/* The priors of the most probable image. With x in units of the noise, that image minimises

       U(x) = x' H x / 2 - dirty' x + weight R(x),

   where H is convolution by the naturally weighted PSF: the first two terms are chi-squared / 2,
   less a constant. */
#ifndef VIC_PROX_PRIOR_H
#define VIC_PROX_PRIOR_H

#include <stdbool.h>

#include "wavelet/dictionary.h"

typedef enum {
    VIC_PRIOR_ANALYSIS,   /* R = |Psi' x|_1 */
    VIC_PRIOR_SYNTHESIS,  /* R = the least |a|_1 with Psi a = x */
    VIC_PRIOR_REWEIGHTED, /* R = sum |c| / (1 + |c| / knee), c = Psi' x, the denominators frozen */
    /* R = sum x ln(x / m) - x + m, where m is the default image. For a signed sky, x is the
       difference of two such images, and R's slope is asinh(x / 2 m). */
    VIC_PRIOR_ENTROPY,
} vic_prior_kind;

typedef struct {
    vic_prior_kind kind;
    bool positive; /* unless the problem is signed */
    double weight; /* 0 chooses it */

    vic_dictionary dictionary; /* not for the entropy */
    double knee;               /* follows from the weight */

    /* For the entropy of a positive sky. */
    const float *default_image; /* Jy/pixel, borrowed; NULL for a flat one */
    double total_flux;          /* Jy; 0 leaves it free */
} vic_prior;

#endif
