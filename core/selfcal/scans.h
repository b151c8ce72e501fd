/* Scan averages of data whose phases are not calibrated, and their noise. */
#ifndef VIC_SELFCAL_SCANS_H
#define VIC_SELFCAL_SCANS_H

#include "selfcal/average.h"

typedef struct {
    vic_spans *spans;
    vic_averages *averages;
    /* Station phases that change within a span would lower its average. Where the data show that,
       these gains take them out first; otherwise they are all 1. */
    vic_complex *steadying;
    bool is_steadied;
    double variance_scale; /* as in calibrate/noise.h, but that of a typical baseline */
} vic_scans;

typedef struct {
    double length;         /* of the longest average, seconds */
    double variance_scale; /* 0 unless it is known */
    bool has_phases;       /* they are roughly calibrated, and the averages keep them */
} vic_scan_settings;

vic_status vic_average_scans(const vic_visibilities *data, const vic_timeline *timeline,
                             vic_scan_settings settings, vic_scans **result, vic_error *error);
void vic_scans_free(vic_scans *scans);
VIC_DEFINE_AUTO(vic_scans)

#endif
