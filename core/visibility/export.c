#include "visibility/export.h"

/* Reversing a baseline turns RL into LR, and XY into YX. */
static int reversed_correlation(const vic_band *band, int index) {
    vic_correlation own = band->correlations[index];
    vic_correlation partner = own == VIC_RL   ? VIC_LR
                              : own == VIC_LR ? VIC_RL
                              : own == VIC_XY ? VIC_YX
                              : own == VIC_YX ? VIC_XY
                                              : own;
    int found = vic_find_correlation(band, partner);
    return found < 0 ? index : found;
}

static void reverse_values(const vic_band *band, vic_chunk *chunk) {
    int hands = band->correlation_count, from[VIC_MAX_CORRELATIONS];
    for (int hand = 0; hand < hands; hand++)
        from[hand] = reversed_correlation(band, hand);
    for (size_t k = 0; k < chunk->row_count * band->channel_count * hands; k += hands) {
        vic_complex value[VIC_MAX_CORRELATIONS];
        float weight[VIC_MAX_CORRELATIONS];
        for (int hand = 0; hand < hands; hand++) {
            value[hand] = chunk->value[k + from[hand]];
            weight[hand] = chunk->weight[k + from[hand]];
        }
        for (int hand = 0; hand < hands; hand++) {
            chunk->value[k + hand] = (vic_complex){value[hand].re, -value[hand].im};
            chunk->weight[k + hand] = weight[hand] > 0 ? weight[hand] : 0;
        }
    }
}

vic_status vic_read_for_export(vic_source *source, vic_chunk *chunk, vic_error *error) {
    VIC_TRY(source->read(source, chunk, error));
    size_t stations = source->observation.station_count;
    for (vic_chunk_row *row = chunk->rows; row < chunk->rows + chunk->row_count; row++) {
        if ((size_t)row->antenna1 >= stations || (size_t)row->antenna2 >= stations)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s has no stations for baseline %d-%d",
                            source->name, row->antenna1, row->antenna2);
        for (int i = 0; i < 3 && !source->keeps_signs; i++)
            row->uvw[i] = -row->uvw[i];
    }
    if (chunk->row_count && !source->keeps_signs)
        reverse_values(&source->observation.bands[chunk->band], chunk);
    return VIC_OK;
}

const char *vic_receptors(const vic_band *band) {
    return band->correlations[0] >= VIC_XX ? "XY" : "RL";
}
