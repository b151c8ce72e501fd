#include "base/control_group.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double limit_reader(const char *folder);

/* The number after `skipped` others in a file. NAN for "max", -1 and a missing file. */
static double number_in(const char *folder, const char *name, int skipped) {
    char path[2 * PATH_MAX], text[64] = "", *next = text;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    bool is_read = fgets(text, sizeof text, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; is_read && i <= skipped; i++)
        number = strtoll(next, &next, 10);
    return number > 0 ? (double)number : NAN;
}

static double bytes_in(const char *folder) {
    return fmin(number_in(folder, "memory.max", 0), number_in(folder, "memory.limit_in_bytes", 0));
}

static double cores_in(const char *folder) {
    return fmin(number_in(folder, "cpu.max", 0) / number_in(folder, "cpu.max", 1),
                number_in(folder, "cpu.cfs_quota_us", 0) /
                    number_in(folder, "cpu.cfs_period_us", 0));
}

static bool lists(char *names, const char *name) {
    while (names)
        if (strcmp(strsep(&names, ","), name) == 0)
            return true;
    return false;
}

/* A line is NUMBER:CONTROLLERS:GROUP, with no controllers in the second version. It is used up. */
static double least_on_line(const char *root, char *line, const char *controller,
                            limit_reader *read) {
    strsep(&line, ":");
    char *names = strsep(&line, ":"), *group = strsep(&line, "\n");
    double least = INFINITY;
    bool is_unified = names && !*names;
    if (!group || (!is_unified && !lists(names, controller)))
        return least;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, is_unified ? "" : controller,
                 group);
        least = fmin(least, read(folder));
    }
    return least;
}

static double least_limit(const char *root, const char *controller, limit_reader *read) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    double least = INFINITY;
    while (groups && fgets(line, sizeof line, groups))
        least = fmin(least, least_on_line(root, line, controller, read));
    if (groups)
        fclose(groups);
    return least;
}

double vic_group_bytes(const char *root) {
    return least_limit(root, "memory", bytes_in);
}

double vic_group_cores(const char *root) {
    return least_limit(root, "cpu", cores_in);
}
