/* Plain conjugate gradients. A circulant preconditioner would converge sooner, but a solve that is
   stopped early, as this one is, would then leak into the modes that were never measured. */
#include "diffusion/solve.h"

enum {
    SCALE = 1,
    CURVATURE,
    SQUARES, /* of the remainder; this register and the next take turns */
};

bool vic_solver_init(vic_solver *solver, vic_device *device, vic_device_convolver *psf,
                     size_t pixels, int most_items) {
    *solver = (vic_solver){
        .device = device,
        .psf = psf,
        .pixels = pixels,
        .remainder = vic_make_view(device, most_items, pixels),
        .direction = vic_make_view(device, most_items, pixels),
        .response = vic_make_view(device, most_items, pixels),
        .registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT * most_items),
    };
    return solver->remainder.buffer && solver->direction.buffer && solver->response.buffer &&
           solver->registers;
}

void vic_respond(const vic_solver *solver, int batch, vic_view in, vic_view out) {
    vic_exact_operator *exact = solver->exact;
    if (!exact)
        solver->device->convolve(solver->device, batch, solver->psf, solver->transfers, in, out);
    for (int item = 0; exact && exact->error.status == VIC_OK && item < batch; item++) {
        vic_download(solver->device, exact->image, vic_item_view(in, item), solver->pixels);
        (exact->is_quick ? exact->problem->quick_response : exact->problem->exact_response)(
            exact->problem->context, exact->image, &exact->error);
        vic_upload(solver->device, vic_item_view(out, item), exact->image, solver->pixels);
    }
}

#define MAP(...) VIC_MAP(solver->device, batch, solver->pixels, solver->registers, __VA_ARGS__)

static void iterate(const vic_solver *solver, int batch, const vic_solve_operands *o) {
    vic_view response = solver->response;
    for (int k = 0; k < o->iterations; k++) {
        int rr = SQUARES + k % 2, next_rr = SQUARES + (k + 1) % 2;
        vic_respond(solver, batch, response, response);
        MAP(solve_curvature, {o->direction, o->s, response}, .sum = CURVATURE);
        MAP(solve_advance, {o->direction, o->s, response, o->y, o->hy, o->r},
            .scalars = {rr, CURVATURE}, .sum = next_rr);
        if (k + 1 < o->iterations)
            MAP(solve_turn, {o->direction, o->s, o->r, response}, .scalars = {next_rr, rr});
    }
}

void vic_solve(const vic_solver *solver, int batch, int iterations, vic_view s, vic_view rhs,
               vic_view d, vic_view hd) {
    vic_device *device = solver->device;
    vic_view r = solver->remainder, direction = solver->direction;
    MAP(solve_begin, {r, rhs, s}, .largest = SCALE);
    MAP(solve_scale, {r, s, direction, solver->response, d, hd}, .scalars = {SCALE},
        .sum = SQUARES);
    vic_solve_operands operands = {iterations, solver->transfers, s,      r, direction, d,
                                   hd,         solver->registers, SQUARES};
    if (solver->exact || !device->solve || !device->solve(device, batch, solver->psf, &operands))
        iterate(solver, batch, &operands);
    MAP(solve_end, {d, hd, s}, .scalars = {SCALE});
}
