/* viclean train: from skies and a uv coverage to a network. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "plugin/commands/train_data.h"
#include "plugin/commands/train_files.h"
#include "plugin/commands/train_settings.h"
#include "plugin/mpi/join.h"
#include "plugin/parameters/wording.h"
#include "plugin/run/device.h"
#include "plugin/run/run.h"

enum {
    CPU_BATCH = 8,
    GPU_BATCH = 64,
};

/* Roughly, for one image of a batch, on one core and on a GPU. */
#define CPU_SECONDS 0.05
#define GPU_SECONDS 1.1e-4

static vic_status open_checkpoint(const vic_arguments *arguments, vic_training_files *files,
                                  int ranks, vic_training_record *record,
                                  vic_safetensors **checkpoint, vic_error *error) {
    const char *path = files->paths[VIC_CHECKPOINT_FILE];
    if (access(path, F_OK) != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "there is no %s to resume: leave out --resume to begin", path);
    VIC_TRY(vic_checkpoint_open(path, checkpoint, record, error));
    files->saved_step = record->history.steps;
    return vic_settle_resumed_training(arguments, ranks, &record->settings, error);
}

/* What the settings leave open is chosen to suit the device. */
static vic_status open_device(const vic_arguments *arguments, const vic_progress *progress,
                              vic_ranks ranks, vic_training_settings *settings, vic_device **device,
                              vic_error *error) {
    vic_training_settings on_gpu = *settings;
    on_gpu.batch = settings->batch ? settings->batch : GPU_BATCH * ranks.count;
    double steps = settings->steps ? (double)settings->steps : INFINITY;
    on_gpu.groups =
        settings->groups ? settings->groups : vic_groups_for(steps, settings->fine_tunes);
    vic_workload work = {steps * on_gpu.batch * CPU_SECONDS, vic_training_bytes(&on_gpu)};
    VIC_TRY(vic_open_device(arguments, work, progress, device, error));
    float cpus = strcmp((*device)->name, "cpu") == 0;
    vic_sum_over_ranks(ranks, &cpus, 1);
    if (!settings->batch)
        settings->batch = cpus ? CPU_BATCH * ranks.count : on_gpu.batch;
    double step_seconds = (cpus ? CPU_SECONDS : GPU_SECONDS) * settings->batch / ranks.count;
    if (!settings->groups)
        settings->groups = vic_groups_for(
            settings->seconds ? fmin(steps, settings->seconds / step_seconds) : steps,
            settings->fine_tunes);
    return VIC_OK;
}

static void announce(const vic_progress *progress, const vic_training_record *record,
                     const vic_device *device) {
    const vic_training_settings *settings = &record->settings;
    char start[VIC_PHRASE_SIZE] = "", limit[VIC_PHRASE_SIZE] = "";
    if (record->history.steps)
        snprintf(start, sizeof start, "the checkpoint of step %" PRIu64, record->history.steps);
    else
        snprintf(start, sizeof start, "%s weights", settings->fine_tunes ? "trained" : "random");
    snprintf(limit, sizeof limit, "%.40s%s%.40s",
             settings->steps ? VIC_COUNT_TEXT(settings->steps, "step") : "",
             settings->steps && settings->seconds ? " or " : "",
             settings->seconds ? VIC_QUANTITY_TEXT(settings->seconds, VIC_TIME) : "");
    vic_note(progress, "training the %s recipe from %s, for %s in batches of %d, on %s",
             vic_recipe_name(settings->design.recipe), start, limit, settings->batch,
             settings->ranks > 1 ? VIC_COUNT_TEXT(settings->ranks, "rank") : device->name);
}

static void report(const vic_run *run, const vic_training_record *record,
                   const vic_training_files *files) {
    const vic_history *history = &record->history;
    float first = history->points.validation_loss[0];
    float last = history->points.validation_loss[history->validation_count - 1];
    if (last > first + 0.05 * fmax(1, fabsf(first)))
        vic_note(run->progress, "the network does worse on held-out problems than at first%s",
                 vic_training_is_young(record)
                     ? ", as is usual for some 400 steps from random weights: use more --steps"
                     : ": try a lower --learning-rate");
    fprintf(run->report, "Training  %s in %s, at a peak learning rate of %.3g\n",
            VIC_COUNT_TEXT(history->steps, "step"), VIC_QUANTITY_TEXT(record->seconds, VIC_TIME),
            record->settings.rate);
    fprintf(run->report, "Loss      from %.3f to %.3f on held-out problems\n", first, last);
    fprintf(run->report, "Products  %s, %s and %s\n", files->paths[VIC_WEIGHTS_FILE],
            files->paths[VIC_CHECKPOINT_FILE], files->paths[VIC_PLOT_FILE]);
}

/* Adds what is left to go on from. */
static vic_status explain(const vic_training_files *files, bool device_failed, vic_error *error) {
    vic_error cause = *error;
    const char *advice = cause.status == VIC_DIVERGED ? " and a lower --learning-rate" : "";
    bool may_go_on = device_failed || cause.status == VIC_DIVERGED || cause.status == VIC_CANCELLED;
    if (!files->saved_step || !may_go_on)
        return cause.status;
    return VIC_FAIL(error, cause.status,
                    "%s; %s holds step %" PRIu64 ", from which to go on with --resume%s",
                    cause.message, files->paths[VIC_CHECKPOINT_FILE], files->saved_step, advice);
}

static vic_status train(const vic_run *run, vic_ranks ranks, const vic_progress *progress,
                        vic_error *error) {
    const vic_arguments *arguments = run->arguments;
    __attribute__((cleanup(vic_training_files_clear))) vic_training_files files = {0};
    __attribute__((cleanup(vic_training_data_clear))) vic_training_data data = {0};
    VIC_AUTO_PTR(vic_safetensors) checkpoint = NULL;
    VIC_AUTO_PTR(vic_net_weights) start = NULL;
    VIC_AUTO_PTR(vic_device) device = NULL;
    vic_training_record record = {0};
    VIC_TRY(vic_name_training_files(arguments, &files, error));
    VIC_TRY(vic_choice(arguments, VIC_P_RESUME)
                ? open_checkpoint(arguments, &files, ranks.count, &record, &checkpoint, error)
                : vic_settle_new_training(arguments, ranks.count, &record.settings, &start, error));
    if (ranks.rank == 0)
        VIC_TRY(vic_claim_training_files(&files, error));
    VIC_TRY(
        vic_read_training_data(arguments, record.settings.design.recipe, progress, &data, error));
    if (checkpoint && data.checksum != record.settings.data_checksum)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the checkpoint is of a run on other data: give the same --skies, "
                        "--shares, --array, --vis and --cell as then");
    record.settings.data_checksum = data.checksum;
    VIC_TRY(open_device(arguments, progress, ranks, &record.settings, &device, error));

    announce(progress, &record, device);
    vic_training training = {.device = device,
                             .ranks = ranks,
                             .problems = data.problems,
                             .start = start,
                             .checkpoint = checkpoint,
                             .save = vic_save_training_files,
                             .context = &files,
                             .save_seconds = vic_number(arguments, VIC_P_SAVE_EVERY, 0)};
    vic_status status = vic_train(&training, &record, progress, error);
    if (status != VIC_OK)
        return explain(&files, vic_device_failed(device, status, error), error);
    if (ranks.rank == 0)
        report(run, &record, &files);
    return VIC_OK;
}

vic_status vic_run_train(vic_run *run, vic_error *error) {
    vic_mpi mpi;
    VIC_TRY(vic_join_mpi(&mpi, error));
    vic_progress progress = *run->progress;
    if (mpi.ranks.rank)
        progress.note = NULL;
    VIC_TRY(train(run, mpi.ranks, &progress, error));
    /* A rank that fails does not leave in order, and so has mpirun end the rest. */
    if (mpi.leave)
        mpi.leave();
    return VIC_OK;
}
