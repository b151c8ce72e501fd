#include "measure/outcome.h"

const vic_stop_words *vic_words_for_stop(vic_stop_reason reason) {
    static const vic_stop_words words[] = {
        [VIC_STOP_DIRTY] = {"dirty", "", 1, "iteration limit"},
        [VIC_STOP_NITER] = {"niter", ", the most that --niter allows", 1, "iteration limit"},
        [VIC_STOP_THRESHOLD] = {"threshold", ", down to the threshold", 2, "threshold"},
        [VIC_STOP_NSIGMA] = {"nsigma", ", down to --nsigma", 8, "n-sigma threshold"},
        [VIC_STOP_NOISE] = {"noise", ", down to the noise", 8, "n-sigma threshold"},
        [VIC_STOP_STALLED] = {"stalled", ", until the residual no longer fell", 4,
                              "no change in peak residual across two major cycles"},
        [VIC_STOP_STEPS] = {"steps", "", 1, "iteration limit"},
        [VIC_STOP_CONVERGED] = {"converged", "", 2, "threshold"},
        [VIC_STOP_NMAJOR] = {"nmajor", ", in the cycles that --nmajor allows", 9, "reached nmajor"},
        [VIC_STOP_EMPTY_MASK] = {"empty mask", ", as the mask is empty", 7, "zero mask"},
    };
    return &words[reason];
}
