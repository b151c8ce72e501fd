/* How a deconvolution went. */
#ifndef VIC_MEASURE_OUTCOME_H
#define VIC_MEASURE_OUTCOME_H

#include <stdbool.h>

typedef enum {
    VIC_STOP_DIRTY,      /* no deconvolution was asked for */
    VIC_STOP_NITER,      /* the limit on iterations */
    VIC_STOP_THRESHOLD,  /* the peak residual fell to the threshold */
    VIC_STOP_NSIGMA,     /* it fell to nsigma times the residual's noise */
    VIC_STOP_NOISE,      /* nothing but noise is left */
    VIC_STOP_STALLED,    /* even the gentlest cycle no longer lowered the residual */
    VIC_STOP_STEPS,      /* a fixed schedule ran to its end */
    VIC_STOP_CONVERGED,  /* a solver or a chain met its test */
    VIC_STOP_NMAJOR,     /* the limit on major cycles */
    VIC_STOP_EMPTY_MASK, /* the model is allowed nowhere */
} vic_stop_reason;

typedef struct {
    const char *name;        /* for the summary */
    const char *phrase;      /* follows a count of the work done; may be empty */
    int code;                /* tclean's stopcode */
    const char *description; /* and its stopDescription */
} vic_stop_words;

const vic_stop_words *vic_words_for_stop(vic_stop_reason reason);

enum {
    VIC_MAX_ROUNDS = 128
};

typedef struct {
    float peak_residual; /* Jy/beam, within the mask */
    float unmasked_peak; /* the same anywhere */
    float model_flux;    /* Jy */
    int mask_pixels;
} vic_round_end;

/* What tclean counts as one minor cycle and the major cycle after it. */
typedef struct {
    long iterations; /* in this round alone */
    vic_round_end start, end;
    float threshold; /* Jy/beam: what it aimed for */
} vic_round;

/* Holds no pointers. */
typedef struct {
    vic_stop_reason stop_reason;
    long iterations; /* CLEAN components, or network steps */
    int cycles;      /* minor cycles, with those rolled back */
    int rollbacks;
    double noise;     /* Jy/beam: the noise level that the deconvolver ended with */
    bool unconverged; /* the products are written, but must not be trusted */
    /* CLEAN's alone. If there are more than fit, the last entry stands for all the rest. */
    double sidelobe; /* the PSF's largest, as tclean has it */
    int round_count;
    vic_round rounds[VIC_MAX_ROUNDS];
} vic_outcome;

/* How many of `rounds` are filled. */
static inline int vic_recorded_rounds(const vic_outcome *outcome) {
    return outcome->round_count < VIC_MAX_ROUNDS ? outcome->round_count : VIC_MAX_ROUNDS;
}

#endif
