#include "mcmc/ensemble.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* On a smaller image, threads gain more by taking a chain each than by sharing one. */
#define LEAST_SHARED_PIXELS (512 * 512)

struct vic_ensemble {
    vic_ranks ranks;
    int chains, batch_count;
    int threads; /* that take batches side by side */
    bool owns_devices;
    vic_walkers batches[VIC_MAX_CHAINS];
};

static bool add_cpu_batches(vic_ensemble *e, const vic_posterior *posterior, vic_sampler sampler,
                            int first, int count) {
    int threads = omp_get_max_threads();
    bool side_by_side = threads <= count || posterior->pixels < LEAST_SHARED_PIXELS;
    e->threads = side_by_side ? VIC_CLAMP(count, 1, threads) : 1;
    e->owns_devices = true;
    if (e->threads > 1)
        omp_set_num_threads(1);
    bool made = true;
    for (int k = 0; made && k < VIC_MAX(count, 1); k++) {
        vic_device *cpu = vic_cpu_device_create();
        made = cpu && vic_walkers_init(&e->batches[e->batch_count++], cpu, posterior, sampler,
                                       first + k, VIC_MIN(count, 1));
    }
    omp_set_num_threads(threads);
    return made;
}

vic_ensemble *vic_ensemble_create(const vic_problem *problem, const vic_posterior *posterior,
                                  vic_sampler sampler, int chains) {
    VIC_AUTO_PTR(vic_ensemble) e = VIC_NEW(vic_ensemble, 1);
    if (!e)
        return NULL;
    *e = (vic_ensemble){.ranks = problem->ranks, .chains = chains, .threads = 1};
    int ranks = VIC_MAX(problem->ranks.count, 1), first = chains * problem->ranks.rank / ranks;
    int count = chains * (problem->ranks.rank + 1) / ranks - first;
    bool made = problem->device ? vic_walkers_init(&e->batches[e->batch_count++], problem->device,
                                                   posterior, sampler, first, count)
                                : add_cpu_batches(e, posterior, sampler, first, count);
    return made ? vic_steal(&e) : NULL;
}

void vic_ensemble_free(vic_ensemble *e) {
    for (int k = 0; e && e->owns_devices && k < e->batch_count; k++)
        vic_device_free(e->batches[k].device);
    free(e);
}

void vic_ensemble_load(const vic_ensemble *e, const vic_posterior *posterior) {
    for (int k = 0; k < e->batch_count; k++)
        vic_walkers_load(&e->batches[k], posterior);
}

vic_status vic_ensemble_move(const vic_ensemble *e, const vic_move *move, vic_error *error) {
    static void (*const movers[])(const vic_walkers *, const vic_move *) = {
        [VIC_SAMPLER_KINETIC] = vic_move_kinetic, [VIC_SAMPLER_PMALA] = vic_move_pmala,
        [VIC_SAMPLER_MYULA] = vic_move_myula,     [VIC_SAMPLER_SKROCK] = vic_move_skrock,
        [VIC_SAMPLER_GIBBS] = vic_move_gibbs,
    };
    if (!e->batches[0].count)
        return VIC_OK;
#pragma omp parallel for schedule(static) num_threads(e->threads) if (e->threads > 1)
    for (int k = 0; k < e->batch_count; k++) {
        movers[move->sampler](&e->batches[k], move);
        vic_walkers_differentiate(&e->batches[k]);
        vic_walkers_sum_potential(&e->batches[k]);
    }
    return e->batches[0].device->finish(e->batches[0].device, error);
}

static vic_view view_of(const vic_walkers *w, vic_chain_array array) {
    const vic_view views[] = {w->d, w->momentum, w->gradient, w->c};
    return views[array];
}

static size_t floats_in(const vic_walkers *w, vic_chain_array array) {
    return array == VIC_COEFFICIENTS ? w->coefficients : w->pixels;
}

void vic_ensemble_get(const vic_ensemble *e, vic_chain_array array, float *values) {
    size_t each = floats_in(e->batches, array);
    /* Each value comes from one rank and the others add zeros, so the sum is exact. */
    if (e->ranks.count > 1)
        memset(values, 0, e->chains * each * sizeof *values);
    for (const vic_walkers *w = e->batches; w < e->batches + e->batch_count && w->count; w++)
        vic_download(w->device, values + w->first * each, view_of(w, array), w->count * each);
    vic_sum_over_ranks(e->ranks, values, e->chains * each);
}

double vic_ensemble_acceptance(const vic_ensemble *e) {
    float verdicts[VIC_MAX_CHAINS][2] = {{0}};
    for (const vic_walkers *w = e->batches; w < e->batches + e->batch_count && w->count; w++)
        vic_download(w->device, verdicts[w->first], w->verdict, 2 * (size_t)w->count);
    vic_sum_over_ranks(e->ranks, verdicts[0], 2 * (size_t)e->chains);
    double sum = 0;
    for (int chain = 0; chain < e->chains; chain++)
        sum += verdicts[chain][1];
    return sum;
}

void vic_ensemble_potentials(const vic_ensemble *e, double *potentials) {
    memset(potentials, 0, e->chains * sizeof *potentials);
    for (const vic_walkers *w = e->batches; w < e->batches + e->batch_count; w++)
        for (int item = 0; item < w->count; item++)
            potentials[w->first + item] = vic_walkers_register(w, item, VIC_MISFIT_REGISTER) +
                                          vic_walkers_register(w, item, VIC_PENALTY_REGISTER);
    vic_sum_doubles_over_ranks(e->ranks, potentials, e->chains);
}

void vic_ensemble_set(const vic_ensemble *e, vic_chain_array array, const float *values) {
    size_t each = floats_in(e->batches, array);
    for (const vic_walkers *w = e->batches; w < e->batches + e->batch_count && w->count; w++)
        vic_upload(w->device, view_of(w, array), values + w->first * each, w->count * each);
}

const vic_walkers *vic_ensemble_walkers(const vic_ensemble *e) {
    return e->batches;
}
