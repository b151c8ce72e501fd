#include "visibility/stokes.h"

#include <stdlib.h>

#include "visibility/stokes_loops.h"

vic_hands vic_find_hands(const vic_band *band) {
    static const vic_correlation choices[][2] = {
        {VIC_STOKES_I, VIC_STOKES_I},
        {VIC_RR, VIC_LL},
        {VIC_XX, VIC_YY},
        {VIC_RR, VIC_RR},
        {VIC_LL, VIC_LL},
        {VIC_XX, VIC_XX},
        {VIC_YY, VIC_YY},
    };
    for (size_t i = 0; i < VIC_COUNT(choices); i++) {
        int first = vic_find_correlation(band, choices[i][0]);
        int second = vic_find_correlation(band, choices[i][1]);
        if (first >= 0 && second >= 0)
            return (vic_hands){first == second ? 1 : 2, first, second, band->correlation_count};
    }
    return (vic_hands){.stride = band->correlation_count};
}

void vic_make_stokes_i(const vic_chunk *chunk, vic_hands hands, size_t count,
                       vic_stokes_i *stokes) {
    VIC_SIMD_PICK(vic_stokes_loops)->combine(chunk, hands, count, stokes);
}

vic_status vic_stokes_i_create(const vic_chunk *chunk, vic_stokes_i **result, vic_error *error) {
    VIC_AUTO_PTR(vic_stokes_i) stokes = VIC_NEW(vic_stokes_i, 1);
    if (!stokes)
        return VIC_OUT_OF_MEMORY(error);
    size_t count = chunk->value_capacity;
    *stokes =
        (vic_stokes_i){VIC_NEW(vic_complex, count), VIC_NEW(float, count), VIC_NEW(float, count)};
    if (!stokes->value || !stokes->weight || !stokes->scatter)
        return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&stokes);
    return VIC_OK;
}

void vic_stokes_i_free(vic_stokes_i *stokes) {
    if (!stokes)
        return;
    free(stokes->value);
    free(stokes->weight);
    free(stokes->scatter);
    free(stokes);
}
