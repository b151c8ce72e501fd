/* The tokens, the examples and Algorithm 1. */
#include <complex.h>
#include <string.h>

#include "base/statistics.h"
#include "measure/coverage.h"
#include "paper/examples.h"
#include "tests/support/simulated.h"
#include "tests/support/testing.h"
#include "train/paper.h"

enum {
    SIDE = 16,
    PIXELS = SIDE * SIDE,
    PAPER_TOKENS = 1660 / 20,
};

static const vic_problems_settings made_up = {SIDE, .seed = 3, .made_up_share = 1};

typedef struct {
    double angle, u, v;
    double complex value;
} point;

/* Without sorting: a point's group follows from how many have a smaller angle. */
static void pool_by_hand(const point *points, int count, double rms, vic_paper_token *tokens) {
    for (const point *p = points; p < points + count; p++) {
        int rank = 0;
        for (int k = 0; k < count; k++)
            rank += points[k].angle < p->angle;
        float *feature = tokens[rank / 20];
        *feature++ += p->u / 20;
        *feature++ += p->v / 20;
        for (int octave = 1; octave <= 16; octave *= 2) {
            *feature++ += sin(octave * M_PI * p->u) / 20;
            *feature++ += sin(octave * M_PI * p->v) / 20;
            *feature++ += cos(octave * M_PI * p->u) / 20;
            *feature++ += cos(octave * M_PI * p->v) / 20;
        }
        *feature++ += creal(p->value) / rms / 20;
        *feature += cimag(p->value) / rms / 20;
    }
}

static void the_papers_points_make_83_tokens(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe(simulation_of("eht-paper", "double"));
    double scale = data->bands->per_metre[0] / vic_measure_coverage(data).longest;
    point points[1660] = {0};
    assert_int_equal(2 * data->sample_count, VIC_COUNT(points));
    for (size_t k = 0; k < data->sample_count; k++) {
        double u = data->rows[k].uvw[0] * scale, v = data->rows[k].uvw[1] * scale;
        double complex value = data->value[k].re + I * data->value[k].im;
        points[2 * k] = (point){atan2(v, u), u, v, value};
        points[2 * k + 1] = (point){atan2(-v, -u), -u, -v, conj(value)};
    }
    vic_paper_token expected[PAPER_TOKENS] = {0}, tokens[PAPER_TOKENS];
    pool_by_hand(points, 1660, M_SQRT2 * vic_rms((float *)data->value, 1660), expected);

    VIC_AUTO_PTR(vic_tokeniser) tokeniser = NULL;
    assert_ok(vic_tokeniser_create(data, &tokeniser, &error));
    assert_int_equal(tokeniser->token_count, PAPER_TOKENS);
    vic_make_paper_tokens(tokeniser, tokeniser->samples->value, tokens);
    assert_below(relative_error((float *)tokens, (float *)expected, sizeof tokens / sizeof(float)),
                 1e-5);
}

static void check_example_against_simulation(vic_simulation_settings simulation) {
    VIC_AUTO_PTR(vic_visibilities) coverage = observe(simulation);
    vic_problems_settings settings = made_up;
    settings.visibilities = coverage;
    VIC_AUTO_PTR(vic_examples) examples = NULL;
    assert_ok(vic_examples_create(&settings, &examples, &error));
    float sky[PIXELS], dirty[PIXELS], imaged[PIXELS];
    vic_paper_token tokens[VIC_ATTENDED_TOKENS], observed[VIC_ATTENDED_TOKENS];
    assert_ok(
        vic_draw_examples(examples, 1, 5, 1, (vic_example_batch){sky, dirty, tokens}, &error));
    for (int i = 0; i < PIXELS; i++) {
        assert_between(sky[i], -1, 1);
        sky[i] = 0.01f * (sky[i] + 1);
    }
    assert_near(vic_peak(sky, PIXELS), 0.02, 1e-8);

    simulation.sky_name = NULL;
    simulation.sky_image = sky;
    simulation.geometry = vic_examples_geometry(examples);
    simulation.noise = 0;
    VIC_AUTO_PTR(vic_visibilities) data = observe(simulation);
    VIC_AUTO_PTR(vic_tokeniser) tokeniser = NULL;
    assert_ok(vic_tokeniser_create(data, &tokeniser, &error));
    vic_make_paper_tokens(tokeniser, tokeniser->samples->value, observed);
    assert_ok(vic_unweighted_image(data, simulation.geometry, false, imaged, &error));
    assert_below(relative_error(imaged, dirty, PIXELS), 1e-3);
    assert_below(relative_error((float *)observed, (float *)tokens,
                                (size_t)tokeniser->token_count * VIC_PAPER_TOKEN_FEATURES),
                 1e-3);
}

static void an_example_is_what_imaging_its_sky_would_show(void **state) {
    (void)state;
    check_example_against_simulation(simulation_of("eht-paper", "empty"));
    vic_simulation_settings thinned = simulation_of("vlba", "empty");
    thinned.integration = 1200;
    check_example_against_simulation(thinned);
}

typedef struct {
    vic_device *device;
    vic_trainable trainable;
    vic_objective *objective;
    float losses[8];
} learner;

static void learner_clear(learner *l) {
    vic_objective_free(l->objective);
    vic_device_free(l->device);
}

/* Takes one step's gradient. With `jitter`, the layers that start at zero do not. */
static void descend(learner *l, vic_net_design design, float jitter, vic_batch_share share) {
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    design.recipe = VIC_RECIPE_PAPER;
    design.width = VIC_PAPER_LEAST_WIDTH;
    assert_ok(vic_net_weights_create(&design, 1, &weights, &error));
    for (size_t i = 0; i < weights->parameters.floats; i++)
        weights->values[i] += jitter * (float)((int)(i * 7919 % 101) - 50) / 50;
    *l = (learner){.device = vic_cpu_device_create()};
    assert_ok(vic_trainable_init(&l->trainable, l->device, weights, &error));
    assert_ok(
        vic_paper_objective_create(&l->trainable, made_up, made_up, share, &l->objective, &error));
    vic_view losses = vic_make_view(l->device, share.count, 1);
    assert_ok(l->objective->feed(l->objective, 9, &error));
    assert_int_equal(l->objective->descend(l->objective, 9, losses), share.count);
    vic_download(l->device, l->losses, losses, share.count);
}

static void estimating_no_noise_gives_a_loss_of_1(void **state) {
    (void)state;
    __attribute__((cleanup(learner_clear))) learner l;
    vic_net_design neither = {.no_dirty_image = true, .no_visibilities = true};
    descend(&l, neither, 0, (vic_batch_share){1, 0, 8, 8});
    assert_near(vic_sum(l.losses, 8) / 8, 1, 0.1);
    vic_validation first, second;
    assert_ok(l.objective->validate(l.objective, &first, &error));
    assert_ok(l.objective->validate(l.objective, &second, &error));
    assert_near(first.loss, 1, 0.05);
    assert_near(second.loss, first.loss, 0);
}

static double loss_after_moving(learner *l, float distance) {
    vic_trainable *t = &l->trainable;
    vic_view losses = vic_make_view(l->device, 2, 1);
    VIC_MAP(l->device, 1, t->parameters.floats, NULL, combine,
            {t->weights, t->weights, t->gradients}, .constants = {1, distance});
    vic_trainable_refresh(t);
    l->objective->descend(l->objective, 9, losses);
    vic_download(l->device, l->losses, losses, 2);
    return vic_sum(l->losses, 2) / 2;
}

static void ranks_share_a_batch_and_descend_its_mean_loss(void **state) {
    (void)state;
    __attribute__((cleanup(learner_clear))) learner whole, half;
    descend(&whole, (vic_net_design){0}, 0.02f, (vic_batch_share){1, 0, 4, 4});
    descend(&half, (vic_net_design){0}, 0.02f, (vic_batch_share){1, 2, 2, 4});
    assert_memory_equal(whole.losses + 2, half.losses, 2 * sizeof(float));

    size_t floats = half.trainable.parameters.floats;
    VIC_AUTO float *gradient = VIC_NEW(float, floats);
    vic_download(half.device, gradient, half.trainable.gradients, floats);
    double slope = pow(vic_rms(gradient, floats), 2) * (double)floats;
    double before = vic_sum(half.losses, 2) / 2, distance = 1e-3 / slope;
    assert_near(before - loss_after_moving(&half, (float)-distance), 1e-3, 5e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_papers_points_make_83_tokens),
        cmocka_unit_test(an_example_is_what_imaging_its_sky_would_show),
        cmocka_unit_test(estimating_no_noise_gives_a_loss_of_1),
        cmocka_unit_test(ranks_share_a_batch_and_descend_its_mean_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
