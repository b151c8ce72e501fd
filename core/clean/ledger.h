/* Keeping the residual: by the PSF after each minor cycle, and from the visibilities when the error
   of that might matter. Either way, a change that makes things worse is taken back. */
#ifndef VIC_CLEAN_LEDGER_H
#define VIC_CLEAN_LEDGER_H

#include "convolve/convolver.h"
#include "measure/problem.h"

typedef struct {
    const vic_problem *problem;
    vic_convolver *convolver;
    float *scratch;
    float *exact_model, *exact_residual; /* the last such pair; NULL if the PSF is exact */
    bool is_exact;                       /* whether the problem's residual is */
    double sidelobe;
    /* The PSF's error since the last exact residual is foreseen from the changes made, and the
       forecast is corrected by how the one before turned out. */
    double forecast, correction;
    double error_rate; /* the last step's forecast over its change of the residual */
} vic_ledger;

vic_status vic_ledger_create(const vic_problem *problem, double sidelobe, vic_ledger **ledger,
                             vic_error *error);
void vic_ledger_free(vic_ledger *ledger);
VIC_DEFINE_AUTO(vic_ledger)

/* Both of these return or set false, and keep nothing, if chi-squared would rise, or the peak
   residual within the mask would pass `ceiling`. */

/* Adds `step` to the model and subtracts its PSFs from the residual. */
bool vic_ledger_add(vic_ledger *ledger, const float *step, double ceiling);

/* Makes the residual exact, with the present model or else with the last that had one. */
vic_status vic_ledger_verify(vic_ledger *ledger, double ceiling, bool *kept, vic_error *error);

/* Goes back to the last model that had an exact residual. */
void vic_ledger_revert(vic_ledger *ledger);

/* The residual's likely error, Jy/beam. */
static inline double vic_ledger_error(const vic_ledger *ledger) {
    return ledger->forecast * ledger->correction;
}

/* The largest magnitude within the problem's mask. */
float vic_masked_peak(const vic_problem *problem, const float *image);

#endif
