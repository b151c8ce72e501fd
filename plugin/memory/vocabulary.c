#include "plugin/memory/vocabulary.h"

#include <stdio.h>
#include <string.h>

static int find_correlation(const char *text, size_t length) {
    for (int i = 0; i <= VIC_OTHER_CORRELATION; i++) {
        const char *name = vic_correlation_name(i);
        if (strlen(name) == length && strncasecmp(name, text, length) == 0)
            return i;
    }
    return -1;
}

vic_status vic_read_correlation_list(const char *text, vic_correlation list[VIC_MAX_CORRELATIONS],
                                     int *count, vic_error *error) {
    *count = 0;
    for (const char *rest = text ? text : "I";; rest++) {
        size_t length = strcspn(rest, ",");
        int found = find_correlation(rest, length);
        if (found < 0 || *count == VIC_MAX_CORRELATIONS)
            return VIC_FAIL(error, VIC_BAD_INPUT,
                            "'%.40s' is not a list of up to four of I, Q, U, V, RR, LL, RL, LR, "
                            "XX, YY, XY and YX",
                            text);
        list[(*count)++] = found;
        rest += length;
        if (!*rest)
            return VIC_OK;
    }
}

const char *vic_write_correlation_list(const vic_correlation *list, int count,
                                       char text[VIC_CORRELATION_LIST_SIZE]) {
    for (int i = 0, length = 0; i < count; i++)
        length += sprintf(text + length, "%s%s", i ? "," : "", vic_correlation_name(list[i]));
    return text;
}

void vic_set_frame_by_name(vic_field *field, const char *name) {
    *field->other_frame = '\0';
    for (int frame = VIC_FRAME_J2000; frame <= VIC_FRAME_B1950; frame++) {
        field->frame = frame;
        if (!name || strcasecmp(name, vic_frame_name(field)) == 0)
            return;
    }
    snprintf(field->other_frame, sizeof field->other_frame, "%s", name);
}
