#include "tests/support/direct_sum.h"

#include <stdlib.h>

#include "base/random.h"

static void *zeroed(size_t count, size_t size) {
    void *memory = vic_alloc_zeroed(count, size);
    if (!memory)
        abort();
    return memory;
}

static void make_bands(vic_visibilities *made, size_t channels) {
    made->band_count = 2;
    made->bands = zeroed(2, sizeof *made->bands);
    for (size_t band = 0; band < 2; band++) {
        size_t count = channels + band;
        double *per_metre = zeroed(count, sizeof *per_metre);
        for (size_t channel = 0; channel < count; channel++) {
            double along = (double)channel / (double)count;
            per_metre[channel] = band ? 1 - 0.2 * along : 0.7 + 0.2 * along;
        }
        made->bands[band] = (vic_channels){count, per_metre};
    }
}

vic_visibilities *scattered_visibilities(scatter recipe) {
    vic_visibilities *made = zeroed(1, sizeof *made);
    make_bands(made, recipe.channels);
    made->provenance.frequency = VIC_LIGHT_SPEED;
    made->row_count = recipe.rows;
    made->rows = zeroed(recipe.rows, sizeof *made->rows);
    for (size_t index = 0; index < recipe.rows; index++) {
        vic_row *row = &made->rows[index];
        for (uint32_t axis = 0; axis < 3; axis++) {
            double place = vic_random_uniform((vic_random_key){recipe.seed, 1, axis}, index);
            row->uvw[axis] = recipe.reach[axis] * (2 * place - 1);
        }
        row->band = index % 2;
        row->first = made->sample_count;
        made->sample_count += made->bands[row->band].count;
    }
    made->value = zeroed(made->sample_count, sizeof *made->value);
    made->weight = zeroed(made->sample_count, sizeof *made->weight);
    for (size_t i = 0; i < made->sample_count; i++)
        if (vic_random_uniform((vic_random_key){recipe.seed, 2, 0}, i) >= recipe.flagged) {
            made->value[i] = vic_random_normal((vic_random_key){recipe.seed, 3, 0}, i);
            made->weight[i] = 0.5 + vic_random_uniform((vic_random_key){recipe.seed, 4, 0}, i);
        }
    recount_weights(made);
    return made;
}

void recount_weights(vic_visibilities *visibilities) {
    visibilities->usable_count = 0;
    visibilities->weight_sum = 0;
    for (size_t i = 0; i < visibilities->sample_count; i++) {
        visibilities->usable_count += visibilities->weight[i] > 0;
        visibilities->weight_sum += visibilities->weight[i];
    }
}

double complex fringe_at(const vic_visibilities *visibilities, const vic_row *row, size_t channel,
                         vic_geometry geometry, size_t pixel, bool with_w) {
    int x = (int)(pixel % geometry.nx) - geometry.nx / 2;
    int y = (int)(pixel / geometry.nx) - geometry.ny / 2;
    double l = -x * geometry.cell_x, m = y * geometry.cell_y;
    if (with_w && l * l + m * m >= 1)
        return 0;
    double n_less_one = with_w ? expm1(log1p(-l * l - m * m) / 2) : 0;
    double metres = row->uvw[0] * l + row->uvw[1] * m + row->uvw[2] * n_less_one;
    return cexp(2 * M_PI * I * metres * visibilities->bands[row->band].per_metre[channel]);
}

double direct_pixel(const vic_visibilities *visibilities, vic_geometry geometry, size_t pixel,
                    bool with_w) {
    double sum = 0;
    for (size_t index = 0; index < visibilities->row_count; index++) {
        const vic_row *row = &visibilities->rows[index];
        for (size_t channel = 0; channel < visibilities->bands[row->band].count; channel++) {
            size_t sample = row->first + channel;
            double complex fringe = fringe_at(visibilities, row, channel, geometry, pixel, with_w);
            vic_complex value = visibilities->value[sample];
            sum += visibilities->weight[sample] *
                   (value.re * creal(fringe) + value.im * cimag(fringe));
        }
    }
    return sum;
}
