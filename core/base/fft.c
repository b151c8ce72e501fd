#include "base/fft.h"

#include <fftw3.h>
#include <pthread.h>

int vic_fft_good_length(int least) {
    static const int odd_parts[] = {1, 3, 5, 7, 9, 15, 25};
    int best = 0;
    for (size_t i = 0; i < VIC_COUNT(odd_parts); i++) {
        int length = 8 * odd_parts[i];
        while (length < least)
            length *= 2;
        if (!best || length < best)
            best = length;
    }
    return best;
}

vic_fft *vic_fft_create(int length, vic_fft_direction direction) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fftwf_make_planner_thread_safe);
    VIC_AUTO fftwf_complex *in = VIC_NEW(fftwf_complex, length);
    VIC_AUTO fftwf_complex *out = VIC_NEW(fftwf_complex, length);
    return in && out ? fftwf_plan_dft_1d(length, in, out, direction, FFTW_ESTIMATE) : NULL;
}

void vic_fft_free(vic_fft *fft) {
    if (fft)
        fftwf_destroy_plan(fft);
}

void vic_fft_run(vic_fft *fft, const vic_complex *in, vic_complex *out) {
    fftwf_execute_dft(fft, (fftwf_complex *)in, (fftwf_complex *)out);
}
