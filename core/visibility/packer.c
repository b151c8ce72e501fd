#include "visibility/packer.h"

#include <stdlib.h>

#include "visibility/growth.h"

void vic_packer_release(vic_packer *packer) {
    vic_visibilities_free(vic_steal(&packer->part));
    free(vic_steal(&packer->drift));
}

vic_status vic_packer_flush(vic_packer *packer, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) part = vic_steal(&packer->part);
    VIC_AUTO double *drift = vic_steal(&packer->drift);
    vic_row_sums sums = packer->sums;
    packer->sums = (vic_row_sums){0};
    if (!part || !sums.count)
        return VIC_OK;
    packer->rows_left -= (double)part->row_count;
    packer->samples_left -= (double)part->sample_count;
    part->usable_count = sums.count;
    part->weight_sum = sums.weight;
    part->provenance.frequency = VIC_LIGHT_SPEED * sums.per_metre / sums.weight;
    part->hand_variance_scale = sums.hand_weight > 0 ? sums.scatter / sums.hand_weight : 0;
    return packer->sink.take(packer->sink.context, vic_steal(&part), packer->pointing, drift,
                             error);
}

vic_status vic_packer_expect(vic_packer *packer, size_t pointing, double rows, double samples,
                             vic_error *error) {
    VIC_TRY(vic_packer_flush(packer, error));
    packer->pointing = pointing;
    packer->rows_left = rows;
    packer->samples_left = samples;
    return VIC_OK;
}

/* Pages that flagged rows leave untouched cost nothing, so the arrays never grow or shrink. */
vic_status vic_packer_next_part(vic_packer *packer, size_t samples, vic_error *error) {
    VIC_TRY(vic_packer_flush(packer, error));
    if (packer->rows_left < 1 || packer->samples_left < (double)samples)
        return VIC_FAIL(error, VIC_BAD_INPUT, "a file gives more rows than it declares");
    double bytes = vic_visibility_bytes(packer->rows_left, packer->samples_left);
    double limit = packer->sink.part_bytes ? (double)packer->sink.part_bytes : INFINITY;
    double parts = ceil(fmax(bytes / limit, packer->samples_left / VIC_MAX_PART_SAMPLES));
    packer->row_capacity = (size_t)ceil(packer->rows_left / parts);
    packer->sample_capacity = (size_t)ceil(packer->samples_left / parts) + samples;
    packer->serial++;

    vic_visibilities *part = packer->part = VIC_NEW_ZEROED(vic_visibilities, 1);
    if (!part)
        return VIC_OUT_OF_MEMORY(error);
    part->rows = VIC_NEW(vic_row, packer->row_capacity);
    part->value = VIC_NEW(vic_complex, packer->sample_capacity);
    part->weight = VIC_NEW(float, packer->sample_capacity);
    packer->drift = packer->sink.takes_drift ? VIC_NEW(double, packer->row_capacity) : NULL;
    if (!part->rows || !part->value || !part->weight ||
        (packer->sink.takes_drift && !packer->drift))
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "out of memory for %zu visibilities; lower --max-memory, or select fewer",
                        packer->sample_capacity);
    return VIC_OK;
}

vic_status vic_packer_add_band(vic_packer *packer, vic_channels channels, vic_band_origin origin,
                               uint32_t *band, vic_error *error) {
    vic_visibilities *part = packer->part;
    VIC_TRY(vic_make_room(&part->bands, part->band_count, sizeof channels, error));
    VIC_TRY(vic_make_room(&part->origins, part->band_count, sizeof origin, error));
    channels.per_metre = VIC_COPY(channels.per_metre, channels.count);
    origin.width = VIC_COPY(origin.width, channels.count);
    *band = (uint32_t)part->band_count++;
    part->bands[*band] = channels;
    part->origins[*band] = origin;
    return channels.per_metre && origin.width ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}
