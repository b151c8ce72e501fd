/* How every viclean call reports failure. */
#ifndef VICLEAN_STATUS_H
#define VICLEAN_STATUS_H

typedef enum {
    VIC_OK = 0,
    VIC_BAD_PARAMETER, /* a value that is malformed, out of range or at odds with another */
    VIC_BAD_INPUT,     /* a file that is missing, foreign, damaged or holds nothing usable */
    VIC_CANNOT_WRITE,
    VIC_TOO_LARGE,    /* past a stated limit, or out of memory */
    VIC_UNCALIBRATED, /* no sky fits the phases */
    VIC_DIVERGED,
    VIC_NO_GPU, /* it cannot be used, or has failed */
    VIC_CANCELLED,
    VIC_UNCONVERGED, /* the products and results are all there, but must not be trusted */
} vic_status;

/* Filled only on failure. The message is one line that names the cause, with no line end. */
typedef struct {
    vic_status status;
    char message[1024];
} vic_error;

#endif
