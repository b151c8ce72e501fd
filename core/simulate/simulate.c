#include "simulate/simulate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/statistics.h"
#include "measure/gridder/gridder.h"
#include "simulate/gains.h"
#include "simulate/schedule.h"
#include "simulate/sky.h"
#include "simulate/streams.h"

/* The sky is degridded for a batch of rows at a time, which bounds the memory. */
enum {
    BATCH_ROWS = 1 << 19,
    BATCH_SAMPLES = 1 << 22,
    HANDS = 2,
};

typedef struct {
    vic_simulation public;
    vic_schedule *schedule;
    float *sky;
    double weight_scale; /* a hand's weight is this over the product of its stations' SEFDs */
    bool noisy;

    vic_snapshot snapshot;
    size_t next_integration, a, b; /* the next row joins the snapshot's stations a < b */
    vic_visibilities *batch;       /* its values are those of the sky alone */
    size_t batch_capacity, batch_next, rows_read;
} simulator;

/* The sky -------------------------------------------------------------------------------------- */

static vic_geometry choose_geometry(const vic_schedule *schedule) {
    const vic_simulation_settings *s = &schedule->settings;
    double fringe = VIC_LIGHT_SPEED / s->frequency / schedule->longest;
    double fringes = schedule->defaults.fringes;
    vic_geometry g = s->geometry;
    g.nx = g.nx ? g.nx : g.ny ? g.ny : fringes > 24 ? 256 : 128;
    g.ny = g.ny ? g.ny : g.nx;
    /* A tiny array's field would otherwise pass the horizon. */
    double side = VIC_MIN(g.nx, g.ny),
           cell = fmin(fringe * fmin(fringes / side, 1.0 / 3), 1 / side);
    g.cell_x = g.cell_x > 0 ? g.cell_x : g.cell_y > 0 ? g.cell_y : cell;
    g.cell_y = g.cell_y > 0 ? g.cell_y : g.cell_x;
    return g;
}

static bool is_side(int side) {
    return side >= VIC_MIN_IMAGE_SIDE && side <= VIC_MAX_IMAGE_SIDE && side % 2 == 0;
}

static vic_status check_sky(const vic_simulation_settings *s, vic_geometry used, vic_error *error) {
    vic_geometry given = s->geometry;
    if (s->sky_name && s->sky_image)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "give a built-in sky or an image, not both");
    if (given.cell_x < 0 || given.cell_y < 0 || !isfinite(used.cell_x + used.cell_y) ||
        (s->sky_image && !(given.cell_x > 0 && given.cell_y > 0 && given.nx && given.ny)))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the sky needs a size, and a cell above 0");
    if (!is_side(used.nx) || !is_side(used.ny))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the sky is %d x %d pixels; its sides must be even, from %d to %d", used.nx,
                        used.ny, VIC_MIN_IMAGE_SIDE, VIC_MAX_IMAGE_SIDE);
    if (s->sky_image && !(vic_peak(s->sky_image, vic_pixel_count(used)) < 1e20))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the sky has pixels that are not finite, or absurd");
    return VIC_OK;
}

static vic_status make_sky(simulator *sim, vic_error *error) {
    vic_simulation_settings *s = &sim->public.settings;
    const vic_array_defaults *defaults = &sim->schedule->defaults;
    vic_geometry geometry = choose_geometry(sim->schedule);
    VIC_TRY(check_sky(s, geometry, error));
    size_t pixels = vic_pixel_count(geometry);
    VIC_TRY(vic_require_memory(20.0 * pixels, error, "a sky of %d x %d pixels", geometry.nx,
                               geometry.ny));
    sim->sky = VIC_NEW(float, pixels);
    if (!sim->sky)
        return VIC_OUT_OF_MEMORY(error);
    if (s->sky_image) {
        memcpy(sim->sky, s->sky_image, pixels * sizeof *sim->sky);
    } else {
        s->sky_name = s->sky_name ? s->sky_name : defaults->sky;
        VIC_TRY(vic_draw_sky(s->sky_name, geometry, s->seed, sim->sky, error));
    }
    double sum = vic_sum(sim->sky, pixels);
    if (s->flux > 0 && sum <= 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a sky that sums to %g Jy cannot be scaled to a flux", sum);
    if (isnan(s->flux))
        s->flux = s->sky_image ? sum : sum * defaults->flux;
    if (s->flux != sum)
        for (size_t i = 0; i < pixels; i++)
            sim->sky[i] *= s->flux / sum;
    s->geometry = geometry;
    s->sky_image = sim->sky;
    return VIC_OK;
}

/* The description ------------------------------------------------------------------------------ */

static void set_noise(simulator *sim) {
    vic_simulation_settings *s = &sim->public.settings;
    /* The radiometer equation. */
    sim->weight_scale = 2 * s->bandwidth / s->channels * s->integration;
    double weight_sum = HANDS * s->channels * sim->weight_scale * sim->schedule->inverse_sefd_sum;
    sim->noisy = s->noise != 0;
    if (s->noise > 0)
        sim->weight_scale /= weight_sum * s->noise * s->noise;
    else if (sim->noisy)
        s->noise = 1 / sqrt(weight_sum);
}

static vic_status describe_band(const simulator *sim, vic_band *band, vic_error *error) {
    const vic_simulation_settings *s = &sim->public.settings;
    const vic_correlation *hands = sim->schedule->defaults.hands;
    *band = (vic_band){.channel_count = s->channels,
                       .frequency = VIC_NEW(double, s->channels),
                                            .width = VIC_NEW(double, s->channels),
                                                             .spectral_frame = "TOPOCENT",
                                                             .correlation_count = HANDS,
                                                             .correlations = {hands[0], hands[1]}};
    if (!band->frequency || !band->width)
        return VIC_OUT_OF_MEMORY(error);
    for (int c = 0; c < s->channels; c++) {
        band->width[c] = s->bandwidth / s->channels;
        band->frequency[c] = s->frequency + (c - (s->channels - 1) / 2.0) * band->width[c];
    }
    return VIC_OK;
}

static vic_status describe(simulator *sim, vic_error *error) {
    const vic_simulation_settings *s = &sim->public.settings;
    const vic_station_table *table = sim->schedule->table;
    vic_observation *o = &sim->public.source.observation;
    *o = (vic_observation){
        .observer = "viclean",
        .integration = s->integration,
        .fields = VIC_NEW(vic_field, 1),
                          .bands = VIC_NEW(vic_band, 1),
                                           .stations = VIC_NEW(vic_station, table->count),
                                                               .station_count = table->count,
                                                               .row_count =
                                                                   sim->schedule->row_count};
    if (!o->fields || !o->bands || !o->stations)
        return VIC_OUT_OF_MEMORY(error);
    o->field_count = o->band_count = 1;
    memcpy(o->telescope, table->observatory, sizeof o->telescope);
    memcpy(o->stations, table->stations, table->count * sizeof *o->stations);
    *o->fields = (vic_field){.ra = s->ra, .dec = s->dec, .frame = VIC_FRAME_J2000};
    snprintf(o->fields->name, VIC_NAME_SIZE, "%s", s->sky_name ? s->sky_name : "sky");
    return describe_band(sim, o->bands, error);
}

/* The rows ------------------------------------------------------------------------------------- */

static vic_status create_batch(simulator *sim, vic_error *error) {
    const vic_band *band = sim->public.source.observation.bands;
    size_t channels = band->channel_count;
    size_t rows = VIC_MIN(VIC_MIN(BATCH_ROWS, BATCH_SAMPLES / channels), sim->schedule->row_count);
    vic_visibilities *batch = sim->batch = VIC_NEW_ZEROED(vic_visibilities, 1);
    if (!batch || !(batch->bands = VIC_NEW(vic_channels, 1)))
        return VIC_OUT_OF_MEMORY(error);
    batch->band_count = 1;
    *batch->bands = (vic_channels){channels, VIC_NEW(double, channels)};
    batch->rows = VIC_NEW(vic_row, rows);
    batch->value = VIC_NEW(vic_complex, rows * channels);
    batch->weight = VIC_NEW(float, rows * channels);
    if (!batch->bands->per_metre || !batch->rows || !batch->value || !batch->weight)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t c = 0; c < channels; c++)
        batch->bands->per_metre[c] = band->frequency[c] / VIC_LIGHT_SPEED;
    for (size_t i = 0; i < rows * channels; i++)
        batch->weight[i] = 1;
    sim->batch_capacity = rows;
    return VIC_OK;
}

/* There must be one left. */
static vic_row next_row(simulator *sim) {
    const vic_snapshot *now = &sim->snapshot;
    if (++sim->b >= now->count)
        sim->b = ++sim->a + 1;
    while (sim->b >= now->count) {
        vic_take_snapshot(sim->schedule, sim->next_integration++, &sim->snapshot);
        sim->a = 0;
        sim->b = 1;
    }
    vic_row row = {
        .time = now->time, .antenna1 = now->station[sim->a], .antenna2 = now->station[sim->b]};
    for (int axis = 0; axis < 3; axis++)
        row.uvw[axis] = now->uvw[sim->b][axis] - now->uvw[sim->a][axis];
    return row;
}

static vic_status observe_batch(simulator *sim, vic_error *error) {
    vic_visibilities *batch = sim->batch;
    size_t channels = batch->bands->count;
    batch->row_count = VIC_MIN(sim->batch_capacity, sim->schedule->row_count - sim->rows_read);
    batch->usable_count = batch->sample_count = batch->row_count * channels;
    batch->weight_sum = (double)batch->sample_count;
    for (size_t i = 0; i < batch->row_count; i++) {
        batch->rows[i] = next_row(sim);
        batch->rows[i].first = i * channels;
    }
    sim->batch_next = 0;
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_TRY(vic_gridder_create(batch, sim->public.settings.geometry, VIC_BEST_ACCURACY,
                               VIC_W_AS_NEEDED, &gridder, error));
    return vic_degrid(gridder, sim->sky, batch->value, error);
}

/* Fills the chunk's row `index` with the sky, times the gains, plus noise. */
static void corrupt_row(const simulator *sim, size_t index, vic_chunk *chunk) {
    const vic_simulation_settings *s = &sim->public.settings;
    const vic_row *row = &sim->batch->rows[sim->batch_next + index];
    const double *sefd = sim->schedule->table->sefd;
    double complex gain = vic_station_gain(s, row->antenna1, row->time) *
                          conj(vic_station_gain(s, row->antenna2, row->time));
    double weight = sim->weight_scale / (sefd[row->antenna1] * sefd[row->antenna2]);
    double sigma = sim->noisy ? 1 / sqrt(weight) : 0;
    size_t width = (size_t)s->channels * HANDS;
    vic_random_key key = {.seed = s->seed, .chain = VIC_STREAM_NOISE};

    chunk->rows[index] = (vic_chunk_row){{row->uvw[0], row->uvw[1], row->uvw[2]},
                                         row->time,
                                         row->antenna1,
                                         row->antenna2,
                                         .field = 0};
    for (size_t i = 0; i < width; i++) {
        vic_complex sky = sim->batch->value[row->first + i / HANDS];
        vic_complex noise = vic_random_normal(key, (sim->rows_read + index) * width + i);
        double complex value = gain * (sky.re + I * sky.im) + sigma * (noise.re + I * noise.im);
        chunk->value[index * width + i] = (vic_complex){creal(value), cimag(value)};
        chunk->weight[index * width + i] = weight;
    }
}

static vic_status read_rows(vic_source *source, vic_chunk *chunk, vic_error *error) {
    simulator *sim = (simulator *)source;
    chunk->band = chunk->row_count = 0;
    if (sim->rows_read == sim->schedule->row_count)
        return VIC_OK;
    if (sim->batch_next == sim->batch->row_count)
        VIC_TRY(observe_batch(sim, error));
    size_t count = VIC_MIN(vic_chunk_room(chunk, source->observation.bands),
                           sim->batch->row_count - sim->batch_next);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        corrupt_row(sim, i, chunk);
    chunk->row_count = count;
    sim->batch_next += count;
    sim->rows_read += count;
    return VIC_OK;
}

static void free_source(vic_source *source) {
    simulator *sim = (simulator *)source;
    vic_observation_release(&source->observation);
    vic_schedule_free(sim->schedule);
    vic_visibilities_free(sim->batch);
    free(sim->sky);
    free(sim);
}

vic_status vic_simulate(const vic_simulation_settings *settings, vic_simulation **result,
                        vic_error *error) {
    simulator *sim = VIC_NEW_ZEROED(simulator, 1);
    if (!sim)
        return VIC_OUT_OF_MEMORY(error);
    VIC_AUTO_PTR(vic_simulation) simulation = &sim->public;
    simulation->source =
        (vic_source){.name = "the simulation", .read = read_rows, .free = free_source};
    VIC_TRY(vic_schedule_create(settings, &sim->schedule, error));
    simulation->settings = sim->schedule->settings;
    set_noise(sim);
    VIC_TRY(make_sky(sim, error));
    VIC_TRY(describe(sim, error));
    VIC_TRY(create_batch(sim, error));
    *result = vic_steal(&simulation);
    return VIC_OK;
}

void vic_simulation_free(vic_simulation *simulation) {
    if (simulation)
        free_source(&simulation->source);
}
