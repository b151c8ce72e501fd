#ifndef VIC_BASE_CLOCK_H
#define VIC_BASE_CLOCK_H

/* Seconds on a monotonic clock with an arbitrary zero. */
double vic_seconds(void);

#endif
