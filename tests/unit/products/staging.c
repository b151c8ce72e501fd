#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "plugin/products/staging.h"
#include "tests/support/empty_folder.h"

static void assert_holds(const char *path, const char *text) {
    VIC_AUTO char *contents = file_contents(path, NULL);
    assert_string_equal(contents, text);
}

/* Stages x.a, x.b and x.c, each holding `text`. */
static vic_staging *stage_three(const char *text) {
    vic_staging *staging = NULL;
    const char *suffixes[] = {".a", ".b", ".c"}, *path;
    assert_ok(vic_staging_begin("x", &staging, &error));
    for (size_t i = 0; i < VIC_COUNT(suffixes); i++) {
        assert_ok(vic_staging_add(staging, suffixes[i], false, &path, &error));
        put_file(path, text);
    }
    return staging;
}

static void nothing_changes_until_the_commit(void **state) {
    (void)state;
    put_file("x.a", "old");
    put_file("x.stale", "old");
    vic_staging_free(stage_three("dropped"));
    assert_string_equal(folder_listing("."), "x.a x.stale ");

    vic_staging *staging = stage_three("new");
    assert_ok(vic_staging_retire(staging, ".stale", &error));
    assert_holds("x.a", "old");
    assert_ok(vic_staging_commit(staging, VIC_OK, &error));
    vic_staging_free(staging);
    assert_holds("x.a", "new");
    assert_string_equal(folder_listing("."), "x.a x.b x.c ");
}

static void a_failed_commit_puts_everything_back(void **state) {
    (void)state;
    put_file("x.b", "old");
    put_file("x.stale", "old");
    vic_staging *staging = stage_three("new");
    assert_ok(vic_staging_retire(staging, ".stale", &error));
    assert_int_equal(mkdir("x.a", 0700), 0);
    assert_refused(vic_staging_commit(staging, VIC_OK, &error), VIC_CANNOT_WRITE,
                   "x.a: a folder is in the way");
    vic_staging_free(staging);
    assert_holds("x.b", "old");
    assert_string_equal(folder_listing("."), "x.a x.b x.stale ");
}

static void a_folder_replaces_a_folder_but_not_what_it_links_to(void **state) {
    (void)state;
    assert_int_equal(mkdir("x.ms", 0700) | mkdir("kept", 0700) | symlink("../kept", "x.ms/link"),
                     0);
    put_file("kept/file", "old");
    vic_staging *staging = NULL;
    const char *path;
    assert_ok(vic_staging_begin("./x.ms/", &staging, &error));
    assert_ok(vic_staging_add(staging, "", true, &path, &error));
    assert_int_equal(mkdir(path, 0700), 0);
    assert_ok(vic_staging_commit(staging, VIC_OK, &error));
    vic_staging_free(staging);
    assert_string_equal(folder_listing("."), "kept x.ms ");
    assert_string_equal(folder_listing("x.ms"), "");
    assert_holds("kept/file", "old");
}

static void bad_places_are_refused(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    put_file("file", "");
    assert_refused(vic_staging_begin("no/x", &staging, &error), VIC_CANNOT_WRITE, "No such file");
    assert_refused(vic_staging_begin("file/x", &staging, &error), VIC_CANNOT_WRITE, "Not a dir");
    const char *nameless[] = {"", ".", "./", "a/.."}, *path;
    for (size_t i = 0; i < VIC_COUNT(nameless); i++)
        assert_refused(vic_staging_begin(nameless[i], &staging, &error), VIC_BAD_PARAMETER, "name");

    char long_suffix[300] = "";
    memset(long_suffix, 'x', sizeof long_suffix - 1);
    assert_ok(vic_staging_begin("file", &staging, &error));
    assert_refused(vic_staging_add(staging, "", true, &path, &error), VIC_CANNOT_WRITE,
                   "in the way");
    assert_refused(vic_staging_add(staging, long_suffix, false, &path, &error), VIC_CANNOT_WRITE,
                   "too long");
    assert_refused(
        vic_staging_commit(staging, VIC_FAIL(&error, VIC_CANNOT_WRITE, "at %s", path), &error),
        VIC_CANNOT_WRITE, "at filexxx");
}

static void runs_on_one_name_do_not_mix(void **state) {
    (void)state;
    const char *texts[] = {"one", "two", "three"};
    for (size_t i = 0; i < VIC_COUNT(texts); i++) {
        if (fork() != 0)
            continue;
        vic_error error = {0};
        for (int round = 0; round < 30; round++) {
            VIC_AUTO_PTR(vic_staging) staging = stage_three(texts[i]);
            vic_staging_commit(staging, VIC_OK, &error);
        }
        _exit(error.status);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    VIC_AUTO char *winner = file_contents("x.a", NULL);
    assert_holds("x.b", winner);
    assert_holds("x.c", winner);
    assert_string_equal(folder_listing("."), "x.a x.b x.c ");
}

static void put_killed_run(const char *new_part, const char *machine) {
    char path[64];
    snprintf(path, sizeof path, ".viclean-killed/%s", new_part);
    assert_int_equal(mkdir(".viclean-killed", 0700), 0);
    assert_int_equal(mkdir(".viclean-killed/earlier", 0700) | mkdir(path, 0700), 0);
    put_file(".viclean-killed/owner", machine);
}

static void a_killed_commit_is_undone_or_completed(void **state) {
    (void)state;
    put_killed_run("fresh", "");
    put_file(".viclean-killed/fresh/x.a", "new");
    put_file(".viclean-killed/earlier/x.a", "old");
    put_file(".viclean-killed/earlier/x.b", "old");
    put_file("x.b", "the user's since");
    vic_recover_products("other");
    assert_string_equal(folder_listing("."), "x.a x.b ");
    assert_holds("x.a", "old");
    assert_holds("x.b", "the user's since");

    put_killed_run("ready", "elsewhere");
    put_file(".viclean-killed/ready/x.c", "new");
    put_file(".viclean-killed/earlier/x.c", "old");
    put_file(".viclean-killed/earlier/x.stale", "old");
    vic_recover_products("./x");
    assert_string_equal(folder_listing("."), "x.a x.b x.c ");
    assert_holds("x.c", "new");
}

static void runs_that_may_be_alive_keep_their_folders(void **state) {
    (void)state;
    vic_staging *alive = stage_three("new");
    put_killed_run("fresh", "elsewhere");
    vic_recover_products("x");
    assert_ok(vic_staging_commit(alive, VIC_OK, &error));
    vic_staging_free(alive);
    assert_string_equal(folder_listing("."), ".viclean-killed x.a x.b x.c ");

    assert_int_equal(utime(".viclean-killed/owner", &(struct utimbuf){0}), 0);
    vic_recover_products("x");
    assert_string_equal(folder_listing("."), "x.a x.b x.c ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(nothing_changes_until_the_commit),
        test_in_empty_folder(a_failed_commit_puts_everything_back),
        test_in_empty_folder(a_folder_replaces_a_folder_but_not_what_it_links_to),
        test_in_empty_folder(bad_places_are_refused),
        test_in_empty_folder(runs_on_one_name_do_not_mix),
        test_in_empty_folder(a_killed_commit_is_undone_or_completed),
        test_in_empty_folder(runs_that_may_be_alive_keep_their_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
