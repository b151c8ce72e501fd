#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/elementary.h"
#include "base/statistics.h"
#include "net/safetensors.h"

#define LEAST_INFINITE_HALF 65520.0f

static size_t count_of(const vic_named_array *array) {
    size_t count = 1;
    for (int k = 0; k < VIC_MAX_DIMENSIONS && array->shape[k]; k++)
        count *= array->shape[k];
    return count;
}

static size_t bytes_of(const vic_named_array *array) {
    return count_of(array) * (array->half ? 2 : 4);
}

/* To the nearest half, with ties to even. */
static uint16_t narrow(float value) {
    vic_float_bits size = {.value = fabsf(value)};
    uint16_t sign = signbit(value) ? 0x8000 : 0;
    if (size.value < 0x1p-14f)
        return sign | (uint16_t)lrintf(size.value * 0x1p24f);
    return sign | (size.bits - (112 << 23) + 0xfff + (size.bits >> 13 & 1)) >> 13;
}

static vic_status encode(const vic_named_array *array, const char *path, unsigned char *bytes,
                         vic_error *error) {
    size_t count = count_of(array);
    if (!(vic_peak(array->values, count) < (array->half ? LEAST_INFINITE_HALF : INFINITY)))
        return VIC_FAIL(error, VIC_DIVERGED,
                        "cannot write %s: %s holds values that are too large or not finite", path,
                        array->name);
    if (!array->half)
        memcpy(bytes, array->values, count * sizeof(float));
    for (size_t i = 0; array->half && i < count; i++)
        memcpy(bytes + 2 * i, &(uint16_t){narrow(array->values[i])}, 2);
    return VIC_OK;
}

static json_t *describe(const vic_named_array *array, size_t begin) {
    size_t end = begin + bytes_of(array);
    json_t *shape = json_array();
    for (int k = 0; k < VIC_MAX_DIMENSIONS && array->shape[k]; k++)
        json_array_append_new(shape, json_integer((json_int_t)array->shape[k]));
    return json_pack("{s:s, s:o, s:[II]}", "dtype", array->half ? "F16" : "F32", "shape", shape,
                     "data_offsets", (json_int_t)begin, (json_int_t)end);
}

/* A note may hold a path, and a path need not be UTF-8. */
static json_t *text_of(const char *value) {
    json_t *text = json_string(value);
    if (text)
        return text;
    char *ascii = strdup(value);
    for (char *c = ascii; c && *c; c++)
        if (*c & 0x80)
            *c = '?';
    text = json_string(ascii);
    free(ascii);
    return text;
}

/* NULL if out of memory. */
static char *make_index(const vic_named_array *arrays, size_t array_count,
                        const vic_metadata *metadata, size_t metadata_count, uint32_t checksum) {
    json_auto_t *index = json_pack("{s:{}}", "__metadata__");
    json_t *entries = json_object_get(index, "__metadata__");
    int failed = 0;
    for (size_t k = 0; k < metadata_count; k++)
        failed |= json_object_set_new(entries, metadata[k].key, text_of(metadata[k].value));
    failed |= json_object_set_new(entries, "crc32", json_sprintf("%08x", checksum));
    for (size_t k = 0, begin = 0; k < array_count; begin += bytes_of(&arrays[k++]))
        failed |= json_object_set_new(index, arrays[k].name, describe(&arrays[k], begin));
    return failed ? NULL : json_dumps(index, JSON_COMPACT);
}

static bool write_file(const char *path, const char *index, const void *data, size_t size) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    uint64_t length = VIC_ROUND_UP(strlen(index), 8); /* spaces align the arrays */
    bool written = fwrite(&length, sizeof length, 1, file) == 1 &&
                   fprintf(file, "%-*s", (int)length, index) >= 0 &&
                   fwrite(data, 1, size, file) == size && fflush(file) == 0 &&
                   fsync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

vic_status vic_safetensors_write(const char *path, const vic_named_array *arrays,
                                 size_t array_count, const vic_metadata *metadata,
                                 size_t metadata_count, vic_error *error) {
    size_t size = 0;
    for (size_t k = 0; k < array_count; k++)
        size += bytes_of(&arrays[k]);
    VIC_AUTO unsigned char *data = vic_alloc(size, 1);
    if (!data)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 0, begin = 0; k < array_count; begin += bytes_of(&arrays[k++]))
        VIC_TRY(encode(&arrays[k], path, data + begin, error));
    VIC_AUTO char *index =
        make_index(arrays, array_count, metadata, metadata_count, crc32_z(0, data, size));
    if (!index)
        return VIC_OUT_OF_MEMORY(error);
    if (!write_file(path, index, data, size))
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    return VIC_OK;
}
