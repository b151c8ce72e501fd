/* A solve in which only a small part of the image is free needs only a window about that part. */
#ifndef VIC_DIFFUSION_WINDOW_H
#define VIC_DIFFUSION_WINDOW_H

#include "diffusion/patchwork.h"
#include "diffusion/solve.h"

enum {
    VIC_WINDOW_SIZES = 3
};

/* Each size is made when it is first needed. Everything that they point to is the device's. */
typedef struct {
    vic_kernel psf; /* borrowed */
    struct vic_window_solver {
        vic_solver solver;
        vic_view s, d, hd;
    } sizes[VIC_WINDOW_SIZES];
    int size; /* that is in use, from 1; 0 for none */
    vic_rectangle place;
} vic_solve_window;

/* Takes the smallest window that holds the patchwork's rectangles, or none if that saves little. */
vic_status vic_place_window(vic_solve_window *window, vic_device *device,
                            const vic_patchwork *patchwork, vic_error *error);

/* As vic_solve for one item, whose `s` is 0 outside the window. */
void vic_solve_in_window(const vic_solve_window *window, const vic_solver *whole, int iterations,
                         vic_view s, vic_view rhs, vic_view d, vic_view hd);

#endif
