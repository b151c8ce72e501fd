#include "visibility/stokes.h"

#include <float.h>
#include <stdlib.h>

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
    /* One hand is its own partner, which doubles its weight unless that is undone here. */
    float factor = 2.0f * hands.count;
    for (size_t k = 0; k < count; k++) {
        size_t first = k * hands.stride + hands.first, second = k * hands.stride + hands.second;
        vic_complex a = chunk->value[first], b = chunk->value[second];
        float wa = chunk->weight[first], wb = chunk->weight[second];
        vic_complex mean = {0.5f * (a.re + b.re), 0.5f * (a.im + b.im)};
        vic_complex half = {0.5f * (a.re - b.re), 0.5f * (a.im - b.im)};
        /* In this order no product of two weights is formed, which could overflow or vanish. */
        float weight = factor * wa * (wb / (wa + wb));
        bool usable = wa > 0 && wb > 0 && weight > 0 && weight <= FLT_MAX &&
                      fabsf(mean.re) + fabsf(mean.im) <= FLT_MAX;
        float scatter = 0.5f * (weight * half.re * half.re + weight * half.im * half.im);
        stokes->value[k] = usable ? mean : (vic_complex){0, 0};
        stokes->weight[k] = usable ? weight : 0;
        stokes->scatter[k] = usable ? VIC_MIN(scatter, FLT_MAX) : 0;
    }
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
