/* One-dimensional FFTW plans. Callers thread over lines themselves, and plans are never timed, so a
   result depends neither on the thread count nor on the run. */
#ifndef VIC_BASE_FFT_H
#define VIC_BASE_FFT_H

#include "base/memory.h"
#include "base/numbers.h"

typedef enum {
    VIC_FFT_FORWARD = -1, /* exp(-2 pi i j k / n) */
    VIC_FFT_BACKWARD = 1, /* exp(+2 pi i j k / n); neither direction is normalised */
} vic_fft_direction;

typedef struct fftwf_plan_s vic_fft;

/* The least multiple of 8, at least `least`, that has only small factors. */
int vic_fft_good_length(int least);

/* For padding that may be of any length: that, or a longer one if its transform is quicker. */
int vic_fft_quick_length(int least);

/* NULL if out of memory. */
vic_fft *vic_fft_create(int length, vic_fft_direction direction);
void vic_fft_free(vic_fft *fft);
VIC_DEFINE_AUTO(vic_fft)

/* `in` is kept. The lines are distinct, and aligned to 32 bytes. Many threads may share a plan. */
void vic_fft_run(vic_fft *fft, const vic_complex *in, vic_complex *out);

#endif
