/* The formulas of prox_formulas.h, for pointwise.h. */
#ifndef VIC_DEVICE_PROX_FORMULA_NAMES_H
#define VIC_DEVICE_PROX_FORMULA_NAMES_H

#define VIC_FOR_EACH_PROX_FORMULA(X)

#endif
