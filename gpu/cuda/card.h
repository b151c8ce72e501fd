/* The CUDA backend's state, its memory and its handling of failure. Private to this folder.

   Everything runs in order in the first lane, but for work that is side by side. After the first
   failure, which is kept, no further call reaches CUDA: so code here need not unwind, and may pass
   on a NULL that it was given. */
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
    VIC_TRAYS = 4,
    VIC_LANES = 16,
    VIC_RETIRED_GRAPHS = 8,
};

/* A stream, with all that its operations need to themselves. */
typedef struct {
    cudaStream_t stream;
    cudaEvent_t reached;
    struct {
        void *memory;
        size_t bytes;
    } scratch[VIC_SCRATCH_COUNT];
    unsigned *arrivals; /* a counter for each item, 0 between kernels */
} vic_lane;

typedef struct {
    cudaGraphExec_t runnable; /* or NULL */
    size_t nodes;
} vic_graph_launcher;

typedef struct vic_card vic_card;
typedef void (*vic_releaser)(vic_card *card, void *object);

typedef struct {
    void *object;
    vic_releaser release;
} vic_possession;

typedef struct {
    vic_possession *items;
    size_t count;
} vic_possessions;

struct vic_card {
    vic_device table;
    char name[300];
    vic_error failure;
    int processors;
    int kernel_architecture; /* that the kernels were compiled for, such as 90; 0 until known */
    vic_lane lanes[VIC_LANES], *lane;
    bool is_forked;
    struct cublasContext *cublas;
    struct cudnnContext *cudnn;

    char *pinned; /* on the host: the trays on which copies come and go */
    cudaEvent_t tray_done[VIC_TRAYS];
    int tray;
    size_t tray_used;
    size_t bytes, idle_bytes;
    struct vic_block *busy, *idle;
    vic_possessions made;     /* for the table's callers */
    vic_possessions fixtures; /* the libraries' handles and plans */

    struct vic_fft_plan *fft_plans;
    struct vic_convolution_plan *convolution_plans;
    struct vic_recording *recordings; /* the last used first */
    vic_graph_launcher retired[VIC_RETIRED_GRAPHS];
    size_t retirements;
    bool is_recording;
};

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

/* As the CPU backend's vic_cpu_own. The second releases all but the first `kept`. */
void *vic_card_own(vic_card *card, vic_possessions *list, void *object, vic_releaser release);
void vic_card_disown(vic_card *card, vic_possessions *list, size_t kept);

/* Device memory, a copy of `from` unless that is NULL. The first is the caller's, to give to
   vic_card_release; the second is among the things made. */
void *vic_card_allocate(vic_card *card, const void *from, size_t bytes);
void *vic_card_keep(vic_card *card, const void *from, size_t bytes);
void vic_card_release(vic_card *card, void *memory);
void vic_card_free_idle(vic_card *card);

void *vic_card_scratch(vic_card *card, vic_scratch which, size_t bytes);

void vic_card_open_trays(vic_card *card);
void vic_card_close_trays(vic_card *card);

/* Both are done with the host's memory on return. */
void vic_card_upload(vic_card *card, void *to, const void *from, size_t bytes);
void vic_card_download(vic_card *card, void *to, const void *from, size_t bytes);

void vic_card_open_lanes(vic_card *card);
void vic_card_close_lanes(vic_card *card);

void vic_card_repeat(vic_device *device, void (*work)(const void *context), const void *context,
                     size_t size);

/* Recordings hold addresses, so they go when scratch moves or anything is made. */
void vic_card_forget_recordings(vic_card *card);
void vic_card_close_recordings(vic_card *card);

#endif
