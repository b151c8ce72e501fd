/* The results of a cube's planes, from the ranks that made them to the first. Each thing is moved
   by one function that both sides call. */
#include <stdlib.h>
#include <string.h>

#include "plugin/image/imaging.h"

typedef struct {
    const vic_mpi *mpi;
    int peer;
    bool is_sending;
} channel;

static void move(channel link, void *bytes, size_t size) {
    if (link.is_sending)
        link.mpi->send(link.peer, bytes, size);
    else
        link.mpi->receive(link.peer, bytes, size);
}

static vic_status move_text(channel link, char **text, vic_error *error) {
    size_t size = *text ? strlen(*text) + 1 : 0;
    move(link, &size, sizeof size);
    if (size && !link.is_sending && !(*text = malloc(size)))
        return VIC_OUT_OF_MEMORY(error);
    move(link, *text, size);
    return VIC_OK;
}

static vic_status move_files(channel link, vic_results *results, int plane, vic_error *error) {
    for (vic_plane_file *file = results->planes[plane].files;; file = file->next) {
        ssize_t size = file ? (ssize_t)file->size : -1;
        move(link, &size, sizeof size);
        if (size < 0)
            return VIC_OK;
        if (!link.is_sending)
            file = vic_results_add_file(results, plane, size);
        if (!file)
            return VIC_OUT_OF_MEMORY(error);
        move(link, file->suffix, sizeof file->suffix);
        move(link, file->bytes, file->size);
    }
}

/* The receiver has NULL for `stack`. It takes the sender's only as a kind, without its pointers. */
static vic_status move_stack(channel link, vic_results *results, const vic_stack *stack, int plane,
                             vic_error *error) {
    vic_stack kind = {0};
    if (stack) {
        kind = *stack;
        kind.sample_count = stack->sample_count ? stack->depths[plane] : 0;
    }
    move(link, &kind, sizeof kind);
    size_t count = vic_pixel_count(results->axes.geometry);
    int depth = VIC_MAX(kind.sample_count, 1), planes = vic_plane_count(&results->axes);
    VIC_AUTO float *images = VIC_NEW(float, depth *count);
    if (!images)
        return VIC_OUT_OF_MEMORY(error);
    for (int i = 0; i < depth; i++) {
        const float *pixels = images + i * count;
        if (stack)
            VIC_TRY(vic_stack_read(results, stack, i * planes + plane, images, &pixels, error));
        move(link, (float *)pixels, count * sizeof *pixels);
    }
    return stack ? VIC_OK : vic_results_put_stack(results, &kind, plane, images, error);
}

static vic_status move_plane(channel link, vic_results *results, int plane, vic_error *error) {
    vic_plane_result *result = &results->planes[plane];
    move(link, &result->figures, sizeof result->figures);
    VIC_TRY(move_text(link, &result->details, error));
    VIC_TRY(move_text(link, &result->notes, error));
    VIC_TRY(move_files(link, results, plane, error));
    const vic_stack *held[VIC_MAX_STACKS] = {0};
    int count = 0;
    for (int i = 0; link.is_sending && i < results->stack_count; i++)
        if (results->stacks[i].depths[plane])
            held[count++] = &results->stacks[i];
    move(link, &count, sizeof count);
    for (int i = 0; i < count; i++)
        VIC_TRY(move_stack(link, results, held[i], plane, error));
    return VIC_OK;
}

vic_status vic_gather_planes(const vic_imaging *work, vic_error *error) {
    int rank = work->mpi.ranks.rank;
    for (int plane = 0; work->is_cube && plane < vic_plane_count(&work->axes); plane++) {
        int owner = vic_plane_owner(work, plane);
        if (owner && (rank == 0 || rank == owner))
            VIC_TRY(move_plane((channel){&work->mpi, rank ? 0 : owner, rank != 0},
                               work->run->results, plane, error));
    }
    return VIC_OK;
}

vic_status vic_share_summary(const vic_imaging *work, vic_error *error) {
    if (work->mpi.ranks.rank)
        return move_text((channel){&work->mpi, 0, false}, &work->run->summary, error);
    for (int peer = 1; peer < work->mpi.ranks.count; peer++)
        VIC_TRY(move_text((channel){&work->mpi, peer, true}, &work->run->summary, error));
    return VIC_OK;
}
