#include "visibility/baselines.h"

#include <ctype.h>
#include <erfa.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/growth.h"
#include "visibility/stokes.h"
#include "visibility/syntax.h"

enum {
    UNLISTED_ANTENNAS = 2048, /* how many can be told apart in a file that lists none */
    MOST_COPIES = 256,
};

/* Either two sets of antennas, or a range of lengths. */
typedef struct {
    bool is_negated, takes_cross, takes_auto;
    bool *first, *second; /* the last flag stands for all higher numbers */
    vic_range lengths;
} term;

struct vic_baselines {
    const vic_observation *observation;
    size_t count;
    term *terms;
};

typedef struct {
    const vic_source *source;
    vic_source *const *peers;
    size_t peer_count;
} scope;

static size_t antenna_count(const vic_observation *observation) {
    return observation->station_count ? observation->station_count : UNLISTED_ANTENNAS;
}

/* A glob, or a regular expression between slashes. An empty one matches every name. */
typedef struct {
    char text[2 * VIC_NAME_SIZE];
    bool is_compiled;
    regex_t compiled;
} pattern;

/* regcomp copies what is repeated, so nested repeats would take it for ever. */
static bool is_modest(const char *expression) {
    double copies = 1;
    for (const char *c = expression; *c; c++) {
        if (*c == '\\' && isalnum((unsigned char)c[1]))
            return false;
        /* A comma would have ended the item, so a count has no upper bound. */
        copies *= *c == '{' ? 1 + (double)strtoul(c + 1, NULL, 10) : strchr("+*?", *c) ? 2 : 1;
    }
    return copies <= MOST_COPIES;
}

static void read_pattern(const char *text, size_t length, pattern *p) {
    snprintf(p->text, sizeof p->text, "%.*s", (int)length, text);
    if (length < 2 || length >= sizeof p->text || *text != '/' || text[length - 1] != '/')
        return;
    char anchored[sizeof p->text + 2];
    snprintf(anchored, sizeof anchored, "^(%.*s)$", (int)length - 2, text + 1);
    p->is_compiled =
        is_modest(anchored) && regcomp(&p->compiled, anchored, REG_EXTENDED | REG_NOSUB) == 0;
}

static void release_pattern(pattern *p) {
    if (p->is_compiled)
        regfree(&p->compiled);
}

static bool matches(const pattern *p, const char *name) {
    if (p->is_compiled)
        return regexec(&p->compiled, name, 0, NULL, 0) == 0;
    return !*p->text || fnmatch(p->text, name, FNM_CASEFOLD) == 0;
}

/* "NAME", "NAME@PAD" or "@PAD". `flags` may be NULL. */
static bool mark_names(const char *item, const vic_observation *observation, bool *flags) {
    __attribute__((cleanup(release_pattern))) pattern name = {0}, pad = {0};
    const char *at = strchrnul(item, '@');
    read_pattern(item, (size_t)(at - item), &name);
    if (*at)
        read_pattern(at + 1, strlen(at + 1), &pad);
    bool any = false;
    for (size_t i = 0; i < observation->station_count; i++) {
        const vic_station *station = &observation->stations[i];
        if (!matches(&name, station->name) || !matches(&pad, station->pad))
            continue;
        any = true;
        if (flags)
            flags[i] = true;
    }
    return any;
}

/* The number that a name is, or -1. */
static double number_named(const vic_station *station) {
    const char *name = station->name;
    return *name && !name[strspn(name, "0123456789")] ? (double)strtoul(name, NULL, 10) : -1;
}

/* As in CASA, a number is a name if any antenna has that name, and else an index. */
static bool mark_numbers(vic_range numbers, const vic_observation *observation, bool *flags) {
    size_t count = antenna_count(observation);
    bool any = false, is_name[VIC_MOST_ANTENNAS] = {0};
    for (size_t i = 0; i < observation->station_count && isfinite(numbers.low); i++) {
        double name = number_named(&observation->stations[i]);
        if (name >= 0 && name < VIC_MOST_ANTENNAS)
            is_name[(size_t)name] = true;
    }
    for (size_t i = 0; i <= count; i++) {
        bool by_index = vic_in_range(numbers, (double)i) && !(i < VIC_MOST_ANTENNAS && is_name[i]);
        double name = i < observation->station_count ? number_named(&observation->stations[i]) : -1;
        bool is_marked = by_index || (name >= 0 && vic_in_range(numbers, name));
        any |= is_marked && i < count;
        if (flags)
            flags[i] |= is_marked;
    }
    return any;
}

static bool mark(const char *item, const vic_observation *observation, bool *flags) {
    vic_range numbers;
    if (vic_parse_range(item, &numbers) && vic_is_index_range(numbers))
        return mark_numbers(numbers, observation, flags);
    char pad[2 * VIC_NAME_SIZE];
    snprintf(pad, sizeof pad, "@%.100s", item);
    return mark_names(item, observation, flags) || mark_names(pad, observation, flags);
}

static vic_status refuse_unknown(const char *item, const vic_source *source, vic_error *error) {
    vic_list names = {0};
    for (size_t i = 0; i < source->observation.station_count; i++)
        vic_list_add(&names, "%zu (%s)", i, source->observation.stations[i].name);
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "antenna '%.100s' is not in %s, whose antennas %s%s",
                    item, source->name, *names.text ? "are " : "have only numbers", names.text);
}

static vic_status read_set(char *list, scope where, bool **flags, vic_error *error) {
    const vic_observation *observation = &where.source->observation;
    if (!(*flags = VIC_NEW_ZEROED(bool, antenna_count(observation) + 1)))
        return VIC_OUT_OF_MEMORY(error);
    list = vic_trim(list);
    if (*list == '(' && list[strlen(list) - 1] == ')') {
        list[strlen(list) - 1] = '\0';
        list++;
    }
    for (char *item; (item = vic_next_term(&list, ","));) {
        bool is_known = mark(item, observation, *flags);
        for (size_t i = 0; i < where.peer_count && !is_known; i++)
            is_known = mark(item, &where.peers[i]->observation, NULL);
        if (!is_known)
            return refuse_unknown(item, where.source, error);
    }
    return VIC_OK;
}

static vic_status refuse_malformed(const char *text, vic_error *error) {
    return VIC_FAIL(error, VIC_BAD_PARAMETER,
                    "antenna '%.200s' is not a selection like 'ea01,ea02', '5&6', '0~9&', '!DV*' "
                    "or '<500m'",
                    text);
}

/* "A" is A with any other, "A&" is among A, and more ampersands add autocorrelations. */
static vic_status read_term(char *text, const char *whole, scope where, term *result,
                            vic_error *error) {
    result->is_negated = *text == '!';
    text = vic_trim(text + result->is_negated);
    if (vic_parse_range(text, &result->lengths) &&
        (result->lengths.dimension == VIC_LENGTH || *text == '<' || *text == '>'))
        return VIC_OK;
    char *joint = strchrnul(text, '&'), everything[] = "*";
    size_t ampersands = strspn(joint, "&");
    char *partners = ampersands ? joint + ampersands : everything;
    if (joint == text || ampersands > 3 || strchr(partners, '&'))
        return refuse_malformed(whole, error);
    *joint = '\0';
    result->takes_cross = ampersands < 3;
    result->takes_auto = ampersands > 1;
    VIC_TRY(read_set(text, where, &result->first, error));
    return vic_is_blank(partners) ? VIC_OK : read_set(partners, where, &result->second, error);
}

vic_status vic_baselines_parse(const char *text, const vic_source *source, vic_source *const *peers,
                               size_t peer_count, vic_baselines **result, vic_error *error) {
    *result = NULL;
    if (vic_is_blank(text))
        return VIC_OK;
    VIC_AUTO char *copy = vic_copy_text(text);
    VIC_AUTO_PTR(vic_baselines) made = VIC_NEW_ZEROED(vic_baselines, 1);
    if (!copy || !made)
        return VIC_OUT_OF_MEMORY(error);
    made->observation = &source->observation;
    for (char *rest = copy, *next; (next = vic_next_term(&rest, ";"));) {
        VIC_TRY(vic_make_room(&made->terms, made->count, sizeof(term), error));
        term *added = &made->terms[made->count++];
        *added = (term){0};
        VIC_TRY(read_term(next, text, (scope){source, peers, peer_count}, added, error));
    }
    if (!made->count)
        return refuse_malformed(text, error);
    *result = vic_steal(&made);
    return VIC_OK;
}

void vic_baselines_free(vic_baselines *baselines) {
    if (!baselines)
        return;
    for (size_t i = 0; i < baselines->count; i++) {
        free(baselines->terms[i].first);
        free(baselines->terms[i].second);
    }
    free(baselines->terms);
    free(baselines);
}

static bool names(const term *t, const vic_observation *observation, size_t a, size_t b) {
    if (!t->first) {
        if (VIC_MAX(a, b) >= observation->station_count)
            return false;
        double between[3];
        eraPmp(observation->stations[a].position, observation->stations[b].position, between);
        return vic_in_range(t->lengths, eraPm(between));
    }
    if (a == b ? !t->takes_auto : !t->takes_cross)
        return false;
    a = VIC_MIN(a, antenna_count(observation));
    b = VIC_MIN(b, antenna_count(observation));
    const bool *second = t->second ? t->second : t->first;
    return (t->first[a] && second[b]) || (t->first[b] && second[a]);
}

/* Each term adds to those before it or, if negated, takes from them. */
bool vic_baselines_have(const vic_baselines *baselines, int antenna1, int antenna2) {
    bool selected = baselines->terms->is_negated;
    for (const term *t = baselines->terms; t < baselines->terms + baselines->count; t++)
        if (names(t, baselines->observation, (size_t)antenna1, (size_t)antenna2))
            selected = !t->is_negated;
    return selected;
}
