#include "visibility/pass.h"

#include <stdlib.h>
#include <string.h>

void vic_pass_free(vic_pass *pass) {
    if (!pass)
        return;
    vic_intake_rewind(pass->intake);
    for (size_t b = 0; pass->bands && b < pass->intake->source->observation.band_count; b++) {
        free(pass->bands[b].index);
        free(pass->bands[b].per_metre);
        free(pass->bands[b].width);
    }
    free(pass->bands);
    free(pass->takes_field);
    free(pass->takes_band);
    free(pass);
}

static double doppler_factor(vic_pass *pass, vic_band_plan *plan, const double towards[3],
                             double time) {
    return vic_doppler_factor(&pass->frame, towards, pass->errand->frame.epoch) /
           vic_doppler_factor(&plan->frame, towards, time);
}

double vic_pass_drift(vic_pass *pass, vic_band_plan *plan, const vic_chunk_row *row) {
    double time = vic_usable_time(row->time) ? row->time : pass->errand->frame.epoch;
    if (plan->converts && (time != plan->last.time || row->field != plan->last.field)) {
        plan->last.time = time;
        plan->last.field = row->field;
        plan->last.drift =
            doppler_factor(pass, plan, pass->aims[row->field].towards, time) / plan->factor;
    }
    return plan->last.drift;
}

/* The widest step between two selected channels that follow each other. */
static double widest_step(const vic_channel_mask *mask) {
    double widest = 0, last = 0;
    for (size_t c = 0; c < mask->band->channel_count; c++)
        if (mask->selected[c]) {
            widest = last ? fmax(widest, fabs(mask->band->frequency[c] - last)) : 0;
            last = mask->band->frequency[c];
        }
    return widest;
}

static vic_status plan_band(vic_pass *pass, const vic_channel_mask *mask, vic_band_plan *plan,
                            vic_error *error) {
    const vic_errand *errand = pass->errand;
    const vic_band *band = mask->band;
    *plan = (vic_band_plan){
        .least_per_metre = INFINITY,
        .hands = vic_find_hands(band, errand->product),
        .frame = vic_rest_frame_of(band->spectral_frame, &pass->intake->source->observation),
        .last = {.time = NAN, .drift = 1}};
    plan->converts = errand->frame.converts && vic_frame_converts(&plan->frame);
    plan->factor = plan->converts
                       ? doppler_factor(pass, plan, errand->pointings->towards, errand->frame.epoch)
                       : 1;
    if (errand->follows_tclean)
        plan->row_per_metre =
            (vic_usable_frequency(band->reference_frequency) ? band->reference_frequency
                                                             : *band->frequency) /
            VIC_LIGHT_SPEED;
    plan->index = VIC_NEW(size_t, band->channel_count);
    plan->per_metre = VIC_NEW(double, band->channel_count);
    plan->width = VIC_NEW(double, band->channel_count);
    if (!plan->index || !plan->per_metre || !plan->width)
        return VIC_OUT_OF_MEMORY(error);

    double fringe = errand->takes_fringe
                        ? 2 * widest_step(mask) + plan->converts * VIC_GREATEST_DRIFT * errand->high
                        : 0;
    for (size_t c = 0; c < band->channel_count && plan->hands.count; c++) {
        double frequency = band->frequency[c] * plan->factor;
        if (!mask->selected[c] || (errand->high && (frequency < errand->low - fringe ||
                                                    frequency > errand->high + fringe)))
            continue;
        double per_metre = frequency / VIC_LIGHT_SPEED;
        plan->least_per_metre = VIC_MIN(plan->least_per_metre, per_metre);
        plan->most_per_metre = VIC_MAX(plan->most_per_metre, per_metre);
        plan->per_metre[plan->count] = per_metre;
        plan->width[plan->count] =
            vic_usable_frequency(fabs(band->width[c])) ? band->width[c] * plan->factor : 0;
        plan->index[plan->count++] = c;
    }
    return VIC_OK;
}

vic_status vic_pass_create(const vic_errand *errand, size_t source, vic_pass **result,
                           vic_error *error) {
    const vic_intake *intake = &errand->intakes->each[source];
    const vic_observation *observation = &intake->source->observation;
    VIC_AUTO_PTR(vic_pass) pass = VIC_NEW(vic_pass, 1);
    if (!pass)
        return VIC_OUT_OF_MEMORY(error);
    *pass = (vic_pass){.errand = errand,
                       .intake = intake,
                       .aims = errand->pointings ? errand->pointings->aims[source] : NULL,
                       .frame = errand->frame.frame,
                       .is_by_dish = errand->pointings && errand->pointings->is_mosaic,
                       .smallest_dish = vic_smallest_dish(observation)};
    pass->bands = VIC_NEW_ZEROED(vic_band_plan, observation->band_count);
    pass->takes_field = VIC_NEW(bool, observation->field_count);
    pass->takes_band = VIC_NEW(bool, observation->band_count);
    if (!pass->bands || !pass->takes_field || !pass->takes_band)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t b = 0; b < observation->band_count; b++) {
        VIC_TRY(plan_band(pass, &intake->channels[b], &pass->bands[b], error));
        pass->takes_band[b] = pass->bands[b].count > 0;
    }
    *result = vic_steal(&pass);
    return VIC_OK;
}

static bool has_dish(const vic_pass *pass, const vic_dataset_pointing *pointing) {
    const vic_observation *observation = &pass->intake->source->observation;
    double sizes[VIC_MOST_DISH_SIZES + 1];
    size_t count = vic_dish_sizes(observation, sizes);
    if (strcmp(pointing->telescope, observation->telescope) != 0)
        return false;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b <= a; b++)
            if (sqrt(sizes[a] * sizes[b]) == pointing->dish_diameter)
                return true;
    return false;
}

void vic_pass_start(vic_pass *pass, size_t pointing, double from, double to) {
    const vic_intake *intake = pass->intake;
    const vic_observation *observation = &intake->source->observation;
    const vic_pointings *pointings = pass->errand->pointings;
    bool takes_any = !pass->is_by_dish || has_dish(pass, &pointings->each[pointing]);
    pass->dish = pass->is_by_dish ? pointings->each[pointing].dish_diameter : 0;
    for (size_t f = 0; f < observation->field_count; f++)
        pass->takes_field[f] =
            takes_any && intake->fields->selected[f] &&
            (!pass->is_by_dish || pass->aims[f].target == pointings->target_of[pointing]);
    vic_intake_restart(intake, (vic_row_filter){.fields = pass->takes_field,
                                                .bands = pass->takes_band,
                                                .is_share = from > 0 || to < 1,
                                                .from = from,
                                                .to = to});
    pass->rows = pass->samples = 0;
    for (size_t b = 0; b < observation->band_count; b++) {
        pass->rows += (double)intake->band_rows[b];
        pass->samples += (double)intake->band_rows[b] * (double)pass->bands[b].count;
    }
}

vic_status vic_pass_read(vic_pass *pass, vic_chunk *chunk, vic_error *error) {
    vic_source *source = pass->intake->source;
    do
        VIC_TRY(source->read(source, chunk, error));
    while (chunk->row_count && !pass->takes_band[chunk->band]);
    return VIC_OK;
}
