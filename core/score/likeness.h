/* How near an image is to the truth. */
#ifndef VIC_SCORE_LIKENESS_H
#define VIC_SCORE_LIKENESS_H

#include "base/error.h"
#include "base/geometry.h"

/* The range of the data is the truth's, from its least to its greatest value. */
typedef struct {
    double snr;  /* dB: the truth's power over the error's */
    double psnr; /* dB: the squared range over the mean squared error */
    double ssim; /* Wang et al.'s, over even windows of 7 x 7; NaN if the image is smaller */
} vic_likeness;

vic_likeness vic_score_image(const float *image, const float *truth, vic_geometry geometry);

/* Moves `truth` by the whole pixels that put it most on top of `image`. What comes in is 0. */
vic_status vic_align_truth(const float *image, vic_geometry geometry, float *truth,
                           vic_error *error);

#endif
