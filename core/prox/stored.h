/* A minimum as findings, so that a finished run can be tested without its visibilities. */
#ifndef VIC_PROX_STORED_H
#define VIC_PROX_STORED_H

#include "measure/findings.h"
#include "measure/problem.h"
#include "prox/credible.h"

/* The planes of the map "posterior". */
enum {
    VIC_STORED_IMAGE,
    VIC_STORED_RESIDUAL,
    VIC_STORED_MASK,
    VIC_STORED_PSF, /* two planes: the rows of the double-size PSF from its centre up */
    VIC_STORED_PLANES = VIC_STORED_PSF + 2,
};

/* Makes the map and its figures, from the problem that holds the image. `minimum` borrows from
 * both.
 */
vic_status vic_store_minimum(const vic_problem *problem, vic_prior prior, double noise,
                             vic_findings *findings, vic_minimum *minimum, vic_error *error);

/* The reverse. `figure` gives one by name, or NAN. `planes` is the map, followed by room for four
   more planes; `minimum` borrows from it. `source` names it in errors. */
vic_status vic_recall_minimum(float *planes, int nx, int ny,
                              double (*figure)(const void *context, const char *name),
                              const void *context, const char *source, vic_minimum *minimum,
                              vic_error *error);

#endif
