/* The card's memory, and what the backend owns. cudaMalloc and cudaFree are slow and wait for the
   card, so a block that is released is kept for the next request of its size. The planes of a cube
   and the passes of a gridder all ask for the same sizes. */
#include <stdlib.h>

#include "gpu/cuda/card.h"
#include "gpu/cuda/operations.h"

enum {
    MOST_IDLE_SHARE = 8 /* one part in this many of the card's memory */
};

typedef struct vic_block {
    struct vic_block *next;
    void *memory;
    size_t bytes;
} block;

void vic_card_free_idle(vic_card *card) {
    while (card->idle) {
        block *first = card->idle;
        card->idle = first->next;
        cudaFree(first->memory);
        free(first);
    }
    card->idle_bytes = 0;
}

static block *take_idle(vic_card *card, size_t bytes) {
    for (block **link = &card->idle; *link; link = &(*link)->next)
        if ((*link)->bytes == bytes) {
            block *found = *link;
            *link = found->next;
            card->idle_bytes -= bytes;
            return found;
        }
    return NULL;
}

static block *make_block(vic_card *card, size_t bytes) {
    if (card->idle_bytes > card->bytes / MOST_IDLE_SHARE)
        vic_card_free_idle(card);
    void *memory = NULL;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) {
        vic_card_free_idle(card);
        if (!VIC_CUDA(card, cudaMalloc, &memory, bytes))
            return NULL;
    }
    block *made = VIC_NEW(block, 1);
    if (made) {
        *made = (block){NULL, memory, bytes};
    } else {
        cudaFree(memory);
        vic_card_fail(card, false, "malloc", "the host is out of memory");
    }
    return made;
}

void *vic_card_allocate(vic_card *card, const void *from, size_t bytes) {
    if (!vic_card_works(card))
        return NULL;
    block *b = take_idle(card, VIC_MAX(bytes, 1));
    b = b ? b : make_block(card, VIC_MAX(bytes, 1));
    if (!b)
        return NULL;
    b->next = card->busy;
    card->busy = b;
    if (from)
        vic_card_upload(card, b->memory, from, bytes);
    return b->memory;
}

/* Work on it may still be under way, but any later use comes after that in the first lane. */
void vic_card_release(vic_card *card, void *memory) {
    for (block **link = &card->busy; *link; link = &(*link)->next)
        if ((*link)->memory == memory) {
            block *found = *link;
            *link = found->next;
            found->next = card->idle;
            card->idle = found;
            card->idle_bytes += found->bytes;
            return;
        }
}

void *vic_card_own(vic_card *card, vic_possessions *list, void *object, vic_releaser release) {
    vic_possession *items =
        object ? reallocarray(list->items, list->count + 1, sizeof *items) : NULL;
    if (!items) {
        vic_card_fail(card, false, "malloc", "the host is out of memory");
        if (object)
            release(card, object);
        return NULL;
    }
    items[list->count++] = (vic_possession){object, release};
    list->items = items;
    return object;
}

void vic_card_disown(vic_card *card, vic_possessions *list, size_t kept) {
    while (list->count > kept) {
        vic_possession last = list->items[--list->count];
        last.release(card, last.object);
    }
}

/* An old context may from now on point at this. */
void *vic_card_keep(vic_card *card, const void *from, size_t bytes) {
    vic_card_forget_recordings(card);
    return vic_card_own(card, &card->made, vic_card_allocate(card, from, bytes), vic_card_release);
}

size_t vic_card_mark(vic_device *device) {
    return ((vic_card *)device)->made.count;
}

void vic_card_release_since(vic_device *device, size_t mark) {
    vic_card *card = (vic_card *)device;
    vic_card_forget_recordings(card);
    vic_card_disown(card, &card->made, mark);
}

/* Another lane may still be using either block, so this waits for them all. */
void *vic_card_scratch(vic_card *card, vic_scratch which, size_t bytes) {
    vic_lane *lane = card->lane;
    if (bytes <= lane->scratch[which].bytes)
        return lane->scratch[which].memory;
    if (card->is_recording) {
        vic_card_fail(card, false, "a recording", "it needs more memory than its rehearsal");
        return NULL;
    }
    for (int k = 0; k < VIC_LANES; k++)
        (void)VIC_CUDA(card, cudaStreamSynchronize, card->lanes[k].stream);
    vic_card_forget_recordings(card);
    vic_card_release(card, lane->scratch[which].memory);
    void *memory = lane->scratch[which].memory = vic_card_allocate(card, NULL, bytes);
    lane->scratch[which].bytes = memory ? bytes : 0;
    return memory;
}
