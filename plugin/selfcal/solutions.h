/* The gains as users see them: one for each station, band and stretch of time over which it holds.
 */
#ifndef VIC_PLUGIN_SELFCAL_SOLUTIONS_H
#define VIC_PLUGIN_SELFCAL_SOLUTIONS_H

#include "selfcal/selfcal.h"

typedef struct {
    int station;
    size_t band;
    double start, end; /* its first and last integration with data, seconds since MJD 0 */
    vic_complex gain;
} vic_solution;

/* Owns everything. */
typedef struct {
    vic_calibration *calibration;
    size_t count;
    vic_solution *items; /* by band, then station, then time */
} vic_solutions;

/* Takes the calibration, even if it fails. */
vic_status vic_list_solutions(vic_calibration *calibration, vic_solutions **solutions,
                              vic_error *error);
void vic_solutions_free(vic_solutions *solutions);
VIC_DEFINE_AUTO(vic_solutions)

const char *vic_station_name(const vic_solutions *solutions, int station);

/* Hz, midway between its first and last channel. */
double vic_band_centre(const vic_solutions *solutions, size_t band);

/* These write the attachments whose context is a vic_solutions. */
vic_status vic_write_gains_table(const void *context, const char *path, vic_error *error);
vic_status vic_write_gains_plot(const void *context, const char *path, vic_error *error);

#endif
