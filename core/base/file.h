/* Files by their descriptors. Each function sets errno if it fails. */
#ifndef VIC_BASE_FILE_H
#define VIC_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Opens or creates a file, and locks it until the descriptor is closed or the process ends. Its
   holder may unlink or rename it. -1 on failure, with EWOULDBLOCK if another holds it. On a file
   system without locks it is simply opened. */
int vic_claim_file(const char *path);

/* All of the bytes, or false. */
bool vic_write_at(int file, const void *bytes, size_t size, size_t offset);
bool vic_read_at(int file, void *bytes, size_t size, size_t offset);

#endif
