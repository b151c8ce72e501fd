/* The variance of visibilities, from high-order differences of neighbours, which cancel a smooth
   signal and keep white noise. Large data are sampled, the same way every time. */
#ifndef VIC_CALIBRATE_DIFFERENCES_H
#define VIC_CALIBRATE_DIFFERENCES_H

#include "visibility/visibilities.h"

/* Each sample counts as it does in the naturally weighted image. Signal can only raise `scale`. */
typedef struct {
    double scale; /* variance of each part times the stored weight; INFINITY if there is no data */
    double error; /* its relative standard error */
    bool white;   /* one order less gives the same, so no smooth signal is left */
} vic_scatter;

typedef struct {
    vic_scatter all;
    vic_scatter slow;      /* of the runs that move least in the uv plane */
    vic_scatter amplitude; /* of amplitudes alone, which phase errors leave be; up to 2.3x high */
    /* Variance of a long sum over channels, over that of independent channels: 8 / 3 after Hanning
       smoothing. 1 unless a correlation of short range is clear. */
    double channel_factor;
} vic_time_scatter;

vic_time_scatter vic_scatter_in_time(const vic_visibilities *visibilities);

/* Between channels that lie `spacing` apart. */
vic_scatter vic_scatter_in_frequency(const vic_visibilities *visibilities, size_t spacing);

/* Of the values themselves, as if there were no signal. */
vic_scatter vic_scatter_about_zero(const vic_visibilities *visibilities);

#endif
