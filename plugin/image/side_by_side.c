#include "plugin/image/side_by_side.h"

#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
    /* A plane by itself keeps a thread busy for each so many pixels. Within that, threads would
       wait for each other; past it, more planes at once would only take more memory. */
    PIXELS_A_THREAD = 1 << 20,
    LARGEST_KEPT_BLOCK = 31 << 20,
};

typedef struct {
    vic_tasks tasks;
    int threads;
    const vic_progress *progress;
    pthread_t caller;
    locale_t locale;
    atomic_int next, done;
    atomic_bool must_stop;
    int failed;
    vic_error failure;
} crew;

int vic_planes_at_once(vic_geometry geometry, double room) {
    size_t team = VIC_CEIL_DIV(vic_pixel_count(geometry), PIXELS_A_THREAD);
    return (int)fmax(fmin((double)omp_get_max_threads() / (double)team, room), 1);
}

static bool goes_on(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    crew *all = context;
    if (pthread_equal(pthread_self(), all->caller) &&
        vic_advance(all->progress, all->tasks.stage,
                    (double)all->done / VIC_MAX(all->tasks.count, 1), &(vic_error){0}) != VIC_OK)
        all->must_stop = true;
    return !all->must_stop;
}

/* The threads are divided among the tasks of each round, of which the last may have fewer. */
static int threads_for(const crew *all, int task) {
    int place = task % all->tasks.at_once;
    int round = VIC_MIN(all->tasks.at_once, all->tasks.count - (task - place));
    return (all->threads + place) / round;
}

static void record_failure(crew *all, int task, const vic_error *failure) {
    all->must_stop = true;
#pragma omp critical(vic_task_failure)
    if (all->failed < 0 || task < all->failed) {
        all->failed = task;
        all->failure = *failure;
    }
}

static void *lead_team(void *context) {
    crew *all = context;
    vic_progress progress = {.advance = goes_on, .context = all};
    locale_t own = uselocale(all->locale);
    for (int task; goes_on(all, NULL, 0) && (task = all->next++) < all->tasks.count; all->done++) {
        vic_error failure;
        omp_set_num_threads(threads_for(all, task));
        vic_status status = all->tasks.run(all->tasks.context, task, &progress, &failure);
        if (status != VIC_OK && status != VIC_CANCELLED)
            record_failure(all, task, &failure);
    }
    uselocale(own);
    return NULL;
}

/* These keep their teams, where libgomp's nested teams start new threads for every loop. */
static void run_on_own_threads(crew *all) {
    VIC_AUTO pthread_t *leaders = VIC_NEW(pthread_t, all->tasks.at_once);
    int started = 0;
    /* With the caller's idle team beside the others, libgomp would find the cores crowded. */
    if (all->tasks.at_once > 1)
        omp_pause_resource_all(omp_pause_soft);
    while (leaders && started < all->tasks.at_once - 1 &&
           pthread_create(&leaders[started], NULL, lead_team, all) == 0)
        started++;
    lead_team(all);
    while (started)
        pthread_join(leaders[--started], NULL);
}

/* Under OMP_PROC_BIND, every thread of our own would be bound to the first core. So each task has
   one of OpenMP's threads or, if that would leave most idle, all of them in turn. */
static void run_on_bound_threads(crew *all) {
    int at_once = all->tasks.at_once;
    all->tasks.at_once = 2 * at_once > all->threads ? at_once : 1;
    if (all->tasks.at_once == 1) {
        lead_team(all);
        return;
    }
#pragma omp parallel num_threads(at_once)
    lead_team(all);
}

/* Once glibc has seen a large block freed, it keeps smaller ones for the next plane, and does not
   take them from the kernel anew each time. */
static void keep_freed_memory(void) {
    void *volatile block = malloc(LARGEST_KEPT_BLOCK);
    free(block);
}

vic_status vic_run_side_by_side(vic_tasks tasks, const vic_progress *progress, int *failed,
                                vic_error *error) {
    crew all = {tasks,          omp_get_max_threads(), progress,
                pthread_self(), uselocale(NULL),       .failed = -1};
    all.tasks.at_once = VIC_CLAMP(tasks.at_once, 1, VIC_MIN(all.threads, VIC_MAX(tasks.count, 1)));
    keep_freed_memory();
    if (omp_get_proc_bind() != omp_proc_bind_false)
        run_on_bound_threads(&all);
    else
        run_on_own_threads(&all);
    omp_set_num_threads(all.threads);
    *failed = all.failed;
    if (all.failed >= 0)
        *error = all.failure;
    else if (all.must_stop)
        return VIC_FAIL(error, VIC_CANCELLED, "interrupted");
    return all.failed >= 0 ? error->status : VIC_OK;
}
