/* How a training problem's array responds to the sky, on the modes of the double-size image. Each
   sample goes to its nearest mode, so that the PSF, the dirty image and the noise agree exactly. */
#ifndef VIC_PROBLEMS_RESPONSE_H
#define VIC_PROBLEMS_RESPONSE_H

#include "problems/tracks.h"
#include "simulate/plane_fft.h"

/* The arrays are the caller's, with a value for each mode. */
typedef struct {
    float *weight;     /* the PSF's transform, which sums to 1 over the whole plane */
    vic_complex *gain; /* the same with the stations' gain errors */
} vic_response;

/* Stations' log amplitudes and phases drift with the deviation `gain_error`. */
void vic_find_response(const vic_plane_fft *fft, vic_tracks tracks, double gain_error,
                       vic_dice *dice, vic_response response);

#endif
