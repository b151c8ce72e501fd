#include "net/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/elementary.h"
#include "base/statistics.h"

enum {
    LENGTH_BYTES = sizeof(uint64_t),
    MOST_INDEX_BYTES = 16 << 20,
};

struct vic_safetensors {
    char *name;
    json_t *index;
    const unsigned char *data;
    size_t data_size;
    void *mapping; /* NULL if the bytes are the caller's */
    size_t mapping_size;
};

typedef struct {
    const char *type;
    json_t *shape;
    json_int_t begin, end;
} entry;

static bool unpack_entry(json_t *description, entry *e) {
    return json_unpack(description, "{s:s, s:o, s:[II!]}", "dtype", &e->type, "shape", &e->shape,
                       "data_offsets", &e->begin, &e->end) == 0 &&
           e->begin >= 0 && e->begin <= e->end;
}

static vic_status check_entries(const vic_safetensors *file, vic_error *error) {
    const char *array;
    json_t *description;
    json_object_foreach(file->index, array, description) {
        entry e;
        if (strcmp(array, "__metadata__") == 0)
            continue;
        if (!unpack_entry(description, &e))
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its entry for %s is malformed",
                            file->name, array);
        if ((size_t)e.end > file->data_size)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s is truncated: it ends before %s does",
                            file->name, array);
    }
    return VIC_OK;
}

vic_status vic_safetensors_parse(const char *name, const void *bytes, size_t size,
                                 vic_safetensors **file, vic_error *error) {
    uint64_t length = 0;
    if (size > LENGTH_BYTES)
        memcpy(&length, bytes, LENGTH_BYTES);
    if (!length || length > MOST_INDEX_BYTES || ((const char *)bytes)[LENGTH_BYTES] != '{')
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not a safetensors file of weights", name);
    if (length > size - LENGTH_BYTES)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is truncated: it ends within its index", name);

    VIC_AUTO_PTR(vic_safetensors) made = VIC_NEW_ZEROED(vic_safetensors, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    made->name = strdup(name);
    if (!made->name)
        return VIC_OUT_OF_MEMORY(error);
    json_error_t why;
    made->index = json_loadb((const char *)bytes + LENGTH_BYTES, length, 0, &why);
    if (!made->index)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its index is not JSON (%s)", name,
                        why.text);
    made->data = (const unsigned char *)bytes + LENGTH_BYTES + length;
    made->data_size = size - LENGTH_BYTES - length;
    VIC_TRY(check_entries(made, error));
    *file = vic_steal(&made);
    return VIC_OK;
}

vic_status vic_safetensors_open(const char *path, vic_safetensors **file, vic_error *error) {
    struct stat about;
    if (stat(path, &about) == 0 && (!S_ISREG(about.st_mode) || about.st_size == 0))
        return vic_safetensors_parse(path, "", 0, file, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    void *mapping = mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (mapping == MAP_FAILED)
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));

    vic_status status = vic_safetensors_parse(path, mapping, about.st_size, file, error);
    if (status != VIC_OK) {
        munmap(mapping, about.st_size);
        return status;
    }
    (*file)->mapping = mapping;
    (*file)->mapping_size = about.st_size;
    return VIC_OK;
}

void vic_safetensors_free(vic_safetensors *file) {
    if (!file)
        return;
    if (file->mapping)
        munmap(file->mapping, file->mapping_size);
    json_decref(file->index);
    free(file->name);
    free(file);
}

const char *vic_safetensors_metadata(const vic_safetensors *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->index, "__metadata__"), key));
}

vic_status vic_safetensors_verify(const vic_safetensors *file, vic_error *error) {
    const char *checksum = vic_safetensors_metadata(file, "crc32");
    if (checksum && strtoul(checksum, NULL, 16) != crc32_z(0, file->data, file->data_size))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its checksum does not match",
                        file->name);
    return VIC_OK;
}

static void widen(const unsigned char *bytes, bool is_bfloat, size_t count, float *values) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint32_t half = bytes[2 * i] | (uint32_t)bytes[2 * i + 1] << 8;
        /* Rescaling moves the exponent to its new bias, and handles subnormal halves too. */
        vic_float_bits wide = {.bits = (half & 0x7fff) << 13};
        wide.value *= 0x1p112f;
        wide.bits |= (half & 0x8000) << 16 | ((half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
        wide.bits = is_bfloat ? half << 16 : wide.bits;
        values[i] = wide.value;
    }
}

static bool is_type(const entry *e, const char *type) {
    return strcmp(e->type, type) == 0;
}

static vic_status find_array(const vic_safetensors *file, const char *array, size_t rows,
                             size_t count, entry *e, vic_error *error) {
    if (!unpack_entry(json_object_get(file->index, array), e))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not a viclean network: it lacks %s",
                        file->name, array);
    if (!is_type(e, "F32") && !is_type(e, "BF16") && !is_type(e, "F16"))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds %s as %s, not as F16, BF16 or F32",
                        file->name, array, e->type);
    if ((size_t)(e->end - e->begin) != count * (is_type(e, "F32") ? 4 : 2) ||
        (size_t)json_integer_value(json_array_get(e->shape, 0)) != rows)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s does not fit the network: %s has the wrong shape",
                        file->name, array);
    return VIC_OK;
}

vic_status vic_safetensors_expect(const vic_safetensors *file, const char *array, size_t rows,
                                  size_t count, vic_error *error) {
    entry e;
    return find_array(file, array, rows, count, &e, error);
}

vic_status vic_safetensors_read(const vic_safetensors *file, const char *array, size_t rows,
                                size_t count, float *values, vic_error *error) {
    entry e;
    VIC_TRY(find_array(file, array, rows, count, &e, error));
    if (is_type(&e, "F32"))
        memcpy(values, file->data + e.begin, count * sizeof *values);
    else
        widen(file->data + e.begin, is_type(&e, "BF16"), count, values);
    if (isnan(vic_peak(values, count)))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: %s holds values that are not finite",
                        file->name, array);
    return VIC_OK;
}
