/* The seam between file formats and everything else. A reader, or the simulator, describes an
   observation and fills caller-owned chunks with its rows, as stored. Writers drain a source. */
#ifndef VIC_VISIBILITY_SOURCE_H
#define VIC_VISIBILITY_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

enum {
    VIC_NAME_SIZE = 72,
    VIC_MAX_CORRELATIONS = 4,
};

typedef enum {
    VIC_FRAME_J2000,
    VIC_FRAME_ICRS,
    VIC_FRAME_B1950,
} vic_frame;

typedef enum {
    VIC_STOKES_I,
    VIC_STOKES_Q,
    VIC_STOKES_U,
    VIC_STOKES_V,
    VIC_RR,
    VIC_LL,
    VIC_RL,
    VIC_LR,
    VIC_XX,
    VIC_YY,
    VIC_XY,
    VIC_YX,
    VIC_OTHER_CORRELATION,
} vic_correlation;

typedef struct {
    int id; /* FIELD_ID of a Measurement Set, or the source number of UVFITS */
    char name[VIC_NAME_SIZE];
    double ra, dec; /* phase centre, radians */
    vic_frame frame;
    /* Empty, or the name of a frame that is no vic_frame; such a field cannot be imaged. */
    char other_frame[24];
} vic_field;

typedef struct {
    char name[VIC_NAME_SIZE];
    double position[3]; /* ITRF, metres */
    double diameter;    /* metres; 0 if unknown */
    char pad[24];       /* where it stands; may be empty */
} vic_station;

/* One spectral window with one set of correlations. */
typedef struct {
    int window; /* the number that --spw selects by, from 0 */
    size_t channel_count;
    double *frequency, *width; /* Hz, one for each channel; a width may be negative */
    char spectral_frame[9];    /* as FITS SPECSYS */
    int correlation_count;
    vic_correlation correlations[VIC_MAX_CORRELATIONS];
    double rest_frequency, reference_frequency; /* Hz; 0 if unknown */
} vic_band;

/* The rows that share a scan number, an observation and a state. */
typedef struct {
    int number, observation, state;
    char intents[256]; /* with commas between them; may be empty */
} vic_scan;

typedef struct {
    char telescope[VIC_NAME_SIZE], observer[VIC_NAME_SIZE];
    char column[VIC_NAME_SIZE]; /* the data column being read; empty if the format has only one */
    double integration;         /* seconds; 0 if unknown */
    size_t field_count, band_count, station_count;
    vic_field *fields;
    vic_band *bands;
    vic_station *stations; /* may be empty */
    size_t row_count;      /* rows that reading gives, over all bands */
    size_t scan_count;     /* 0 until the source lists them */
    vic_scan *scans;
} vic_observation;

typedef struct {
    double uvw[3];          /* metres, with the sign as stored */
    double time;            /* seconds since MJD 0, UTC */
    int antenna1, antenna2; /* from 0 */
    int field;              /* index into the observation's fields */
} vic_chunk_row;

/* Rows of one band. The caller sets the capacities and the arrays, with room for at least one row
   of any band; the source sets the rest. */
typedef struct {
    size_t row_capacity, value_capacity;
    vic_chunk_row *rows;
    vic_complex *value; /* [row][channel][correlation], Jy; anything at all where flagged */
    float *weight;      /* the same shape: 1 / variance of each part; not above 0 where flagged */
    size_t row_count;   /* 0 once the source is drained */
    size_t band;
    size_t first_row, scan; /* its place in a file, and index into the scans once they are listed */
} vic_chunk;

/* A chunk that is small enough to stay in the cache, with room for a row of any band. */
vic_status vic_chunk_create(const vic_observation *observation, vic_chunk **result,
                            vic_error *error);
void vic_chunk_free(vic_chunk *chunk);
VIC_DEFINE_AUTO(vic_chunk)

/* How many rows of `band` the chunk holds. */
size_t vic_chunk_room(const vic_chunk *chunk, const vic_band *band);

/* A flag for each of an observation's fields, bands and listed scans; NULL stands for all. */
typedef struct {
    const bool *fields, *bands, *scans;
    /* If set, only the stretch between these fractions of the rows that the flags select. */
    bool is_share;
    double from, to;
} vic_row_filter;

/* The first member of each reader's own structure. */
typedef struct vic_source vic_source;
struct vic_source {
    const char *name; /* for messages, such as the path; owned by the source */
    vic_observation observation;
    vic_status (*read)(vic_source *source, vic_chunk *chunk, vic_error *error);
    void (*free)(vic_source *source); /* releases everything, the source too */
    /* Starts reading again from the top, and counts the rows that will come of each band.
       `band_rows` may be NULL; the filter's arrays must outlive the reading. A source that leaves
       this NULL is read once, and whole. */
    void (*restart)(vic_source *source, vic_row_filter filter, size_t *band_rows);
    /* Fills the observation's scans, which takes a pass over the rows. NULL if there are none. */
    vic_status (*list_scans)(vic_source *source, vic_error *error);
    bool keeps_signs; /* writers leave its uvw and values as they are; see export.h */
};

/* For readers: frees the fields, the stations, the scans, and the bands with their arrays. */
void vic_observation_release(vic_observation *observation);

/* "J2000", "ICRS", "B1950", or the field's other frame. */
const char *vic_frame_name(const vic_field *field);

/* Its index among the band's correlations, or -1. */
int vic_find_correlation(const vic_band *band, vic_correlation correlation);

/* "I", "RR", "XY" and so on; "?" for any other. */
const char *vic_correlation_name(vic_correlation correlation);

static inline void vic_source_free(vic_source *source) {
    if (source)
        source->free(source);
}
VIC_DEFINE_AUTO(vic_source)

#endif
