/* Where the results keep their pixels. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "plugin/products/journal.h"
#include "plugin/products/private_folder.h"
#include "plugin/products/resume.h"

static bool is_lone(const vic_results *results) {
    return vic_plane_count(&results->axes) == 1;
}

static size_t plane_bytes(const vic_results *results) {
    return vic_pixel_count(results->axes.geometry) * sizeof(float);
}

static int image_count(const vic_results *results, const vic_stack *stack) {
    return vic_plane_count(&results->axes) * VIC_MAX(stack->sample_count, 1);
}

vic_status vic_scratch_failure(const vic_results *results, vic_error *error) {
    if (!results->scratch)
        return VIC_OUT_OF_MEMORY(error);
    return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot keep the cube's planes beside %s: %s",
                    results->scratch, strerror(errno));
}

/* Not O_TMPFILE, which the file systems of clusters lack. */
static int open_scratch(const vic_results *results, const char *product) {
    char path[PATH_MAX];
    const char *beside = results->scratch;
    if (results->journal)
        return vic_journal_pixels(results->journal, product);
    if (!beside)
        return memfd_create("viclean", MFD_CLOEXEC);
    snprintf(path, sizeof path, "%.*s" VIC_PRIVATE_NAME, (int)(basename(beside) - beside), beside);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

vic_stack *vic_find_stack(const vic_results *results, const char *name) {
    for (int i = 0; i < results->stack_count; i++)
        if (strcmp(results->stacks[i].name, name) == 0)
            return (vic_stack *)&results->stacks[i];
    return NULL;
}

const char *vic_term_name(const char *stem, int term, char name[VIC_STACK_NAME_SIZE]) {
    snprintf(name, VIC_STACK_NAME_SIZE, term ? "%.32s.tt%d" : "%s", stem, term);
    return name;
}

int vic_term_count(const vic_results *results, const char *stem) {
    int count = 0;
    while (vic_find_stack(results, VIC_TERM_NAME(stem, count)))
        count++;
    return count;
}

static vic_status find_or_add(vic_results *results, const vic_stack *kind, vic_stack **stack,
                              vic_error *error) {
    *stack = vic_find_stack(results, kind->name);
    if (*stack) {
        (*stack)->sample_count = VIC_MAX((*stack)->sample_count, kind->sample_count);
        return VIC_OK;
    }
    if (results->stack_count == VIC_MAX_STACKS)
        return VIC_FAIL(error, VIC_TOO_LARGE, "a run makes at most %d products", VIC_MAX_STACKS);
    vic_stack made = *kind;
    VIC_AUTO int *depths = VIC_NEW_ZEROED(int, vic_plane_count(&results->axes));
    if (!depths)
        return VIC_OUT_OF_MEMORY(error);
    made.file = is_lone(results) ? -1 : open_scratch(results, kind->name);
    if (!is_lone(results) && made.file < 0)
        return vic_scratch_failure(results, error);
    made.pixels = NULL;
    made.is_borrowed = false;
    made.depths = vic_steal(&depths);
    *stack = &results->stacks[results->stack_count++];
    **stack = made;
    return VIC_OK;
}

static vic_status write_image(const vic_results *results, const vic_stack *stack, int index,
                              const float *pixels, vic_error *error) {
    size_t size = plane_bytes(results);
    return vic_write_at(stack->file, pixels, size, index * size)
               ? VIC_OK
               : vic_scratch_failure(results, error);
}

static vic_status keep_lone(const vic_results *results, vic_stack *stack, bool borrows,
                            const float *pixels, vic_error *error) {
    size_t size = image_count(results, stack) * plane_bytes(results);
    if (!stack->pixels) {
        stack->is_borrowed = borrows;
        stack->pixels = borrows ? (float *)pixels : vic_alloc(size, 1);
    }
    if (!stack->pixels)
        return VIC_OUT_OF_MEMORY(error);
    if (stack->pixels != pixels)
        memcpy(stack->pixels, pixels, size);
    return VIC_OK;
}

vic_status vic_results_reserve(vic_results *results, const vic_stack *kind, int plane,
                               vic_stack **stack, vic_error *error) {
    vic_status status;
#pragma omp critical(vic_stacks)
    status = find_or_add(results, kind, stack, error);
    VIC_TRY(status);
    (*stack)->depths[plane] = VIC_MAX(kind->sample_count, 1);
    return VIC_OK;
}

vic_status vic_results_put_stack(vic_results *results, const vic_stack *kind, int plane,
                                 const float *pixels, vic_error *error) {
    vic_stack *stack = NULL;
    VIC_TRY(vic_results_reserve(results, kind, plane, &stack, error));
    if (is_lone(results))
        return keep_lone(results, stack, kind->is_borrowed, pixels, error);
    size_t count = vic_pixel_count(results->axes.geometry);
    for (int i = 0; i < stack->depths[plane]; i++)
        VIC_TRY(write_image(results, stack, i * vic_plane_count(&results->axes) + plane,
                            pixels + i * count, error));
    return vic_log_pixels(results, kind, plane, pixels, error);
}

static bool holds(const vic_results *results, const vic_stack *stack, int index) {
    int planes = vic_plane_count(&results->axes);
    return index / planes < stack->depths[index % planes];
}

vic_status vic_stack_read(const vic_results *results, const vic_stack *stack, int index,
                          float *buffer, const float **pixels, vic_error *error) {
    size_t count = vic_pixel_count(results->axes.geometry), size = plane_bytes(results);
    *pixels = stack->pixels ? stack->pixels + index * count : buffer;
    if (stack->pixels)
        return VIC_OK;
    if (!holds(results, stack, index)) {
        for (size_t i = 0; i < count; i++)
            buffer[i] = stack->blank;
        return VIC_OK;
    }
    return vic_read_at(stack->file, buffer, size, index * size)
               ? VIC_OK
               : vic_scratch_failure(results, error);
}

vic_status vic_copy_terms(const vic_results *results, const char *stem, int count, int plane,
                          float **copy, vic_error *error) {
    size_t pixels = vic_pixel_count(results->axes.geometry);
    *copy = VIC_NEW(float, count *pixels);
    if (!*copy)
        return VIC_OUT_OF_MEMORY(error);
    for (int term = 0; term < count; term++) {
        float *place = *copy + term * pixels;
        const float *held;
        VIC_TRY(vic_stack_read(results, vic_find_stack(results, VIC_TERM_NAME(stem, term)), plane,
                               place, &held, error));
        if (held != place)
            memcpy(place, held, pixels * sizeof *place);
    }
    return VIC_OK;
}

vic_status vic_stack_pixels(const vic_results *results, vic_stack *stack, const float **pixels,
                            vic_error *error) {
    *pixels = stack->pixels;
    if (*pixels)
        return VIC_OK;
    VIC_AUTO float *buffer = vic_alloc(plane_bytes(results), 1);
    if (!buffer)
        return VIC_OUT_OF_MEMORY(error);
    for (int index = 0; index < image_count(results, stack); index++)
        if (!holds(results, stack, index)) {
            const float *blank;
            VIC_TRY(vic_stack_read(results, stack, index, buffer, &blank, error));
            VIC_TRY(write_image(results, stack, index, blank, error));
        }
    void *mapped = mmap(NULL, image_count(results, stack) * plane_bytes(results), PROT_READ,
                        MAP_SHARED, stack->file, 0);
    if (mapped == MAP_FAILED)
        return VIC_OUT_OF_MEMORY(error);
    *pixels = stack->pixels = mapped;
    return VIC_OK;
}

static void release(const vic_results *results, vic_stack *stack) {
    if (stack->file >= 0 && stack->pixels)
        munmap(stack->pixels, image_count(results, stack) * plane_bytes(results));
    else if (!stack->is_borrowed)
        free(stack->pixels);
    if (stack->file >= 0)
        close(stack->file);
    free(stack->depths);
}

void vic_results_drop(vic_results *results, const char *prefix) {
    int kept = 0;
    for (int i = 0; i < results->stack_count; i++)
        if (strncmp(results->stacks[i].name, prefix, strlen(prefix)) == 0)
            release(results, &results->stacks[i]);
        else
            results->stacks[kept++] = results->stacks[i];
    results->stack_count = kept;
}
