/* The results of a cube's planes, from the ranks that made them to the first. Each thing is moved
   by one function that both sides call. */
#include "plugin/image/imaging.h"
#include "plugin/products/carry.h"

typedef struct {
    const vic_mpi *mpi;
    int peer;
} channel;

static void send_bytes(void *link, void *bytes, size_t size) {
    ((channel *)link)->mpi->send(((channel *)link)->peer, bytes, size);
}

static void receive_bytes(void *link, void *bytes, size_t size) {
    ((channel *)link)->mpi->receive(((channel *)link)->peer, bytes, size);
}

static vic_carrier over(channel *link, bool is_sending) {
    return (vic_carrier){is_sending ? send_bytes : receive_bytes, link, is_sending};
}

/* The receiver has NULL for `stack`. It takes the sender's only as a kind, without its pointers. */
static vic_status move_stack(vic_carrier link, vic_results *results, const vic_stack *stack,
                             int plane, vic_error *error) {
    vic_stack kind = {0};
    if (stack) {
        kind = *stack;
        kind.sample_count = stack->sample_count ? stack->depths[plane] : 0;
    }
    link.move(link.context, &kind, sizeof kind);
    size_t count = vic_pixel_count(results->axes.geometry);
    int depth = VIC_MAX(kind.sample_count, 1), planes = vic_plane_count(&results->axes);
    VIC_AUTO float *images = VIC_NEW(float, depth *count);
    if (!images)
        return VIC_OUT_OF_MEMORY(error);
    for (int i = 0; i < depth; i++) {
        const float *pixels = images + i * count;
        if (stack)
            VIC_TRY(vic_stack_read(results, stack, i * planes + plane, images, &pixels, error));
        link.move(link.context, (float *)pixels, count * sizeof *pixels);
    }
    return stack ? VIC_OK : vic_results_put_stack(results, &kind, plane, images, error);
}

static vic_status move_plane(vic_carrier link, vic_results *results, int plane, vic_error *error) {
    VIC_TRY(vic_carry_plane(link, results, plane, error));
    const vic_stack *held[VIC_MAX_STACKS] = {0};
    int count = 0;
    for (int i = 0; link.is_sending && i < results->stack_count; i++)
        if (results->stacks[i].depths[plane])
            held[count++] = &results->stacks[i];
    link.move(link.context, &count, sizeof count);
    for (int i = 0; i < count; i++)
        VIC_TRY(move_stack(link, results, held[i], plane, error));
    return VIC_OK;
}

vic_status vic_gather_planes(const vic_imaging *work, vic_error *error) {
    int rank = work->mpi.ranks.rank;
    for (int plane = 0; work->is_cube && plane < vic_plane_count(&work->axes); plane++) {
        int owner = vic_plane_owner(work, plane);
        if (owner && (rank == 0 || rank == owner))
            VIC_TRY(move_plane(over(&(channel){&work->mpi, rank ? 0 : owner}, rank != 0),
                               work->run->results, plane, error));
    }
    return VIC_OK;
}

vic_status vic_share_summary(const vic_imaging *work, vic_error *error) {
    if (work->mpi.ranks.rank)
        return vic_carry_text(over(&(channel){&work->mpi, 0}, false), &work->run->summary, error);
    for (int peer = 1; peer < work->mpi.ranks.count; peer++)
        VIC_TRY(
            vic_carry_text(over(&(channel){&work->mpi, peer}, true), &work->run->summary, error));
    return VIC_OK;
}
