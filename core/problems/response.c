#include "problems/response.h"

#include <complex.h>
#include <string.h>

#include "base/statistics.h"

enum {
    DRIFT_KNOTS = 8
};

typedef struct {
    vic_complex at[VIC_TRACK_STATIONS][VIC_TRACK_TIMES];
} station_gains;

static void draw_drift(double deviation, vic_dice *dice, vic_complex *gains) {
    float complex knots[DRIFT_KNOTS + 1];
    for (int k = 0; k <= DRIFT_KNOTS; k++) {
        vic_complex normal = vic_normal_pair(dice);
        knots[k] = cexpf((float)deviation * (normal.re + I * normal.im));
    }
    for (int time = 0; time < VIC_TRACK_TIMES; time++) {
        float at = (float)time * DRIFT_KNOTS / VIC_TRACK_TIMES, past = at - floorf(at);
        float complex gain = (1 - past) * knots[(int)at] + past * knots[(int)at + 1];
        gains[time] = (vic_complex){crealf(gain), cimagf(gain)};
    }
}

/* The mode nearest to a frequency in cycles a pixel; beyond the grid's limit it aliases. */
static int mode_index(double frequency, int length) {
    if (fabs(frequency) > 0.5)
        frequency = remainder(frequency, 1);
    int index = (int)(frequency * length + length + 0.5);
    return index < length ? index : index - length;
}

static void add_to_mode(const vic_plane_fft *fft, vic_response response, int i, int j, float weight,
                        vic_complex gain) {
    if (i >= fft->columns)
        return;
    size_t mode = (size_t)j * fft->columns + i;
    response.weight[mode] += weight;
    response.gain[mode].re += weight * gain.re;
    response.gain[mode].im += weight * gain.im;
}

static void add_samples(const vic_plane_fft *fft, vic_tracks tracks, const station_gains *gains,
                        vic_dice *dice, vic_response response) {
    for (const vic_track_sample *s = tracks.samples; s < tracks.samples + tracks.count; s++) {
        double scale = tracks.scale * (tracks.band > 0 ? vic_uniform(dice, 1 - tracks.band, 1) : 1);
        /* East is toward lower x. */
        int i = mode_index(-s->u * scale, fft->nx), j = mode_index(s->v * scale, fft->ny);
        vic_complex a = gains->at[s->stations[0]][s->time], b = gains->at[s->stations[1]][s->time];
        vic_complex gain = {a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
        add_to_mode(fft, response, i, j, s->weight, gain);
        add_to_mode(fft, response, i ? fft->nx - i : 0, j ? fft->ny - j : 0, s->weight,
                    (vic_complex){gain.re, -gain.im});
    }
}

typedef struct {
    double sum, squares;
} moments;

static moments over_plane(const vic_plane_fft *fft, const float *weight) {
    moments total = {0};
    for (int j = 0; j < fft->ny; j++, weight += fft->columns) {
        float last = weight[fft->columns - 1], sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
        for (int i = 1; i < fft->columns - 1; i++) {
            sum += weight[i];
            squares += weight[i] * weight[i];
        }
        total.sum += 2.0 * sum + weight[0] + last;
        total.squares += 2.0 * squares + weight[0] * weight[0] + last * last;
    }
    return total;
}

/* Multiplies each mode by factor / (1 + flattening weight). */
static void reweight(const vic_plane_fft *fft, vic_response response, float factor,
                     float flattening) {
#pragma omp simd
    for (size_t mode = 0; mode < fft->mode_count; mode++) {
        float change = factor / (1 + flattening * response.weight[mode]);
        response.weight[mode] *= change;
        response.gain[mode].re *= change;
        response.gain[mode].im *= change;
    }
}

/* Some arrays measure the total flux, and some have the even weights of a dense array. */
static void vary_weights(const vic_plane_fft *fft, vic_dice *dice, vic_response response) {
    double heaviest = vic_peak(response.weight, fft->mode_count);
    response.weight[0] = (float)(heaviest * (vic_sometimes(dice, 0.3, 0.01, 3) + 1e-12));
    response.gain[0] = (vic_complex){response.weight[0], 0};
    double flattening = vic_sometimes(dice, 0.4, 0.3, 30);
    if (flattening > 0) {
        moments m = over_plane(fft, response.weight);
        reweight(fft, response, 1, (float)(flattening * m.sum / m.squares));
    }
}

void vic_find_response(const vic_plane_fft *fft, vic_tracks tracks, double gain_error,
                       vic_dice *dice, vic_response response) {
    station_gains gains;
    for (int station = 0; station < VIC_TRACK_STATIONS; station++)
        draw_drift(gain_error, dice, gains.at[station]);
    memset(response.weight, 0, fft->mode_count * sizeof *response.weight);
    memset(response.gain, 0, fft->mode_count * sizeof *response.gain);
    add_samples(fft, tracks, &gains, dice, response);
    if (tracks.made_up)
        vary_weights(fft, dice, response);
    reweight(fft, response, (float)(1 / over_plane(fft, response.weight).sum), 0);
}
