#ifdef TUNING
#include <stdio.h>
#include <stdlib.h>
#define TUNE(n, v)                                \
    ({                                            \
        static double t_ = -1e30;                 \
        if (t_ == -1e30)                          \
            t_ = getenv(n) ? atof(getenv(n)) : v; \
        t_;                                       \
    })
#define DEBUG(...) (TUNE("V", 0) ? printf(__VA_ARGS__) : 0)
#else
#define TUNE(n, v) (v)
#define DEBUG(...)
#endif
