/* The CUDA backend's state, its memory and its handling of failure. Private to this folder.

   Everything runs in order on one stream. After the first failure, which is kept, no further call
   reaches CUDA: so code here need not unwind, and may pass on a NULL that it was given. */
#ifndef VIC_GPU_CUDA_CARD_H
#define VIC_GPU_CUDA_CARD_H

#include <cuda_runtime_api.h>

#include "device/device.h"

/* Work space that lasts for one operation. Each grows to the most that was ever asked of it, so the
   first run of a step allocates and later ones do not. */
typedef enum {
    VIC_SCRATCH_IN,
    VIC_SCRATCH_OUT,
    VIC_SCRATCH_SPARE,
    VIC_SCRATCH_SUMS,
    VIC_SCRATCH_LIBRARY,
    VIC_SCRATCH_COUNT,
} vic_scratch;

enum {
    VIC_MOST_ITEMS = 65535, /* in a batch, which lies along a launch's y */
    VIC_PINNED_BYTES = 16 << 20,
};

typedef struct {
    void *object;
    void (*release)(void *object);
} vic_possession;

typedef struct {
    vic_device table;
    char name[300];
    vic_error failure;
    cudaStream_t stream;
    struct cublasContext *cublas;
    struct cudnnContext *cudnn;

    struct {
        void *memory;
        size_t bytes;
    } scratch[VIC_SCRATCH_COUNT];
    unsigned *arrivals; /* a counter for each item, 0 between kernels */
    void *pinned;       /* on the host, for uploads */
    size_t pinned_used;
    vic_possession *possessions;
    size_t possession_count;

    struct vic_fft_plan *fft_plans;
    struct vic_convolution_plan *convolution_plans;
    struct vic_recording *recordings; /* the last used first */
    bool is_recording;
} vic_card;

/* An item's floats on the card; NULL if the view is absent. */
VIC_ELEMENTARY float *floats(vic_view view, size_t item) {
    return view.buffer ? (float *)view.buffer + (view.offset + item * view.stride) : NULL;
}

static inline bool vic_card_works(const vic_card *card) {
    return card->failure.status == VIC_OK;
}

/* Keeps the first failure. Returns false. */
bool vic_card_fail(vic_card *card, bool out_of_memory, const char *call, const char *reason);
bool vic_card_check(vic_card *card, cudaError_t status, const char *call);

/* Calls a function of the CUDA runtime, unless the card has failed; true if it succeeds. */
#define VIC_CUDA(card, function, ...) \
    (vic_card_works(card) && vic_card_check(card, function(__VA_ARGS__), #function))

/* As the CPU backend's vic_cpu_own. */
void *vic_card_own(vic_card *card, void *object, void (*release)(void *object));

/* Device memory, a copy of `from` unless that is NULL. The first is the caller's, to give to
   vic_card_release; the second lives as long as the card. */
void *vic_card_allocate(vic_card *card, const void *from, size_t bytes);
void *vic_card_keep(vic_card *card, const void *from, size_t bytes);
void vic_card_release(void *memory);

void *vic_card_scratch(vic_card *card, vic_scratch which, size_t bytes);

/* Both are done with the host's memory on return. */
void vic_card_upload(vic_card *card, void *to, const void *from, size_t bytes);
void vic_card_download(vic_card *card, void *to, const void *from, size_t bytes);

void vic_card_repeat(vic_device *device, void (*work)(const void *context), const void *context,
                     size_t size);

/* Recordings hold addresses, so they go when scratch moves or anything is made. */
void vic_card_forget_recordings(vic_card *card);

#endif
