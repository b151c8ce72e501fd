/* Reading the safetensors format: a JSON index, then little-endian arrays. */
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

/* zlib's CRC-32 of everything after the index. */
uint32_t vic_safetensors_checksum(const vic_safetensors *file);

/* Converts an F16, BF16 or F32 array. Fails unless it has `count` values, all finite, in `rows`
   rows. */
vic_status vic_safetensors_read(const vic_safetensors *file, const char *array, size_t rows,
                                size_t count, float *values, vic_error *error);

#endif
