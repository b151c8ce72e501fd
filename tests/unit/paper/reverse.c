/* The schedule, and Algorithm 2 with the exact estimator for a Gaussian. */
#include "paper/reverse.h"

#include "base/statistics.h"
#include "tests/support/testing.h"

#define MEAN 0.25
#define DEVIATION 0.15

enum {
    PIXELS = 1500,
    SAMPLES = 3,
};

/* The values are those of guided diffusion's betas_for_alpha_bar and GaussianDiffusion. */
static void the_schedule_is_the_cosine_one(void **state) {
    (void)state;
    assert_near(vic_signal_power(0), 1, 0);
    assert_near(1 - vic_signal_power(1), 4.128422e-5, 1e-10);
    assert_near(vic_signal_power(500), 0.4938436, 1e-7);
    assert_near(vic_signal_power(1000), 2.428767e-9, 1e-14);
    assert_near(vic_signal_power(1000) / vic_signal_power(999), 0.001, 1e-12);
    assert_near(pow(vic_timestep_at(2, 1, 0).level.sigma, 2), 2.178950e-5, 1e-10);
    assert_near(vic_timestep_at(1, 0, 0).level.sigma, 0, 0);
    for (int k = 0; k <= VIC_PAPER_TIMESTEPS; k++)
        assert_int_equal(vic_respaced_time(k, VIC_PAPER_TIMESTEPS), k);
    assert_int_equal(vic_respaced_time(1, 10), 1);
    assert_int_equal(vic_respaced_time(2, 10), 112);
    assert_int_equal(vic_respaced_time(10, 10), 1000);
}

static void a_step_is_the_papers_equation_12(void **state) {
    (void)state;
    for (int t = 1; t < VIC_PAPER_TIMESTEPS; t += 111) {
        vic_paper_level l = vic_timestep_at(t, t - 1, 0).level;
        double alpha = sqrt(vic_signal_power(t) / vic_signal_power(t - 1)), x = 0.7, noise = -0.4;
        double clean = (x - l.spread * noise) / l.signal;
        assert_near(l.from_noisy * x + l.from_clean * clean,
                    (x - (1 - alpha * alpha) / l.spread * noise) / alpha, 1e-6);
    }
}

/* E[noise | x_t] when each pixel of x_0 is Gaussian. The CPU's steps may use the host. */
static void estimate_exactly(const void *context, int batch) {
    const vic_reverse_process *p = context;
    vic_timestep step;
    float x[SAMPLES * PIXELS];
    vic_download(p->device, (float *)&step, p->timestep, VIC_TIMESTEP_FLOATS);
    vic_download(p->device, x, p->x, (size_t)batch * PIXELS);
    double signal = step.level.signal, spread = step.level.spread;
    double gain = spread / (pow(signal * DEVIATION, 2) + spread * spread);
    for (int i = 0; i < batch * PIXELS; i++)
        x[i] = (float)(gain * (x[i] - signal * MEAN));
    vic_upload(p->device, p->estimate, x, (size_t)batch * PIXELS);
}

static float *sample(int steps, int batch, const uint8_t *mask, uint64_t seed) {
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    vic_reverse_process process;
    assert_ok(vic_reverse_process_init(&process, device, PIXELS, batch, mask, &error));
    process.estimate_noise = estimate_exactly;
    process.context = &process;
    process.estimate = vic_make_view(device, batch, PIXELS);
    float *samples = VIC_NEW(float, SAMPLES * PIXELS);
    assert_ok(vic_run_reverse_process(&process, steps, seed, SAMPLES, samples, NULL, &error));
    return samples;
}

static void assert_moments(int steps, double least_deviation, double most_deviation) {
    VIC_AUTO float *samples = sample(steps, SAMPLES, NULL, 1);
    double mean = vic_sum(samples, SAMPLES * PIXELS) / (SAMPLES * PIXELS);
    double deviation = sqrt(pow(vic_rms(samples, SAMPLES * PIXELS), 2) - mean * mean);
    assert_near(mean, MEAN, 0.008);
    assert_between(deviation / DEVIATION, least_deviation, most_deviation);
}

static void samples_have_the_gaussians_distribution(void **state) {
    (void)state;
    assert_moments(VIC_PAPER_TIMESTEPS, 0.96, 1.03);
    /* Each step leaves out the variance of x_0 given x_t, so that fewer give too little spread. */
    assert_moments(100, 0.89, 0.98);
}

static void a_sample_depends_on_its_seed_and_number_and_keeps_to_the_mask(void **state) {
    (void)state;
    uint8_t mask[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        mask[i] = i % 3;
    VIC_AUTO float *together = sample(10, SAMPLES, mask, 1);
    VIC_AUTO float *apart = sample(10, 2, mask, 1);
    VIC_AUTO float *reseeded = sample(10, 2, mask, 2);
    assert_memory_equal(together, apart, sizeof(float[SAMPLES * PIXELS]));
    for (int i = 0; i < PIXELS; i++) {
        assert_int_equal(together[i] == -1, !mask[i]);
        assert_int_equal(together[i] == together[PIXELS + i], !mask[i]);
        assert_int_equal(together[i] == reseeded[i], !mask[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_schedule_is_the_cosine_one),
        cmocka_unit_test(a_step_is_the_papers_equation_12),
        cmocka_unit_test(samples_have_the_gaussians_distribution),
        cmocka_unit_test(a_sample_depends_on_its_seed_and_number_and_keeps_to_the_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
