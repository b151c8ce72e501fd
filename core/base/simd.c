#include "base/simd.h"

#include <stdlib.h>
#include <strings.h>

static vic_simd_level widest_supported(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
        return VIC_SIMD_LEVEL_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return VIC_SIMD_LEVEL_AVX2;
#endif
    return VIC_SIMD_LEVEL_BASE;
}

const char *vic_simd_name(vic_simd_level level) {
    static const char *const names[] = {"base", "avx2", "avx512"};
    return names[level];
}

vic_simd_level vic_simd(void) {
    vic_simd_level widest = widest_supported();
    const char *cap = getenv("VICLEAN_SIMD");
    for (vic_simd_level level = VIC_SIMD_LEVEL_BASE; cap && level < widest; level++)
        if (strcasecmp(cap, vic_simd_name(level)) == 0)
            return level;
    return widest;
}
