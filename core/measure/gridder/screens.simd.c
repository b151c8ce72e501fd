#include "base/phasor.h"
#include "measure/gridder/loops.h"

static void find_depths(const vic_grid_design *design, int y, double *restrict depth) {
    int half = design->geometry.nx / 2, dy = y - design->geometry.ny / 2;
    int found = design->centre.l == 0 ? half + 1 : 2 * half; /* the rest are mirror images */
#pragma omp simd
    for (int x = 0; x < found; x++)
        depth[x] = vic_depth(design, x - half, dy);
#pragma omp simd
    for (int x = found; x < 2 * half; x++)
        depth[x] = depth[2 * half - x];
}

static void correct(const vic_grid_design *design, const double *depth, double scale,
                    const double *factor, const float *in, float *out) {
    int nx = design->geometry.nx;
    if (!depth) {
#pragma omp simd
        for (int x = 0; x < nx; x++)
            out[x] = in[x] * (float)(scale * factor[x]);
        return;
    }
    const vic_transform_fit fit = design->w.transform;
    double per_band = design->w.step / design->w.window.band;
#pragma GCC ivdep
    for (int x = 0; x < nx; x++) {
        double share = depth[x] * per_band, place = 2 * share * share - 1, transform = 0;
        VIC_UNROLL
        for (int k = 0; k < VIC_MAX_TAP_TERMS; k++)
            transform = transform * place + fit.coefficient[k];
        out[x] = in[x] * ((float)(scale * factor[x]) / (float)transform);
    }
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

const vic_screen_loops VIC_SIMD_NAME(vic_screens) = {find_depths, correct, add_screened, screen};
