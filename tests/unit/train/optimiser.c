/* The optimiser against the textbook formulas in double precision, and the history of losses. */
#include "tests/support/testing.h"

#include <string.h>

#include "base/statistics.h"
#include "train/history.h"
#include "train/optimiser.h"

enum {
    STEPS = 2
};

#define RATE 0.01

/* x = (a + b A + c A A) x five times, with A = x x'. The polynomial is the same on either side. */
static void orthogonalise(double *x, int rows, int columns) {
    size_t size = (size_t)rows * columns;
    VIC_AUTO double *a = VIC_NEW(double, (size_t)rows * rows);
    VIC_AUTO double *powers = VIC_NEW(double, 2 * size);
    double squares = 0;
    for (size_t i = 0; i < size; i++)
        squares += x[i] * x[i];
    for (size_t i = 0; i < size; i++)
        x[i] /= sqrt(squares);
    for (int round = 0; round < 5; round++) {
        memset(a, 0, sizeof *a * rows * rows);
        memset(powers, 0, sizeof *powers * 2 * size);
        for (int i = 0; i < rows * rows; i++)
            for (int k = 0; k < columns; k++)
                a[i] += x[i / rows * columns + k] * x[i % rows * columns + k];
        for (size_t i = 0; i < 2 * size; i++)
            for (int k = 0; k < rows; k++)
                powers[i] += a[i % size / columns * rows + k] *
                             (i < size ? x : powers)[(size_t)k * columns + i % columns];
        for (size_t i = 0; i < size; i++)
            x[i] = 3.4445 * x[i] - 4.775 * powers[i] + 2.0315 * powers[size + i];
    }
}

typedef struct {
    vic_net_weights *start;
    float *gradients[STEPS]; /* of unit norm */
    float *weights, *average;
} outcome;

static void check_array(const outcome *o, const vic_weight_array *array, bool by_muon) {
    size_t size = (size_t)array->rows * array->columns;
    VIC_AUTO double *state = VIC_NEW_ZEROED(double, 5 * size);
    double *w = state, *m = w + size, *v = m + size, *update = v + size, *average = update + size;
    const float *start = o->start->values + array->offset;
    for (size_t i = 0; i < size; i++)
        w[i] = start[i];
    for (int step = 1; step <= STEPS; step++) {
        const float *g = o->gradients[step - 1] + array->offset;
        double keep = by_muon ? 0.95 : 0.9;
        for (size_t i = 0; i < size; i++) {
            m[i] = keep * m[i] + (1 - keep) * g[i];
            v[i] = 0.99 * v[i] + 0.01 * g[i] * g[i];
            update[i] = by_muon ? keep * m[i] + (1 - keep) * g[i]
                                : m[i] / (1 - pow(keep, step)) /
                                      (sqrt(v[i] / (1 - pow(0.99, step))) + 1e-8) / 6;
        }
        if (by_muon)
            orthogonalise(update, array->rows, array->columns);
        for (size_t i = 0; i < size; i++) {
            w[i] -= RATE * (update[i] + (by_muon ? 0.03 * w[i] : 0));
            average[i] += (w[i] - average[i]) * 10 / (step + 9);
        }
    }
    for (size_t i = 0; i < size; i++) {
        assert_near(o->weights[array->offset + i], w[i], 1e-4 * RATE);
        assert_near(o->average[array->offset + i], average[i], 1e-4 * RATE);
    }
}

static bool is_outer(const char *name) {
    return strstr(name, "stem") || strstr(name, "head") || strstr(name, "embed") ||
           strstr(name, "film") || strstr(name, "token");
}

static void check_arrays(const outcome *o) {
    const vic_parameter_list *list = &o->start->parameters;
    int tall = 0, wide = 0;
    for (const vic_weight_array *a = list->arrays; a < list->arrays + list->count; a++) {
        bool by_muon = !a->is_bias && !is_outer(a->name);
        if (by_muon && a->rows * a->columns > 5000)
            continue;
        check_array(o, a, by_muon);
        tall += by_muon && a->rows > a->columns;
        wide += by_muon && a->rows < a->columns;
    }
    assert_true(tall >= 1 && wide >= 2);
}

static void steps_follow_muon_and_adam(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    VIC_AUTO_PTR(vic_net_weights) start = NULL;
    VIC_AUTO vic_trainable *trainable = VIC_NEW(vic_trainable, 1);
    vic_optimiser optimiser;
    vic_net_design design = {.recipe = VIC_RECIPE_PAPER, .width = 16};
    assert_ok(vic_net_weights_create(&design, 1, &start, &error));
    assert_ok(vic_trainable_init(trainable, device, start, &error));
    assert_ok(vic_optimiser_init(&optimiser, trainable, &error));

    size_t floats = start->parameters.floats;
    VIC_AUTO float *gradients = random_floats(STEPS * floats, 2);
    VIC_AUTO float *fetched = VIC_NEW(float, 2 * floats);
    outcome o = {start, {gradients, gradients + floats}, fetched, fetched + floats};
    for (int step = 0; step < STEPS; step++) {
        vic_upload(device, trainable->gradients, o.gradients[step], floats);
        vic_optimiser_step(&optimiser, step, RATE);
        vic_multiply(o.gradients[step], floats,
                     1 / vic_rms(o.gradients[step], floats) / sqrt((double)floats));
    }
    vic_download(device, o.weights, trainable->weights, floats);
    vic_download(device, o.average, optimiser.average, floats);
    check_arrays(&o);

    /* A gradient with a NaN in it does no harm, and is cleared like any other. */
    gradients[7] = NAN;
    vic_upload(device, trainable->gradients, gradients, floats);
    vic_optimiser_step(&optimiser, STEPS, RATE);
    vic_download(device, fetched, trainable->weights, floats);
    assert_below(vic_peak(fetched, floats), 10);
    vic_download(device, fetched, trainable->gradients, floats);
    assert_true(vic_peak(fetched, floats) == 0);
}

static void a_long_history_keeps_its_means(void **state) {
    (void)state;
    vic_history history = {0};
    for (int step = 0; step < 4096; step++) {
        vic_history_add(&history, step == 100 ? NAN : (float)step, INFINITY);
        vic_history_add_validation(&history, step);
    }
    assert_near(vic_history_mean(&history, 1024, 2048), 1535.5, 1e-3);
    assert_near(vic_history_mean(&history, 0, 256), (255 * 128 - 100) / 255.0, 1e-3);
    assert_true(history.points.validation_loss[0] == 0);
    assert_true(history.points.validation_step[history.validation_count - 1] == 4096);
}

static void a_spike_is_no_divergence_but_a_run_of_them_is(void **state) {
    (void)state;
    vic_history history = {0};
    for (int step = 0; step < 100; step++) {
        vic_history_add(&history, step % 4 ? 1 : NAN, 50);
        assert_false(vic_history_has_diverged(&history));
    }
    for (int step = 0; step < 17; step++)
        vic_history_add(&history, 1000, 50);
    assert_true(vic_history_has_diverged(&history));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_follow_muon_and_adam),
        cmocka_unit_test(a_long_history_keeps_its_means),
        cmocka_unit_test(a_spike_is_no_divergence_but_a_run_of_them_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
