#include "plugin/run/resumable.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "config.h"
#include "ms_io/parts.h"
#include "plugin/parameters/text.h"
#include "plugin/products/resume.h"

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* By size and time, as make and rsync go, since reading the data twice would take too long. Even a
   program that only reads a table writes its lock file. */
static void describe_files(void *out, const char *path) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (const FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info == FTS_F && strcmp(file->fts_name, "table.lock") != 0)
            fprintf(out, "%s: %lld bytes at %lld.%09ld\n", file->fts_name,
                    (long long)file->fts_statp->st_size, (long long)file->fts_statp->st_mtim.tv_sec,
                    file->fts_statp->st_mtim.tv_nsec);
    if (tree)
        fts_close(tree);
}

static void describe_inputs(FILE *out, const char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (paths[i]) {
            describe_files(out, paths[i]);
            vic_visit_table_parts(paths[i], describe_files, out);
        }
}

/* A run that was killed for its memory may be given less. */
static void describe_parameters(FILE *out, const vic_arguments *arguments) {
    vic_named_text parameters[VIC_PARAMETER_COUNT];
    size_t count = vic_arguments_record(arguments, NULL, parameters);
    for (size_t i = 0; i < count; i++)
        if (strcmp(parameters[i].name, vic_table[VIC_P_MAX_MEMORY].shown.name) != 0)
            fprintf(out, "%s = %s\n", parameters[i].name, parameters[i].value);
}

static char *describe(vic_job_identity job, const vic_image_axes *axes) {
    VIC_AUTO char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    vic_geometry g = axes->geometry;
    fprintf(out, PACKAGE_STRING " %s on %d ranks\n", vic_commands[job.arguments->command].name,
            job.ranks.count);
    fprintf(out, "%d planes of %d x %d pixels of %.9g x %.9g rad, with %zu bytes of figures\n",
            vic_plane_count(axes), g.nx, g.ny, g.cell_x, g.cell_y, sizeof(vic_plane_figures));
    describe_parameters(out, job.arguments);
    describe_inputs(out, job.record->inputs, job.record->input_count);
    describe_inputs(out, job.record->masks, job.record->mask_count);
    describe_inputs(out, job.files, job.file_count);
    return ferror(out) | fclose(out) ? NULL : vic_steal(&text);
}

vic_status vic_make_resumable(vic_results *results, vic_job_identity job,
                              const vic_progress *progress, vic_error *error) {
    if (vic_plane_count(&results->axes) == 1 || !results->scratch || job.arguments->held)
        return VIC_OK;
    /* A precision of 0 leaves out the first rank's number. */
    VIC_AUTO char *folder = vic_new_text("%s.planes%.0d", job.record->name, job.ranks.rank);
    VIC_AUTO char *description = describe(job, &results->axes);
    if (!folder || !description)
        return VIC_OUT_OF_MEMORY(error);
    return vic_resume_results(results, folder, description, progress, error);
}
