/* A simulation's settings with the defaults filled in, and who observes when. */
#ifndef VIC_SIMULATE_SCHEDULE_H
#define VIC_SIMULATE_SCHEDULE_H

#include "simulate/arrays.h"
#include "simulate/pointing.h"
#include "simulate/simulate.h"

typedef struct {
    vic_simulation_settings settings; /* the sky is still as the caller gave it */
    vic_array_defaults defaults;
    vic_station_table *table;           /* every station has an SEFD */
    double zenith[VIC_MAX_STATIONS][3]; /* geocentric: within 0.2 degrees of the vertical */
    vic_pointing pointing;
    size_t integration_count, row_count;
    double inverse_sefd_sum; /* over the rows, of 1 / (SEFD1 SEFD2) */
    double longest;          /* projected baseline, metres */
} vic_schedule;

/* The stations that see the source in the middle of one integration. */
typedef struct {
    double time;
    size_t count;
    int station[VIC_MAX_STATIONS];
    double uvw[VIC_MAX_STATIONS][3]; /* of each, metres */
} vic_snapshot;

/* Checks all but the sky. There is at least one row. */
vic_status vic_schedule_create(const vic_simulation_settings *settings, vic_schedule **result,
                               vic_error *error);
void vic_schedule_free(vic_schedule *schedule);
VIC_DEFINE_AUTO(vic_schedule)

void vic_take_snapshot(vic_schedule *schedule, size_t integration, vic_snapshot *snapshot);

static inline size_t vic_baseline_count(size_t stations) {
    return stations * (stations - 1) / 2;
}

#endif
