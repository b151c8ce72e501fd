/* A pass over the selected rows of one source, a pointing at a time. */
#ifndef VIC_VISIBILITY_PASS_H
#define VIC_VISIBILITY_PASS_H

#include "visibility/doppler.h"
#include "visibility/pointings.h"

/* The frame of the image's frequencies. A frame that drifts is held as it is at `epoch`. */
typedef struct {
    bool converts; /* else each band stays in its own */
    vic_rest_frame frame;
    double epoch; /* seconds since MJD 0, UTC */
} vic_image_frame;

/* What is read, and in what terms. */
typedef struct {
    const vic_intakes *intakes;
    const vic_pointings *pointings; /* NULL leaves every row as it is, in one pointing */
    vic_image_frame frame;
    vic_observable product;
    bool follows_tclean; /* see vic_request */
    /* Only the channels between these frequencies of the image's frame, in Hz, if `high` is above
       0. With `takes_fringe`, also those that interpolation may need at any time. */
    double low, high;
    bool takes_fringe;
} vic_errand;

/* The channels to take of one band. */
typedef struct {
    size_t count, *index;
    double *per_metre, *width; /* in the image's frame, at its epoch and centre */
    double least_per_metre, most_per_metre;
    double row_per_metre; /* at which a uv range judges whole rows; 0 for channel by channel */
    vic_hands hands;
    vic_rest_frame frame;
    bool converts;
    double factor; /* that frame's frequencies over the file's */
    struct {
        double time, drift;
        int field;
    } last;
    /* For the user of the pass: the band's place in the part of that serial number. */
    size_t serial;
    uint32_t slot;
} vic_band_plan;

typedef struct {
    const vic_errand *errand;
    const vic_intake *intake;
    const vic_aim *aims; /* one for each field; NULL without pointings */
    vic_band_plan *bands;
    bool *takes_field, *takes_band;
    vic_rest_frame frame;
    bool is_by_dish;
    double dish, smallest_dish;
    double rows, samples; /* the most that the pointing can give */
} vic_pass;

vic_status vic_pass_create(const vic_errand *errand, size_t source, vic_pass **result,
                           vic_error *error);
void vic_pass_free(vic_pass *pass);
VIC_DEFINE_AUTO(vic_pass)

/* Restarts the source on the stretch of the pointing's rows between these fractions. */
void vic_pass_start(vic_pass *pass, size_t pointing, double from, double to);

/* The next chunk of a band that is taken; it has no rows at the end. */
vic_status vic_pass_read(vic_pass *pass, vic_chunk *chunk, vic_error *error);

/* By its field, antennas and time. */
static inline bool vic_pass_takes(const vic_pass *pass, const vic_chunk_row *row) {
    const vic_intake *intake = pass->intake;
    return pass->takes_field[row->field] &&
           (!intake->baselines ||
            vic_baselines_have(intake->baselines, row->antenna1, row->antenna2)) &&
           (!intake->timerange || vic_timerange_has(intake->timerange, row->time)) &&
           (!pass->is_by_dish ||
            vic_baseline_dish(&intake->source->observation, (size_t)row->antenna1,
                              (size_t)row->antenna2, pass->smallest_dish) == pass->dish);
}

/* Whether channel `k` of the plan is in the uv range, if any, for this sqrt(u^2 + v^2). */
static inline bool vic_pass_takes_length(const vic_pass *pass, const vic_band_plan *plan, size_t k,
                                         double metres) {
    const vic_uvrange *uvrange = pass->intake->uvrange;
    return !uvrange || vic_uvrange_has(uvrange, metres,
                                       metres * (plan->row_per_metre ? plan->row_per_metre
                                                                     : plan->per_metre[k]));
}

/* The row's frequencies in the image's frame, over those of the plan. */
double vic_pass_drift(vic_pass *pass, vic_band_plan *plan, const vic_chunk_row *row);

#endif
