/* viclean simulate: from a sky and an array to a data set. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/statistics.h"
#include "fits_io/image_sky.h"
#include "fits_io/uvfits.h"
#include "ms_io/ms.h"
#include "plugin/parameters/text.h"
#include "plugin/parameters/wording.h"
#include "plugin/products/staging.h"
#include "plugin/run/paths.h"
#include "plugin/run/run.h"
#include "simulate/simulate.h"

#define SKY_SUFFIX ".sky.fits"
#define SKY_PRODUCT "sky"
#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)

typedef struct {
    bool is_ms;
    char *data, *sky, *stem; /* paths */
    const char *extension;   /* within `data` */
} targets;

static void targets_clear(targets *output) {
    free(output->data);
    free(output->sky);
    free(output->stem);
}

static vic_status name_targets(const char *path, targets *output, vic_error *error) {
    vic_path_parts parts = vic_split_path(path);
    if (parts.format != VIC_FORMAT_MS && parts.format != VIC_FORMAT_UVFITS)
        return REFUSE("the output's name must end in .ms or .uvfits, and %s does not", path);
    output->is_ms = parts.format == VIC_FORMAT_MS;
    output->data = vic_new_text("%.*s", parts.end, path);
    output->stem = vic_new_text("%.*s", parts.extension, path);
    output->sky = vic_new_text("%.*s" SKY_SUFFIX, parts.extension, path);
    if (!output->data || !output->stem || !output->sky)
        return VIC_OUT_OF_MEMORY(error);
    output->extension = output->data + parts.extension;
    return VIC_OK;
}

static vic_status check_targets(const vic_arguments *arguments, const targets *output,
                                vic_error *error) {
    const char *paths[] = {output->data, output->sky};
    for (size_t i = 0; i < VIC_COUNT(paths); i++) {
        struct stat old;
        if (lstat(paths[i], &old))
            continue;
        if (vic_same_file(paths[i], vic_text(arguments, VIC_P_TRUE_SKY)) ||
            vic_same_file(paths[i], vic_text(arguments, VIC_P_ARRAY)))
            return VIC_FAIL(error, VIC_CANNOT_WRITE,
                            "%s is an input: choose another name for the output", paths[i]);
        /* NAME.ms and NAME.uvfits share a sky file, and writing both is ordinary. */
        bool is_our_sky = paths[i] == output->sky && vic_is_fits_product(paths[i], SKY_PRODUCT);
        if (!is_our_sky && !vic_choice(arguments, VIC_P_OVERWRITE))
            return VIC_FAIL(error, VIC_CANNOT_WRITE,
                            "%s exists: choose another name, or add --overwrite", paths[i]);
        VIC_AUTO_PTR(vic_source) source = NULL;
        if (S_ISDIR(old.st_mode) && vic_ms_open(paths[i], NULL, &source, error) != VIC_OK)
            return VIC_FAIL(error, VIC_CANNOT_WRITE,
                            "%s is a folder but no Measurement Set, so it is not replaced",
                            paths[i]);
    }
    return VIC_OK;
}

static vic_status read_settings(const vic_arguments *arguments, vic_simulation_settings *settings,
                                vic_error *error) {
    if (arguments->given[VIC_P_ADDED_NOISE] && arguments->given[VIC_P_SEFD])
        return REFUSE("--noise and --sefd both set the noise: leave one out");
    const struct {
        vic_parameter_id id;
        double *target;
    } numbers[] = {
        {VIC_P_FLUX, &settings->flux},
        {VIC_P_RA, &settings->ra},
        {VIC_P_DEC, &settings->dec},
        {VIC_P_FREQUENCY, &settings->frequency},
        {VIC_P_BANDWIDTH, &settings->bandwidth},
        {VIC_P_START, &settings->start},
        {VIC_P_DURATION, &settings->duration},
        {VIC_P_INTEGRATION, &settings->integration},
        {VIC_P_ELEVATION, &settings->min_elevation},
        {VIC_P_SEFD, &settings->sefd},
        {VIC_P_ADDED_NOISE, &settings->noise},
        {VIC_P_GAIN_AMPLITUDE, &settings->gain_amplitude},
        {VIC_P_GAIN_PHASE, &settings->gain_phase},
        {VIC_P_GAIN_TIME, &settings->gain_time},
    };
    for (size_t i = 0; i < VIC_COUNT(numbers); i++)
        *numbers[i].target = vic_number(arguments, numbers[i].id, *numbers[i].target);
    if (arguments->values[VIC_P_ELEVATION].count == 2)
        settings->max_elevation = arguments->values[VIC_P_ELEVATION].numbers[1].value;
    settings->array = vic_text(arguments, VIC_P_ARRAY);
    settings->geometry = vic_given_geometry(arguments, VIC_P_SKY_IMSIZE, VIC_P_SKY_CELL);
    settings->channels = (int)vic_number(arguments, VIC_P_CHANNELS, 0);
    settings->seed = (uint64_t)vic_number(arguments, VIC_P_SEED, 0);
    if (arguments->given[VIC_P_GAIN_TIME] && !settings->gain_amplitude && !settings->gain_phase)
        return REFUSE("--gain-time has no effect without --gain-amplitude or --gain-phase");
    return VIC_OK;
}

/* What the file says fills in what the user left open. */
static void adopt_sky(const vic_fits_sky *sky, vic_simulation_settings *settings) {
    vic_geometry wanted = settings->geometry;
    settings->sky_name = NULL;
    settings->sky_image = sky->pixels;
    settings->geometry = sky->geometry;
    if (wanted.cell_x) {
        settings->geometry.cell_x = wanted.cell_x;
        settings->geometry.cell_y = wanted.cell_y;
    }
    if (sky->has_centre && isnan(settings->ra))
        settings->ra = sky->field.ra;
    if (sky->has_centre && isnan(settings->dec))
        settings->dec = sky->field.dec;
}

static vic_status observe(const vic_run *run, vic_simulation_settings settings,
                          vic_simulation **simulation, vic_error *error) {
    const vic_arguments *arguments = run->arguments;
    const char *name = vic_text(arguments, VIC_P_TRUE_SKY);
    VIC_AUTO_PTR(vic_fits_sky) sky = NULL;
    if (name && strpbrk(name, "./")) {
        if (arguments->given[VIC_P_SKY_IMSIZE])
            return REFUSE("a FITS sky has its own size: leave out --imsize");
        long plane = (long)vic_number(arguments, VIC_P_PLANE, 0);
        VIC_TRY(vic_read_fits_sky(name, plane, run->progress, &sky, error));
        adopt_sky(sky, &settings);
        if (!settings.geometry.cell_x)
            return REFUSE("%s does not give the size of its pixels: add --cell", name);
    } else if (arguments->given[VIC_P_PLANE]) {
        return REFUSE("--plane has no effect on a built-in sky: leave it out");
    } else if (name) {
        settings.sky_name = name;
    }
    return vic_simulate(&settings, simulation, error);
}

/* The writers know nothing of progress, so it is told as they read. */
typedef struct {
    vic_source source;
    vic_source *inner;
    const vic_progress *progress;
    size_t rows_read;
} watched_source;

static vic_status read_watched(vic_source *source, vic_chunk *chunk, vic_error *error) {
    watched_source *watched = (watched_source *)source;
    double fraction = (double)watched->rows_read / VIC_MAX(source->observation.row_count, 1);
    VIC_TRY(vic_advance(watched->progress, "simulating", fraction, error));
    VIC_TRY(watched->inner->read(watched->inner, chunk, error));
    watched->rows_read += chunk->row_count;
    return VIC_OK;
}

static vic_status write_data(const char *path, bool is_ms, vic_source *source,
                             const vic_progress *progress, vic_error *error) {
    watched_source watched = {
        .source = {.name = source->name, .observation = source->observation, .read = read_watched},
        .inner = source,
        .progress = progress,
    };
    return (is_ms ? vic_ms_write : vic_uvfits_write)(path, &watched.source, error);
}

static vic_status write_sky(const char *path, const vic_arguments *arguments,
                            const vic_simulation *simulation, vic_error *error) {
    const vic_simulation_settings *settings = &simulation->settings;
    const vic_observation *observation = &simulation->source.observation;
    vic_provenance provenance = {.field = observation->fields[0],
                                 .frequency = settings->frequency,
                                 .bandwidth = settings->bandwidth,
                                 .start_time = settings->start};
    memcpy(provenance.telescope, observation->telescope, sizeof provenance.telescope);
    memcpy(provenance.spectral_frame, observation->bands[0].spectral_frame,
           sizeof provenance.spectral_frame);
    vic_image_header header = {.geometry = settings->geometry,
                               .provenance = &provenance,
                               .product = SKY_PRODUCT,
                               .unit = "Jy/pixel"};
    vic_named_text parameters[VIC_PARAMETER_COUNT];
    header.parameter_count = vic_arguments_record(arguments, NULL, parameters);
    header.parameters = parameters;
    return vic_write_fits_image(path, &header, settings->sky_image, error);
}

static void report(FILE *out, const vic_simulation *simulation, const targets *output) {
    const vic_simulation_settings *settings = &simulation->settings;
    const vic_observation *observation = &simulation->source.observation;
    double flux = vic_sum(settings->sky_image, vic_pixel_count(settings->geometry));
    fprintf(out, "Sky       %s on %s, at %s\n", VIC_QUANTITY_TEXT(flux, VIC_FLUX),
            VIC_GEOMETRY_TEXT(settings->geometry), VIC_DIRECTION_TEXT(settings->ra, settings->dec));
    fprintf(out, "Array     %s, %s, for %s from %s UTC\n", observation->telescope,
            VIC_COUNT_TEXT(observation->station_count, "station"),
            VIC_QUANTITY_TEXT(settings->duration, VIC_TIME), VIC_DATE_TEXT(settings->start));
    fprintf(out, "Data      %s of %s at %s; image noise %s/beam\n",
            VIC_COUNT_TEXT(observation->row_count, "row"),
            VIC_COUNT_TEXT(settings->channels, "channel"),
            VIC_QUANTITY_TEXT(settings->frequency, VIC_FREQUENCY),
            VIC_QUANTITY_TEXT(settings->noise, VIC_FLUX));
    fprintf(out, "Products  %s and %s\n", output->data, output->sky);
}

vic_status vic_run_simulate(vic_run *run, vic_error *error) {
    vic_simulation_settings settings = vic_default_simulation();
    __attribute__((cleanup(targets_clear))) targets output = {0};
    VIC_TRY(read_settings(run->arguments, &settings, error));
    VIC_TRY(name_targets(vic_text(run->arguments, VIC_P_OUTPUT), &output, error));
    VIC_TRY(check_targets(run->arguments, &output, error));

    VIC_AUTO_PTR(vic_staging) staging = NULL;
    const char *data_path, *sky_path;
    VIC_TRY(vic_staging_begin(output.stem, &staging, error));
    VIC_TRY(vic_staging_add(staging, output.extension, output.is_ms, &data_path, error));
    VIC_TRY(vic_staging_add(staging, SKY_SUFFIX, false, &sky_path, error));

    VIC_AUTO_PTR(vic_simulation) simulation = NULL;
    VIC_TRY(observe(run, settings, &simulation, error));
    vic_status written = write_sky(sky_path, run->arguments, simulation, error);
    if (written == VIC_OK)
        written = write_data(data_path, output.is_ms, &simulation->source, run->progress, error);
    VIC_TRY(vic_staging_commit(staging, written, error));
    report(run->report, simulation, &output);
    return VIC_OK;
}
