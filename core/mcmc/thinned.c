#include "mcmc/thinned.h"

#include <string.h>

long vic_thinned_spacing(const vic_thinned *t, long draws) {
    long spacing = 1;
    while (draws / spacing > t->capacity)
        spacing *= 2;
    return spacing;
}

void vic_thinned_add(const vic_thinned *t, int chain, long draw, const float *values) {
    long spacing = vic_thinned_spacing(t, draw + 1);
    size_t bytes = t->count * sizeof *values;
    if (spacing > vic_thinned_spacing(t, draw))
        for (int place = 0; place < t->capacity / 2; place++)
            memcpy(vic_thinned_draw(t, chain, place), vic_thinned_draw(t, chain, 2 * place + 1),
                   bytes);
    if ((draw + 1) % spacing == 0)
        memcpy(vic_thinned_draw(t, chain, draw / spacing), values, bytes);
}
