/* An input is a FITS file, or else spells one. Each line is then a header card, but for those that
   start with a blank. They are data: words such as E1.5, D1.5, J7, I7, B7 and Aname, by FITS's
   letters for the types. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits.h"
#include "tests/fuzz/targets.h"
#include "visibility/survey.h"

enum {
    CARD = 80,
    BLOCK = 2880,
};

static void put_big_endian(uint64_t bits, int bytes, FILE *file) {
    while (bytes--)
        fputc((int)(bits >> 8 * bytes & 0xff), file);
}

static void put_word(const char *word, FILE *file) {
    union {
        float single;
        double twice;
        uint32_t low;
        uint64_t bits;
    } number;
    if (*word == 'A') {
        fprintf(file, "%-8.8s", word + 1);
    } else if (*word == 'E') {
        number.single = strtof(word + 1, NULL);
        put_big_endian(number.low, 4, file);
    } else if (*word == 'D') {
        number.twice = strtod(word + 1, NULL);
        put_big_endian(number.bits, 8, file);
    } else {
        put_big_endian(strtoll(word + 1, NULL, 10), *word == 'J' ? 4 : *word == 'I' ? 2 : 1, file);
    }
}

static void fill_block(char filling, FILE *file) {
    static char block[BLOCK];
    fwrite(memset(block, filling, BLOCK), 1, (BLOCK - ftell(file) % BLOCK) % BLOCK, file);
}

static void spell(char *text, FILE *file) {
    bool in_data = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == ' ') {
            for (const char *word; (word = strsep(&line, " "));)
                if (*word)
                    put_word(word, file);
        } else if (*line) {
            if (in_data)
                fill_block('\0', file);
            fprintf(file, "%-*.*s", CARD, CARD, line);
            in_data = strcmp(line, "END") == 0;
            if (in_data)
                fill_block(' ', file);
        }
    }
    fill_block('\0', file);
}

static bool read_source(vic_source *source, size_t size) {
    vic_error error = {0};
    VIC_AUTO_PTR(vic_survey) survey = NULL;
    if (!succeeded(vic_survey_source(source, NULL, &survey, &error), &error))
        return false;
    vic_request other = {.is_mosaic = size & 1,
                         .spectral.mode = size & 2 ? VIC_SPECMODE_CUBE : VIC_SPECMODE_MFS,
                         .follows_tclean = size & 4,
                         .selection.antenna = size & 8 ? "!1" : NULL};
    read_planes(source, &other);
    return read_planes(source, &(vic_request){0});
}

bool fuzz_uvfits(char *text, size_t size) {
    memory_file file = open_memory_file();
    if (strcspn(text, "\n") > CARD)
        fwrite(text, 1, size, file.stream);
    else
        spell(text, file.stream);
    fflush(file.stream);
    vic_error error = {0};
    VIC_AUTO_PTR(vic_source) source = NULL;
    bool is_open = succeeded(vic_uvfits_open(file.path, &source, &error), &error);
    fclose(file.stream);
    return is_open && read_source(source, size);
}
