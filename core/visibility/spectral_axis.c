#include "visibility/spectral_axis.h"

#include <stdio.h>
#include <string.h>

#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)

/* A plane that the data fill but for this share of it still counts. */
#define NEARLY_WHOLE 0.01

/* The selected channels that have rows, in the image's frame and in Hz. */
typedef struct {
    double low, high; /* edges */
    double step;      /* from one channel to the next; it may be negative */
    double start;     /* the centre of the channel that the request starts at, if it names one */
    double factor;    /* the image's frequencies over the file's */
    double rest_frequency;
} coverage;

typedef enum {
    ABSENT,
    CHANNELS,
    FREQUENCY,
    VELOCITY,
} notation;

typedef struct {
    notation kind;
    double value; /* channels, Hz or m/s */
} amount;

static double step_of(const vic_band *band) {
    size_t last = band->channel_count - 1;
    double step = last ? (band->frequency[last] - band->frequency[0]) / (double)last : 0;
    return isnormal(step) ? step : isnormal(band->width[0]) ? band->width[0] : 1;
}

/* The band with rows whose lowest channel is next above `after`, or NULL. */
static const vic_band *next_band(const vic_pass *pass, double after, double *lowest) {
    const vic_observation *observation = &pass->intake->source->observation;
    const vic_band *next = NULL;
    *lowest = INFINITY;
    for (size_t b = 0; b < observation->band_count; b++) {
        const vic_band *band = &observation->bands[b];
        double first = fmin(band->frequency[0], band->frequency[band->channel_count - 1]);
        if (pass->intake->band_rows[b] && first > after && first < *lowest) {
            next = band;
            *lowest = first;
        }
    }
    return next;
}

/* Channels count upwards through several windows, once where they overlap. In the file's frame. */
static double combined_channel(const vic_pass *pass, double channel) {
    double lowest = 0, edge = 0, step = 0;
    for (const vic_band *band; (band = next_band(pass, lowest, &lowest));) {
        step = fabs(step_of(band));
        double covered = fmax(ceil((edge - lowest) / step), 0), count = (double)band->channel_count;
        if (covered + channel < count)
            return lowest + (covered + channel) * step;
        channel -= fmax(count - covered, 0);
        edge = fmax(edge, lowest + (count - 0.5) * step);
    }
    return edge + (channel + 0.5) * step;
}

static coverage cover_file(const vic_pass *pass, double channel) {
    const vic_observation *observation = &pass->intake->source->observation;
    coverage c = {.low = INFINITY};
    const vic_band *lowest = NULL;
    bool has_several = false;
    for (size_t b = 0; b < observation->band_count; b++) {
        const vic_band_plan *plan = &pass->bands[b];
        const vic_band *band = &observation->bands[b];
        if (!pass->intake->band_rows[b])
            continue;
        double half = fabs(step_of(band)) * plan->factor / 2;
        double low = plan->least_per_metre * VIC_LIGHT_SPEED - half;
        has_several |= lowest && lowest->window != band->window;
        if (low < c.low) {
            lowest = band;
            c.low = low;
            c.factor = plan->factor;
        }
        c.high = fmax(c.high, plan->most_per_metre * VIC_LIGHT_SPEED + half);
        c.rest_frequency = c.rest_frequency ? c.rest_frequency : band->rest_frequency;
    }
    if (!lowest)
        return c;
    c.step = c.factor * (has_several ? fabs(step_of(lowest)) : step_of(lowest));
    c.start = has_several ? c.factor * combined_channel(pass, channel)
                          : c.factor * *lowest->frequency + channel * c.step;
    return c;
}

/* The first file sets the grid. Others widen it, unless they differ only as other dates do. */
static vic_status cover(const vic_errand *errand, double channel, coverage *all, vic_error *error) {
    vic_pointings unsplit = *errand->pointings;
    unsplit.is_mosaic = false;
    vic_errand whole = *errand;
    whole.pointings = &unsplit;
    *all = (coverage){0};
    for (size_t i = 0; i < errand->intakes->count; i++) {
        VIC_AUTO_PTR(vic_pass) pass = NULL;
        VIC_TRY(vic_pass_create(&whole, i, &pass, error));
        vic_pass_start(pass, 0, 0, 1);
        coverage own = cover_file(pass, channel);
        double drift = errand->frame.converts ? VIC_GREATEST_DRIFT * own.high : 0;
        if (!all->step)
            *all = own;
        else if (own.step && own.low < all->low - drift)
            all->low -=
                ceil((all->low - own.low) / fabs(all->step) - NEARLY_WHOLE) * fabs(all->step);
        if (own.step && own.high > all->high + drift)
            all->high +=
                ceil((own.high - all->high) / fabs(all->step) - NEARLY_WHOLE) * fabs(all->step);
    }
    return all->step ? VIC_OK
                     : VIC_FAIL(error, VIC_BAD_INPUT, "the selected part of %s has no rows",
                                errand->intakes->each->source->name);
}

static const vic_band *first_selected_band(const vic_intakes *intakes) {
    for (const vic_channel_mask *mask = intakes->channels;; mask++)
        if (vic_has_channels(mask))
            return mask->band;
}

static vic_status choose_frame(const vic_spectral_request *request, vic_errand *errand,
                               vic_spectral_axis *axis, vic_error *error) {
    const vic_source *source = errand->intakes->each->source;
    const char *own = first_selected_band(errand->intakes)->spectral_frame;
    bool is_given = !vic_is_blank(request->outframe);
    const char *wanted = is_given ? vic_spectral_frame_named(request->outframe)
                         : request->mode == VIC_SPECMODE_CUBE ? "LSRK"
                                                              : NULL;
    if (is_given && !wanted)
        return REFUSE("outframe '%.100s' is not a frame like LSRK, BARY or TOPO",
                      request->outframe);
    vic_rest_frame from = vic_rest_frame_of(own, &source->observation);
    vic_image_frame *frame = &errand->frame;
    frame->frame = vic_rest_frame_of(wanted ? wanted : own, &source->observation);
    frame->converts = wanted && vic_frame_converts(&from);
    snprintf(axis->frame, sizeof axis->frame, "%s", frame->converts ? wanted : own);
    if (frame->converts && !vic_frame_converts(&frame->frame))
        return REFUSE("outframe REST needs data in the source's frame, and those of %s are %s",
                      source->name, own);
    if (frame->converts && !frame->epoch &&
        (vic_frame_drifts(&from) || vic_frame_drifts(&frame->frame)))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s has no times, without which its frequencies cannot be brought to %s: "
                        "use --specmode cubedata, and no --outframe",
                        source->name, wanted);
    return VIC_OK;
}

static vic_status read_amount(const char *name, const char *text, amount *result,
                              vic_error *error) {
    *result = (amount){0};
    char copy[128];
    if (vic_is_blank(text))
        return VIC_OK;
    bool fits = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    char *number = vic_trim(copy), *slash = strchrnul(number, '/');
    bool is_speed = strcasecmp(slash, "/s") == 0;
    if (is_speed)
        *slash = '\0';
    vic_quantity read;
    if (fits && vic_parse_quantity(number, &read))
        *result =
            (amount){is_speed                          ? (read.dimension == VIC_LENGTH) * VELOCITY
                     : read.dimension == VIC_FREQUENCY ? FREQUENCY
                     : read.dimension == VIC_UNITLESS && read.value == floor(read.value) ? CHANNELS
                                                                                         : ABSENT,
                     read.value};
    return result->kind ? VIC_OK
                        : REFUSE("%s '%.100s' is not a whole number of channels, a frequency like "
                                 "1.42GHz or a velocity like -20km/s",
                                 name, text);
}

/* A width in channels runs the way that the start's notation rises. `near` is a frequency at which
   the axis starts. */
static double plane_width(amount start, amount width, const coverage *c, vic_line l, double near) {
    if (width.kind == FREQUENCY)
        return width.value;
    if (width.kind == VELOCITY)
        return vic_frequency_at(l, vic_velocity_at(l, near) + width.value) - near;
    double step = start.kind == FREQUENCY  ? fabs(c->step)
                  : start.kind == VELOCITY ? -fabs(c->step)
                                           : c->step;
    return (width.kind ? width.value : 1) * step;
}

static void place_axis(amount start, amount width, const coverage *c, vic_line l,
                       vic_spectral_axis *axis) {
    if (start.kind == FREQUENCY || start.kind == VELOCITY) {
        axis->start = start.kind == FREQUENCY ? start.value : vic_frequency_at(l, start.value);
        axis->width = plane_width(start, width, c, l, axis->start);
        return;
    }
    bool rises = plane_width(start, width, c, l, c->low) > 0;
    double edge = start.kind == CHANNELS ? c->start + (rises ? -0.5 : 0.5) * fabs(c->step)
                  : rises                ? c->low
                                         : c->high;
    axis->width = plane_width(start, width, c, l, edge);
    axis->start = edge + axis->width / 2;
}

static vic_status count_planes(size_t wanted, const coverage *c, vic_spectral_axis *axis,
                               vic_error *error) {
    double edge = axis->start - axis->width / 2;
    double filled = ((axis->width > 0 ? c->high : c->low) - edge) / axis->width;
    double count = wanted ? (double)wanted : fmax(floor(filled + NEARLY_WHOLE), 1);
    double far = edge + count * axis->width;
    if (!vic_usable_frequency(edge) || !vic_usable_frequency(far) || far == edge)
        return REFUSE("start, width and nchan give no axis of positive frequencies");
    if (count > VIC_MAX_PLANE_CHANNELS)
        return VIC_FAIL(
            error, VIC_TOO_LARGE,
            "the cube would have %.0f channels and the limit is %d; give nchan or width", count,
            VIC_MAX_PLANE_CHANNELS);
    if (fmax(edge, far) <= c->low || fmin(edge, far) >= c->high)
        return REFUSE("the cube (%.9g~%.9gMHz) lies outside the selected channels (%.9g~%.9gMHz in "
                      "%s)",
                      edge / 1e6, far / 1e6, c->low / 1e6, c->high / 1e6, axis->frame);
    axis->count = (size_t)count;
    return VIC_OK;
}

vic_status vic_lay_out_spectrum(const vic_spectral_request *request, vic_errand *errand,
                                vic_spectral_axis *axis, vic_error *error) {
    amount start, width;
    coverage c;
    VIC_TRY(read_amount("start", request->start, &start, error));
    VIC_TRY(read_amount("width", request->width, &width, error));
    width.kind = width.value ? width.kind : ABSENT;
    VIC_TRY(choose_frame(request, errand, axis, error));
    VIC_TRY(cover(errand, start.value, &c, error));

    vic_line l = {request->velocity_kind,
                  request->rest_frequency ? request->rest_frequency : c.rest_frequency};
    double middle = (c.low + c.high) / 2;
    axis->rest_frequency = l.rest_frequency ? l.rest_frequency : middle / c.factor;
    if (request->mode == VIC_SPECMODE_MFS) {
        axis->count = 1;
        axis->start = middle;
        axis->width = c.high - c.low;
        return VIC_OK;
    }
    if (!l.rest_frequency && (start.kind == VELOCITY || width.kind == VELOCITY))
        return REFUSE("a velocity needs a rest frequency, and %s has none: give restfreq",
                      errand->intakes->each->source->name);
    if (start.kind == CHANNELS && start.value < 0)
        return REFUSE("start channel %.0f is negative; a velocity needs its unit, such as km/s",
                      start.value);
    place_axis(start, width, &c, l, axis);
    return count_planes(request->count, &c, axis, error);
}
