#include "mcmc/checkpoint.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "net/safetensors.h"

#define FORMAT_KEY "viclean_mcmc_checkpoint"
#define FORMAT_VERSION "1"
#define RUN_KEY "run"

uint32_t vic_run_fingerprint(const vic_mcmc_settings *s, const vic_problem *problem) {
    size_t pixels = vic_pixel_count(problem->geometry);
    const double numbers[] = {s->sampler,
                              s->prior,
                              s->dictionary.bases,
                              s->dictionary.levels,
                              s->pooling,
                              s->weight,
                              s->positive && !problem->is_signed,
                              s->chains,
                              (double)s->seed,
                              (double)s->burn_in,
                              s->sample_count,
                              problem->geometry.nx,
                              problem->noise,
                              problem->noise_is_known,
                              problem->plane};
    uLong sum = crc32_z(0, (const Bytef *)numbers, sizeof numbers);
    sum = crc32_z(sum, (const Bytef *)problem->psf, 4 * pixels * sizeof(float));
    sum = crc32_z(sum, (const Bytef *)problem->model, pixels * sizeof(float));
    sum = crc32_z(sum, (const Bytef *)problem->residual, pixels * sizeof(float));
    return (uint32_t)(problem->mask ? crc32_z(sum, problem->mask, pixels) : sum);
}

#define RUN_TEXT(fingerprint) run_text(fingerprint, (char[16]){0})
static const char *run_text(uint32_t fingerprint, char text[16]) {
    snprintf(text, 16, "%08x", fingerprint);
    return text;
}

static vic_status write_file(const vic_run *run, const char *path, uint32_t fingerprint,
                             vic_error *error) {
    vic_named_array arrays[VIC_MOST_RUN_ARRAYS];
    for (int k = 0; k < run->array_count; k++)
        arrays[k] = (vic_named_array){
            run->arrays[k].name, {1, run->arrays[k].count}, run->arrays[k].values, false};
    const vic_metadata metadata[] = {{FORMAT_KEY, FORMAT_VERSION},
                                     {RUN_KEY, RUN_TEXT(fingerprint)}};
    char partial[PATH_MAX + 16];
    snprintf(partial, sizeof partial, "%s.partial", path);
    int claim = vic_claim_file(partial);
    if (claim < 0 && errno == EWOULDBLOCK) /* another run of this name is saving its own */
        return VIC_OK;
    vic_status status = vic_safetensors_write(partial, arrays, run->array_count, metadata,
                                              VIC_COUNT(metadata), error);
    if (status == VIC_OK && rename(partial, path) != 0)
        status = VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    if (status != VIC_OK)
        unlink(partial);
    if (claim >= 0)
        close(claim);
    return status;
}

vic_status vic_save_run(const vic_run *run, const char *path, uint32_t fingerprint,
                        vic_error *error) {
    vic_ensemble_get(run->ensemble, VIC_DEVIATIONS, run->deviations);
    vic_ensemble_get(run->ensemble, VIC_MOMENTA, run->momenta);
    vic_ranks ranks = run->problem->ranks;
    vic_status status = ranks.rank ? VIC_OK : write_file(run, path, fingerprint, error);
    if (vic_any_rank(ranks, status != VIC_OK) && status == VIC_OK)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s", path);
    return status;
}

static bool has_entry(const vic_safetensors *file, const char *key, const char *value) {
    const char *found = vic_safetensors_metadata(file, key);
    return found && strcmp(found, value) == 0;
}

static vic_status read_file(const vic_run *run, const char *path, uint32_t fingerprint,
                            vic_error *error) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    VIC_TRY(vic_safetensors_open(path, &file, error));
    if (!has_entry(file, FORMAT_KEY, FORMAT_VERSION))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is not in format " FORMAT_VERSION " of mcmc's checkpoints", path);
    if (!has_entry(file, RUN_KEY, RUN_TEXT(fingerprint)))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is for other data or settings", path);
    VIC_TRY(vic_safetensors_verify(file, error));
    for (const vic_run_array *a = run->arrays; a < run->arrays + run->array_count; a++)
        VIC_TRY(vic_safetensors_read(file, a->name, 1, a->count, a->values, error));
    return VIC_OK;
}

bool vic_is_other_checkpoint(const char *path) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    return vic_safetensors_open(path, &file, &(vic_error){0}) == VIC_OK &&
           !vic_safetensors_metadata(file, FORMAT_KEY);
}

bool vic_resume_run(vic_run *run, const char *path, uint32_t fingerprint) {
    vic_ranks ranks = run->problem->ranks;
    vic_error error;
    bool exists = !ranks.rank && access(path, F_OK) == 0;
    bool was_read = exists && read_file(run, path, fingerprint, &error) == VIC_OK;
    if (exists && !was_read)
        vic_note(run->problem->progress, "%s, so the chains start afresh", error.message);
    was_read = vic_any_rank(ranks, was_read);
    for (const vic_run_array *a = run->arrays; a < run->arrays + run->array_count; a++)
        if (was_read)
            vic_sum_over_ranks(ranks, a->values, a->count);
        else if (exists)
            memset(a->values, 0, a->count * sizeof *a->values);
    if (was_read) {
        vic_ensemble_load(run->ensemble, &run->posterior);
        vic_ensemble_set(run->ensemble, VIC_DEVIATIONS, run->deviations);
        vic_ensemble_set(run->ensemble, VIC_MOMENTA, run->momenta);
    }
    return was_read;
}
