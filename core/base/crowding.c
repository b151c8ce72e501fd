#include "base/crowding.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"

/* A look takes about 10 microseconds for each thread. */
static const double seconds_between_looks = 0.01, seconds_more_a_thread = 0.001;

/* The cores are crowded if our threads together queue for this share of the time. */
static const double crowded_share = 0.3;

/* Threads that sleep queue a little whenever they wake, so each look needs them to spin again. */
static const double seconds_held = 1;

/* Their stacks take address space that a job under `ulimit -v` may need. */
static const rlim_t address_space_a_thread = 128 << 20;

struct vic_crowding_watch {
    pthread_t watcher;
    sem_t ending;
    bool has_ended;
    int threads, sleepers;
};

static void rest(vic_crowding_watch *watch, double seconds) {
    double until = vic_seconds() + seconds;
    struct timespec end = {(time_t)until, (long)(1e9 * (until - floor(until)))};
    do
        watch->has_ended |= sem_clockwait(&watch->ending, CLOCK_MONOTONIC, &end) == 0;
    while (!watch->has_ended && errno == EINTR);
}

/* A thread's schedstat has the nanoseconds for which it has run, and then queued. */
static double seconds_queued_by(DIR *tasks, long thread) {
    char path[48], text[80] = "", *rest;
    snprintf(path, sizeof path, "%ld/schedstat", thread);
    int file = openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    return is_read && strtoull(text, &rest, 10) ? 1e-9 * (double)strtoull(rest, NULL, 10) : 0;
}

/* By all the other threads of the process. */
static double seconds_queued(void) {
    DIR *tasks = opendir("/proc/self/task");
    double seconds = 0;
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        long thread = strtol(task->d_name, NULL, 10);
        if (thread && thread != gettid())
            seconds += seconds_queued_by(tasks, thread);
    }
    if (tasks)
        closedir(tasks);
    return seconds;
}

static void wait_for_a_crowd(vic_crowding_watch *watch) {
    double queued = seconds_queued(), time = vic_seconds();
    for (bool is_crowded = false; !is_crowded && !watch->has_ended;) {
        double queued_before = queued, time_before = time;
        rest(watch, seconds_between_looks + watch->threads * seconds_more_a_thread);
        queued = seconds_queued();
        time = vic_seconds();
        is_crowded = queued - queued_before > crowded_share * (time - time_before);
    }
}

/* Each thread starts the next, so all live at once. libgomp would exit if it could not. */
static void *try_threads(void *count) {
    int *left = count;
    pthread_t next;
    if (--*left > 0 && pthread_create(&next, NULL, try_threads, left) == 0)
        pthread_join(next, NULL);
    return NULL;
}

static bool can_start(int threads) {
    try_threads(&threads);
    return threads == 0;
}

static void *keep_watch(void *context) {
    vic_crowding_watch *watch = context;
    wait_for_a_crowd(watch);
    while (!watch->has_ended && can_start(watch->sleepers)) {
#pragma omp parallel num_threads(watch->sleepers)
        if (omp_get_thread_num() == 0)
            rest(watch, seconds_held);
        omp_pause_resource_all(omp_pause_soft); /* ends this thread's team alone */
        wait_for_a_crowd(watch);
    }
    return NULL;
}

vic_crowding_watch *vic_watch_crowding(int threads) {
    int sleepers = omp_get_num_procs() + 1;
    struct rlimit space = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    if (threads == 1 || threads >= sleepers || getenv("OMP_WAIT_POLICY") ||
        getenv("GOMP_SPINCOUNT") || space.rlim_cur / address_space_a_thread < (rlim_t)sleepers)
        return NULL;
    VIC_AUTO vic_crowding_watch *watch = VIC_NEW(vic_crowding_watch, 1);
    if (!watch)
        return NULL;
    *watch = (vic_crowding_watch){.threads = threads, .sleepers = sleepers};
    sem_init(&watch->ending, false, 0);
    return pthread_create(&watch->watcher, NULL, keep_watch, watch) == 0 ? vic_steal(&watch) : NULL;
}

void vic_crowding_watch_free(vic_crowding_watch *watch) {
    if (!watch)
        return;
    sem_post(&watch->ending);
    pthread_join(watch->watcher, NULL);
    sem_destroy(&watch->ending);
    free(watch);
}
