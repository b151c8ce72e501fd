#include "tests/support/testing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void assert_between_at(double value, double low, double high, const char *what, const char *file,
                       int line) {
    if (!(value >= low && value <= high))
        fail_at(file, line, "%s is %.9g, outside [%.9g, %.9g]", what, value, low, high);
}

void assert_contains_at(const char *text, const char *words, const char *file, int line) {
    if (!strstr(text, words))
        fail_at(file, line, "\"%s\" lacks \"%s\"", text, words);
}

float *random_floats(size_t count, uint64_t seed) {
    float *values = VIC_NEW(float, count);
    if (!values)
        fail_now("out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] = vic_random_normal((vic_random_key){.seed = seed}, i).re;
    return values;
}

double relative_error(const float *values, const float *expected, size_t count) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow((double)values[i] - expected[i], 2);
        norm += pow(expected[i], 2);
    }
    return sqrt(error / norm);
}

void for_each_simd_level(void (*check)(void)) {
    vic_simd_level widest = vic_simd();
    for (vic_simd_level level = VIC_SIMD_LEVEL_BASE; level <= widest; level++) {
        setenv("VICLEAN_SIMD", vic_simd_name(level), 1);
        check();
    }
}

static const char *path_under(const char *variable, const char *fallback, const char *relative) {
    static char path[PATH_MAX];
    const char *folder = getenv(variable);
    snprintf(path, sizeof path, "%s/%s", folder ? folder : fallback, relative);
    return path;
}

const char *source_path(const char *relative) {
    return path_under("VICLEAN_SOURCE", ".", relative);
}

const char *shared_path(const char *relative) {
    const char *path = path_under("VICLEAN_SHARED", "../shared", relative);
    if (access(path, R_OK) != 0) {
        print_message("%s is missing\n", path);
        skip();
    }
    return path;
}
