/* The linear solve that puts the measurement equation inside every step. */
#ifndef VIC_DIFFUSION_SOLVE_H
#define VIC_DIFFUSION_SOLVE_H

#include "device/device.h"

/* Everything that it points to is the device's. */
typedef struct {
    vic_device *device;
    vic_device_convolver *psf;
    size_t pixels;
    vic_view remainder, direction, response; /* free for other uses between solves */
    vic_buffer *registers;
} vic_solver;

/* False if out of memory. */
bool vic_solver_init(vic_solver *solver, vic_device *device, vic_device_convolver *psf,
                     size_t pixels, int most_items);

/* Solves (H + 1 / s^2) d = rhs, with H the convolution by the PSF, and gives H d too. Where s is 0,
   so is d. `rhs` may be the solver's remainder. */
void vic_solve(const vic_solver *solver, int batch, int iterations, vic_view s, vic_view rhs,
               vic_view d, vic_view hd);

#endif
