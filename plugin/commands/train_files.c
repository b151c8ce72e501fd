#include "plugin/commands/train_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "plugin/parameters/text.h"
#include "plugin/products/loss_plot.h"
#include "plugin/products/staging.h"

#define EXTENSION ".safetensors"
#define TRAINER_KEY "trainer"
#define CANNOT_WRITE(...) VIC_FAIL(error, VIC_CANNOT_WRITE, __VA_ARGS__)

vic_status vic_name_training_files(const vic_arguments *arguments, vic_training_files *files,
                                   vic_error *error) {
    const char *output = vic_text(arguments, VIC_P_WEIGHTS), *dot = strrchr(output, '.');
    if (!*basename(output))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the output must name a file, such as %snetwork" EXTENSION, output);
    int stem = (int)(dot && strcmp(dot, EXTENSION) == 0 ? (size_t)(dot - output) : strlen(output));
    files->arguments = arguments;
    files->paths[VIC_CHECKPOINT_FILE] = vic_new_text("%.*s.checkpoint", stem, output);
    files->paths[VIC_WEIGHTS_FILE] = vic_new_text("%s", output);
    files->paths[VIC_PLOT_FILE] = vic_new_text("%.*s.loss.png", stem, output);
    files->lock_path = vic_new_text("%.*s.checkpoint.lock", stem, output);
    for (int k = 0; k < VIC_TRAINING_FILES; k++)
        if (!files->lock_path || !files->paths[k] ||
            !(files->partial[k] = vic_new_text("%s.viclean-partial", files->paths[k])))
            return VIC_OUT_OF_MEMORY(error);
    return VIC_OK;
}

void vic_training_files_clear(vic_training_files *files) {
    for (int k = 0; k < VIC_TRAINING_FILES; k++) {
        if (files->lock)
            unlink(files->partial[k]);
        free(files->paths[k]);
        free(files->partial[k]);
    }
    if (files->lock) {
        unlink(files->lock_path);
        fclose(files->lock);
    }
    free(files->lock_path);
}

static bool is_input(const vic_arguments *arguments, const char *path) {
    static const vic_parameter_id inputs[] = {VIC_P_SKIES, VIC_P_TRAINING_VIS, VIC_P_TRAINING_ARRAY,
                                              VIC_P_FIRST_NETWORK};
    bool found = false;
    for (size_t k = 0; k < VIC_COUNT(inputs); k++) {
        const vic_setting *input = &arguments->values[inputs[k]];
        found |= vic_same_file(path, input->text);
        for (size_t i = 0; i < input->count; i++)
            found |= vic_same_file(path, input->paths[i]);
    }
    return found;
}

static bool was_trained_here(const char *path) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    vic_error foreign;
    return vic_safetensors_open(path, &file, &foreign) == VIC_OK &&
           vic_safetensors_metadata(file, TRAINER_KEY);
}

static vic_status check_target(const vic_training_files *files, int which, vic_error *error) {
    const char *path = files->paths[which];
    struct stat old;
    if (lstat(path, &old))
        return VIC_OK;
    if (is_input(files->arguments, path))
        return CANNOT_WRITE("%s is an input: choose another name for the output", path);
    if (!S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode))
        return CANNOT_WRITE("%s is not a plain file: choose another name for the output", path);
    if (vic_choice(files->arguments, VIC_P_REPLACE))
        return VIC_OK;
    if (!vic_choice(files->arguments, VIC_P_RESUME))
        return CANNOT_WRITE("%s exists: choose another name, or add %s--overwrite", path,
                            which == VIC_CHECKPOINT_FILE ? "--resume or " : "");
    if (which == VIC_WEIGHTS_FILE && !was_trained_here(path))
        return CANNOT_WRITE("%s is not from viclean train: move it, or add --overwrite", path);
    return VIC_OK;
}

vic_status vic_claim_training_files(vic_training_files *files, vic_error *error) {
    const char *output = files->paths[VIC_WEIGHTS_FILE];
    for (int k = 0; k < VIC_TRAINING_FILES; k++)
        VIC_TRY(check_target(files, k, error));
    FILE *lock = fopen(files->lock_path, "ae");
    if (!lock)
        return CANNOT_WRITE("cannot write %s: %s", output, strerror(errno));
    /* Some cluster file systems have no locks, and training goes on without. */
    if (flock(fileno(lock), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        fclose(lock);
        return CANNOT_WRITE("another run is training %s", output);
    }
    files->lock = lock;
    return VIC_OK;
}

/* The metadata say how the weights were made. */
static vic_status write_weights(const vic_training_files *files, const vic_snapshot *snapshot,
                                vic_error *error) {
    static const vic_parameter_id inputs[] = {VIC_P_SKIES, VIC_P_SHARES, VIC_P_TRAINING_ARRAY,
                                              VIC_P_TRAINING_VIS, VIC_P_TRAINING_CELL};
    const vic_training_settings *settings = &snapshot->record->settings;
    VIC_AUTO char *training = vic_new_text(
        "%" PRIu64 " steps from %s weights, batch %d, peak learning rate %g, seed %" PRIu64,
        snapshot->record->history.steps, settings->fine_tunes ? "trained" : "random",
        settings->batch, settings->rate, settings->seed);
    if (!training)
        return VIC_OUT_OF_MEMORY(error);
    vic_metadata notes[2 + VIC_MAX_OBJECTIVE_NOTES + VIC_COUNT(inputs)] = {
        {TRAINER_KEY, PACKAGE_STRING}, {"training", training}};
    size_t count = 2 + snapshot->note_count;
    memcpy(notes + 2, snapshot->notes, snapshot->note_count * sizeof *notes);
    for (size_t k = 0; k < VIC_COUNT(inputs); k++)
        if (files->arguments->given[inputs[k]])
            notes[count++] = (vic_metadata){vic_table[inputs[k]].shown.name,
                                            vic_text(files->arguments, inputs[k])};
    return vic_net_weights_write(snapshot->average, notes, count, files->partial[VIC_WEIGHTS_FILE],
                                 error);
}

vic_status vic_save_training_files(void *context, const vic_snapshot *snapshot, vic_error *error) {
    vic_training_files *files = context;
    const vic_training_record *record = snapshot->record;
    VIC_TRY(write_weights(files, snapshot, error));
    VIC_TRY(vic_checkpoint_write(files->partial[VIC_CHECKPOINT_FILE], record, snapshot->arrays,
                                 snapshot->array_count, error));
    VIC_TRY(vic_write_loss_plot(files->partial[VIC_PLOT_FILE],
                                basename(files->paths[VIC_WEIGHTS_FILE]), &record->history, error));
    for (int k = 0; k < VIC_TRAINING_FILES; k++)
        if (rename(files->partial[k], files->paths[k]))
            return CANNOT_WRITE("cannot write %s: %s", files->paths[k], strerror(errno));
    files->saved_step = record->history.steps;
    return VIC_OK;
}
