#include "visibility/windows.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/syntax.h"

/* "1.4GHz" and "1400MHz" must both include a channel at that frequency, however they round. */
#define FREQUENCY_SLACK 1e-13

typedef struct {
    vic_range windows, channels; /* each of numbers or of frequencies */
    size_t step;
} clause;

bool vic_has_channels(const vic_channel_mask *mask) {
    return memchr(mask->selected, true, mask->band->channel_count);
}

static bool parse_numbers_or_frequencies(const char *text, vic_range *range) {
    return vic_parse_range(text, range) &&
           (range->dimension == VIC_FREQUENCY || vic_is_index_range(*range));
}

/* "RANGE", "RANGE^STEP" or "^STEP" */
static bool parse_channels(char *text, clause *result) {
    char *range = strsep(&text, "^");
    vic_quantity step = {1, VIC_UNITLESS};
    if (text && (!vic_parse_quantity(text, &step) || step.dimension != VIC_UNITLESS ||
                 step.value < 1 || step.value > INT_MAX || step.value != floor(step.value)))
        return false;
    result->step = (size_t)step.value;
    return parse_numbers_or_frequencies(vic_is_blank(range) ? "*" : range, &result->channels);
}

/* A range of frequencies takes a channel by its centre, and a single one by its edges. */
static bool has_channel(vic_range range, const vic_band *band, size_t channel) {
    if (range.dimension == VIC_UNITLESS)
        return vic_in_range(range, (double)channel);
    double centre = band->frequency[channel];
    if (range.low == range.high) {
        double half = fabs(band->width[channel]) / 2;
        return centre == range.low || (range.low >= centre - half && range.low < centre + half);
    }
    double slack = isinf(range.high - range.low) ? 0 : FREQUENCY_SLACK * centre;
    return centre + slack >= range.low && centre - slack <= range.high;
}

static bool has_window(vic_range range, const vic_band *band) {
    if (range.dimension == VIC_UNITLESS)
        return vic_in_range(range, band->window);
    for (size_t channel = 0; channel < band->channel_count; channel++)
        if (has_channel(range, band, channel))
            return true;
    return false;
}

/* Returns whether it selected anything. */
static bool apply(clause wanted, const vic_channel_mask *masks, size_t count) {
    bool any = false;
    for (const vic_channel_mask *mask = masks; mask < masks + count; mask++) {
        if (!has_window(wanted.windows, mask->band))
            continue;
        size_t met = 0;
        for (size_t channel = 0; channel < mask->band->channel_count; channel++)
            if (has_channel(wanted.channels, mask->band, channel) && met++ % wanted.step == 0)
                any = mask->selected[channel] = true;
    }
    return any;
}

static vic_status refuse_unmatched(const char *term, const vic_channel_mask *masks, size_t count,
                                   vic_error *error) {
    vic_list windows = {0};
    for (size_t i = 0; i < count; i++) {
        const vic_band *band = masks[i].band;
        size_t last = band->channel_count - 1;
        vic_list_add(&windows, "%d (channels 0~%zu, %.9g~%.9gMHz)", band->window, last,
                     band->frequency[0] / 1e6, band->frequency[last] / 1e6);
    }
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "spw '%.200s' selects nothing; the windows are %s",
                    term, windows.text);
}

static vic_status refuse_malformed(const char *term, vic_error *error) {
    return VIC_FAIL(error, VIC_BAD_PARAMETER,
                    "spw '%.200s' is not a selection like '0~3,5', '2:1~3;57~63', '*:10~100^2' or "
                    "'0:1413~1414MHz'",
                    term);
}

/* "WINDOWS" or "WINDOWS:CHANNELS;CHANNELS..." */
static vic_status apply_term(const char *term, const vic_channel_mask *masks, size_t count,
                             vic_error *error) {
    VIC_AUTO char *copy = vic_copy_text(term);
    if (!copy)
        return VIC_OUT_OF_MEMORY(error);
    char *rest = copy, everything[] = "*";
    clause wanted;
    if (!parse_numbers_or_frequencies(strsep(&rest, ":"), &wanted.windows))
        return refuse_malformed(term, error);
    char *channels = rest ? vic_next_term(&rest, ";") : everything;
    if (!channels)
        return refuse_malformed(term, error);
    for (; channels; channels = vic_next_term(&rest, ";")) {
        if (!parse_channels(channels, &wanted))
            return refuse_malformed(term, error);
        if (!apply(wanted, masks, count))
            return refuse_unmatched(term, masks, count, error);
    }
    return VIC_OK;
}

vic_status vic_select_channels(const char *spw, const vic_channel_mask *masks, size_t count,
                               vic_error *error) {
    VIC_AUTO char *copy = vic_copy_text(vic_is_blank(spw) ? "*" : spw);
    if (!copy)
        return VIC_OUT_OF_MEMORY(error);
    char *rest = copy, *term = vic_next_term(&rest, ",");
    if (!term)
        return refuse_malformed(spw, error);
    for (; term; term = vic_next_term(&rest, ","))
        VIC_TRY(apply_term(term, masks, count, error));
    return VIC_OK;
}
