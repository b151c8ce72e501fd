/* How a deconvolution went. */
#ifndef VIC_MEASURE_OUTCOME_H
#define VIC_MEASURE_OUTCOME_H

#include <stdbool.h>

typedef enum {
    VIC_STOP_DIRTY,     /* no deconvolution was asked for */
    VIC_STOP_NITER,     /* the limit on iterations */
    VIC_STOP_THRESHOLD, /* the peak residual fell to the threshold */
    VIC_STOP_NSIGMA,    /* it fell to nsigma times the residual's noise */
    VIC_STOP_NOISE,     /* nothing but noise is left */
    VIC_STOP_STALLED,   /* even the gentlest cycle no longer lowered the residual */
    VIC_STOP_STEPS,     /* a fixed schedule ran to its end */
    VIC_STOP_CONVERGED, /* a solver or a chain met its test */
} vic_stop_reason;

typedef struct {
    vic_stop_reason stop_reason;
    long iterations; /* CLEAN components, or network steps */
    int cycles;      /* minor cycles, with those rolled back */
    int rollbacks;
    double noise;     /* Jy/beam: the noise level that the deconvolver ended with */
    bool unconverged; /* the products are written, but must not be trusted */
} vic_outcome;

#endif
