#include "selfcal/fourier_sum.h"

#include <stdlib.h>

#include "base/phasor.h"

void vic_fourier_sum_free(vic_fourier_sum *sum) {
    if (!sum)
        return;
    free(sum->fringes);
    free(sum->shift);
    free(sum);
}

vic_fourier_sum *vic_fourier_sum_create(int side, size_t count, const double (*uv)[2]) {
    VIC_AUTO_PTR(vic_fourier_sum) sum = VIC_NEW(vic_fourier_sum, 1);
    if (!sum)
        return NULL;
    size_t padded = VIC_ROUND_UP(count, VIC_SUM_BLOCK), table = padded * (side / 2);
    *sum = (vic_fourier_sum){side, count, padded,
                             VIC_NEW_ZEROED(float, 4 * table), VIC_NEW(vic_complex, count)};
    if (!sum->fringes || !sum->shift)
        return NULL;
    for (size_t k = 0; k < count; k++) {
        double turns[] = {-uv[k][0], uv[k][1]}; /* x runs west */
        sum->shift[k] = vic_phasor(-(turns[0] + turns[1]) / 2);
        for (int axis = 0; axis < 2; axis++)
            for (int i = 0; i < side / 2; i++) {
                vic_complex fringe = vic_phasor(turns[axis] * (i + 0.5));
                sum->fringes[2 * axis * table + i * padded + k] = fringe.re;
                sum->fringes[(2 * axis + 1) * table + i * padded + k] = fringe.im;
            }
    }
    return vic_steal(&sum);
}
