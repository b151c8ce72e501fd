/* Self-calibration around any deconvolver: station gains and images from the same data. */
#ifndef VIC_SELFCAL_SELFCAL_H
#define VIC_SELFCAL_SELFCAL_H

#include "imager/imager.h"
#include "selfcal/closures.h"
#include "selfcal/search.h"

typedef enum {
    VIC_SELFCAL_NONE,
    VIC_SELFCAL_PHASE,     /* refines phases that are roughly calibrated */
    VIC_SELFCAL_AMPLITUDE, /* and the amplitudes too */
    VIC_SELFCAL_VLBI,      /* both, from phases that may be anything */
} vic_selfcal_mode;

typedef struct {
    vic_selfcal_mode mode;
    double interval; /* the longest time of one gain, seconds; 0 to choose it */
    uint64_t seed;
} vic_selfcal_settings;

typedef struct {
    vic_timeline *timeline;
    vic_complex *gains;           /* the table of gains.h */
    vic_visibilities *calibrated; /* all the data, divided by the gains */
    double interval;              /* seconds; 0 if the gains were left at 1 */
    bool joins_bands;
    int rounds;               /* of imaging and solving in turn, of those that were kept */
    vic_closure_fit closures; /* of the images' model */

    /* Of the search on a compact source; all 0 if there was none. */
    vic_consensus consensus;
    double extended_flux, systematic; /* as in compact.h */
    double pulse;                     /* as in pulse.h */
} vic_calibration;

void vic_calibration_free(vic_calibration *calibration);
VIC_DEFINE_AUTO(vic_calibration)

/* `data` is of one pointing, and `imager` has a deconvolver. In the mode for VLBI, a size or cell
   of 0 in its geometry is chosen. After a search, the findings have the map "starts": the best fit
   and, if a good one disagrees with it, that too. */
vic_status vic_self_calibrate(const vic_visibilities *data, const vic_selfcal_settings *settings,
                              const vic_imager_settings *imager, const vic_progress *progress,
                              vic_images **images, vic_calibration **calibration, vic_error *error);

#endif
