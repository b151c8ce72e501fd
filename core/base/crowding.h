/* Stops waiting threads from spinning while other programs want the cores.

   Spinning is the quickest way to wait on a quiet machine, and on a busy one keeps the awaited
   thread from running. libgomp reads its policy once, as it is loaded, so a library cannot set it.
   But by its manual it hardly spins while it has more threads than the process has cores. So a
   watcher looks at how long our threads queue for a core, and if that is long, holds a team of
   sleeping threads. */
#ifndef VIC_BASE_CROWDING_H
#define VIC_BASE_CROWDING_H

#include "base/memory.h"

typedef struct vic_crowding_watch vic_crowding_watch;

/* For work on so many threads, until it is freed. NULL, which is no failure, for one thread or more
   than the cores, if the user has set OMP_WAIT_POLICY or GOMP_SPINCOUNT, or if the process has no
   room for more threads.
 */
vic_crowding_watch *vic_watch_crowding(int threads);
void vic_crowding_watch_free(vic_crowding_watch *watch);
VIC_DEFINE_AUTO(vic_crowding_watch)

#endif
