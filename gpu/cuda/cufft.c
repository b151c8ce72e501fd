#include <cufft.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/cuda/libraries.h"

typedef struct vic_fft_plan {
    struct vic_fft_plan *next;
    cufftType type;
    int nx, ny, batch;
    cufftHandle handle;
    size_t work_bytes;
} plan;

static bool check(vic_card *card, cufftResult result, const char *call) {
    if (result == CUFFT_SUCCESS)
        return true;
    char reason[32];
    snprintf(reason, sizeof reason, "cufftResult %d", (int)result);
    return vic_card_fail(card, result == CUFFT_ALLOC_FAILED, call, reason);
}

#define CUFFT(card, function, ...) \
    (vic_card_works(card) && check(card, function(__VA_ARGS__), #function))

static void release_plan(vic_card *card, void *object) {
    (void)card;
    cufftDestroy(((plan *)object)->handle);
    free(object);
}

/* All plans share one work area. */
static const plan *plan_for(vic_card *card, cufftType type, int nx, int ny, int batch) {
    for (const plan *p = card->fft_plans; p; p = p->next)
        if (p->type == type && p->nx == nx && p->ny == ny && p->batch == batch)
            return p;
    cufftHandle handle;
    if (!CUFFT(card, cufftCreate, &handle))
        return NULL;
    plan *p = VIC_NEW(plan, 1);
    if (p)
        *p = (plan){card->fft_plans, type, nx, ny, batch, handle, 0};
    long long sides[] = {ny, nx};
    if (!vic_card_own(card, &card->fixtures, p, release_plan) ||
        !CUFFT(card, cufftSetAutoAllocation, handle, 0) ||
        !CUFFT(card, cufftMakePlanMany64, handle, 2, sides, NULL, 1, 0, NULL, 1, 0, type, batch,
               &p->work_bytes))
        return NULL;
    /* Planning fills tables on the default stream, for which ours does not wait. */
    (void)VIC_CUDA(card, cudaStreamSynchronize, cudaStreamLegacy);
    return card->fft_plans = p;
}

void vic_card_transform(vic_card *card, vic_transform_kind kind, int nx, int ny, int batch,
                        void *in, void *out) {
    cufftType type = kind == VIC_REAL_TO_HALF   ? CUFFT_R2C
                     : kind == VIC_HALF_TO_REAL ? CUFFT_C2R
                                                : CUFFT_C2C;
    const plan *p = plan_for(card, type, nx, ny, batch);
    if (!p)
        return;
    void *work = vic_card_scratch(card, VIC_SCRATCH_LIBRARY, VIC_MAX(p->work_bytes, 1));
    if (!CUFFT(card, cufftSetStream, p->handle, card->lane->stream) ||
        !CUFFT(card, cufftSetWorkArea, p->handle, work))
        return;
    if (type == CUFFT_R2C)
        (void)CUFFT(card, cufftExecR2C, p->handle, in, out);
    else if (type == CUFFT_C2R)
        (void)CUFFT(card, cufftExecC2R, p->handle, in, out);
    else
        (void)CUFFT(card, cufftExecC2C, p->handle, in, out,
                    kind == VIC_COMPLEX_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE);
}
