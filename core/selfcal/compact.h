/* Calibration on a compact source, by fitting its image and the gains together. It needs no
   deconvolver, and no calibrated phase. */
#ifndef VIC_SELFCAL_COMPACT_H
#define VIC_SELFCAL_COMPACT_H

#include "selfcal/scans.h"
#include "selfcal/search.h"
#include "selfcal/sketch.h"

typedef struct {
    bool fits_amplitudes;
    bool has_phases; /* they are roughly calibrated, so the source keeps its place */
    uint64_t seed;
} vic_compact_settings;

typedef struct {
    vic_search_field field;
    float *sky, *rival; /* as in sky_fit.h */
    vic_offset centre, rival_centre;
    vic_consensus consensus;
    double extended_flux;  /* Jy, which only baselines within a site see */
    double systematic;     /* the share of each amplitude that was added to its noise */
    double variance_scale; /* of what the fit leaves of the points below */
    double chi_squared;    /* with that, for each degree of freedom that the gains leave */

    vic_complex *gains; /* on the averages' timeline */
    /* The averages to image: calibrated, less the extended flux, and with weights of 1 / variance
       that allow for the systematic noise. */
    vic_visibilities *points;
} vic_compact_solution;

vic_status vic_calibrate_compact(const vic_scans *scans, const vic_search_field *field,
                                 const vic_compact_settings *settings, const vic_progress *progress,
                                 vic_compact_solution **solution, vic_error *error);
void vic_compact_solution_free(vic_compact_solution *solution);
VIC_DEFINE_AUTO(vic_compact_solution)

#endif
