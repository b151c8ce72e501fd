#include "visibility/model_rows.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/plane_reader.h"
#include "visibility/stokes_loops.h"

/* Each batch of rows costs a transform of every plane, so it is large. */
#define BATCH_BYTES ((size_t)256 << 20)

typedef struct {
    double uvw[3]; /* about the model's centre, times the drift */
    double delay;  /* metres, back to the row's own centre */
    double drift;
    size_t row, first; /* in the file, and of its samples in the batch */
    int band, field;
} model_row;

/* The plan's channels that one plane reaches. */
typedef struct {
    size_t *index;
    double spacing, least_drift, most_drift;
} band_reach;

typedef struct {
    const vic_planes *planes;
    const vic_model_job *job;
    const vic_observation *observation;
    vic_pass *pass;
    const vic_dataset_pointing *pointing;
    vic_chunk *in, *out;
    int stride; /* the most correlations of any band */

    size_t row_count, sample_count, row_capacity, sample_capacity;
    model_row *rows;
    bool *is_selected;
    vic_complex *model; /* [sample][stride] */

    /* One plane's samples. Their weights are the plane's share in them. */
    band_reach *reaches;
    vic_visibilities where;
    size_t *row_of; /* the batch's row for each of those */
} batch;

static void batch_release(batch *b) {
    for (size_t band = 0; band < b->where.band_count; band++) {
        free(b->reaches[band].index);
        free(b->where.bands[band].per_metre);
    }
    void *const arrays[] = {b->rows,       b->is_selected, b->model,
                            b->reaches,    b->row_of,      b->where.bands,
                            b->where.rows, b->where.value, b->where.weight};
    for (size_t i = 0; i < VIC_COUNT(arrays); i++)
        free(arrays[i]);
    vic_chunk_free(b->in);
    vic_chunk_free(b->out);
    vic_pass_free(b->pass);
}

static vic_status prepare_bands(batch *b, vic_error *error) {
    size_t count = b->observation->band_count;
    b->reaches = VIC_NEW_ZEROED(band_reach, count);
    b->where.bands = VIC_NEW_ZEROED(vic_channels, count);
    if (!b->reaches || !b->where.bands)
        return VIC_OUT_OF_MEMORY(error);
    b->where.band_count = count;
    for (size_t band = 0; band < count; band++) {
        const vic_band_plan *plan = &b->pass->bands[band];
        b->stride = VIC_MAX(b->stride, b->observation->bands[band].correlation_count);
        b->reaches[band].spacing =
            plan->count > 1 ? fabs(plan->per_metre[1] - plan->per_metre[0]) * VIC_LIGHT_SPEED : 0;
        b->reaches[band].index = VIC_NEW(size_t, plan->count);
        b->where.bands[band].per_metre = VIC_NEW(double, plan->count);
        if (!b->reaches[band].index || !b->where.bands[band].per_metre)
            return VIC_OUT_OF_MEMORY(error);
    }
    return VIC_OK;
}

/* `rows` and `samples` are those of all the pointings. */
static vic_status reserve(batch *b, double rows, double samples, vic_error *error) {
    size_t memory = b->planes->request.memory;
    double bytes = rows * (sizeof(model_row) + sizeof(vic_row) + sizeof(size_t)) +
                   samples * (double)((b->stride + 1) * sizeof(vic_complex) + sizeof(float) + 1);
    double batches = ceil(bytes / (double)(memory ? VIC_MIN(memory, BATCH_BYTES) : BATCH_BYTES));
    b->row_capacity = (size_t)ceil(rows / batches);
    b->sample_capacity = (size_t)ceil(samples / batches) + b->in->value_capacity;
    b->rows = VIC_NEW(model_row, b->row_capacity);
    b->row_of = VIC_NEW(size_t, b->row_capacity);
    b->where.rows = VIC_NEW(vic_row, b->row_capacity);
    b->is_selected = VIC_NEW(bool, b->sample_capacity);
    b->model = VIC_NEW(vic_complex, b->sample_capacity * b->stride);
    b->where.value = VIC_NEW(vic_complex, b->sample_capacity);
    b->where.weight = VIC_NEW(float, b->sample_capacity);
    return b->rows && b->row_of && b->where.rows && b->is_selected && b->model && b->where.value &&
                   b->where.weight
               ? VIC_OK
               : VIC_OUT_OF_MEMORY(error);
}

/* The model is constant over a plane, and passes to the next over one of the plane's pieces. */
static double ramp_of(vic_plane_band plane, double spacing) {
    double width = plane.high - plane.low;
    return plane.interpolation == VIC_INTERPOLATE_LINEAR && spacing > 0
               ? width / fmax(floor(width / spacing + 1e-6), 1)
               : 0;
}

static double share_of(vic_plane_band plane, vic_plane_band cube, double ramp, double frequency) {
    double above = frequency - plane.low, below = plane.high - frequency;
    if (!ramp)
        return above >= 0 && below > 0;
    double inside =
        fmin(plane.low == cube.low ? INFINITY : above, plane.high == cube.high ? INFINITY : below);
    double share = 0.5 + inside / ramp;
    return share < 1e-6 ? 0 : fmin(share, 1);
}

static void find_reaches(batch *b, vic_plane_band plane) {
    for (size_t band = 0; band < b->observation->band_count; band++) {
        const vic_band_plan *plan = &b->pass->bands[band];
        band_reach *reach = &b->reaches[band];
        vic_channels *channels = &b->where.bands[band];
        double margin = ramp_of(plane, reach->spacing) / 2;
        channels->count = 0;
        for (size_t c = 0; c < plan->count && reach->most_drift; c++) {
            double frequency = plan->per_metre[c] * VIC_LIGHT_SPEED;
            if (frequency * reach->most_drift >= plane.low - margin &&
                frequency * reach->least_drift <= plane.high + margin) {
                reach->index[channels->count] = c;
                channels->per_metre[channels->count++] = plan->per_metre[c];
            }
        }
    }
}

static vic_plane_band band_of(const vic_planes *planes, size_t first, size_t count) {
    return planes->layout.is_cube ? vic_band_of_planes(planes, first, count)
                                  : (vic_plane_band){0, INFINITY, VIC_INTERPOLATE_NEAREST};
}

static void lay_out_plane(batch *b, size_t channel) {
    vic_plane_band plane = band_of(b->planes, channel, 1);
    vic_plane_band cube = band_of(b->planes, 0, b->planes->layout.axis.count);
    vic_visibilities *where = &b->where;
    find_reaches(b, plane);
    where->row_count = where->sample_count = where->usable_count = 0;
    for (size_t r = 0; r < b->row_count; r++) {
        const model_row *row = &b->rows[r];
        const band_reach *reach = &b->reaches[row->band];
        vic_channels channels = where->bands[row->band];
        double ramp = ramp_of(plane, reach->spacing);
        size_t usable = 0;
        for (size_t k = 0; k < channels.count; k++) {
            double frequency = channels.per_metre[k] * VIC_LIGHT_SPEED * row->drift;
            float share = b->is_selected[row->first + reach->index[k]]
                              ? (float)share_of(plane, cube, ramp, frequency)
                              : 0;
            where->weight[where->sample_count + k] = share;
            usable += share > 0;
        }
        if (!usable)
            continue;
        b->row_of[where->row_count] = r;
        where->rows[where->row_count++] = (vic_row){.uvw = {row->uvw[0], row->uvw[1], row->uvw[2]},
                                                    .first = (uint32_t)where->sample_count,
                                                    .band = (uint32_t)row->band,
                                                    .antenna2 = 1};
        where->sample_count += channels.count;
        where->usable_count += usable;
    }
    where->weight_sum = (double)where->usable_count;
}

static void add_plane(batch *b, vic_correlation stokes) {
    const vic_stokes_loop_table *loops = VIC_SIMD_PICK(vic_stokes_loops);
    const vic_visibilities *where = &b->where;
    vic_complex parts[VIC_MAX_CORRELATIONS] = {0};
    for (size_t r = 0; r < where->row_count; r++) {
        const model_row *row = &b->rows[b->row_of[r]];
        const vic_band *band = &b->observation->bands[row->band];
        bool is_new_band = r == 0 || where->rows[r].band != where->rows[r - 1].band;
        for (int hand = 0; is_new_band && hand < band->correlation_count; hand++)
            parts[hand] = vic_share_of_correlation(stokes, band->correlations[hand]);
        vic_channels channels = where->bands[row->band];
        vic_complex *values = where->value + where->rows[r].first;
        if (row->delay)
            loops->delay(row->delay, channels.per_metre, channels.count, values);
        for (size_t k = 0; k < channels.count; k++) {
            float share = where->weight[where->rows[r].first + k];
            vic_complex *sum = b->model + (row->first + b->reaches[row->band].index[k]) * b->stride;
            for (int hand = 0; hand < band->correlation_count && share > 0; hand++) {
                sum[hand].re +=
                    share * (parts[hand].re * values[k].re - parts[hand].im * values[k].im);
                sum[hand].im +=
                    share * (parts[hand].re * values[k].im + parts[hand].im * values[k].re);
            }
        }
    }
}

static bool is_modelled(const vic_plane_layout *layout, vic_correlation correlation) {
    bool is_any = *layout->stokes <= VIC_STOKES_V;
    for (int i = 0; i < layout->stokes_count; i++)
        is_any |= layout->stokes[i] == correlation;
    return is_any;
}

static void append_row(batch *b, const model_row *row) {
    const vic_band *band = &b->observation->bands[row->band];
    const vic_band_plan *plan = &b->pass->bands[row->band];
    vic_chunk *out = b->out;
    size_t hands = band->correlation_count, start = out->row_count * band->channel_count * hands;
    out->rows[out->row_count++].field = row->field;
    memset(out->weight + start, 0, band->channel_count * hands * sizeof *out->weight);
    for (size_t hand = 0; hand < hands; hand++) {
        if (!is_modelled(&b->planes->layout, band->correlations[hand]))
            continue;
        for (size_t k = 0; k < plan->count; k++) {
            size_t to = start + plan->index[k] * hands + hand;
            out->value[to] = b->model[(row->first + k) * b->stride + hand];
            out->weight[to] = b->is_selected[row->first + k];
        }
    }
}

static vic_status hand_over(batch *b, vic_error *error) {
    vic_chunk *out = b->out;
    for (const model_row *row = b->rows, *end = row + b->row_count; row < end;) {
        out->band = (size_t)row->band;
        out->first_row = row->row;
        out->row_count = 0;
        size_t room = vic_chunk_room(out, &b->observation->bands[row->band]);
        while (row < end && out->row_count < room && (size_t)row->band == out->band &&
               row->row == out->first_row + out->row_count)
            append_row(b, row++);
        VIC_TRY(b->job->take(b->job->context, out, error));
    }
    return VIC_OK;
}

static vic_status finish_batch(batch *b, const vic_progress *progress, double done,
                               vic_error *error) {
    const vic_plane_layout *layout = &b->planes->layout;
    memset(b->model, 0, b->sample_count * b->stride * sizeof *b->model);
    for (size_t channel = 0; channel < layout->axis.count && b->row_count; channel++) {
        VIC_TRY(vic_advance(progress, "saving the model", done, error));
        lay_out_plane(b, channel);
        for (int stokes = 0; stokes < layout->stokes_count && b->where.row_count; stokes++) {
            VIC_TRY(b->job->predict(b->job->context, channel, stokes, &b->where, b->pointing,
                                    b->where.value, error));
            add_plane(b, layout->stokes[stokes]);
        }
    }
    VIC_TRY(hand_over(b, error));
    b->row_count = b->sample_count = 0;
    for (size_t band = 0; band < b->observation->band_count; band++)
        b->reaches[band].most_drift = 0;
    return VIC_OK;
}

static void add_row(batch *b, size_t index) {
    const vic_chunk_row *read = &b->in->rows[index];
    vic_band_plan *plan = &b->pass->bands[b->in->band];
    model_row row = {.uvw = {read->uvw[0], read->uvw[1], read->uvw[2]},
                     .drift = vic_pass_drift(b->pass, plan, read),
                     .row = b->in->first_row + index,
                     .first = b->sample_count,
                     .band = (int)b->in->band,
                     .field = read->field};
    vic_plane_band cube = band_of(b->planes, 0, b->planes->layout.axis.count);
    double metres = hypot(row.uvw[0], row.uvw[1]);
    bool any = false;
    for (size_t k = 0; k < plan->count; k++) {
        double frequency = plan->per_metre[k] * VIC_LIGHT_SPEED * row.drift;
        any |= b->is_selected[row.first + k] = frequency >= cube.low && frequency < cube.high &&
                                               vic_pass_takes_length(b->pass, plan, k, metres);
    }
    if (!any)
        return;
    const vic_shift *shift = &b->pass->aims[read->field].shift;
    row.delay = shift->is_needed ? -row.drift * vic_shift_row(shift, row.uvw) : 0;
    for (int i = 0; i < 3; i++)
        row.uvw[i] *= row.drift;
    band_reach *reach = &b->reaches[row.band];
    reach->least_drift = reach->most_drift ? fmin(reach->least_drift, row.drift) : row.drift;
    reach->most_drift = fmax(reach->most_drift, row.drift);
    b->rows[b->row_count++] = row;
    b->sample_count += plan->count;
}

static vic_status predict_pointing(batch *b, const vic_progress *progress, double total_rows,
                                   double *rows_read, vic_error *error) {
    do {
        VIC_TRY(vic_pass_read(b->pass, b->in, error));
        for (size_t r = 0; r < b->in->row_count; r++, ++*rows_read) {
            if (!vic_pass_takes(b->pass, &b->in->rows[r]) || !vic_undamaged_row(&b->in->rows[r]))
                continue;
            if (b->row_count == b->row_capacity ||
                b->sample_count + b->pass->bands[b->in->band].count > b->sample_capacity)
                VIC_TRY(finish_batch(b, progress, *rows_read / total_rows, error));
            add_row(b, r);
        }
    } while (b->in->row_count);
    return finish_batch(b, progress, *rows_read / total_rows, error);
}

vic_status vic_planes_predict(vic_planes *planes, size_t source, const vic_model_job *job,
                              const vic_progress *progress, vic_error *error) {
    const vic_field *centre = job->centre ? job->centre : &planes->pointings->centre;
    vic_request request = {.centre = {true, true, centre->ra, centre->dec, centre->frame},
                           .is_mosaic = planes->request.is_mosaic};
    VIC_AUTO_PTR(vic_pointings) pointings = NULL;
    VIC_TRY(vic_pointings_create(planes->intakes, planes->leader, &request, &pointings, error));
    vic_errand errand = vic_errand_for_planes(planes, 0, 0, planes->layout.axis.count);
    errand.pointings = pointings;
    errand.takes_fringe = true;

    __attribute__((cleanup(batch_release)))
    batch b = {.planes = planes,
               .job = job,
               .observation = &planes->intakes->each[source].source->observation,
               .where.provenance = planes->layout.provenance};
    VIC_TRY(vic_pass_create(&errand, source, &b.pass, error));
    VIC_TRY(vic_chunk_create(b.observation, &b.in, error));
    VIC_TRY(vic_chunk_create(b.observation, &b.out, error));
    VIC_TRY(prepare_bands(&b, error));
    double rows = 0, samples = 0, rows_read = 0;
    for (size_t i = 0; i < pointings->count; i++) {
        vic_pass_start(b.pass, i, 0, 1);
        rows += b.pass->rows;
        samples += b.pass->samples;
    }
    VIC_TRY(rows ? reserve(&b, rows, samples, error) : VIC_OK);
    for (size_t i = 0; i < pointings->count && rows; i++) {
        b.pointing = &pointings->each[i];
        vic_pass_start(b.pass, i, 0, 1);
        VIC_TRY(predict_pointing(&b, progress, rows, &rows_read, error));
    }
    return VIC_OK;
}
