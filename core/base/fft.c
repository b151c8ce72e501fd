#include "base/fft.h"

#include <fftw3.h>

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

/* Untimed, FFTW plans these factors so poorly that a whole convolution takes a quarter longer. */
int vic_fft_quick_length(int least) {
    int length = vic_fft_good_length(least);
    while (length % 7 == 0 || length % 9 == 0 || (length % 15 == 0 && length < 3840))
        length = vic_fft_good_length(length + 1);
    return length;
}

/* FFTW has had this since 3.3.9. */
#pragma weak fftwf_planner_nthreads
int fftwf_planner_nthreads(void); /* NOLINT(readability-redundant-declaration) */

/* The planner is the whole process's, and a host such as CASA may have asked it for threads. */
vic_fft *vic_fft_create(int length, vic_fft_direction direction) {
    VIC_AUTO fftwf_complex *in = VIC_NEW(fftwf_complex, length);
    VIC_AUTO fftwf_complex *out = VIC_NEW(fftwf_complex, length);
    vic_fft *plan = NULL;
#pragma omp critical(vic_fft_planner)
    if (in && out) {
        fftwf_make_planner_thread_safe();
        int hosts_threads = fftwf_planner_nthreads ? fftwf_planner_nthreads() : 1;
        if (hosts_threads > 1)
            fftwf_plan_with_nthreads(1);
        plan = fftwf_plan_dft_1d(length, in, out, direction, FFTW_ESTIMATE);
        if (hosts_threads > 1)
            fftwf_plan_with_nthreads(hosts_threads);
    }
    return plan;
}

void vic_fft_free(vic_fft *fft) {
    if (fft)
        fftwf_destroy_plan(fft);
}

void vic_fft_run(vic_fft *fft, const vic_complex *in, vic_complex *out) {
    fftwf_execute_dft(fft, (fftwf_complex *)in, (fftwf_complex *)out);
}
