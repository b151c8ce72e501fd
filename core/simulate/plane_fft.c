#include "simulate/plane_fft.h"

#include <fftw3.h>
#include <stdlib.h>

vic_plane_fft *vic_plane_fft_create(int nx, int ny) {
    VIC_AUTO_PTR(vic_plane_fft) fft = VIC_NEW(vic_plane_fft, 1);
    if (!fft)
        return NULL;
    *fft = (vic_plane_fft){nx, ny, nx / 2 + 1, .mode_count = (size_t)(nx / 2 + 1) * ny};
    fft->image = VIC_NEW(float, (size_t)nx * ny);
    fft->modes = VIC_NEW(vic_complex, fft->mode_count);
    if (!fft->image || !fft->modes)
        return NULL;
    fftwf_make_planner_thread_safe();
    fftwf_complex *modes = (fftwf_complex *)fft->modes;
    fft->forward = fftwf_plan_dft_r2c_2d(ny, nx, fft->image, modes, FFTW_ESTIMATE);
    fft->backward = fftwf_plan_dft_c2r_2d(ny, nx, modes, fft->image, FFTW_ESTIMATE);
    return fft->forward && fft->backward ? vic_steal(&fft) : NULL;
}

void vic_plane_fft_free(vic_plane_fft *fft) {
    if (!fft)
        return;
    vic_fft_free(fft->forward);
    vic_fft_free(fft->backward);
    free(fft->image);
    free(fft->modes);
    free(fft);
}

void vic_image_to_modes(const vic_plane_fft *fft) {
    fftwf_execute(fft->forward);
}

void vic_modes_to_image(const vic_plane_fft *fft) {
    fftwf_execute(fft->backward);
}

void vic_add_noise_modes(const vic_plane_fft *fft, const float *power, float scale,
                         vic_dice *dice) {
    vic_complex *mode = fft->modes;
    for (int j = 0; j < fft->ny; j++)
        for (int i = 0; i < fft->columns; i++, mode++, power++) {
            if (*power == 0)
                continue;
            /* The transform keeps only the symmetric half of the two edge columns. */
            float size = scale * sqrtf(*power / (float)vic_mode_multiplicity(fft, i));
            vic_complex noise = vic_normal_pair(dice);
            mode->re += size * noise.re;
            mode->im += size * noise.im;
        }
}
