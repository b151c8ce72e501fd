#include "visibility/scans.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "visibility/syntax.h"

static const char *const key_names[] = {"scan", "intent", "observation"};

vic_status vic_list_scans(vic_source *source, vic_error *error) {
    return source->list_scans && !source->observation.scan_count ? source->list_scans(source, error)
                                                                 : VIC_OK;
}

static int number_of(vic_scan_key key, const vic_scan *scan) {
    return key == VIC_BY_SCAN     ? scan->number
           : key == VIC_BY_INTENT ? scan->state
                                  : scan->observation;
}

/* A pattern must fit one of the intents, or all of them together; plain words may be part of one.
 */
static bool has_intent(const char *pattern, const vic_scan *scan) {
    if (!strpbrk(pattern, "*?["))
        return strcasestr(scan->intents, pattern);
    char copy[sizeof scan->intents];
    memcpy(copy, scan->intents, sizeof copy);
    for (char *rest = copy, *intent; (intent = vic_next_term(&rest, ","));)
        if (fnmatch(pattern, intent, FNM_CASEFOLD) == 0)
            return true;
    return fnmatch(pattern, scan->intents, FNM_CASEFOLD) == 0;
}

vic_status vic_select_scans(vic_scan_key key, const char *text, const vic_source *source,
                            bool *flags, bool *any, vic_error *error) {
    const vic_observation *observation = &source->observation;
    VIC_AUTO char *copy = vic_copy_text(text);
    VIC_AUTO bool *named = VIC_NEW_ZEROED(bool, observation->scan_count);
    if (!copy || !named)
        return VIC_OUT_OF_MEMORY(error);
    for (char *rest = copy, *term; (term = vic_next_term(&rest, ","));) {
        vic_range numbers;
        bool is_numbers = vic_parse_range(term, &numbers) && vic_is_index_range(numbers);
        if (!is_numbers && key != VIC_BY_INTENT)
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "%s '%.200s' is not a selection like '3', '1~8,12' or '<9'",
                            key_names[key], term);
        for (size_t i = 0; i < observation->scan_count; i++)
            named[i] |= is_numbers ? vic_in_range(numbers, number_of(key, &observation->scans[i]))
                                   : has_intent(term, &observation->scans[i]);
    }
    for (size_t i = 0; i < observation->scan_count; i++) {
        *any |= named[i];
        flags[i] &= named[i];
    }
    return VIC_OK;
}

vic_status vic_refuse_scans(vic_scan_key key, const char *text, const vic_source *source,
                            vic_error *error) {
    const vic_scan *scans = source->observation.scans;
    vic_list held = {0};
    for (size_t i = 0; i < source->observation.scan_count; i++) {
        bool is_new = true;
        for (size_t j = 0; j < i && is_new; j++)
            is_new = key == VIC_BY_INTENT ? strcmp(scans[i].intents, scans[j].intents) != 0
                                          : number_of(key, &scans[i]) != number_of(key, &scans[j]);
        if (is_new && key != VIC_BY_INTENT)
            vic_list_add(&held, "%d", number_of(key, &scans[i]));
        else if (is_new && *scans[i].intents)
            vic_list_add(&held, "%s", scans[i].intents);
    }
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s '%.100s' selects nothing; %s has %s",
                    key_names[key], text, source->name, *held.text ? held.text : "none");
}
