#include "visibility/survey.h"

#include <stdlib.h>

#include "visibility/scans.h"
#include "visibility/stokes.h"

static void add_row(vic_tally *tally, double time, size_t samples, size_t usable) {
    tally->row_count++;
    tally->sample_count += samples;
    tally->usable_count += usable;
    if (!vic_usable_time(time))
        return;
    tally->start_time = tally->start_time ? VIC_MIN(tally->start_time, time) : time;
    tally->end_time = VIC_MAX(tally->end_time, time);
}

static void add_chunk(vic_survey *survey, const vic_band *band, const vic_chunk *chunk,
                      bool has_scans, vic_stokes *stokes) {
    size_t channels = band->channel_count;
    vic_hands hands = vic_find_hands(band, VIC_PLAIN_I);
    vic_make_stokes(chunk, hands, chunk->row_count * channels, stokes);
    for (size_t r = 0; r < chunk->row_count; r++) {
        const vic_chunk_row *row = &chunk->rows[r];
        if (row->antenna1 == row->antenna2)
            continue;
        size_t usable = 0;
        if (vic_undamaged_row(row))
            for (size_t c = 0; c < channels; c++)
                usable += stokes->weight[r * channels + c] > 0 &&
                          vic_usable_frequency(band->frequency[c]);
        add_row(&survey->fields[row->field], row->time, channels, usable);
        if (has_scans) {
            int *field = &survey->scan_fields[chunk->scan];
            *field =
                !survey->scans[chunk->scan].row_count || *field == row->field ? row->field : -1;
            add_row(&survey->scans[chunk->scan], row->time, channels, usable);
        }
        add_row(&survey->total, row->time, channels, usable);
    }
}

vic_status vic_survey_source(vic_source *source, const vic_progress *progress, vic_survey **result,
                             vic_error *error) {
    const vic_observation *observation = &source->observation;
    VIC_TRY(vic_list_scans(source, error));
    VIC_AUTO_PTR(vic_survey) survey = VIC_NEW_ZEROED(vic_survey, 1);
    if (!survey || !(survey->fields = VIC_NEW_ZEROED(vic_tally, observation->field_count)) ||
                     !(survey->scans = VIC_NEW_ZEROED(vic_tally, observation->scan_count)) ||
                       !(survey->scan_fields = VIC_NEW_ZEROED(int, observation->scan_count)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    VIC_AUTO_PTR(vic_stokes) stokes = NULL;
    VIC_TRY(vic_chunk_create(observation, &chunk, error));
    VIC_TRY(vic_stokes_create(chunk, &stokes, error));

    if (source->restart)
        source->restart(source, (vic_row_filter){0}, NULL);
    for (double rows_read = 0;;) {
        VIC_TRY(source->read(source, chunk, error));
        if (!chunk->row_count)
            break;
        add_chunk(survey, &observation->bands[chunk->band], chunk, observation->scan_count, stokes);
        rows_read += chunk->row_count;
        VIC_TRY(vic_advance(progress, "reading", rows_read / observation->row_count, error));
    }
    *result = vic_steal(&survey);
    return VIC_OK;
}

void vic_survey_free(vic_survey *survey) {
    if (!survey)
        return;
    free(survey->fields);
    free(survey->scans);
    free(survey->scan_fields);
    free(survey);
}
