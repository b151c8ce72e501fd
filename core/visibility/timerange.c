#include "visibility/timerange.h"

#include <erfa.h>
#include <erfam.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "visibility/syntax.h"

/* UVFITS keeps its times to about a millisecond, and people copy them from listings. */
#define TIME_SLACK 0.005

struct vic_timerange {
    size_t count;
    vic_range ranges[];
};

/* Up to three numbers, of which "*" keeps what is in `fields`. Returns how many, or 0. */
static int read_fields(char *text, const char *separators, double fields[3]) {
    int count = 0;
    for (char *field; (field = strsep(&text, separators)); count++) {
        vic_quantity number;
        if (count == 3)
            return 0;
        if (strcmp(vic_trim(field), "*") == 0)
            continue;
        if (!vic_parse_quantity(field, &number) || number.dimension != VIC_UNITLESS ||
            number.value < 0 || number.value > 1e6)
            return 0;
        fields[count] = number.value;
    }
    return count;
}

/* Cuts "[DATE/]h:m[:s]" or "DATE" down to its date, which may be empty. */
static bool take_clock(char *text, double *seconds) {
    char *clock = strchr(text, ':');
    *seconds = 0;
    if (!clock)
        return true;
    while (clock > text && !strchr("/T ", clock[-1]))
        clock--;
    double fields[3] = {0};
    if (!read_fields(clock, ":", fields) || fields[1] > 60 || fields[2] > 60)
        return false;
    clock[clock > text ? -1 : 0] = '\0';
    *seconds = 3600 * fields[0] + 60 * fields[1] + fields[2];
    return true;
}

/* A date is "[[Y/]M/]D", and the rest of it is that of `before`. */
static bool read_time(char *text, double before, double *time) {
    text = vic_trim(text);
    bool has_clock = strchr(text, ':');
    int year, month, day;
    double seconds, origin, mjd;
    if (!take_clock(text, &seconds) ||
        eraJd2cal(ERFA_DJM0, floor(before / VIC_DAY), &year, &month, &day, &mjd))
        return false;
    double date[3] = {year, month, day};
    int count = *text ? 1 : 0;
    for (const char *c = text; *c; c++)
        count += *c == '/' || *c == '-';
    if (count > 3 || (!has_clock && count < 3) ||
        (count && !read_fields(text, "/-", date + 3 - count)))
        return false;
    for (int i = 0; i < 3; i++)
        if (date[i] != floor(date[i]))
            return false;
    if (eraCal2jd((int)date[0], (int)date[1], (int)date[2], &origin, &mjd))
        return false;
    *time = mjd * VIC_DAY + seconds;
    return true;
}

/* "[DAYS/]h:m[:s]" */
static bool read_duration(char *text, double *seconds) {
    text = vic_trim(text);
    double days[3] = {0};
    if (!strchr(text, ':') || !take_clock(text, seconds) ||
        (*text && read_fields(text, "/", days) != 1))
        return false;
    *seconds += *days * VIC_DAY;
    return true;
}

static bool has_date(const char *text) {
    return strpbrk(text, "/-");
}

static bool read_span(char *text, double first_time, double reach, vic_range *range) {
    char *joint = text + strcspn(text, "~+"), kind = *joint;
    bool is_end_undated = kind && !has_date(joint);
    *joint = '\0';
    if (!read_time(text, first_time, &range->low))
        return false;
    range->high = range->low;
    if (kind == '+' && read_duration(joint + 1, &range->high))
        range->high += range->low;
    else if (kind == '+' || (kind && !read_time(joint + 1, range->low, &range->high)))
        return false;
    if (range->high < range->low - VIC_DAY / 2 && is_end_undated) /* over midnight */
        range->high += VIC_DAY;
    if (range->high < range->low)
        return false;
    range->low -= kind ? TIME_SLACK : reach;
    range->high += kind ? TIME_SLACK : reach;
    return true;
}

static bool read_range(char *text, double first_time, double integration, vic_range *range) {
    *range = (vic_range){-INFINITY, INFINITY, VIC_TIME};
    double reach = fmax(integration / 2, TIME_SLACK);
    size_t last = strlen(text) - 1;
    if (*text == '<' || *text == '>') {
        bool is_end = *text == '<';
        double *bound = is_end ? &range->high : &range->low;
        if (!read_time(text + 1 + (text[1] == '='), first_time, bound))
            return false;
        *bound += is_end ? TIME_SLACK : -TIME_SLACK;
        return true;
    }
    if (*text != '[' || text[last] != ']')
        return read_span(text, first_time, reach, range);
    /* Brackets take every integration that overlaps the range. */
    text[last] = '\0';
    if (!read_span(text + 1, first_time, 0, range))
        return false;
    range->low -= integration / 2;
    range->high += integration / 2;
    return true;
}

vic_status vic_timerange_parse(const char *text, double first_time, double integration,
                               vic_timerange **result, vic_error *error) {
    VIC_AUTO char *copy = vic_copy_text(text);
    VIC_AUTO_PTR(vic_timerange)
    made = vic_alloc_zeroed(1, sizeof *made + strlen(text) * sizeof(vic_range));
    if (!copy || !made)
        return VIC_OUT_OF_MEMORY(error);
    char *rest = copy, *term;
    while ((term = vic_next_term(&rest, ",")) && *term) {
        vic_range range;
        bool is_dated = has_date(term);
        if (!read_range(term, first_time, integration, &range))
            break;
        made->ranges[made->count++] = range;
        /* The observation may run on past midnight. */
        if (!is_dated && range.high < first_time)
            made->ranges[made->count++] =
                (vic_range){range.low + VIC_DAY, range.high + VIC_DAY, VIC_TIME};
    }
    if (term || !made->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "timerange '%.200s' is not a rising range like '09:14:00~09:54:00', "
                        "'2024/03/01/09:14:00+0:40:00' or '>09:14:00'",
                        text);
    *result = vic_steal(&made);
    return VIC_OK;
}

void vic_timerange_free(vic_timerange *timerange) {
    free(timerange);
}

bool vic_timerange_has(const vic_timerange *timerange, double time) {
    for (size_t i = 0; i < timerange->count; i++)
        if (vic_in_range(timerange->ranges[i], time))
            return true;
    return false;
}
