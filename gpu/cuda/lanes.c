/* Streams for work that is side by side. In a recording they become the branches of its graph. */
#include "gpu/cuda/card.h"
#include "gpu/cuda/operations.h"

void vic_card_open_lanes(vic_card *card) {
    size_t bytes = sizeof(unsigned[VIC_LANES][VIC_MOST_ITEMS]);
    unsigned *arrivals = vic_card_keep(card, NULL, bytes);
    for (size_t k = 0; arrivals && k < VIC_LANES; k++) {
        vic_lane *lane = &card->lanes[k];
        lane->arrivals = arrivals + k * VIC_MOST_ITEMS;
        (void)VIC_CUDA(card, cudaStreamCreateWithFlags, &lane->stream, cudaStreamNonBlocking);
        (void)VIC_CUDA(card, cudaEventCreateWithFlags, &lane->reached, cudaEventDisableTiming);
    }
    (void)VIC_CUDA(card, cudaMemsetAsync, arrivals, 0, bytes, card->lane->stream);
}

void vic_card_close_lanes(vic_card *card) {
    for (vic_lane *lane = card->lanes; lane < card->lanes + VIC_LANES && lane->stream; lane++) {
        cudaStreamSynchronize(lane->stream);
        for (int k = 0; k < VIC_SCRATCH_COUNT; k++)
            vic_card_release(card, lane->scratch[k].memory);
        if (lane->reached)
            cudaEventDestroy(lane->reached);
        cudaStreamDestroy(lane->stream);
    }
}

static void follow(vic_card *card, const vic_lane *follower, const vic_lane *leader) {
    (void)VIC_CUDA(card, cudaEventRecord, leader->reached, leader->stream);
    (void)VIC_CUDA(card, cudaStreamWaitEvent, follower->stream, leader->reached, 0);
}

/* Work that is already in a branch stays there. */
void vic_card_side_by_side(vic_device *device, int count, void (*work)(const void *context, int k),
                           const void *context) {
    vic_card *card = (vic_card *)device;
    vic_lane *first = card->lane;
    bool was_forked = card->is_forked;
    int lanes = was_forked ? 1 : VIC_MIN(count, VIC_LANES);
    for (int k = 1; k < lanes; k++)
        follow(card, first + k, first);
    card->is_forked = true;
    for (int k = 0; k < count; k++) {
        card->lane = first + k % lanes;
        work(context, k);
    }
    card->lane = first;
    card->is_forked = was_forked;
    for (int k = 1; k < lanes; k++)
        follow(card, first, first + k);
}
