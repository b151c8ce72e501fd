#include "plugin/parameters/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum {
    LONGEST_NAME = 32
};

/* A near miss would be a misleading suggestion for these. */
static const char *const only_in_tclean[] = {
    "aterm",       "calcpsf",     "cfcache",  "conjbeams",   "facets",    "interactive",
    "normtype",    "outlierfile", "parallel", "projection",  "psfcutoff", "psterm",
    "usepointing", "vptable",     "wbawp",    "wprojplanes", NULL,
};

static int folded(char c) {
    return c == '_' ? '-' : tolower((unsigned char)c);
}

static size_t common_prefix(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && folded(a[length]) == folded(b[length]))
        length++;
    return length;
}

int vic_index_of(const char *name, const char *const *names) {
    for (int i = 0; names[i]; i++) {
        size_t length = common_prefix(name, names[i]);
        if (!name[length] && !names[i][length])
            return i;
    }
    return -1;
}

/* Letters to add, drop, change or swap with their neighbour. */
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_NAME), columns = (int)strnlen(b, LONGEST_NAME);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = VIC_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = VIC_MIN(best, cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && folded(a[i - 1]) == b[j - 2] && folded(a[i - 2]) == b[j - 1])
                best = VIC_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

/* NULL if none is near. A name that holds the other, as "imsize" does "size", is always near. */
static const char *nearest(const char *name, const char *const *names) {
    const char *best = NULL;
    int least = strlen(name) < 6 ? 2 : 3;
    for (; *names; names++) {
        int distance = edit_distance(name, *names);
        if (strlen(name) >= 3 && (strcasestr(*names, name) || strcasestr(name, *names)))
            distance = VIC_MIN(distance, 1);
        if (distance < least) {
            least = distance;
            best = *names;
        }
    }
    return best;
}

const char *vic_join_names(const char *const *names, char *text, size_t size) {
    *text = '\0';
    for (int i = 0; names[i]; i++) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%s",
                 !i             ? ""
                 : names[i + 1] ? ", "
                                : " or ",
                 names[i]);
    }
    return text;
}

vic_status vic_find_command_id(const char *name, vic_command_id *command, vic_error *error) {
    const char *names[VIC_COMMAND_COUNT + 1] = {0};
    for (int i = 0; i < VIC_COMMAND_COUNT; i++)
        names[i] = vic_commands[i].name;
    int found = vic_index_of(name, names);
    if (found < 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "'%.200s' is not a command: start with %s", name,
                        VIC_NAMES_TEXT(names));
    *command = found;
    return VIC_OK;
}

vic_status vic_find_parameter_id(vic_command_id command, const char *name,
                                 vic_parameter_id *parameter, vic_error *error) {
    const char *names[VIC_PARAMETER_COUNT + 1] = {0};
    vic_parameter_id ids[VIC_PARAMETER_COUNT] = {0};
    for (int id = 0, count = 0; id < VIC_PARAMETER_COUNT; id++)
        if (vic_command_takes(command, id)) {
            names[count] = vic_table[id].shown.name;
            ids[count++] = id;
        }
    int found = vic_index_of(name, names);
    if (found >= 0) {
        *parameter = ids[found];
        return VIC_OK;
    }

    const char *command_name = vic_commands[command].name, *meant = nearest(name, names);
    if (command == VIC_COMMAND_IMAGE && vic_index_of(name, only_in_tclean) >= 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "viclean does not have tclean's --%s: see viclean image --help", name);
    if (meant)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has no option --%.200s: did you mean --%s?",
                        command_name, name, meant);
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has no option --%.200s: see viclean %s --help",
                    command_name, name, command_name);
}

const vic_command *vic_command_at(size_t index) {
    return index < VIC_COMMAND_COUNT ? &vic_commands[index] : NULL;
}

const vic_parameter *vic_parameter_at(const vic_command *command, size_t index) {
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++)
        if (vic_command_takes(command - vic_commands, id) && index-- == 0)
            return &vic_table[id].shown;
    return NULL;
}

vic_status vic_find_parameter(const vic_command *command, const char *name,
                              const vic_parameter **parameter, vic_error *error) {
    vic_parameter_id id;
    VIC_TRY(vic_find_parameter_id(command - vic_commands, name, &id, error));
    *parameter = &vic_table[id].shown;
    return VIC_OK;
}
