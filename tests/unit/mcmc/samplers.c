/* Each sampler against posteriors whose answers are known. */
#include <omp.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "tests/support/backends.h"
#include "tests/unit/mcmc/trial.h"

/* What each may make of a standard deviation, on average. The steps of MYULA and SK-ROCK widen and
   narrow the best-measured modes. */
static const struct {
    double least, most;
} widths[] = {
    [VIC_SAMPLER_KINETIC] = {0.98, 1.03}, [VIC_SAMPLER_PMALA] = {0.98, 1.02},
    [VIC_SAMPLER_MYULA] = {0.98, 1.04},   [VIC_SAMPLER_SKROCK] = {0.95, 1.02},
    [VIC_SAMPLER_GIBBS] = {0.98, 1.02},
};

static void run_to_convergence(trial *t) {
    t->problem.device = shared_gpu();
    assert_ok(trial_run(t, &error));
    assert_false(t->outcome.unconverged);
}

static void check_moments(const trial *t, const double *mean, const double *sd) {
    const float *std = trial_map(t, "std");
    double squares = 0, width = 0, count = 0;
    for (int i = 0; i < PIXELS; i++)
        if (sd[i] > 0) {
            squares += pow((t->mean[i] - mean[i]) / sd[i], 2);
            width += std[i] / sd[i];
            count++;
        } else {
            assert_true(t->mean[i] == 0 && std[i] == 0 && trial_map(t, "upper")[i] == 0);
        }
    vic_sampler sampler = t->settings.sampler;
    assert_below(sqrt(squares / count), 0.08);
    assert_between(width / count, widths[sampler].least, widths[sampler].most);
}

/* Gauss and Jordan's, for a positive matrix. */
static void invert(double a[PIXELS][PIXELS]) {
    for (int k = 0; k < PIXELS; k++) {
        double pivot = a[k][k];
        a[k][k] = 1;
        for (int j = 0; j < PIXELS; j++)
            a[k][j] /= pivot;
        for (int i = 0; i < PIXELS; i++) {
            double factor = i == k ? 0 : a[i][k];
            a[i][k] -= factor;
            for (int j = 0; j < PIXELS; j++)
                a[i][j] -= factor * a[k][j];
        }
    }
}

static void check_gaussian(vic_sampler sampler) {
    const double weight = 0.5;
    VIC_AUTO_PTR(trial) t = trial_create(1, sampler, weight);
    VIC_AUTO float *sky = random_floats(PIXELS, 1);
    vic_multiply(sky, PIXELS, 10);
    trial_observe(t, sky, 2);
    uint8_t mask[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        mask[i] = i % NX < NX - 2;
    t->problem.mask = mask;
    t->settings.prior = VIC_PRIOR_GAUSSIAN;
    run_to_convergence(t);

    static double covariance[PIXELS][PIXELS];
    for (int i = 0; i < PIXELS; i++)
        for (int j = 0; j < PIXELS; j++)
            covariance[i][j] =
                mask[i] * mask[j] * trial_coupling(t, i, j) + (i == j) * weight * weight;
    invert(covariance);
    double mean[PIXELS] = {0}, sd[PIXELS], least_potential = 0, interval = 0;
    for (int i = 0; i < PIXELS; i++) {
        for (int j = 0; j < PIXELS; j++)
            mean[i] += mask[i] * covariance[i][j] * t->dirty[j];
        sd[i] = mask[i] * sqrt(covariance[i][i]);
        least_potential -= mean[i] * t->dirty[i] / 2;
        interval += trial_map(t, "upper")[i] - trial_map(t, "lower")[i];
    }
    check_moments(t, mean, sd);
    assert_near(interval / vic_sum(trial_map(t, "std"), PIXELS), 2 * 1.645, 0.04);
    /* 2 (U - its least) is chi-squared with 80 degrees of freedom. */
    double threshold = vic_find_figure(&t->findings, "hpd_threshold")->value;
    assert_near(2 * (threshold - least_potential), 96.58, sampler == VIC_SAMPLER_SKROCK ? 16 : 5);
}

static void samplers_match_a_correlated_gaussian(void **state) {
    (void)state;
    for (size_t sampler = 0; sampler < VIC_COUNT(widths); sampler++)
        check_gaussian(sampler);
}

/* Of exp(-(x - datum)^2 / 2 - weight |x|), by the midpoint rule. */
static void integrate_laplace(double datum, double weight, bool positive, double *mean,
                              double *sd) {
    double mass = 0, first = 0, second = 0;
    for (int k = positive ? 0 : -400; k < 400; k++) {
        double x = 0.04 * (k + 0.5), density = exp(-pow(x - datum, 2) / 2 - weight * fabs(x));
        mass += density;
        first += density * x;
        second += density * x * x;
    }
    *mean = first / mass;
    *sd = sqrt(second / mass - *mean * *mean);
}

static void check_laplace(vic_sampler sampler, double weight, bool positive) {
    VIC_AUTO_PTR(trial) t = trial_create(0, sampler, weight);
    t->settings.dictionary.bases = VIC_DIRAC;
    t->settings.positive = positive;
    double mean[PIXELS], sd[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        t->dirty[i] = 0.1f * (float)i - 3;
        integrate_laplace(t->dirty[i], weight, positive, &mean[i], &sd[i]);
    }
    run_to_convergence(t);
    check_moments(t, mean, sd);
    for (int i = 0; i < PIXELS; i++) {
        assert_near(t->residual[i], t->dirty[i] - t->mean[i], 1e-4);
        assert_true(!positive || trial_map(t, "lower")[i] >= 0);
    }
}

static void samplers_match_a_separable_laplace(void **state) {
    (void)state;
    for (size_t sampler = 0; sampler < VIC_COUNT(widths); sampler++)
        check_laplace(sampler, 2, false);
}

static void samplers_match_it_against_a_wall(void **state) {
    (void)state;
    for (int sampler = 0; sampler < VIC_SAMPLER_GIBBS; sampler++)
        check_laplace(sampler, 0.2, true);
}

static void draw_from_prior(const trial *t, uint32_t seed, float *sky) {
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    for (int i = 0; i < PIXELS; i++) {
        vic_random_key key = {seed, 0, 0};
        sky[i] = (float)(log(vic_random_uniform(key, i) / vic_random_uniform(key, PIXELS + i)) /
                         t->settings.weight);
    }
    vic_view c = vic_make_view(cpu, 1, PIXELS), image = vic_make_view(cpu, 1, PIXELS);
    vic_upload(cpu, c, sky, PIXELS);
    cpu->synthesise(cpu, 1, cpu->make_wavelets(cpu, NX, NY, t->settings.dictionary), c, image);
    vic_download(cpu, sky, image, PIXELS);
}

/* Simulation-based calibration: a sky from the prior has any rank among its samples equally. */
static void a_sky_from_the_prior_ranks_evenly_among_its_samples(void **state) {
    (void)state;
    enum {
        SKIES = 10,
        RANKS = 10,
    };
    for (size_t sampler = 0; sampler < VIC_COUNT(widths); sampler++) {
        double shares[RANKS] = {0};
        for (int k = 0; k < SKIES; k++) {
            VIC_AUTO_PTR(trial) t = trial_create(1, sampler, 1);
            float sky[PIXELS];
            draw_from_prior(t, 100 + k, sky);
            trial_observe(t, sky, 200 + k);
            t->settings.seed = k;
            t->settings.chains = 2;
            t->settings.sample_count = RANKS - 1;
            t->settings.most_iterations = 1; /* the fewest that give a verdict */
            t->problem.device = shared_gpu();
            assert_ok(trial_run(t, &error));
            for (int i = 0; i < PIXELS; i++) {
                int rank = 0;
                for (int j = 0; j < RANKS - 1; j++)
                    rank += trial_map(t, "samples")[j * PIXELS + i] < sky[i];
                shares[rank] += 1.0 / (SKIES * PIXELS);
            }
        }
        for (int rank = 0; rank < RANKS; rank++)
            assert_near(shares[rank], 1.0 / RANKS, 0.033);
    }
}

static void the_learnt_weight_is_the_priors(void **state) {
    (void)state;
    double learnt = 0, known = 0;
    for (int k = 0; k < 4; k++) {
        VIC_AUTO_PTR(trial) t = trial_create(1, VIC_SAMPLER_KINETIC, 0.2);
        float sky[PIXELS];
        draw_from_prior(t, 300 + k, sky);
        trial_observe(t, sky, 400 + k);
        run_to_convergence(t);
        known += vic_rms(trial_map(t, "std"), PIXELS);
        t->settings.weight = 0;
        t->settings.pooling = VIC_POOL_ALL;
        run_to_convergence(t);
        learnt += vic_rms(trial_map(t, "std"), PIXELS);
    }
    assert_near(learnt / known, 1, 0.08);
}

static void the_quick_noise_is_normal(void **state) {
    (void)state;
    enum {
        QUARTER = 1 << 16,
        COUNT = 4 * QUARTER,
    };
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    VIC_AUTO float *z = VIC_NEW(float, COUNT);
    vic_view view = vic_make_view(device, 1, COUNT);
    VIC_MAP(device, 1, QUARTER, NULL, mcmc_normals, {view}, .key = {5, 0, 0});
    vic_download(device, z, view, COUNT);
    for (int lag = 0; lag < 3; lag++) {
        double product = 0;
        for (int i = 0; i < COUNT; i++)
            product += z[i] * z[(i + lag * QUARTER) % COUNT] / COUNT;
        assert_near(product, lag == 0, 0.009);
    }
    for (int sigmas = -3; sigmas <= 3; sigmas++)
        assert_near(vic_quantile(z, COUNT, erfc(-sigmas / M_SQRT2) / 2), sigmas,
                    0.008 + 0.004 * sigmas * sigmas);
}

int main(void) {
    omp_set_num_threads(1); /* the problems are too small to share */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samplers_match_a_correlated_gaussian),
        cmocka_unit_test(samplers_match_a_separable_laplace),
        cmocka_unit_test(samplers_match_it_against_a_wall),
        cmocka_unit_test(a_sky_from_the_prior_ranks_evenly_among_its_samples),
        cmocka_unit_test(the_learnt_weight_is_the_priors),
        cmocka_unit_test(the_quick_noise_is_normal),
    };
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
