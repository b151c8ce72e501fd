/* Runs every case that is kept: the seeds, which must be read, and what the fuzzer found, whose
   names say whether they are read or refused. */
#include <glob.h>
#include <string.h>

#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

enum {
    MOST_BYTES = 1 << 16,
};

static void replay(void **state) {
    const char *target = *state;
    char pattern[64];
    snprintf(pattern, sizeof pattern, "tests/fuzz/cases/%s/*", target);
    glob_t cases;
    assert_int_equal(glob(source_path(pattern), 0, NULL, &cases), 0);
    for (char **path = cases.gl_pathv; *path; path++) {
        static char input[MOST_BYTES];
        FILE *file = fopen(*path, "rb");
        assert_non_null(file);
        size_t size = fread(input, 1, sizeof input, file);
        fclose(file);
        bool is_bad = strncmp(basename(*path), "refused-", strlen("refused-")) == 0;
        if (run_fuzz_target(target, input, size) == is_bad)
            fail_now("%s was %s", *path, is_bad ? "read" : "refused");
    }
    globfree(&cases);
}

#define TARGET(name) ((struct CMUnitTest){name, replay, NULL, NULL, (char[]){name}})

int main(void) {
    const struct CMUnitTest tests[] = {TARGET("parameters"), TARGET("regions"), TARGET("selection"),
                                       TARGET("stations"),   TARGET("uvfits"),  TARGET("weights")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
