#include "problems/tracks.h"

#include <erfa.h>
#include <stdlib.h>

#include "measure/coverage.h"
#include "problems/thin.h"
#include "simulate/arrays.h"

enum {
    MOST_RANDOM_STATIONS = 40
};

#define VLBI_LENGTH 1e6   /* metres */
#define LEAST_HEIGHT 0.15 /* the sine of the lowest elevation */

/* x points to the array's meridian and z to the pole. */
typedef struct {
    double position[3];
    double zenith[3];   /* 0 for a station that always sees the source */
    double sensitivity; /* a baseline's weight is the product of two */
} station;

typedef struct {
    station *stations;
    size_t count;
    double latitude;
    bool vlbi;
} layout;

typedef struct {
    double dec, hour_angle, span; /* radians */
    double kept;                  /* the fraction of the times with data */
    bool horizon;
} session;

/* With neither stations nor samples, arrays are random. Lengths are in wavelengths. */
struct vic_observatory {
    layout array;
    vic_track_sample *samples;
    size_t sample_count;
    double cell;
};

/* Given arrays and files ----------------------------------------------------------------------- */

static vic_status take_array(vic_observatory *o, const char *name, vic_error *error) {
    VIC_AUTO vic_station_table *table = NULL;
    vic_array_defaults defaults;
    VIC_TRY(vic_open_array(name, &table, &defaults, error));
    layout *array = &o->array;
    if (!(array->stations = VIC_NEW(station, table->count)))
        return VIC_OUT_OF_MEMORY(error);
    array->count = table->count;
    double centre[3] = {0}, longitude, turn[3][3], extent = 0;
    for (size_t i = 0; i < table->count; i++)
        eraPpp(centre, table->stations[i].position, centre);
    eraC2s(centre, &longitude, &array->latitude);
    eraIr(turn);
    eraRz(longitude, turn);
    for (size_t i = 0; i < table->count; i++) {
        station *s = &array->stations[i];
        double turned[3], offset[3], radius;
        eraRxp(turn, table->stations[i].position, turned);
        eraPn(turned, &radius, s->zenith);
        eraSxp(defaults.frequency / VIC_LIGHT_SPEED, turned, s->position);
        s->sensitivity = table->sefd[i] > 0 ? table->sefd[0] / table->sefd[i] : 1;
        eraPmp(table->stations[i].position, table->stations[0].position, offset);
        extent = fmax(extent, eraPm(offset));
    }
    if (extent < 0.01)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the stations of %s all stand in one place", name);
    array->vlbi = extent > VLBI_LENGTH;
    return VIC_OK;
}

static vic_status take_visibilities(vic_observatory *o, const vic_visibilities *all,
                                    vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) data = vic_thin_visibilities(all, VIC_MAX_TRACK_SAMPLES);
    if (!data || !(o->samples = VIC_NEW(vic_track_sample, data->row_count)))
        return VIC_OUT_OF_MEMORY(error);
    double start = INFINITY, end = -INFINITY, longest = vic_measure_coverage(data).longest;
    if (!(longest > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the visibilities have no baselines to train on");
    for (size_t i = 0; i < data->row_count; i++) {
        start = fmin(start, data->rows[i].time);
        end = fmax(end, data->rows[i].time);
    }
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++)
        o->samples[o->sample_count++] =
            (vic_track_sample){row->uvw[0],
                               row->uvw[1],
                               data->weight[row->first] / data->weight_sum,
                               (uint8_t)((row->time - start) / (end - start + 1) * VIC_TRACK_TIMES),
                               {(uint32_t)row->antenna1 % VIC_TRACK_STATIONS,
                                (uint32_t)row->antenna2 % VIC_TRACK_STATIONS}};
    o->array.vlbi = longest * VIC_LIGHT_SPEED / data->provenance.frequency > VLBI_LENGTH;
    return VIC_OK;
}

vic_status vic_check_coverage(const vic_problems_settings *settings, vic_error *error) {
    if (settings->array && settings->visibilities)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "train on an array or on a file's coverage, not both");
    if (!(settings->cell >= 0 && settings->cell < 1))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the cell must be above 0 and below a radian");
    return VIC_OK;
}

vic_status vic_observatory_create(const vic_problems_settings *settings, vic_observatory **result,
                                  vic_error *error) {
    VIC_TRY(vic_check_coverage(settings, error));
    if (settings->cell > 0 && !settings->array && !settings->visibilities)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a cell needs an array or a file's coverage: random arrays have no size");
    VIC_AUTO_PTR(vic_observatory) o = VIC_NEW_ZEROED(vic_observatory, 1);
    if (!o)
        return VIC_OUT_OF_MEMORY(error);
    o->cell = settings->cell;
    if (settings->array)
        VIC_TRY(take_array(o, settings->array, error));
    if (settings->visibilities)
        VIC_TRY(take_visibilities(o, settings->visibilities, error));
    *result = vic_steal(&o);
    return VIC_OK;
}

void vic_observatory_free(vic_observatory *observatory) {
    if (!observatory)
        return;
    free(observatory->array.stations);
    free(observatory->samples);
    free(observatory);
}

/* Random arrays -------------------------------------------------------------------------------- */

/* Mostly on one side of the globe. Three stations never set, so that there are data. */
static void scatter_on_globe(layout *array, vic_dice *dice) {
    array->count = 6 + vic_pick(dice, 8);
    for (size_t i = 0; i < array->count; i++) {
        vic_complex a = vic_normal_pair(dice), b = vic_normal_pair(dice);
        station *s = &array->stations[i];
        double length;
        eraPn((double[]){a.re + 1.3, a.im, b.re}, &length, s->position);
        eraSxp(i >= 3, s->position, s->zenith);
    }
}

/* More or less crowded toward the centre, and sometimes along three arms. */
static void scatter_on_plain(layout *array, vic_dice *dice) {
    array->count = (size_t)vic_log_uniform(dice, 8, MOST_RANDOM_STATIONS + 1);
    array->latitude = vic_uniform(dice, -0.9, 0.9);
    double crowding = vic_uniform(dice, 0.5, 2.5), first_arm = vic_uniform(dice, 0, 2 * M_PI);
    bool arms = vic_chance(dice, 0.3);
    for (size_t i = 0; i < array->count; i++) {
        double turns = arms ? (double)vic_pick(dice, 3) / 3 : vic_uniform(dice, 0, 1);
        double angle = first_arm + 2 * M_PI * turns;
        double radius = pow(vic_uniform(dice, 0.02, 1), crowding), north = radius * cos(angle);
        array->stations[i] =
            (station){.position = {-north * sin(array->latitude), radius * sin(angle),
                                   north * cos(array->latitude)}};
    }
}

static layout random_layout(bool vlbi, vic_dice *dice, station *room) {
    layout array = {room, .vlbi = vlbi};
    (vlbi ? scatter_on_globe : scatter_on_plain)(&array, dice);
    double inequality = fmax(vic_uniform(dice, -0.5, 1.3), 0) * (vlbi ? 1 : 0.3);
    for (size_t i = 0; i < array.count; i++)
        room[i].sensitivity = exp(inequality * vic_normal_pair(dice).re);
    return array;
}

/* Observing ------------------------------------------------------------------------------------ */

static session random_session(const layout *array, vic_dice *dice) {
    double dec = array->latitude + vic_uniform(dice, -1, 1) * (array->vlbi ? 0.9 : 0.8);
    double hours =
        array->vlbi ? vic_uniform(dice, 6, 24) : fmin(vic_log_uniform(dice, 0.3, 16), 10);
    session s = {VIC_CLAMP(dec, -1.5, 1.5), .span = hours * M_PI / 12, .horizon = true};
    s.hour_angle = vic_uniform(dice, -0.5, 0.5);
    s.kept = vic_uniform(dice, 0.4, 1.3);
    return s;
}

/* The stations that see the source, each as a sample of its own. */
static size_t take_snapshot(const layout *array, session s, int time, vic_track_sample *seen) {
    double hour = s.hour_angle + s.span * ((double)time / (VIC_TRACK_TIMES - 1) - 0.5);
    double sh = sin(hour), ch = cos(hour), sd = sin(s.dec), cd = cos(s.dec);
    size_t count = 0;
    for (size_t i = 0; i < array->count; i++) {
        const double *p = array->stations[i].position, *z = array->stations[i].zenith;
        double height = (z[0] * ch - z[1] * sh) * cd + z[2] * sd;
        if (!s.horizon || height == 0 || height > LEAST_HEIGHT)
            seen[count++] = (vic_track_sample){p[0] * sh + p[1] * ch,
                                               p[2] * cd - (p[0] * ch - p[1] * sh) * sd,
                                               array->stations[i].sensitivity,
                                               time,
                                               {i % VIC_TRACK_STATIONS}};
    }
    return count;
}

static size_t observe(const layout *array, session s, vic_dice *dice, vic_track_sample *samples) {
    size_t most = array->count * (array->count - 1) / 2 * VIC_TRACK_TIMES;
    size_t stride = VIC_CEIL_DIV(most, VIC_MAX_TRACK_SAMPLES), count = 0, skip = 0;
    vic_track_sample seen[VIC_MAX_STATIONS];
    for (int time = 0; time < VIC_TRACK_TIMES; time++) {
        size_t up = vic_chance(dice, s.kept) ? take_snapshot(array, s, time, seen) : 0;
        for (size_t a = 0; a < up; a++) {
            size_t b = a + 1 + skip;
            for (; b < up; b += stride)
                samples[count++] = (vic_track_sample){seen[a].u - seen[b].u,
                                                      seen[a].v - seen[b].v,
                                                      seen[a].weight * seen[b].weight,
                                                      time,
                                                      {seen[a].stations[0], seen[b].stations[0]}};
            skip = b - up;
        }
        skip += vic_pick(dice, stride); /* so that each time has other baselines */
    }
    return count;
}

static double longest_of(const vic_track_sample *samples, size_t count) {
    float square = 0;
    for (const vic_track_sample *s = samples; s < samples + count; s++)
        square = VIC_MAX(square, s->u * s->u + s->v * s->v);
    return fmax(sqrtf(square), 1e-3);
}

vic_tracks vic_draw_tracks(const vic_observatory *o, bool sparse, double pixels_a_fringe,
                           vic_dice *dice, vic_track_sample *room) {
    station stations[MOST_RANDOM_STATIONS];
    vic_tracks tracks = {o->samples, o->sample_count, .made_up = !o->samples && !o->array.count};
    layout array =
        tracks.made_up ? random_layout(sparse || vic_chance(dice, 0.3), dice, stations) : o->array;
    if (!o->samples) {
        session s = random_session(&array, dice);
        tracks.samples = room;
        for (; !tracks.count; s.horizon = false)
            tracks.count = observe(&array, s, dice, room);
        tracks.band = vic_chance(dice, array.vlbi ? 0.1 : 0.6) ? vic_uniform(dice, 0, 0.5) : 0;
    }
    if (!(pixels_a_fringe > 0))
        pixels_a_fringe = array.vlbi ? vic_log_uniform(dice, 4, 18) : vic_log_uniform(dice, 2.2, 9);
    tracks.scale =
        o->cell > 0 ? o->cell : 1 / (pixels_a_fringe * longest_of(tracks.samples, tracks.count));
    return tracks;
}
