#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

static const struct {
    const char *typeset, *plain;
} signs[] = {
    {"\ufeff", ""},  {"\u200b", ""},   {"\u00a0", " "},  {"\u2009", " "},  {"\u202f", " "},
    {"\u2212", "-"}, {"\u2013", "-"},  {"\u2018", "'"},  {"\u2019", "'"},  {"\u2032", "'"},
    {"\u00d7", "x"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u2033", "\""},
};

char *vic_plain_text(const char *text) {
    char *copy = malloc(strlen(text) + 1), *end = copy;
    if (!copy)
        return NULL;
    while (*text) {
        size_t i = (unsigned char)*text < 0x80 ? VIC_COUNT(signs) : 0;
        while (i < VIC_COUNT(signs) &&
               strncmp(text, signs[i].typeset, strlen(signs[i].typeset)) != 0)
            i++;
        if (i < VIC_COUNT(signs)) {
            end = stpcpy(end, signs[i].plain);
            text += strlen(signs[i].typeset);
        } else {
            *end++ = *text++;
        }
    }
    *end = '\0';
    return copy;
}

vic_status vic_read_text_file(const char *path, const char *kind, size_t most_mebibytes,
                              char **text, vic_error *error) {
    size_t most = most_mebibytes << 20;
    if (!(*text = malloc(most + 1)))
        return VIC_OUT_OF_MEMORY(error);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(*text, 1, most + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot read %.300s: %s", path, strerror(failure));
    if (memchr(*text, '\0', size))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%.300s is not %s: it is not plain text in UTF-8",
                        path, kind);
    if (size > most)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%.300s is over the %zu MB that %s may be", path,
                        most_mebibytes, kind);
    (*text)[size] = '\0';
    return VIC_OK;
}
