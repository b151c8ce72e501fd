/* The simulator's random streams, as the `chain` of a vic_random_key. They stay clear of the low
   numbers that samplers use, so that imaging with the same seed draws other values. */
#ifndef VIC_SIMULATE_STREAMS_H
#define VIC_SIMULATE_STREAMS_H

enum {
    VIC_STREAM_SKY = 0x51000000,
    VIC_STREAM_NOISE,
    VIC_STREAM_GAINS,
    VIC_STREAM_PROBLEMS,
    VIC_STREAM_PAPER_TIMES,
    VIC_STREAM_PAPER_NOISE, /* the last: the items of a batch count on from it */
};

#endif
