/* What every unit test includes. */
#ifndef VIC_TESTS_TESTING_H
#define VIC_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/simd.h"

/* `call` may pass `&error`, which these macros declare. */
#define assert_ok(call)                    \
    do {                                   \
        vic_error error = {0};             \
        if ((call) != VIC_OK)              \
            fail_now("%s", error.message); \
    } while (0)

#define assert_refused(call, expected_status, words)                  \
    do {                                                              \
        vic_error error = {0};                                        \
        assert_int_equal((call), (expected_status));                  \
        assert_contains_at(error.message, words, __FILE__, __LINE__); \
    } while (0)

#define assert_between(value, low, high) \
    assert_between_at(value, low, high, #value, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance) \
    assert_between(value, (expected) - (tolerance), (expected) + (tolerance))
#define assert_below(value, high) assert_between(value, -INFINITY, high)
#define assert_above(value, low) assert_between(value, low, INFINITY)
#define fail_now(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((noreturn, format(printf, 3, 4)));
void assert_between_at(double value, double low, double high, const char *what, const char *file,
                       int line);
void assert_contains_at(const char *text, const char *words, const char *file, int line);

/* Standard normal values; the caller frees them. */
float *random_floats(size_t count, uint64_t seed);

/* |values - expected| / |expected|, in the Euclidean norm. */
double relative_error(const float *values, const float *expected, size_t count);

/* Runs `check` once under each instruction set that the processor has. */
void for_each_simd_level(void (*check)(void));

/* A path under the source tree, or under the folder of outside data; the latter skips the test,
   visibly, if the file is not there. Valid until the next call. */
const char *source_path(const char *relative);
const char *shared_path(const char *relative);

#endif
