#include "gpu/cuda/card.h"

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
