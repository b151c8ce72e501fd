/* A small piece of every kind of work, on a device and on the CPU. A wrong image is the worst that
   a GPU could give, and a driver or library that misbehaves should show here first. */
#include "gpu/gpu.h"

#include "convolve/spectrum.h"
#include "diffusion/solve.h"
#include "measure/gridder/gridder.h"

enum {
    BATCH = 2,
    NX = 12,
    NY = 10,
    WIDTH = VIC_HEAD_CHANNELS,
    SIZE = NX * NY * 2 * WIDTH, /* floats of an item, in every view */
    BINS = 5,
    RUNS = 3, /* rehearsed, recorded and replayed */
};

/* The views, each of which starts random and is compared at the end. */
enum {
    INPUT,
    MODULATION,
    SCALED,
    BY_PEAK,
    BLURRED,
    CONVOLVED,
    SOLVED,
    BINNED,
    NORMAL,
    ATTENDED,
    FILTERED, /* from here on, products are of bf16 */
    LINEAR,
    VIEWS,
};

static const char *const meanings[VIEWS] = {
    [INPUT] = "copy",          [MODULATION] = "copy",
    [SCALED] = "sum",          [BY_PEAK] = "peak power",
    [BLURRED] = "blur",        [CONVOLVED] = "convolution",
    [BINNED] = "binned power", [NORMAL] = "normalisation",
    [ATTENDED] = "attention",  [FILTERED] = "3 x 3 filter",
    [SOLVED] = "solve",        [LINEAR] = "linear layer",
};

#define FLOAT_TOLERANCE 1e-4
#define BF16_TOLERANCE 2e-2

typedef struct {
    vic_device *device;
    vic_view views[VIEWS];
    vic_buffer *registers;
    vic_device_convolver *convolver;
    vic_device_binner *binner;
    vic_solver solver;
    vic_filter *filter, *linear;
} trial;

static void fill_randomly(float *values, size_t count, uint32_t chain) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * vic_random_uniform((vic_random_key){.chain = chain}, i) - 1);
}

static vic_status compare(const char *what, const float *values, const float *expected,
                          size_t count, double tolerance, vic_error *error) {
    double misses = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        misses += pow(values[i] - expected[i], 2);
        squares += pow(expected[i], 2);
    }
    if (misses <= tolerance * tolerance * squares)
        return VIC_OK;
    return VIC_FAIL(error, VIC_NO_GPU, "the GPU failed its self-test: its %s is off by %.2g%%",
                    what, 100 * sqrt(misses / squares));
}

static vic_tensor tensor(const trial *t, int view, int channels) {
    return (vic_tensor){{NX, NY, channels, false}, t->views[view]};
}

static void work(const void *context) {
    const trial *t = context;
    vic_device *d = t->device;
    const vic_view *v = t->views;
    VIC_MAP(d, BATCH, SIZE, t->registers, combine, {v[SCALED], v[INPUT], v[SCALED]},
            .constants = {0.02f, 0.01f}, .sum = 1);
    VIC_MAP(d, BATCH, SIZE, t->registers, solve_end, {v[SCALED], v[BLURRED], v[INPUT]},
            .scalars = {1});
    d->peak_power(d, BATCH, NX, NY, 1, v[INPUT], t->registers, 2);
    VIC_MAP(d, BATCH, SIZE, t->registers, solve_end, {v[BY_PEAK], v[BLURRED], v[INPUT]},
            .scalars = {2});
    d->blur(d, BATCH, NX, SIZE / NX, 2, v[INPUT], v[BLURRED]);
    d->convolve(d, BATCH, t->convolver, VIC_NO_VIEW, v[INPUT], v[CONVOLVED]);
    vic_view response = {v[SOLVED].buffer, v[SOLVED].offset + SIZE / 2, SIZE};
    vic_solve(&t->solver, BATCH, 2, v[BLURRED], v[INPUT], v[SOLVED], response);
    d->bin_power(d, BATCH, t->binner, v[INPUT], v[BINNED]);
    d->normalise(d, BATCH, tensor(t, INPUT, WIDTH), tensor(t, NORMAL, WIDTH));
    d->attend(d, BATCH,
              &(vic_attention_operands){tensor(t, NORMAL, WIDTH),
                                        tensor(t, INPUT, 2 * WIDTH),
                                        {{BINS, 1, 2 * WIDTH, false}, v[MODULATION]},
                                        tensor(t, ATTENDED, WIDTH)});
    d->filter(d, BATCH, t->filter,
              &(vic_filter_operands){.in = tensor(t, INPUT, WIDTH),
                                     .out = tensor(t, FILTERED, 2 * WIDTH),
                                     .modulation = v[MODULATION],
                                     .addend = v[FILTERED]});
    d->filter(d, BATCH, t->linear,
              &(vic_filter_operands){.in = tensor(t, INPUT, WIDTH),
                                     .out = tensor(t, LINEAR, 2 * WIDTH),
                                     .silu = true});
}

/* `values` holds VIEWS x BATCH x SIZE floats, and gets what the views then hold. */
static vic_status run_trial(vic_device *d, float *values, vic_error *error) {
    vic_spectrum_grid grid = vic_spectrum_grid_of(NX, NY);
    uint8_t bin[4 * NX * NY];
    for (size_t cell = 0; cell < grid.cell_count; cell++)
        bin[cell] = cell / 7 % BINS;
    fill_randomly(values, (size_t)VIEWS * BATCH * SIZE, 0);
    trial t = {
        .device = d,
        .registers = d->make_buffer(d, sizeof(double[BATCH][VIC_REGISTER_COUNT])),
        .convolver = d->make_convolver(d, NX, NY, (vic_kernel){values, 2 * NX, 2 * NY}),
        .binner = d->make_binner(d, NX, NY, bin, BINS),
        .filter =
            d->make_filter(d, &(vic_filter_shape){WIDTH, 2 * WIDTH, 3, 1, 1, false}, values, NULL),
        .linear = d->make_filter(d, &(vic_filter_shape){WIDTH, 2 * WIDTH, 1, 1, 0, false}, values,
                                 values),
    };
    vic_view all = vic_make_view(d, VIEWS * BATCH, SIZE);
    VIC_TRY(d->finish(d, error));
    if (!t.registers || !t.convolver || !t.binner || !t.filter || !t.linear || !all.buffer ||
        !vic_solver_init(&t.solver, d, t.convolver, (size_t)NX * NY, BATCH))
        return VIC_OUT_OF_MEMORY(error);
    for (int k = 0; k < VIEWS; k++)
        t.views[k] = (vic_view){all.buffer, (size_t)k * BATCH * SIZE, SIZE};
    vic_upload(d, all, values, (size_t)VIEWS * BATCH * SIZE);
    for (int run = 0; run < RUNS; run++)
        d->repeat(d, work, &t, sizeof t);
    vic_download(d, values, all, (size_t)VIEWS * BATCH * SIZE);
    return d->finish(d, error);
}

static vic_status prove_operations(vic_device *device, vic_error *error) {
    size_t count = (size_t)BATCH * SIZE;
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    VIC_AUTO float *expected = VIC_NEW(float, VIEWS * count),
                                       *found = VIC_NEW(float, VIEWS * count);
    if (!cpu || !expected || !found)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(run_trial(cpu, expected, error));
    VIC_TRY(run_trial(device, found, error));
    for (int k = 0; k < VIEWS; k++)
        VIC_TRY(compare(meanings[k], found + k * count, expected + k * count, count,
                        k < FILTERED ? FLOAT_TOLERANCE : BF16_TOLERANCE, error));
    return VIC_OK;
}

enum {
    ROWS = 100,
    CHANNELS = 2,
    SAMPLES = ROWS * CHANNELS,
};

typedef struct {
    vic_complex predicted[SAMPLES];
    float image[NX * NY];
} round_trip;

/* From a random sky to its visibilities and back, in a field that is wide enough for a w-term. */
static vic_status go_round(vic_device *device, round_trip *result, vic_error *error) {
    float random[ROWS][3], weight[SAMPLES];
    vic_row rows[ROWS];
    fill_randomly((float *)random, (size_t)3 * ROWS, 1);
    for (uint32_t k = 0; k < ROWS; k++)
        rows[k] = (vic_row){{40 * random[k][0], 40 * random[k][1], 20 * random[k][2]},
                            .first = k * CHANNELS};
    for (int k = 0; k < SAMPLES; k++)
        weight[k] = (float)(1 + k % 3);
    vic_visibilities data = {.band_count = 1,
                             .row_count = ROWS,
                             .sample_count = SAMPLES,
                             .bands = &(vic_channels){CHANNELS, (double[CHANNELS]){1, 1.2}},
                             .rows = rows,
                             .weight = weight,
                             .usable_count = SAMPLES};
    fill_randomly(result->image, VIC_COUNT(result->image), 2);
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_TRY(vic_gridder_create(&data, (vic_geometry){NX, NY, 0.01, 0.01}, VIC_DEFAULT_ACCURACY,
                               VIC_W_AS_NEEDED, &gridder, error));
    VIC_TRY(vic_gridder_move(gridder, device, error));
    VIC_TRY(vic_degrid(gridder, result->image, result->predicted, error));
    return vic_grid(gridder, weight, result->predicted, result->image, error);
}

vic_status vic_gpu_prove(vic_device *device, vic_error *error) {
    VIC_TRY(prove_operations(device, error));
    round_trip expected, found;
    VIC_TRY(go_round(NULL, &expected, error));
    VIC_TRY(go_round(device, &found, error));
    VIC_TRY(compare("degridding", (float *)found.predicted, (float *)expected.predicted,
                    (size_t)2 * SAMPLES, FLOAT_TOLERANCE, error));
    return compare("gridding", found.image, expected.image, VIC_COUNT(found.image), FLOAT_TOLERANCE,
                   error);
}
