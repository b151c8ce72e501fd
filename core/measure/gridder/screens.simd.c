#include "measure/gridder/loops.h"
#include "measure/gridder/phasor.h"

static void find_depths(const vic_grid_design *design, int y, double *depth) {
    int centre_x = design->geometry.nx / 2, centre_y = design->geometry.ny / 2;
    double cell = design->geometry.cell_x, m = (y - centre_y) * design->geometry.cell_y;
    double middle = design->w.middle;
#pragma omp simd
    for (int x = 0; x <= centre_x; x++) {
        double l = (x - centre_x) * cell;
        depth[x] = vic_n_less_one(l * l + m * m) - middle;
    }
#pragma omp simd
    for (int x = 1; x < centre_x; x++)
        depth[centre_x + x] = depth[centre_x - x];
}

static void add_screened(const vic_complex *line, const double *depth, double w, int count,
                         float *pixels) {
    if (!depth) {
#pragma omp simd
        for (int x = 0; x < count; x++)
            pixels[x] += line[x].re;
        return;
    }
#pragma GCC ivdep
    for (int x = 0; x < count; x++) {
        vic_complex phasor = vic_phasor(w * depth[x]);
        pixels[x] += line[x].re * phasor.re + line[x].im * phasor.im;
    }
}

static void screen(const float *pixels, const double *depth, double w, int count,
                   vic_complex *line) {
    if (!depth) {
#pragma omp simd
        for (int x = 0; x < count; x++) {
            line[x].re = pixels[x];
            line[x].im = 0;
        }
        return;
    }
#pragma GCC ivdep
    for (int x = 0; x < count; x++) {
        vic_complex phasor = vic_phasor(w * depth[x]);
        line[x].re = pixels[x] * phasor.re;
        line[x].im = pixels[x] * phasor.im;
    }
}

const vic_screen_loops VIC_SIMD_NAME(vic_screens) = {find_depths, add_screened, screen};
