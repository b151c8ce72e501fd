/* A thousand planes may each have the same thing to say, in slightly different numbers. */
#include <string.h>

#include "plugin/image/imaging.h"
#include "plugin/parameters/wording.h"

/* Lines are of one kind if they agree up to their first digit. */
static bool is_alike(const char *line, const char *other) {
    size_t length = strcspn(line, "0123456789\n");
    return length == strcspn(other, "0123456789\n") && strncmp(line, other, length) == 0;
}

static const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

static int count_alike(const vic_results *results, int first, int end, const char *line) {
    int count = 0;
    for (int plane = first; plane < end; plane++) {
        const char *other = results->planes[plane].notes;
        while (other && *other && !is_alike(line, other))
            other = next_line(other);
        count += other && *other;
    }
    return count;
}

static void tell(const vic_results *results, int plane, int others, int length, const char *text,
                 const vic_progress *progress) {
    const char *name = VIC_PLANE_NAME(&results->axes, plane);
    if (others)
        vic_note(progress, "%s and %s: %.*s", name, VIC_COUNT_TEXT(others, "other plane"), length,
                 text);
    else
        vic_note(progress, "%s: %.*s", name, length, text);
}

void vic_tell_plane_notes(const vic_results *results, const vic_progress *progress) {
    static const char no_data[] = "left blank, for want of usable visibilities";
    int planes = vic_plane_count(&results->axes), empty = 0, first_empty = 0;
    for (int plane = planes - 1; plane >= 0; plane--)
        if (!results->planes[plane].figures.is_made) {
            first_empty = plane;
            empty++;
        }
    if (empty)
        tell(results, first_empty, empty - 1, sizeof no_data, no_data, progress);
    for (int plane = 0; plane < planes; plane++)
        for (const char *line = results->planes[plane].notes; line && *line; line = next_line(line))
            if (!count_alike(results, 0, plane, line))
                tell(results, plane, count_alike(results, plane + 1, planes, line),
                     (int)strcspn(line, "\n"), line, progress);
}
