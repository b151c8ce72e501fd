/* For readers: a file's rows as stretches of one field and band, so that unwanted ones are counted
   and skipped without being read. */
#ifndef VIC_VISIBILITY_RUNS_H
#define VIC_VISIBILITY_RUNS_H

#include "visibility/source.h"

typedef struct {
    size_t first, count;   /* rows of the file */
    int field, band, scan; /* indices into the observation */
} vic_run;

/* Starts as zeros, but for `span`. */
typedef struct {
    size_t span; /* a row of the file holds this many bands, from its run's onwards */
    size_t count;
    vic_run *runs;
    vic_row_filter filter;
    size_t current, taken; /* the run being read, and how many of its rows have been */
    size_t end;            /* the row of the file at which reading ends, if the filter is a share */
} vic_runs;

void vic_runs_release(vic_runs *runs);

/* Appends the file's next `count` rows. */
vic_status vic_runs_add(vic_runs *runs, size_t count, int field, int band, vic_error *error);

/* The work of a source's `list_scans`. `scan_of` is asked about each row in turn, and must fill
   all of `scan` but its intents. The runs are cut where the scan changes. */
typedef vic_status vic_scan_finder(void *context, size_t row, int field, vic_scan *scan,
                                   vic_error *error);
vic_status vic_runs_list_scans(vic_runs *runs, vic_scan_finder *scan_of, void *context,
                               vic_observation *observation, vic_error *error);

/* The work of a source's `restart`. */
void vic_runs_restart(vic_runs *runs, vic_row_filter filter, size_t band_count, size_t *band_rows);

/* The unread part of the next wanted run, or false at the end. */
bool vic_runs_peek(vic_runs *runs, vic_run *run);

/* Marks the first `count` rows of that part as read. */
void vic_runs_take(vic_runs *runs, size_t count);

bool vic_runs_want_band(const vic_runs *runs, size_t band);

#endif
