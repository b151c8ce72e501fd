#include "diffusion/window.h"

/* Of the image's sides. */
static const double SHARES[VIC_WINDOW_SIZES] = {0.25, 0.375, 0.625};

static int side_of(int size, int whole) {
    return VIC_ROUND_UP((int)(SHARES[size] * whole), 2);
}

static bool make_size(struct vic_window_solver *own, vic_device *device, vic_kernel psf, int nx,
                      int ny) {
    size_t pixels = (size_t)nx * ny;
    vic_device_convolver *convolver = device->make_convolver(device, nx, ny, psf);
    own->s = vic_make_view(device, 1, pixels);
    own->d = vic_make_view(device, 1, pixels);
    own->hd = vic_make_view(device, 1, pixels);
    return convolver && own->s.buffer && own->d.buffer && own->hd.buffer &&
           vic_solver_init(&own->solver, device, convolver, pixels, 1);
}

vic_status vic_place_window(vic_solve_window *window, vic_device *device, const vic_patchwork *p,
                            vic_error *error) {
    vic_rectangle all = p->rectangles[0];
    for (int k = 1; k < p->rectangle_count; k++)
        all = vic_rectangle_around(all, p->rectangles[k]);
    window->size = 0;
    for (int size = 0; size < VIC_WINDOW_SIZES; size++) {
        int nx = side_of(size, p->nx), ny = side_of(size, p->ny);
        if (all.right - all.left > nx || all.top - all.bottom > ny)
            continue;
        struct vic_window_solver *own = &window->sizes[size];
        if (!own->solver.device && !make_size(own, device, window->psf, nx, ny))
            return VIC_OUT_OF_MEMORY(error);
        int left = VIC_MIN(all.left, p->nx - nx), bottom = VIC_MIN(all.bottom, p->ny - ny);
        window->place = (vic_rectangle){left, bottom, left + nx, bottom + ny};
        window->size = size + 1;
        break;
    }
    return VIC_OK;
}

void vic_solve_in_window(const vic_solve_window *window, const vic_solver *whole, int iterations,
                         vic_view s, vic_view rhs, vic_view d, vic_view hd) {
    const struct vic_window_solver *own = &window->sizes[window->size - 1];
    vic_device *device = whole->device;
    vic_rectangle image = {0, 0, window->psf.nx / 2, window->psf.ny / 2}, place = window->place;
    vic_copy_part(device, (vic_placed_view){own->s, place}, (vic_placed_view){s, image}, 1, place);
    vic_copy_part(device, (vic_placed_view){own->solver.remainder, place},
                  (vic_placed_view){rhs, image}, 1, place);
    vic_solve(&own->solver, 1, iterations, own->s, own->solver.remainder, own->d, own->hd);
    vic_fill(device, 1, d, 0, whole->pixels);
    vic_copy_part(device, (vic_placed_view){d, image}, (vic_placed_view){own->d, place}, 1, place);
    vic_respond(whole, 1, d, hd);
}
