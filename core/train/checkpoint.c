#include "train/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define FORMAT_KEY "viclean_checkpoint"
/* The first format differs only in that its run draws no extreme problems. */
#define FIRST_FORMAT "1"
#define FORMAT_VERSION "2"
#define CHECKSUM_KEY "numbers_crc32" /* the file's own covers only the arrays */
#define HISTORY "history"

/* The record's numbers go into the metadata, each under its member's name. */
#define FOR_EACH_NUMBER(X)     \
    X(settings.sides.count)    \
    X(settings.sides.sides[0]) \
    X(settings.sides.sides[1]) \
    X(settings.sides.sides[2]) \
    X(settings.sides.sides[3]) \
    X(settings.groups)         \
    X(settings.seed)           \
    X(settings.batch)          \
    X(settings.ranks)          \
    X(settings.fine_tunes)     \
    X(settings.rate)           \
    X(settings.steps)          \
    X(settings.seconds)        \
    X(settings.data_checksum)  \
    X(seconds)                 \
    X(history.steps)           \
    X(history.failures)        \
    X(history.doublings)       \
    X(history.validation_count)

#define KEY(member) #member,
static const char *const keys[] = {FOR_EACH_NUMBER(KEY)};

enum {
    NUMBER_COUNT = VIC_COUNT(keys),
    HISTORY_FLOATS = sizeof((vic_history){0}.points) / sizeof(float),
};

static double checksum_of(const double numbers[NUMBER_COUNT]) {
    return (double)crc32_z(0, (const Bytef *)numbers, NUMBER_COUNT * sizeof *numbers);
}

vic_status vic_checkpoint_write(const char *path, const vic_training_record *record,
                                const vic_named_array *arrays, int array_count, vic_error *error) {
#define VALUE(member) (double)record->member,
    double numbers[NUMBER_COUNT + 1] = {FOR_EACH_NUMBER(VALUE)};
    numbers[NUMBER_COUNT] = checksum_of(numbers);
    char texts[NUMBER_COUNT + 1][32];
    vic_metadata metadata[NUMBER_COUNT + 2 + VIC_DESIGN_ENTRIES] = {
        {FORMAT_KEY, record->settings.extremes ? FORMAT_VERSION : FIRST_FORMAT}};
    size_t count = 1;
    for (int k = 0; k <= NUMBER_COUNT; k++) {
        snprintf(texts[k], sizeof texts[k], "%.17g", numbers[k]);
        metadata[count++] = (vic_metadata){k < NUMBER_COUNT ? keys[k] : CHECKSUM_KEY, texts[k]};
    }
    vic_design_text design;
    vic_net_describe_design(&record->settings.design, &design);
    memcpy(metadata + count, design.entries, design.count * sizeof *metadata);

    vic_named_array all[1 + VIC_MAX_CHECKPOINT_ARRAYS] = {
        {HISTORY, {1, HISTORY_FLOATS}, (const float *)&record->history.points, false}};
    memcpy(all + 1, arrays, array_count * sizeof *arrays);
    return vic_safetensors_write(path, all, 1 + array_count, metadata, count + design.count, error);
}

static double number_at(const vic_safetensors *file, const char *key) {
    const char *text = vic_safetensors_metadata(file, key);
    return text ? strtod(text, NULL) : NAN;
}

static vic_status read_numbers(const vic_safetensors *file, const char *path,
                               vic_training_record *record, vic_error *error) {
    double numbers[NUMBER_COUNT], *next = numbers;
    for (int k = 0; k < NUMBER_COUNT; k++)
        numbers[k] = number_at(file, keys[k]);
    if (number_at(file, CHECKSUM_KEY) != checksum_of(numbers))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is damaged: its settings do not match their checksum", path);
#define ASSIGN(member) record->member = (__typeof__(record->member))*next++;
    FOR_EACH_NUMBER(ASSIGN)
    return VIC_OK;
}

vic_status vic_checkpoint_open(const char *path, vic_safetensors **file,
                               vic_training_record *record, vic_error *error) {
    VIC_AUTO_PTR(vic_safetensors) opened = NULL;
    VIC_TRY(vic_safetensors_open(path, &opened, error));
    const char *version = vic_safetensors_metadata(opened, FORMAT_KEY);
    if (!version || !vic_safetensors_metadata(opened, "crc32"))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not a checkpoint of viclean train", path);
    record->settings.extremes = strcmp(version, FORMAT_VERSION) == 0;
    if (!record->settings.extremes && strcmp(version, FIRST_FORMAT) != 0)
        return VIC_FAIL(
            error, VIC_BAD_INPUT,
            "%s is in checkpoint format %s, and this viclean reads up to format " FORMAT_VERSION,
            path, version);
    VIC_TRY(vic_safetensors_verify(opened, error));
    VIC_TRY(read_numbers(opened, path, record, error));
    VIC_TRY(vic_net_read_design(opened, path, &record->settings.design, error));
    VIC_TRY(vic_safetensors_read(opened, HISTORY, 1, HISTORY_FLOATS,
                                 (float *)&record->history.points, error));
    *file = vic_steal(&opened);
    return VIC_OK;
}
