/* The jobs of viclean.h. */
#include <locale.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/control_group.h"
#include "base/crowding.h"
#include "config.h"
#include "plugin/memory/held.h"
#include "plugin/mpi/join.h"
#include "plugin/parameters/names.h"
#include "plugin/run/run.h"

struct vic_job {
    vic_arguments arguments;
    vic_held *held;
    vic_observer observer;
    bool writes_nothing;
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
    vic_results_free(job->run.results);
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
    vic_held_free(job->held);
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

vic_status vic_job_add_visibilities(vic_job *job, const char *name,
                                    const vic_visibility_table *table, vic_error *error) {
    if (!name || !*name)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "a table of visibilities needs a name");
    VIC_TRY(vic_hold(&job->held, name, table, error));
    job->arguments.held = job->held;
    return vic_job_add(job, "vis", name, error);
}

const char *vic_job_get(const vic_job *job, const char *name) {
    vic_parameter_id id;
    vic_error unused;
    vic_status status = vic_find_parameter_id(job->arguments.command, name, &id, &unused);
    return status == VIC_OK ? vic_text(&job->arguments, id) : NULL;
}

vic_status vic_job_write_files(vic_job *job, bool writes, vic_error *error) {
    if (!writes && job->arguments.command != VIC_COMMAND_IMAGE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "only an image job can leave its files out");
    job->writes_nothing = !writes;
    return VIC_OK;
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
    job->run.writes_nothing = job->writes_nothing;
    vic_status status = commands[job->arguments.command](&job->run, error);
    job->run.progress = NULL;
    fclose(report);
    return status;
}

/* OpenMP knows the affinity, but not a container's quota, nor that ranks share the machine. */
static int default_threads(void) {
    int threads = omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS") || threads != omp_get_num_procs())
        return threads;
    double cores = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), ceil(vic_group_cores("")));
    return (int)VIC_CLAMP(cores / vic_ranks_on_machine(), 1, threads);
}

vic_status vic_job_run(vic_job *job, vic_error *error) {
    clear_results(job);
    /* Both settings belong to the calling thread alone. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), hosts_locale = uselocale(plain);
    int hosts_threads = omp_get_max_threads();
    int threads = (int)vic_number(&job->arguments, VIC_P_THREADS, default_threads());
    omp_set_num_threads(threads);
    VIC_AUTO_PTR(vic_crowding_watch) watch = vic_watch_crowding(threads);

    vic_status status = run_command(job, error);

    /* A team that stayed would hang the next job in a process that the host forks. */
    omp_pause_resource_all(omp_pause_soft);
    omp_set_num_threads(hosts_threads);
    uselocale(hosts_locale);
    freelocale(plain);
    if (status != VIC_OK && status != VIC_UNCONVERGED)
        clear_results(job);
    return status;
}

vic_image_view vic_job_image(const vic_job *job, const char *product) {
    const vic_results *results = job->run.results;
    vic_stack *stack = results ? vic_find_stack(results, product) : NULL;
    const float *pixels;
    vic_error unused;
    if (!stack || vic_stack_pixels(results, stack, &pixels, &unused) != VIC_OK)
        return (vic_image_view){0};
    vic_geometry grid = results->axes.geometry;
    int planes = vic_plane_count(&results->axes) * VIC_MAX(stack->sample_count, 1);
    return (vic_image_view){pixels,      grid.nx,     grid.ny,    planes,
                            grid.cell_x, grid.cell_y, stack->unit};
}

const char *vic_job_image_name(const vic_job *job, size_t index) {
    const vic_results *results = job->run.results;
    return results && index < (size_t)results->stack_count ? results->stacks[index].name : NULL;
}

const char *vic_job_report(const vic_job *job) {
    return job->report;
}

const char *vic_job_summary(const vic_job *job) {
    return job->run.summary;
}
