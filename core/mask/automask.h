/* tclean's auto-multithresh (Kepley et al. 2020): a mask that follows the residual down. */
#ifndef VIC_MASK_AUTOMASK_H
#define VIC_MASK_AUTOMASK_H

#include "measure/problem.h"

/* As in tclean. */
typedef struct {
    double sidelobethreshold, noisethreshold, lownoisethreshold, negativethreshold;
    double smoothfactor, minbeamfrac, cutthreshold, minpercentchange;
    int growiterations;
    bool dogrowprune, fastnoise;
    double pbmask;
    bool starts_from_mask; /* the problem's mask is then its start, and not its limit */
} vic_automask_settings;

typedef struct vic_automask vic_automask;

/* `sidelobe` is the PSF's level. The arrays, those of
 * the problem too, must outlive the result. */
vic_status vic_automask_create(const vic_problem *problem, const vic_automask_settings *settings,
                               double sidelobe, vic_automask **result, vic_error *error);
void vic_automask_free(vic_automask *automask);
VIC_DEFINE_AUTO(vic_automask)

/* 1 or 0 for each pixel. It is the automask's own, and changes with each update. */
const uint8_t *vic_automask_pixels(const vic_automask *automask);

/* Adds to the mask for the problem's residual as it now is. `is_last` if CLEAN has reached its
   goal within the mask. */
vic_status vic_automask_update(vic_automask *automask, bool is_last, bool *has_grown,
                               vic_error *error);

#endif
