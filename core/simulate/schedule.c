#include "simulate/schedule.h"

#include <erfa.h>
#include <stdlib.h>

#include "base/quantity.h"

#define MOST_INTEGRATIONS 1e6
#define MOST_CHANNELS 65536

vic_simulation_settings vic_default_simulation(void) {
    return (vic_simulation_settings){.flux = NAN,
                                     .ra = NAN,
                                     .dec = NAN,
                                     .frequency = NAN,
                                     .bandwidth = NAN,
                                     .start = NAN,
                                     .duration = NAN,
                                     .integration = NAN,
                                     .min_elevation = NAN,
                                     .max_elevation = NAN,
                                     .sefd = NAN,
                                     .noise = NAN,
                                     .gain_amplitude = NAN,
                                     .gain_phase = NAN,
                                     .gain_time = NAN};
}

static vic_status check_ranges(const vic_simulation_settings *s, vic_error *error) {
    const struct {
        const char *name;
        double value, low, high;
        vic_dimension dimension;
    } ranges[] = {
        {"flux", s->flux, 0, 1e9, VIC_FLUX},
        {"right ascension", s->ra, -2 * M_PI, 2 * M_PI, VIC_ANGLE},
        {"declination", s->dec, -M_PI_2, M_PI_2, VIC_ANGLE},
        {"frequency", s->frequency, 1e6, 1e13, VIC_FREQUENCY},
        {"bandwidth", s->bandwidth, 1, 1e13, VIC_FREQUENCY},
        {"number of channels", s->channels, 0, MOST_CHANNELS, VIC_UNITLESS},
        {"duration", s->duration, 0.01, 366 * VIC_DAY, VIC_TIME},
        {"integration time", s->integration, 0.01, VIC_DAY, VIC_TIME},
        {"lowest elevation", s->min_elevation, -M_PI_2, M_PI_2, VIC_ANGLE},
        {"highest elevation", s->max_elevation, -M_PI_2, M_PI_2, VIC_ANGLE},
        {"SEFD", s->sefd, 1e-3, 1e12, VIC_FLUX},
        {"noise", s->noise, s->noise == 0 ? 0 : 1e-12, 1e6, VIC_FLUX},
        {"gain amplitude error", s->gain_amplitude, 0, 2, VIC_UNITLESS},
        {"gain phase error", s->gain_phase, 0, 20 * M_PI, VIC_ANGLE},
        {"gain coherence time", s->gain_time, 0, 366 * VIC_DAY, VIC_TIME},
    };
    for (size_t i = 0; i < VIC_COUNT(ranges); i++)
        if (ranges[i].value < ranges[i].low || ranges[i].value > ranges[i].high)
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "the %s is %s; it must be from %s to %s",
                            ranges[i].name, VIC_QUANTITY_TEXT(ranges[i].value, ranges[i].dimension),
                            VIC_QUANTITY_TEXT(ranges[i].low, ranges[i].dimension),
                            VIC_QUANTITY_TEXT(ranges[i].high, ranges[i].dimension));
    if (s->start < 36934 * VIC_DAY || s->start > 88069 * VIC_DAY)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the start must lie between 1960 and 2100");
    if (!isnan(s->sefd) && !isnan(s->noise))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "give an SEFD or an image noise, not both");
    if (!isnan(s->gain_time) && isnan(s->gain_amplitude) && isnan(s->gain_phase))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a gain coherence time needs an amplitude or phase error");
    return VIC_OK;
}

static void fill(double *setting, double fallback) {
    if (isnan(*setting))
        *setting = fallback;
}

static void fill_defaults(vic_schedule *schedule) {
    vic_simulation_settings *s = &schedule->settings;
    const vic_array_defaults *d = &schedule->defaults;
    double centre[3] = {0};
    for (size_t i = 0; i < schedule->table->count; i++)
        eraPpp(centre, schedule->zenith[i], centre);

    fill(&s->ra, d->ra);
    s->ra = eraAnp(s->ra);
    fill(&s->dec, d->dec);
    fill(&s->dec, round(asin(centre[2] / eraPm(centre)) / VIC_DEGREE) * VIC_DEGREE);
    fill(&s->frequency, d->frequency);
    fill(&s->bandwidth, d->bandwidth * (s->frequency / d->frequency));
    s->channels = s->channels ? s->channels : d->channels;
    fill(&s->duration, fmax(d->duration, s->integration));
    fill(&s->integration, fmin(d->integration, s->duration));
    fill(&s->min_elevation, d->min_elevation);
    fill(&s->max_elevation, s->min_elevation < d->max_elevation ? d->max_elevation : M_PI_2);
    fill(&s->gain_amplitude, 0);
    fill(&s->gain_phase, 0);
    fill(&s->gain_time, 600);

    schedule->pointing = (vic_pointing){s->ra, s->dec, .hour = NAN};
    double transit = vic_next_transit(&schedule->pointing, centre, d->day * VIC_DAY);
    fill(&s->start, d->start ? d->start : round(transit - s->duration / 2));
    for (double *sefd = schedule->table->sefd;
         sefd < schedule->table->sefd + schedule->table->count; sefd++)
        *sefd = !isnan(s->sefd) ? s->sefd : *sefd > 0 ? *sefd : d->sefd;
}

static vic_status check_agreement(const vic_simulation_settings *s, vic_error *error) {
    if (s->bandwidth >= 2 * s->frequency)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "a band %s wide about %s reaches below 0 Hz",
                        VIC_QUANTITY_TEXT(s->bandwidth, VIC_FREQUENCY),
                        VIC_QUANTITY_TEXT(s->frequency, VIC_FREQUENCY));
    if (s->integration > s->duration)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER, "the integration time (%s) is longer than the duration (%s)",
            VIC_QUANTITY_TEXT(s->integration, VIC_TIME), VIC_QUANTITY_TEXT(s->duration, VIC_TIME));
    if (s->min_elevation >= s->max_elevation)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the lowest elevation is not below the highest");
    if (s->duration / s->integration > MOST_INTEGRATIONS)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%.3g integrations are over the limit of a million",
                        s->duration / s->integration);
    return VIC_OK;
}

void vic_take_snapshot(vic_schedule *schedule, size_t integration, vic_snapshot *snapshot) {
    const vic_simulation_settings *s = &schedule->settings;
    double axes[3][3], low = sin(s->min_elevation), high = sin(s->max_elevation);
    snapshot->time = s->start + (integration + 0.5) * s->integration;
    snapshot->count = 0;
    vic_uvw_axes(&schedule->pointing, snapshot->time, axes);
    for (size_t i = 0; i < schedule->table->count; i++) {
        double height = eraPdp(axes[2], schedule->zenith[i]);
        if (height < low || height > high)
            continue;
        eraRxp(axes, schedule->table->stations[i].position, snapshot->uvw[snapshot->count]);
        snapshot->station[snapshot->count++] = (int)i;
    }
}

static void survey_snapshot(vic_schedule *schedule, const vic_snapshot *snapshot) {
    const double *sefd = schedule->table->sefd;
    double longest_squared = 0;
    for (size_t a = 0; a < snapshot->count; a++)
        for (size_t b = a + 1; b < snapshot->count; b++) {
            double u = snapshot->uvw[b][0] - snapshot->uvw[a][0];
            double v = snapshot->uvw[b][1] - snapshot->uvw[a][1];
            longest_squared = VIC_MAX(longest_squared, u * u + v * v);
            schedule->inverse_sefd_sum +=
                1 / (sefd[snapshot->station[a]] * sefd[snapshot->station[b]]);
        }
    schedule->longest = fmax(schedule->longest, sqrt(longest_squared));
}

static vic_status survey(vic_schedule *schedule, vic_error *error) {
    const vic_simulation_settings *s = &schedule->settings;
    VIC_AUTO vic_snapshot *snapshot = VIC_NEW(vic_snapshot, 1);
    if (!snapshot)
        return VIC_OUT_OF_MEMORY(error);
    schedule->integration_count = (size_t)(s->duration / s->integration + 1e-6);
    for (size_t i = 0; i < schedule->integration_count; i++) {
        vic_take_snapshot(schedule, i, snapshot);
        schedule->row_count += vic_baseline_count(snapshot->count);
        if ((double)schedule->row_count * s->channels > VIC_MAX_SIMULATED_SAMPLES)
            return VIC_FAIL(error, VIC_TOO_LARGE,
                            "%zu stations, %zu integrations and %d channels give over %.0f million "
                            "visibilities, which is the limit",
                            schedule->table->count, schedule->integration_count, s->channels,
                            VIC_MAX_SIMULATED_SAMPLES / 1e6);
        survey_snapshot(schedule, snapshot);
    }
    if (schedule->row_count == 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a source at declination %.4g deg never rises to between %.4g and %.4g deg "
                        "at two stations of %s during the observation",
                        s->dec / VIC_DEGREE, s->min_elevation / VIC_DEGREE,
                        s->max_elevation / VIC_DEGREE, s->array);
    if (schedule->longest < 0.01)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the stations of %s all stand in one place",
                        s->array);
    return VIC_OK;
}

vic_status vic_schedule_create(const vic_simulation_settings *settings, vic_schedule **result,
                               vic_error *error) {
    VIC_TRY(check_ranges(settings, error));
    VIC_AUTO_PTR(vic_schedule) schedule = VIC_NEW_ZEROED(vic_schedule, 1);
    if (!schedule)
        return VIC_OUT_OF_MEMORY(error);
    schedule->settings = *settings;
    if (!settings->array)
        schedule->settings.array = "eht2017";
    VIC_TRY(vic_open_array(schedule->settings.array, &schedule->table, &schedule->defaults, error));
    for (size_t i = 0; i < schedule->table->count; i++) {
        double radius;
        eraPn(schedule->table->stations[i].position, &radius, schedule->zenith[i]);
    }
    fill_defaults(schedule);
    VIC_TRY(check_agreement(&schedule->settings, error));
    VIC_TRY(survey(schedule, error));
    *result = vic_steal(&schedule);
    return VIC_OK;
}

void vic_schedule_free(vic_schedule *schedule) {
    if (schedule)
        free(schedule->table);
    free(schedule);
}
