#include "visibility/stokes.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/stokes_loops.h"

/* In the order of preference, after the product itself. With these, RL = Q + iU and XY = U + iV. */
static const struct {
    vic_correlation product, first, second;
    vic_mixing mixing;
} recipes[] = {
    {VIC_STOKES_I, VIC_RR, VIC_LL, VIC_HALF_SUM},
    {VIC_STOKES_I, VIC_XX, VIC_YY, VIC_HALF_SUM},
    {VIC_STOKES_Q, VIC_RL, VIC_LR, VIC_HALF_SUM},
    {VIC_STOKES_Q, VIC_XX, VIC_YY, VIC_HALF_DIFFERENCE},
    {VIC_STOKES_U, VIC_RL, VIC_LR, VIC_HALF_DIFFERENCE_OVER_I},
    {VIC_STOKES_U, VIC_XY, VIC_YX, VIC_HALF_SUM},
    {VIC_STOKES_V, VIC_RR, VIC_LL, VIC_HALF_DIFFERENCE},
    {VIC_STOKES_V, VIC_XY, VIC_YX, VIC_HALF_DIFFERENCE_OVER_I},
};
static const vic_correlation parallel_hands[] = {VIC_RR, VIC_LL, VIC_XX, VIC_YY};

vic_hands vic_find_hands(const vic_band *band, vic_observable product) {
    int stride = band->correlation_count, alone = vic_find_correlation(band, product.stokes);
    for (size_t i = 0; i < VIC_COUNT(recipes) && alone < 0; i++) {
        int first = vic_find_correlation(band, recipes[i].first);
        int second = vic_find_correlation(band, recipes[i].second);
        if (recipes[i].product == product.stokes && first >= 0 && second >= 0)
            return (vic_hands){2, first, second, stride,
                               product.is_pseudo ? VIC_HALF_SUM_OR_EITHER : recipes[i].mixing};
    }
    for (size_t i = 0; i < VIC_COUNT(parallel_hands) && alone < 0; i++)
        if (product.stokes == VIC_STOKES_I)
            alone = vic_find_correlation(band, parallel_hands[i]);
    return alone < 0 ? (vic_hands){.stride = stride}
                     : (vic_hands){1, alone, alone, stride, VIC_HALF_SUM};
}

int vic_parse_products(const char *text, vic_observable products[VIC_MAX_CORRELATIONS]) {
    static const vic_correlation known[] = {VIC_STOKES_I, VIC_STOKES_Q, VIC_STOKES_U, VIC_STOKES_V,
                                            VIC_RR,       VIC_LL,       VIC_XX,       VIC_YY};
    bool is_pseudo = strcasecmp(text, "pseudoI") == 0;
    text += is_pseudo ? strlen("pseudo") : 0;
    int count = 0;
    for (size_t i = 0; i < VIC_COUNT(known) && count < VIC_MAX_CORRELATIONS; i++) {
        const char *name = vic_correlation_name(known[i]);
        if (strncasecmp(text, name, strlen(name)) == 0) {
            products[count++] = (vic_observable){known[i], is_pseudo};
            text += strlen(name);
        }
    }
    return *text ? 0 : count;
}

vic_complex vic_share_of_correlation(vic_correlation product, vic_correlation correlation) {
    for (size_t i = 0; i < VIC_COUNT(recipes); i++) {
        if (recipes[i].product != product ||
            (correlation != recipes[i].first && correlation != recipes[i].second))
            continue;
        float sign = recipes[i].mixing == VIC_HALF_SUM || correlation == recipes[i].first ? 1 : -1;
        return recipes[i].mixing == VIC_HALF_DIFFERENCE_OVER_I ? (vic_complex){0, sign}
                                                               : (vic_complex){sign, 0};
    }
    return (vic_complex){product == correlation, 0};
}

void vic_pool_hands(const vic_band *band, vic_observable product, size_t count, vic_chunk *chunk) {
    VIC_SIMD_PICK(vic_stokes_loops)
        ->pool(vic_find_hands(band, VIC_PLAIN_I), product.is_pseudo, count, chunk->weight);
}

void vic_make_stokes(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes *stokes) {
    VIC_SIMD_PICK(vic_stokes_loops)->combine(chunk, hands, count, stokes);
}

vic_status vic_stokes_create(const vic_chunk *chunk, vic_stokes **result, vic_error *error) {
    VIC_AUTO_PTR(vic_stokes) stokes = VIC_NEW(vic_stokes, 1);
    if (!stokes)
        return VIC_OUT_OF_MEMORY(error);
    size_t count = chunk->value_capacity;
    *stokes =
        (vic_stokes){VIC_NEW(vic_complex, count), VIC_NEW(float, count), VIC_NEW(float, count)};
    if (!stokes->value || !stokes->weight || !stokes->scatter)
        return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&stokes);
    return VIC_OK;
}

void vic_stokes_free(vic_stokes *stokes) {
    if (!stokes)
        return;
    free(stokes->value);
    free(stokes->weight);
    free(stokes->scatter);
    free(stokes);
}
