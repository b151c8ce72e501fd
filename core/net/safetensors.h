/* Reading and writing the safetensors format: a JSON index, then little-endian arrays. */
#ifndef VIC_NET_SAFETENSORS_H
#define VIC_NET_SAFETENSORS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct vic_safetensors vic_safetensors;

/* Both check that every array lies within the file. `bytes` must outlive the result, and `name`
   stands for the path in messages. */
vic_status vic_safetensors_open(const char *path, vic_safetensors **file, vic_error *error);
vic_status vic_safetensors_parse(const char *name, const void *bytes, size_t size,
                                 vic_safetensors **file, vic_error *error);
void vic_safetensors_free(vic_safetensors *file);
VIC_DEFINE_AUTO(vic_safetensors)

/* NULL if there is no such entry. The text is the file's. */
const char *vic_safetensors_metadata(const vic_safetensors *file, const char *key);

/* Fails if the file has a "crc32" that is not zlib's CRC-32 of everything after the index. */
vic_status vic_safetensors_verify(const vic_safetensors *file, vic_error *error);

/* Fails unless the array is of F16, BF16 or F32, with `count` values in `rows` rows. */
vic_status vic_safetensors_expect(const vic_safetensors *file, const char *array, size_t rows,
                                  size_t count, vic_error *error);

/* Converts such an array, and fails unless all of it is finite. */
vic_status vic_safetensors_read(const vic_safetensors *file, const char *array, size_t rows,
                                size_t count, float *values, vic_error *error);

enum {
    VIC_MAX_DIMENSIONS = 4
};

typedef struct {
    const char *name;
    size_t shape[VIC_MAX_DIMENSIONS]; /* as far as the first 0 */
    const float *values;
    bool half; /* stored as F16, not as F32 */
} vic_named_array;

typedef struct {
    const char *key, *value;
} vic_metadata;

/* Writes `path` and syncs it to the disk, adding the checksum to the metadata as "crc32". An array
   that is not finite as stored is refused. The caller stages and renames. */
vic_status vic_safetensors_write(const char *path, const vic_named_array *arrays,
                                 size_t array_count, const vic_metadata *metadata,
                                 size_t metadata_count, vic_error *error);

#endif
