#include <stdio.h>
#include <stdlib.h>
#define TUNE(name, value) ({ static double v_ = -1e300; if (v_ == -1e300) v_ = getenv(#name) ? atof(getenv(#name)) : (value); v_; })
