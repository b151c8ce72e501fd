/* The uv samples of a training problem: those of a random array, of a given one, or of a file. */
#ifndef VIC_PROBLEMS_TRACKS_H
#define VIC_PROBLEMS_TRACKS_H

#include "problems/problems.h"
#include "simulate/dice.h"

enum {
    VIC_MAX_TRACK_SAMPLES = 1 << 17, /* more are thinned evenly */
    VIC_TRACK_TIMES = 96,
    VIC_TRACK_STATIONS = 64, /* further ones share the numbers of these */
};

typedef struct {
    float u, v, weight;
    uint8_t time, stations[2];
} vic_track_sample;

typedef struct {
    const vic_track_sample *samples;
    size_t count; /* at least 1 */
    double scale; /* takes u and v to cycles a pixel */
    double band;  /* each sample lies inward of there by a random fraction, up to this */
    bool made_up;
} vic_tracks;

typedef struct vic_observatory vic_observatory;

/* Refuses an array, visibilities and a cell that are at odds. */
vic_status vic_check_coverage(const vic_problems_settings *settings, vic_error *error);

/* From the settings' array, visibilities and cell. */
vic_status vic_observatory_create(const vic_problems_settings *settings, vic_observatory **result,
                                  vic_error *error);
void vic_observatory_free(vic_observatory *observatory);
VIC_DEFINE_AUTO(vic_observatory)

/* `room` holds VIC_MAX_TRACK_SAMPLES. A random array is as sparse as VLBI if `sparse`.
   Without a cell, `pixels_a_fringe` sets the scale; 0 draws a usual one. */
vic_tracks vic_draw_tracks(const vic_observatory *observatory, bool sparse, double pixels_a_fringe,
                           vic_dice *dice, vic_track_sample *room);

#endif
