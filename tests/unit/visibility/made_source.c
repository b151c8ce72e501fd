#include "tests/unit/visibility/made_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/testing.h"

static vic_status read_rows(vic_source *source, vic_chunk *chunk, vic_error *error) {
    (void)error;
    made_source *made = (made_source *)source;
    vic_run run = {0};
    chunk->row_count = vic_runs_peek(&made->runs, &run) ? VIC_MIN(run.count, 7) : 0;
    chunk->band = run.band;
    vic_runs_take(&made->runs, chunk->row_count);
    size_t size = MADE_CHANNELS * made->bands[run.band].correlation_count;
    for (size_t r = 0; r < chunk->row_count; r++) {
        const made_row *row = &made->rows[run.first + r];
        chunk->rows[r] = row->row;
        memcpy(chunk->value + r * size, row->value, size * sizeof *row->value);
        memcpy(chunk->weight + r * size, row->weight, size * sizeof *row->weight);
    }
    return VIC_OK;
}

static void restart(vic_source *source, vic_row_filter filter, size_t *band_rows) {
    vic_runs_restart(&((made_source *)source)->runs, filter, source->observation.band_count,
                     band_rows);
}

static void add_rows(made_source *made, int field, int band) {
    size_t *count = &made->source.observation.row_count;
    double length = 0;
    for (int second = 1; second < MADE_STATIONS; second++)
        for (int first = 0; first < second; first++, ++*count) {
            made_row *row = &made->rows[*count];
            length += 100;
            row->row = (vic_chunk_row){{0.6 * length, -0.8 * length, 3.0 * first},
                                       5e9 + 10.25 * (double)*count,
                                       first,
                                       second,
                                       field};
            VIC_AUTO float *draws = random_floats(3 * MADE_VALUES, *count);
            for (int k = 0; k < MADE_VALUES; k++) {
                row->value[k] = (vic_complex){draws[3 * k], draws[3 * k + 1]};
                row->weight[k] = expf(draws[3 * k + 2]);
            }
        }
    assert_ok(vic_runs_add(&made->runs, MADE_BASELINES, field, band, &error));
}

static void describe(made_source *made) {
    static const char *const names[] = {"3C286", "M87 jet", "M87[b]"};
    for (int f = 0; f < MADE_FIELDS; f++) {
        made->fields[f] = (vic_field){.id = 10 + f, .ra = 4 + 0.01 * f, .dec = -0.5};
        snprintf(made->fields[f].name, VIC_NAME_SIZE, "%s", names[f]);
    }
    for (int b = 0; b < MADE_BANDS; b++) {
        made->bands[b] = (vic_band){2 * b,
                                    MADE_CHANNELS,
                                    made->frequency[b],
                                    made->width,
                                    "LSRK",
                                    4,
                                    {VIC_RR, VIC_RL, VIC_LR, VIC_LL},
                                    0,
                                    0};
        for (int c = 0; c < MADE_CHANNELS; c++) {
            made->frequency[b][c] = 1e6 * (1000 + 100 * b + c);
            made->width[c] = 1e6;
        }
    }
    for (int s = 0; s < MADE_STATIONS; s++) {
        made->stations[s] = (vic_station){.position = {5e6 + s, 2e6, -3e6}, .diameter = 25 - s};
        snprintf(made->stations[s].name, VIC_NAME_SIZE, "Station no. %d", s);
    }
}

made_source *make_source(int field_count, int band_count) {
    made_source *made = VIC_NEW_ZEROED(made_source, 1);
    assert_non_null(made);
    made->source = (vic_source){.name = "made",
                                .observation = {.telescope = "Made",
                                                .integration = 10,
                                                .field_count = field_count,
                                                .band_count = band_count,
                                                .station_count = MADE_STATIONS,
                                                .fields = made->fields,
                                                .bands = made->bands,
                                                .stations = made->stations},
                                .read = read_rows,
                                .restart = restart};
    made->runs.span = 1;
    describe(made);
    for (int field = 0; field < field_count; field++)
        for (int band = 0; band < band_count; band++)
            add_rows(made, field, band);
    return made;
}

void made_source_free(made_source *made) {
    if (made)
        vic_runs_release(&made->runs);
    free(made);
}
