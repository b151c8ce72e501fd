/* The usable rows in order of time and band, and the stretches of time that share a gain. */
#ifndef VIC_SELFCAL_TIMELINE_H
#define VIC_SELFCAL_TIMELINE_H

#include "visibility/visibilities.h"

/* A cell is one band of one integration, and is numbered integration * band_count + band. */
typedef struct {
    size_t count, band_count; /* of integrations, and of bands */
    double *time;             /* of each integration, rising */
    double step;              /* the usual time from one to the next; above 0 */
    uint32_t *first;          /* where each cell begins in `rows`, and then where the last ends */
    uint32_t *rows;

    /* Stations are the antennas that have usable rows, in their order. */
    int station_count;
    int *antenna; /* of each station */
    int *station; /* of each antenna that is one */
} vic_timeline;

vic_status vic_timeline_create(const vic_visibilities *data, vic_timeline **timeline,
                               vic_error *error);
void vic_timeline_free(vic_timeline *timeline);
VIC_DEFINE_AUTO(vic_timeline)

/* Runs of integrations: span k goes from first[k] up to first[k + 1]. */
typedef struct {
    size_t count;
    size_t first[];
} vic_spans;

/* Cuts the time into scans at pauses over `pause` seconds, and each scan evenly into spans of at
   most `length`. Released with free(); NULL if out of memory. */
vic_spans *vic_cut_spans(const vic_timeline *timeline, double pause, double length);

/* The shortest pause that ends a scan: a minute, unless integrations are further apart. */
double vic_scan_pause(const vic_timeline *timeline);

/* The rows of one band of a span, one cell after another. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `r` */
#define VIC_EACH_ROW(r, timeline, spans, span, band)                            \
    for (size_t cell_ = (spans)->first[span] * (timeline)->band_count + (band); \
         cell_ < (spans)->first[(span) + 1] * (timeline)->band_count;           \
         cell_ += (timeline)->band_count)                                       \
        for (const uint32_t *r = (timeline)->rows + (timeline)->first[cell_];   \
             r < (timeline)->rows + (timeline)->first[cell_ + 1]; r++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
