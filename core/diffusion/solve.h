/* The linear solve that puts the measurement equation inside every step. */
#ifndef VIC_DIFFUSION_SOLVE_H
#define VIC_DIFFUSION_SOLVE_H

#include "device/device.h"
#include "measure/problem.h"

/* H from the host, for a mosaic or a field too wide for one PSF. After a failure, which `error`
   keeps, results mean nothing. */
typedef struct {
    const vic_problem *problem;
    bool is_quick; /* it takes the problem's quick response, which is not exact */
    float *image;  /* on the host */
    vic_error error;
} vic_exact_operator;

static inline vic_status vic_exact_operator_status(const vic_exact_operator *exact,
                                                   vic_error *error) {
    if (exact->error.status != VIC_OK)
        *error = exact->error;
    return exact->error.status;
}

/* Everything that it points to is the device's, but for `exact`. */
typedef struct {
    vic_device *device;
    vic_device_convolver *psf;
    vic_exact_operator *exact; /* if set, it takes the place of the PSF */
    vic_view transfers;        /* absent, unless each item has a PSF of its own */
    size_t pixels;
    vic_view remainder, direction, response; /* free for other uses between solves */
    vic_buffer *registers;
} vic_solver;

static inline bool vic_solves_exactly(const vic_solver *solver) {
    return solver->exact && !solver->exact->is_quick;
}

/* False if out of memory. */
bool vic_solver_init(vic_solver *solver, vic_device *device, vic_device_convolver *psf,
                     size_t pixels, int most_items);

/* out = H in, the dirty image of a sky. It may be in place. */
void vic_respond(const vic_solver *solver, int batch, vic_view in, vic_view out);

/* Solves (H + 1 / s^2) d = rhs, and gives H d too. Where s is 0,
   so is d. `rhs` may be the solver's remainder. */
void vic_solve(const vic_solver *solver, int batch, int iterations, vic_view s, vic_view rhs,
               vic_view d, vic_view hd);

#endif
