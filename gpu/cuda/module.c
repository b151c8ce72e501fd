/* Opening a card, and the entries of the table that launch nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "config.h"
#include "gpu/cuda/card.h"
#include "gpu/cuda/operations.h"
#include "gpu/module.h"

enum {
    OLDEST_ARCHITECTURE = 8, /* Ampere, the first with bf16 */
    BATCH_PIXELS = 2048 * 2048,
    BYTES_PER_BATCH_PIXEL = 8192, /* which leaves most of a small card for all else */
};

static void free_card(vic_device *device) {
    vic_card *card = (vic_card *)device;
    vic_card_close_lanes(card);
    vic_card_close_recordings(card);
    vic_card_disown(card, &card->made, 0);
    vic_card_disown(card, &card->fixtures, 0);
    vic_card_free_idle(card);
    vic_card_close_trays(card);
    free(card->made.items);
    free(card->fixtures.items);
    free(card);
}

static vic_status finish(vic_device *device, vic_error *error) {
    vic_card *card = (vic_card *)device;
    if (VIC_CUDA(card, cudaStreamSynchronize, card->lane->stream))
        return VIC_OK;
    *error = card->failure;
    return error->status;
}

static size_t free_memory(vic_device *device) {
    vic_card *card = (vic_card *)device;
    size_t unused, all;
    return VIC_CUDA(card, cudaMemGetInfo, &unused, &all) ? unused + card->idle_bytes : 0;
}

static vic_buffer *make_buffer(vic_device *device, size_t bytes) {
    return vic_card_keep((vic_card *)device, NULL, bytes);
}

static void upload(vic_device *device, vic_buffer *to, size_t offset, const void *from,
                   size_t bytes) {
    vic_card_upload((vic_card *)device, (char *)to + offset, from, bytes);
}

static void download(vic_device *device, void *to, const vic_buffer *from, size_t offset,
                     size_t bytes) {
    vic_card_download((vic_card *)device, to, (const char *)from + offset, bytes);
}

#define ENTRY(name) .name = vic_card_##name,
static const vic_device table = {.name = "gpu",
                                 .gridding = &vic_card_gridding,
                                 .free = free_card,
                                 .finish = finish,
                                 .free_memory = free_memory,
                                 .repeat = vic_card_repeat,
                                 .make_buffer = make_buffer,
                                 .upload = upload,
                                 .download = download,
                                 VIC_CARD_OPERATIONS(ENTRY)};

static vic_status start(vic_card *card, int index, vic_error *error) {
    struct cudaDeviceProp properties;
    if (!VIC_CUDA(card, cudaGetDeviceProperties, &properties, index))
        return finish(&card->table, error);
    snprintf(card->name, sizeof card->name, "GPU (%s)", properties.name);
    if (properties.major < OLDEST_ARCHITECTURE)
        return VIC_FAIL(error, VIC_NO_GPU,
                        "the %s has compute capability %d.%d, and viclean needs %d.0", card->name,
                        properties.major, properties.minor, OLDEST_ARCHITECTURE);
    (void)VIC_CUDA(card, cudaSetDevice, index);
    card->bytes = properties.totalGlobalMem;
    card->processors = properties.multiProcessorCount;
    vic_card_open_lanes(card);
    vic_card_open_trays(card);
    size_t affordable = free_memory(&card->table) / BYTES_PER_BATCH_PIXEL;
    card->table.batch_pixels = VIC_MIN(affordable, BATCH_PIXELS);
    return finish(&card->table, error);
}

static vic_status open_card(int index, vic_device **device, vic_error *error) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0)
        return VIC_FAIL(error, VIC_NO_GPU, "CUDA %d finds no GPU that it can use: %s",
                        CUDART_VERSION / 1000,
                        cudaGetErrorString(status ? status : cudaErrorNoDevice));
    vic_card *card = VIC_NEW(vic_card, 1);
    if (!card)
        return VIC_OUT_OF_MEMORY(error);
    *card = (vic_card){.table = table, .name = "GPU", .lane = card->lanes};
    VIC_AUTO_PTR(vic_device) made = &card->table;
    VIC_TRY(start(card, index % count, error));
    *device = vic_steal(&made);
    return VIC_OK;
}

__attribute__((visibility("default")))
const vic_gpu_module vic_gpu_exports = {VIC_GPU_BUILD, sizeof(vic_device), open_card};
