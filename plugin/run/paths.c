#include "plugin/run/paths.h"

#include <string.h>

#include "base/numbers.h"
#include "plugin/parameters/text.h"

static const struct {
    const char *text;
    vic_named_format format;
} extensions[] = {
    {".ms", VIC_FORMAT_MS},
    {".uvfits", VIC_FORMAT_UVFITS},
    {".uvf", VIC_FORMAT_UVFITS},
    {".fits", VIC_FORMAT_UVFITS},
    {".uvfits.gz", VIC_FORMAT_GZIPPED},
    {".uvf.gz", VIC_FORMAT_GZIPPED},
    {".fits.gz", VIC_FORMAT_GZIPPED},
};

vic_path_parts vic_split_path(const char *path) {
    int end = (int)strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    int stem = end;
    while (stem > 0 && path[stem - 1] != '/')
        stem--;
    for (size_t i = 0; i < VIC_COUNT(extensions); i++) {
        int length = (int)strlen(extensions[i].text), start = end - length;
        if (start > stem && strncasecmp(path + start, extensions[i].text, length) == 0)
            return (vic_path_parts){stem, start, end, extensions[i].format};
    }
    return (vic_path_parts){stem, end, end, VIC_FORMAT_UNKNOWN};
}

char *vic_product_name(const char *given, const char *file) {
    if (given && given[strlen(given) - 1] != '/')
        return vic_new_text("%s", given);
    const char *folder = given ? given : "";
    vic_path_parts parts = vic_split_path(file);
    int length = parts.extension - parts.stem;
    bool is_only_dots = (int)strspn(file + parts.stem, ".") >= length;
    return is_only_dots ? vic_new_text("%sviclean", folder)
                        : vic_new_text("%s%.*s", folder, length, file + parts.stem);
}
