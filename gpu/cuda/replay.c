/* Steps as CUDA graphs. The first call with a context is a rehearsal, in which plans are made and
   scratch grows; the second is recorded; from then on one launch replays the whole step. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/card.h"

enum {
    MOST_RECORDINGS = 256
};

typedef struct vic_recording {
    struct vic_recording *next;
    void (*work)(const void *context);
    vic_graph_launcher graph;
    bool was_tried; /* if it then has no graph, it runs launch by launch */
    size_t size;
    char context[];
} recording;

/* The next plane's steps differ only in their addresses, and to change those in a launcher is
   quicker than to make another. So the latest few are kept. */
static void retire(vic_card *card, vic_graph_launcher graph) {
    vic_graph_launcher *place = &card->retired[card->retirements++ % VIC_RETIRED_GRAPHS];
    if (place->runnable)
        cudaGraphExecDestroy(place->runnable);
    *place = graph;
}

static void forget_from(vic_card *card, recording **link) {
    while (*link) {
        recording *first = *link;
        *link = first->next;
        if (first->graph.runnable)
            retire(card, first->graph);
        free(first);
    }
}

void vic_card_forget_recordings(vic_card *card) {
    forget_from(card, &card->recordings);
}

void vic_card_close_recordings(vic_card *card) {
    vic_card_forget_recordings(card);
    for (int k = 0; k < VIC_RETIRED_GRAPHS; k++)
        retire(card, (vic_graph_launcher){0});
}

/* A retired launcher is tried once. */
static vic_graph_launcher launcher_for(vic_card *card, cudaGraph_t graph) {
    vic_graph_launcher made = {0};
    if (cudaGraphGetNodes(graph, NULL, &made.nodes) != cudaSuccess)
        return made;
    for (vic_graph_launcher *old = card->retired; old < card->retired + VIC_RETIRED_GRAPHS; old++)
        if (old->runnable && old->nodes == made.nodes) {
            cudaGraphExecUpdateResultInfo outcome;
            made.runnable = vic_steal(&old->runnable);
            if (cudaGraphExecUpdate(made.runnable, graph, &outcome) == cudaSuccess)
                return made;
            cudaGraphExecDestroy(made.runnable);
        }
    if (cudaGraphInstantiate(&made.runnable, graph, 0) != cudaSuccess)
        made.runnable = NULL;
    return made;
}

/* Takes it out of the list, if it is there. */
static recording *take(vic_card *card, void (*work)(const void *), const void *context,
                       size_t size) {
    recording **link = &card->recordings;
    for (int place = 1; *link && place < MOST_RECORDINGS; place++, link = &(*link)->next) {
        recording *r = *link;
        if (r->work == work && r->size == size && memcmp(r->context, context, size) == 0) {
            *link = r->next;
            return r;
        }
    }
    forget_from(card, link);
    return NULL;
}

/* Nothing runs while it is recorded. So a library that refuses to be recorded has done no harm: the
   failure is dropped, and a real one comes back when the work is then run. */
static vic_graph_launcher record(vic_card *card, void (*work)(const void *), const void *context) {
    if (!VIC_CUDA(card, cudaStreamBeginCapture, card->lane->stream,
                  cudaStreamCaptureModeThreadLocal))
        return (vic_graph_launcher){0};
    card->is_recording = true;
    work(context);
    card->is_recording = false;

    cudaGraph_t graph = NULL;
    vic_graph_launcher launcher = {0};
    if (cudaStreamEndCapture(card->lane->stream, &graph) == cudaSuccess && vic_card_works(card))
        launcher = launcher_for(card, graph);
    if (graph)
        cudaGraphDestroy(graph);
    card->failure.status = VIC_OK;
    cudaGetLastError();
    return launcher;
}

static recording *rehearse(void (*work)(const void *), const void *context, size_t size) {
    work(context);
    recording *r = calloc(1, sizeof *r + size);
    if (r) {
        r->work = work;
        r->size = size;
        memcpy(r->context, context, size);
    }
    return r;
}

void vic_card_repeat(vic_device *device, void (*work)(const void *context), const void *context,
                     size_t size) {
    vic_card *card = (vic_card *)device;
    if (card->is_recording) {
        work(context);
        return;
    }
    recording *r = take(card, work, context, size);
    if (!r) {
        r = rehearse(work, context, size);
    } else {
        if (!r->was_tried)
            r->graph = record(card, work, context);
        r->was_tried = true;
        if (r->graph.runnable)
            (void)VIC_CUDA(card, cudaGraphLaunch, r->graph.runnable, card->lane->stream);
        else
            work(context);
    }
    if (r) {
        r->next = card->recordings;
        card->recordings = r;
    }
}
