/* The statistics that are kept in bounded memory. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "mcmc/histogram.h"
#include "mcmc/moments.h"
#include "mcmc/thinned.h"

enum {
    CHAINS = 4,
    COUNT = 200,
};

/* Chains of unit variance whose draws have this correlation with the last. The last chain is
   `offset` too high, and all rise by `trend` over their length. */
static vic_moments correlated_chains(long draws, float correlation, float offset, float trend) {
    vic_moments m = {CHAINS, COUNT, VIC_NEW_ZEROED(float, vic_moments_floats(CHAINS, COUNT))};
    for (int chain = 0; chain < CHAINS; chain++) {
        VIC_AUTO float *noise = random_floats(COUNT * (draws + 1), chain);
        for (long draw = 0; draw < draws; draw++) {
            float values[COUNT];
            for (int i = 0; i < COUNT; i++) {
                noise[i] = correlation * noise[i] +
                           sqrtf(1 - correlation * correlation) * noise[(draw + 1) * COUNT + i];
                values[i] = noise[i] + (chain == CHAINS - 1 ? offset : 0) +
                            trend * (float)draw / (float)draws;
            }
            vic_moments_add(&m, chain, draw, values);
        }
    }
    return m;
}

/* Over the quantities. Frees the sums. */
static vic_marginal average_of(vic_moments m, long draws) {
    vic_marginal average = {0};
    for (int i = 0; i < COUNT; i++) {
        vic_marginal one = vic_moments_of(&m, draws, i);
        average = (vic_marginal){average.mean + one.mean / COUNT, average.sd + one.sd / COUNT,
                                 average.rhat + one.rhat / COUNT, average.ess + one.ess / COUNT};
    }
    free(m.sums);
    return average;
}

static void moments_count_every_draw_once(void **state) {
    (void)state;
    VIC_AUTO float *sums = VIC_NEW_ZEROED(float, vic_moments_floats(2, 1));
    vic_moments m = {2, 1, sums};
    for (long draws = 1; draws <= 300; draws++) {
        for (int chain = 0; chain < 2; chain++)
            vic_moments_add(&m, chain, draws - 1, &(float){(float)(2 * draws - chain)});
        if (draws < VIC_LEAST_DRAWS)
            continue;
        double n = 2.0 * (double)draws; /* the values are 1 to n */
        assert_near(vic_moments_of(&m, draws, 0).mean, (n + 1) / 2, 1e-9);
        assert_near(vic_moments_of(&m, draws, 0).sd, sqrt(n * (n + 1) / 12), 1e-4);
    }
}

static void correlation_lowers_the_effective_size(void **state) {
    (void)state;
    vic_marginal found = average_of(correlated_chains(2048, 0.8f, 0, 0), 2048);
    assert_near(found.ess / (CHAINS * 2048 * (1 - 0.8) / (1 + 0.8)), 1.05, 0.06);
    assert_near(found.sd, 1, 0.01);
    assert_between(found.rhat, 1, 1.006);
}

static void rhat_sees_a_stray_chain_and_a_shared_trend(void **state) {
    (void)state;
    /* Two of the eight halves are 1 higher; then four are, and each has a variance of 1 + 1/12. */
    assert_near(average_of(correlated_chains(320, 0, 1, 0), 320).rhat, sqrt(1 + 1.5 / 7), 0.005);
    assert_near(average_of(correlated_chains(320, 0, 0, 2), 320).rhat,
                sqrt(1 + 2.0 / 7 / (1 + 1 / 12.0)), 0.005);
}

static void quantiles_survive_a_wall_and_a_wrong_spread(void **state) {
    (void)state;
    enum {
        DRAWS = 10000
    };
    const float spreads[] = {0.2f, 1, 5};
    float counts[3 * VIC_BINS] = {0};
    vic_histograms h = {3, spreads, counts};
    for (int k = 0; k < DRAWS; k++) {
        float exponential = -logf(((float)k + 0.5f) / DRAWS) - 1;
        vic_histograms_add(&h, (float[]){exponential, exponential, exponential}, 0, 3);
    }
    const double fractions[] = {0.005, 0.05, 0.5, 0.95, 0.995};
    for (int i = 0; i < 3; i++)
        for (size_t k = 0; k < VIC_COUNT(fractions); k++) {
            double expected = -log(1 - fractions[k]);
            assert_near(vic_histogram_quantile(&h, i, fractions[k], -1) + 1, expected,
                        0.01 + 0.07 * expected);
        }
}

static void thinned_draws_are_evenly_spaced(void **state) {
    (void)state;
    float kept[2 * 6];
    vic_thinned t = {6, 1, kept};
    for (long draws = 1; draws < 200; draws++) {
        vic_thinned_add(&t, 1, draws - 1, &(float){(float)draws});
        int length = vic_thinned_length(&t, draws);
        assert_in_range(length, VIC_MIN(draws, 3), 6);
        for (int k = 0; k < length; k++)
            assert_int_equal(*vic_thinned_draw(&t, 1, k), (k + 1) * vic_thinned_spacing(&t, draws));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments_count_every_draw_once),
        cmocka_unit_test(correlation_lowers_the_effective_size),
        cmocka_unit_test(rhat_sees_a_stray_chain_and_a_shared_trend),
        cmocka_unit_test(quantiles_survive_a_wall_and_a_wrong_spread),
        cmocka_unit_test(thinned_draws_are_evenly_spaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
