#include "gpu/cuda/card.h"

#include <stdlib.h>
#include <string.h>

bool vic_card_fail(vic_card *card, bool out_of_memory, const char *call, const char *reason) {
    if (!vic_card_works(card))
        return false;
    if (out_of_memory)
        vic_set_error(&card->failure, VIC_TOO_LARGE, "the job does not fit in the memory of the %s",
                      card->name);
    else
        vic_set_error(&card->failure, VIC_NO_GPU, "the %s failed in %s: %s", card->name, call,
                      reason);
    return false;
}

bool vic_card_check(vic_card *card, cudaError_t status, const char *call) {
    return status == cudaSuccess || vic_card_fail(card, status == cudaErrorMemoryAllocation, call,
                                                  cudaGetErrorString(status));
}

void *vic_card_own(vic_card *card, void *object, void (*release)(void *object)) {
    vic_possession *list =
        object ? reallocarray(card->possessions, card->possession_count + 1, sizeof *list) : NULL;
    if (!list) {
        vic_card_fail(card, false, "malloc", "the host is out of memory");
        if (object)
            release(object);
        return NULL;
    }
    list[card->possession_count++] = (vic_possession){object, release};
    card->possessions = list;
    return object;
}

void *vic_card_allocate(vic_card *card, const void *from, size_t bytes) {
    void *memory = NULL;
    if (!VIC_CUDA(card, cudaMalloc, &memory, VIC_MAX(bytes, 1)))
        return NULL;
    if (from)
        vic_card_upload(card, memory, from, bytes);
    return memory;
}

/* cudaFree waits for the work that is under way. */
void vic_card_release(void *memory) {
    if (memory)
        cudaFree(memory);
}

/* An old context may from now on point at this. */
void *vic_card_keep(vic_card *card, const void *from, size_t bytes) {
    vic_card_forget_recordings(card);
    return vic_card_own(card, vic_card_allocate(card, from, bytes), vic_card_release);
}

void *vic_card_scratch(vic_card *card, vic_scratch which, size_t bytes) {
    if (bytes <= card->scratch[which].bytes)
        return card->scratch[which].memory;
    if (card->is_recording) {
        vic_card_fail(card, false, "a recording", "it needs more memory than its rehearsal");
        return NULL;
    }
    if (!VIC_CUDA(card, cudaStreamSynchronize, card->stream))
        return NULL;
    vic_card_forget_recordings(card);
    vic_card_release(card->scratch[which].memory);
    void *memory = card->scratch[which].memory = vic_card_allocate(card, NULL, bytes);
    card->scratch[which].bytes = memory ? bytes : 0;
    return memory;
}

/* A copy from ordinary memory may wait for the stream, so a small one goes by way of pinned memory.
   That fills from its start again once the stream has caught up. */
void vic_card_upload(vic_card *card, void *to, const void *from, size_t bytes) {
    if (bytes <= VIC_PINNED_BYTES / 4 && vic_card_works(card)) {
        if (card->pinned_used + bytes > VIC_PINNED_BYTES) {
            if (!VIC_CUDA(card, cudaStreamSynchronize, card->stream))
                return;
            card->pinned_used = 0;
        }
        from = memcpy((char *)card->pinned + card->pinned_used, from, bytes);
        card->pinned_used += VIC_ROUND_UP(bytes, 256);
    }
    (void)VIC_CUDA(card, cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, card->stream);
}

void vic_card_download(vic_card *card, void *to, const void *from, size_t bytes) {
    enum {
        NAN_BYTE = 0xff
    };
    if (!VIC_CUDA(card, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, card->stream) ||
        !VIC_CUDA(card, cudaStreamSynchronize, card->stream))
        memset(to, NAN_BYTE, bytes);
}
