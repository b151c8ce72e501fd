#include "plugin/products/resume.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "plugin/products/carry.h"
#include "plugin/products/journal.h"

/* Pixels are logged each time they are put, as again when they are restored with another beam. The
   rest of a plane's result is logged once, after all its pixels, and follows this. */
typedef struct {
    int plane;
    bool is_of_pixels;
    char name[VIC_STACK_NAME_SIZE], unit[VIC_STACK_NAME_SIZE];
    int sample_count;
    float blank;
    uint32_t checksum;
} entry;

static uint32_t add_image(uint32_t checksum, const vic_results *results, const float *pixels) {
    return (uint32_t)crc32_z(checksum, (const Bytef *)pixels,
                             vic_pixel_count(results->axes.geometry) * sizeof *pixels);
}

static vic_status add_entry(const vic_results *results, const void *bytes, size_t size,
                            vic_error *error) {
    return vic_journal_add(results->journal, bytes, size) ? VIC_OK
                                                          : vic_scratch_failure(results, error);
}

vic_status vic_log_pixels(const vic_results *results, const vic_stack *kind, int plane,
                          const float *pixels, vic_error *error) {
    if (!results->journal)
        return VIC_OK;
    entry logged = {plane, true, .sample_count = kind->sample_count, .blank = kind->blank};
    memcpy(logged.name, kind->name, sizeof logged.name);
    memcpy(logged.unit, kind->unit, sizeof logged.unit);
    for (int i = 0; i < VIC_MAX(kind->sample_count, 1); i++)
        logged.checksum = add_image(logged.checksum, results,
                                    pixels + i * vic_pixel_count(results->axes.geometry));
    return add_entry(results, &logged, sizeof logged, error);
}

static void put_bytes(void *stream, void *bytes, size_t size) {
    fwrite(bytes, 1, size, stream);
}

vic_status vic_log_plane(vic_results *results, int plane, vic_error *error) {
    if (!results->journal)
        return VIC_OK;
    VIC_AUTO char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream)
        return VIC_OUT_OF_MEMORY(error);
    put_bytes(stream, &(entry){.plane = plane}, sizeof(entry));
    vic_status status =
        vic_carry_plane((vic_carrier){put_bytes, stream, true}, results, plane, error);
    if ((ferror(stream) | fclose(stream)) || status != VIC_OK)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(add_entry(results, bytes, size, error));
#pragma omp atomic
    results->logged_count++;
    return VIC_OK;
}

typedef struct {
    const char *at;
    size_t left;
} cursor;

/* Past the end there are bytes of all ones, which no text has room for and which end a list. */
static void take_bytes(void *context, void *bytes, size_t size) {
    cursor *from = context;
    size_t taken = VIC_MIN(size, from->left);
    memcpy(memset(bytes, 0xff, size), from->at, taken);
    *from = (cursor){from->at + taken, from->left - taken};
}

/* `checksums` has one for each plane of each stack. */
static vic_status replay(vic_results *results, cursor from, uint32_t *checksums, vic_error *error) {
    int planes = vic_plane_count(&results->axes);
    entry logged;
    take_bytes(&from, &logged, sizeof logged);
    if (logged.plane < 0 || logged.plane >= planes)
        return VIC_OK;
    if (!logged.is_of_pixels) {
        results->logged_count++;
        vic_plane_result_clear(&results->planes[logged.plane]);
        return vic_carry_plane((vic_carrier){take_bytes, &from, false}, results, logged.plane,
                               error);
    }
    vic_stack kind = {.sample_count = logged.sample_count, .blank = logged.blank}, *stack;
    memcpy(kind.name, logged.name, sizeof kind.name - 1);
    memcpy(kind.unit, logged.unit, sizeof kind.unit - 1);
    VIC_TRY(vic_results_reserve(results, &kind, logged.plane, &stack, error));
    checksums[(size_t)logged.plane * VIC_MAX_STACKS + (stack - results->stacks)] = logged.checksum;
    return VIC_OK;
}

/* After a crash of the machine, the log may have reached the disk and the pixels not. */
static bool is_whole(const vic_results *results, int plane, const uint32_t *checksums,
                     float *buffer) {
    for (int k = 0; k < results->stack_count; k++) {
        const vic_stack *stack = &results->stacks[k];
        uint32_t checksum = 0;
        for (int i = 0; i < stack->depths[plane]; i++) {
            const float *pixels;
            if (vic_stack_read(results, stack, i * vic_plane_count(&results->axes) + plane, buffer,
                               &pixels, &(vic_error){0}) != VIC_OK)
                return false;
            checksum = add_image(checksum, results, pixels);
        }
        if (checksum != checksums[(size_t)plane * VIC_MAX_STACKS + k])
            return false;
    }
    return true;
}

static void forget(vic_results *results, int plane) {
    vic_plane_result_clear(&results->planes[plane]);
    for (int k = 0; k < results->stack_count; k++)
        results->stacks[k].depths[plane] = 0;
}

static int made_count(const vic_results *results) {
    int count = 0;
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++)
        count += results->planes[plane].figures.is_made;
    return count;
}

static vic_status take_in(vic_results *results, const vic_progress *progress, vic_error *error) {
    int planes = vic_plane_count(&results->axes);
    VIC_AUTO uint32_t *checksums = VIC_NEW_ZEROED(uint32_t, (size_t)planes * VIC_MAX_STACKS);
    VIC_AUTO float *buffer = VIC_NEW(float, vic_pixel_count(results->axes.geometry));
    if (!checksums || !buffer)
        return VIC_OUT_OF_MEMORY(error);
    for (;;) {
        size_t size;
        VIC_AUTO char *bytes = vic_journal_next(results->journal, &size);
        if (!bytes)
            break;
        VIC_TRY(replay(results, (cursor){bytes, size}, checksums, error));
    }
    for (int plane = 0; results->stack_count && plane < planes; plane++) {
        VIC_TRY(vic_advance(progress, "checking planes", (double)plane / planes, error));
        if (!results->planes[plane].figures.is_made || !is_whole(results, plane, checksums, buffer))
            forget(results, plane);
    }
    results->logged_count = made_count(results);
    return VIC_OK;
}

vic_status vic_resume_results(vic_results *results, const char *folder, const char *job,
                              const vic_progress *progress, vic_error *error) {
    bool was_anothers = false;
    results->journal = vic_journal_open(folder, job, &was_anothers);
    if (!results->journal) {
        vic_note(progress, "this run cannot be resumed, since it cannot use the folder %s: %s",
                 folder, errno == EWOULDBLOCK ? "another run has it" : strerror(errno));
        return VIC_OK;
    }
    if (was_anothers)
        vic_note(progress, "%s is for other data or settings, so all the planes are made afresh",
                 folder);
    VIC_TRY(take_in(results, progress, error));
    if (results->logged_count)
        vic_note(progress, "going on from %s, where %d of the %d planes are finished", folder,
                 results->logged_count, vic_plane_count(&results->axes));
    return VIC_OK;
}

void vic_conclude_results(vic_results *results, vic_status status, const vic_progress *progress) {
    if (!results || !results->journal || results->is_concluded)
        return;
    results->is_concluded = true;
    bool may_pass = status == VIC_CANCELLED || status == VIC_CANNOT_WRITE ||
                    status == VIC_TOO_LARGE || status == VIC_NO_GPU;
    if (may_pass && results->logged_count)
        vic_note(progress, "%s keeps the finished planes, and the same command goes on from them",
                 vic_journal_folder(results->journal));
    else
        vic_journal_remove(results->journal);
}
