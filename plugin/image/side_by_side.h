/* Work on many planes, which the threads share out in teams. */
#ifndef VIC_IMAGE_SIDE_BY_SIDE_H
#define VIC_IMAGE_SIDE_BY_SIDE_H

#include "base/geometry.h"
#include "base/progress.h"

typedef struct {
    /* On any thread. Its `progress` takes no notes, and tells it when to stop. */
    vic_status (*run)(void *context, int task, const vic_progress *progress, vic_error *error);
    void *context;
    int count;
    int at_once; /* the most; with 1, all run on the caller's thread */
    const char *stage;
} vic_tasks;

/* How many planes of this size keep the threads busy, if `room` is for that many. At least 1. */
int vic_planes_at_once(vic_geometry geometry, double room);

/* After a failure no more tasks begin. `error` and `*failed` are then those of the first task that
   failed; `*failed` is otherwise -1. */
vic_status vic_run_side_by_side(vic_tasks tasks, const vic_progress *progress, int *failed,
                                vic_error *error);

#endif
