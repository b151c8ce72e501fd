#ifndef VIC_DEVICE_PROX_FORMULAS_H
#define VIC_DEVICE_PROX_FORMULAS_H

#include "device/formula.h"

#endif
