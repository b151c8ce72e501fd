/* The jobs of viclean.h. */
#include <locale.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "plugin/commands/commands.h"
#include "plugin/parameters/names.h"

struct vic_job {
    vic_arguments arguments;
    vic_observer observer;
    vic_run run;
    char *report;
};
VIC_DEFINE_AUTO(vic_job)

const char *vic_version(void) {
    return PACKAGE_VERSION;
}

vic_status vic_job_create(const char *command, vic_job **job, vic_error *error) {
    vic_command_id id;
    *job = NULL;
    VIC_TRY(vic_find_command_id(command, &id, error));
    VIC_AUTO_PTR(vic_job) made = calloc(1, sizeof *made);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_arguments_init(&made->arguments, id, error));
    *job = vic_steal(&made);
    return VIC_OK;
}

static void clear_results(vic_job *job) {
    for (size_t i = 0; i < job->run.note_count; i++)
        free(job->run.notes[i]);
    free(job->run.notes);
    vic_images_free(job->run.images);
    free(job->run.summary);
    free(vic_steal(&job->report));
    job->run = (vic_run){0};
}

void vic_job_free(vic_job *job) {
    if (!job)
        return;
    clear_results(job);
    vic_arguments_clear(&job->arguments);
    free(job);
}

const vic_command *vic_job_command(const vic_job *job) {
    return &vic_commands[job->arguments.command];
}

vic_status vic_job_set(vic_job *job, const char *name, const char *value, vic_error *error) {
    vic_parameter_id id;
    VIC_TRY(vic_find_parameter_id(job->arguments.command, name, &id, error));
    return vic_arguments_set(&job->arguments, id, value, error);
}

vic_status vic_job_add(vic_job *job, const char *name, const char *path, vic_error *error) {
    vic_parameter_id id;
    VIC_TRY(vic_find_parameter_id(job->arguments.command, name, &id, error));
    return vic_arguments_add(&job->arguments, id, path, error);
}

const char *vic_job_get(const vic_job *job, const char *name) {
    vic_parameter_id id;
    vic_error unused;
    vic_status status = vic_find_parameter_id(job->arguments.command, name, &id, &unused);
    return status == VIC_OK ? vic_text(&job->arguments, id) : NULL;
}

void vic_job_observe(vic_job *job, vic_observer observer) {
    job->observer = observer;
}

static bool advance(void *context, const char *stage, double fraction) {
    const vic_observer *observer = &((const vic_job *)context)->observer;
    return !observer->advance || observer->advance(observer->context, stage, fraction);
}

static void note(void *context, const char *text) {
    vic_job *job = context;
    vic_run *run = &job->run;
    char **notes = reallocarray(run->notes, run->note_count + 1, sizeof *notes);
    if (notes) {
        run->notes = notes;
        notes[run->note_count] = strdup(text);
        run->note_count += notes[run->note_count] != NULL;
    }
    if (job->observer.note && !vic_choice(&job->arguments, VIC_P_QUIET))
        job->observer.note(job->observer.context, text);
}

static vic_status run_command(vic_job *job, vic_error *error) {
    static vic_status (*const commands[])(vic_run *, vic_error *) = {
        [VIC_COMMAND_IMAGE] = vic_run_image,
        [VIC_COMMAND_INFO] = vic_run_info,
        [VIC_COMMAND_SIMULATE] = vic_run_simulate,
        [VIC_COMMAND_TRAIN] = vic_run_train,
        [VIC_COMMAND_DECONVOLVE] = vic_run_deconvolve,
        [VIC_COMMAND_COMPARE] = vic_run_compare,
        [VIC_COMMAND_TEST_STRUCTURE] = vic_run_test_structure,
    };
    vic_progress progress = {advance, note, job};
    VIC_TRY(vic_arguments_check(&job->arguments, &progress, error));
    size_t size;
    FILE *report = open_memstream(&job->report, &size);
    if (!report)
        return VIC_OUT_OF_MEMORY(error);
    job->run.arguments = &job->arguments;
    job->run.progress = &progress;
    job->run.report = report;
    vic_status status = commands[job->arguments.command](&job->run, error);
    job->run.progress = NULL;
    fclose(report);
    return status;
}

vic_status vic_job_run(vic_job *job, vic_error *error) {
    clear_results(job);
    /* Both settings belong to the calling thread alone. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), hosts_locale = uselocale(plain);
    int hosts_threads = omp_get_max_threads();
    omp_set_num_threads((int)vic_number(&job->arguments, VIC_P_THREADS, hosts_threads));

    vic_status status = run_command(job, error);

    omp_set_num_threads(hosts_threads);
    uselocale(hosts_locale);
    freelocale(plain);
    if (status != VIC_OK)
        clear_results(job);
    return status;
}

vic_image_view vic_job_image(const vic_job *job, const char *product) {
    const vic_images *images = job->run.images;
    if (!images)
        return (vic_image_view){0};
    const struct {
        const char *name, *unit;
        const float *pixels;
        int planes;
    } products[] = {
        {"image", "Jy/beam", images->image, 1},
        {"model", "Jy/pixel", images->model, 1},
        {"residual", "Jy/beam", images->residual, 1},
        {"dirty", "Jy/beam", images->dirty, 1},
        {"psf", "Jy/beam", images->psf, 1},
        {"std", "Jy/pixel", images->std, 1},
        {"samples", "Jy/pixel", images->samples, images->sample_count},
    };
    vic_geometry geometry = images->geometry;
    for (size_t i = 0; i < VIC_COUNT(products); i++)
        if (products[i].pixels && strcmp(products[i].name, product) == 0)
            return (vic_image_view){products[i].pixels, geometry.nx,     geometry.ny,
                                    products[i].planes, geometry.cell_x, geometry.cell_y,
                                    products[i].unit};
    return (vic_image_view){0};
}

const char *vic_job_report(const vic_job *job) {
    return job->report;
}

const char *vic_job_summary(const vic_job *job) {
    return job->run.summary;
}
