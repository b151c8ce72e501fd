/* libFuzzer's entry, for the target that FUZZ_TARGET names. */
#include <stdint.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    const char *name = getenv("FUZZ_TARGET");
    if (!name)
        abort();
    run_fuzz_target(name, input, size);
    return 0;
}
