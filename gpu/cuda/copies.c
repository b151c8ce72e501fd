/* Copies between the host and the card. From ordinary memory CUDA's own are several times slower
   than the bus, and may wait for the stream. So they go on trays of pinned memory, taken in turn,
   which all the threads fill or empty while others travel. */
#include <string.h>

#include "gpu/cuda/card.h"

enum {
    TRAY_BYTES = 4 << 20,
    PIECE_BYTES = 128 << 10, /* for a thread */
    NAN_BYTE = 0xff,
};

void vic_card_open_trays(vic_card *card) {
    (void)VIC_CUDA(card, cudaMallocHost, (void **)&card->pinned, (size_t)VIC_TRAYS * TRAY_BYTES);
    for (int k = 0; k < VIC_TRAYS; k++)
        (void)VIC_CUDA(card, cudaEventCreateWithFlags, &card->tray_done[k], cudaEventDisableTiming);
}

void vic_card_close_trays(vic_card *card) {
    for (int k = 0; k < VIC_TRAYS && card->tray_done[k]; k++)
        cudaEventDestroy(card->tray_done[k]);
    if (card->pinned)
        cudaFreeHost(card->pinned);
}

static void copy_on_host(char *to, const char *from, size_t bytes) {
#pragma omp parallel for if (bytes > (size_t)2 * PIECE_BYTES)
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        memcpy(to + done, from + done, VIC_MIN(bytes - done, PIECE_BYTES));
}

static char *tray(const vic_card *card, int k) {
    return card->pinned + (size_t)k * TRAY_BYTES;
}

/* NULL if the card has failed. */
static char *room_for(vic_card *card, size_t bytes) {
    if (card->tray_used + bytes > TRAY_BYTES) {
        (void)VIC_CUDA(card, cudaEventRecord, card->tray_done[card->tray], card->lane->stream);
        card->tray = (card->tray + 1) % VIC_TRAYS;
        card->tray_used = 0;
        (void)VIC_CUDA(card, cudaEventSynchronize, card->tray_done[card->tray]);
    }
    size_t first = card->tray_used;
    card->tray_used += VIC_ROUND_UP(bytes, 256);
    return vic_card_works(card) ? tray(card, card->tray) + first : NULL;
}

void vic_card_upload(vic_card *card, void *to, const void *from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += TRAY_BYTES) {
        size_t part = VIC_MIN(bytes - done, TRAY_BYTES);
        char *room = room_for(card, part);
        if (!room)
            return;
        copy_on_host(room, (const char *)from + done, part);
        (void)VIC_CUDA(card, cudaMemcpyAsync, (char *)to + done, room, part, cudaMemcpyHostToDevice,
                       card->lane->stream);
    }
}

/* The stream fills a tray only after the uploads that were on it have left. */
void vic_card_download(vic_card *card, void *to, const void *from, size_t bytes) {
    size_t parts = VIC_CEIL_DIV(bytes, TRAY_BYTES);
    for (size_t asked = 0, taken = 0; taken < parts && vic_card_works(card); taken++) {
        for (; asked < VIC_MIN(parts, taken + VIC_TRAYS); asked++) {
            size_t done = asked * TRAY_BYTES;
            (void)VIC_CUDA(card, cudaMemcpyAsync, tray(card, asked % VIC_TRAYS),
                           (const char *)from + done, VIC_MIN(bytes - done, TRAY_BYTES),
                           cudaMemcpyDeviceToHost, card->lane->stream);
            (void)VIC_CUDA(card, cudaEventRecord, card->tray_done[asked % VIC_TRAYS],
                           card->lane->stream);
        }
        size_t done = taken * TRAY_BYTES;
        if (VIC_CUDA(card, cudaEventSynchronize, card->tray_done[taken % VIC_TRAYS]))
            copy_on_host((char *)to + done, tray(card, taken % VIC_TRAYS),
                         VIC_MIN(bytes - done, TRAY_BYTES));
    }
    if (!vic_card_works(card))
        memset(to, NAN_BYTE, bytes);
}
