#include "simulate/gains.h"

#include "base/random.h"
#include "simulate/streams.h"

double complex vic_station_gain(const vic_simulation_settings *settings, int station, double time) {
    if (settings->gain_amplitude == 0 && settings->gain_phase == 0)
        return 1;
    double spacing = fmax(settings->gain_time, settings->integration);
    double position = fmax(time - settings->start - settings->integration / 2, 0) / spacing;
    double knot = floor(position), angle = M_PI_2 * (position - knot);
    vic_random_key key = {settings->seed, VIC_STREAM_GAINS, station};
    vic_complex before = vic_random_normal(key, (uint64_t)knot);
    vic_complex after = vic_random_normal(key, (uint64_t)knot + 1);
    /* A cosine and a sine keep the variance constant. */
    return cexp(settings->gain_amplitude * (cos(angle) * before.re + sin(angle) * after.re) +
                I * settings->gain_phase * (cos(angle) * before.im + sin(angle) * after.im));
}
