/* A small source in memory, which a test may spoil as it likes before reading it. */
#ifndef VIC_TESTS_MADE_SOURCE_H
#define VIC_TESTS_MADE_SOURCE_H

#include "visibility/runs.h"

enum {
    MADE_FIELDS = 3,
    MADE_BANDS = 3,
    MADE_CHANNELS = 8,
    MADE_STATIONS = 5,
    MADE_BASELINES = MADE_STATIONS * (MADE_STATIONS - 1) / 2,
    MADE_VALUES = MADE_CHANNELS * VIC_MAX_CORRELATIONS,
};

typedef struct {
    vic_chunk_row row;
    vic_complex value[MADE_VALUES]; /* [channel][correlation] */
    float weight[MADE_VALUES];
} made_row;

/* Field f has the id 10 + f, one of the names "3C286", "M87 jet" and "M87[b]", and a centre of its
   own. Band b is window 2 b, with RR RL LR LL and channels at 1000 + 100 b + c MHz. Row k of each
   field and band has a projected length of 100 (k + 1) metres. Values and weights are random. */
typedef struct {
    vic_source source;
    vic_runs runs;
    vic_field fields[MADE_FIELDS];
    vic_band bands[MADE_BANDS];
    vic_station stations[MADE_STATIONS];
    double frequency[MADE_BANDS][MADE_CHANNELS], width[MADE_CHANNELS];
    made_row rows[MADE_FIELDS * MADE_BANDS * MADE_BASELINES]; /* by field, band and baseline */
} made_source;

made_source *make_source(int field_count, int band_count);
void made_source_free(made_source *made);
VIC_DEFINE_AUTO(made_source)

#endif
