/* Each target feeds one input to one of viclean's parsers and uses what comes of it. It aborts if a
   promise of that parser's header is broken. Inputs are text, so that cases can be typed and read.
 */
#ifndef VIC_FUZZ_TARGETS_H
#define VIC_FUZZ_TARGETS_H

#include <stdio.h>

#include "visibility/request.h"

/* `text` has a NUL after its `size` bytes, and may be changed. True if it was read to the end, and
   not refused. */
typedef bool fuzz_target(char *text, size_t size);

fuzz_target fuzz_parameters, fuzz_regions, fuzz_selection, fuzz_stations, fuzz_uvfits, fuzz_weights;

/* Runs the target of that name on a copy of the input. */
bool run_fuzz_target(const char *name, const void *input, size_t size);

#define REQUIRE(condition) require_at(condition, #condition, __FILE__, __LINE__)
void require_at(bool holds, const char *condition, const char *file, int line);

/* Whether `status` is VIC_OK. Any other must come with a message of one line. */
bool succeeded(vic_status status, const vic_error *error);

/* An empty file in memory, for a parser that takes a path. */
typedef struct {
    FILE *stream;
    char path[32];
} memory_file;

memory_file open_memory_file(void);

/* Reads the first and the last plane that the request makes of the source. */
bool read_planes(vic_source *source, const vic_request *request);

#endif
