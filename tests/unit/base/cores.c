/* Sharing the machine: the limits of control groups, and the watch for crowded cores. */
#include "tests/support/testing.h"

#include <ftw.h>
#include <glob.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_group.h"
#include "base/crowding.h"

static void put(const char *root, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void the_least_limit_above_a_group_holds(void **state) {
    (void)state;
    char root[] = "/tmp/viclean-groups-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_true(isinf(vic_group_cores(root)) && isinf(vic_group_bytes(root)));

    put(root, "proc/self/cgroup", "0::/jobs/7\n");
    put(root, "sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
    put(root, "sys/fs/cgroup/jobs/7/memory.max", "4096\n");
    put(root, "sys/fs/cgroup/jobs/memory.max", "max\n");
    assert_true(isinf(vic_group_cores(root)));
    put(root, "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    assert_near(vic_group_cores(root), 2.5, 0);
    assert_near(vic_group_bytes(root), 4096, 0);

    /* A container sees its own group at the top, whatever its name is outside. */
    put(root, "proc/self/cgroup", "5:cpuset:/other\n4:memory:/box\n3:cpu,cpuacct:/box\n");
    put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
    assert_true(isinf(vic_group_cores(root)));
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    assert_near(vic_group_cores(root), 4, 0);
    assert_near(vic_group_bytes(root), 8192, 0);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static size_t thread_count(void) {
    glob_t found;
    size_t count = glob("/proc/self/task/*/schedstat", 0, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    return count;
}

static void *spin(void *stops) {
    while (!*(atomic_bool *)stops) {
    }
    return NULL;
}

static void a_crowd_brings_out_the_sleepers_unless_the_user_chose(void **state) {
    (void)state;
    int cores = omp_get_num_procs(), crowd = 2 * cores;
    if (cores == 1 || !thread_count())
        skip();
    setenv("OMP_WAIT_POLICY", "active", true);
    assert_null(vic_watch_crowding(cores));
    unsetenv("OMP_WAIT_POLICY");
    unsetenv("GOMP_SPINCOUNT");
    assert_null(vic_watch_crowding(1));

    size_t alone = thread_count(), with_watcher = alone + crowd + 1;
    atomic_bool stops = false;
    VIC_AUTO pthread_t *spinners = VIC_NEW(pthread_t, crowd);
    for (int i = 0; i < crowd; i++)
        assert_int_equal(pthread_create(&spinners[i], NULL, spin, &stops), 0);
    VIC_AUTO_PTR(vic_crowding_watch) watch = vic_watch_crowding(cores);
    bool has_sleepers = false;
    for (double end = vic_seconds() + 60; !has_sleepers && vic_seconds() < end; usleep(1000))
        has_sleepers = thread_count() > with_watcher;
    stops = true;
    for (int i = 0; i < crowd; i++)
        pthread_join(spinners[i], NULL);
    assert_true(has_sleepers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_above_a_group_holds),
        cmocka_unit_test(a_crowd_brings_out_the_sleepers_unless_the_user_chose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
