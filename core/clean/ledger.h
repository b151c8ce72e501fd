/* Keeping the residual: by the PSF after each minor cycle, and from the visibilities when the error
   of that might matter. Either way, a change that makes things worse is taken back. */
#ifndef VIC_CLEAN_LEDGER_H
#define VIC_CLEAN_LEDGER_H

#include "convolve/convolver.h"
#include "measure/problem.h"

typedef struct {
    const vic_problem *problem;
    vic_convolver *convolver;
    float *transfers;                    /* of the PSFs after the first */
    size_t values;                       /* in all the terms of an image */
    float *scratch;                      /* that many */
    float *one_change;                   /* one image; NULL with one term */
    float *exact_model, *exact_residual; /* the last such pair; NULL if the PSF is exact */
    bool is_exact;                       /* whether the problem's residual is */
    double sidelobe;
    /* The PSF's error since the last exact residual is foreseen from the changes made, and the
       forecast is corrected by how the one before turned out. */
    double forecast, correction;
    double change;     /* the most that the last step changed the residual */
    double error_rate; /* its forecast over that */
    /* With the problem's psf_doubt, once it is asked for: its transfer, and the model then. */
    float *doubt_transfer, *first_model;
} vic_ledger;

vic_status vic_ledger_create(const vic_problem *problem, double sidelobe, vic_ledger **result,
                             vic_error *error);
void vic_ledger_free(vic_ledger *ledger);
VIC_DEFINE_AUTO(vic_ledger)

/* Subtracts the PSFs of `step` from the residual. False if that raises chi-squared. Either
   vic_ledger_keep or vic_ledger_undo must follow. */
bool vic_ledger_try(vic_ledger *ledger, const float *step);
void vic_ledger_keep(vic_ledger *ledger, const float *step);
void vic_ledger_undo(vic_ledger *ledger);

/* Makes the residual exact. The model is not kept, but reverted, if chi-squared turns out to have
   risen since the last time, or the peak within the mask to be above `ceiling`. */
vic_status vic_ledger_verify(vic_ledger *ledger, double ceiling, bool *kept, vic_error *error);

/* Goes back to the last model that had an exact residual. */
void vic_ledger_revert(vic_ledger *ledger);

/* The residual's likely error, Jy/beam. */
static inline double vic_ledger_error(const vic_ledger *ledger) {
    return ledger->forecast * ledger->correction;
}

/* The same over the change that a step makes to the residual. */
static inline double vic_ledger_error_rate(const vic_ledger *ledger) {
    return ledger->error_rate * ledger->correction;
}

/* The rms error, in Jy/beam, that the lags which the PSF lacks have left in the residual since the
   first call, as the problem's psf_doubt has it. Not between vic_ledger_try and what follows it. */
vic_status vic_ledger_doubt(vic_ledger *ledger, double *doubt, vic_error *error);

/* The largest magnitude within the problem's mask. */
float vic_masked_peak(const vic_problem *problem, const float *image);

#endif
