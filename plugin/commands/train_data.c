#include "plugin/commands/train_data.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fits_io/image_reader.h"
#include "plugin/run/inputs.h"

#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)
#define MOST_SKY_PIXELS 2e9

void vic_training_data_clear(vic_training_data *data) {
    for (size_t k = 0; k < data->picture_count; k++)
        free((float *)data->pictures[k].pixels);
    free(data->pictures);
    free(data->collections);
    vic_visibilities_free(data->visibilities);
}

static void add_to_checksum(vic_training_data *data, const void *bytes, size_t size) {
    data->checksum = (uint32_t)crc32_z(data->checksum, bytes, size);
}

/* A plane with nothing above zero is passed over. */
static vic_status add_plane(vic_image_reader *reader, long long plane, vic_training_data *data,
                            vic_error *error) {
    size_t count = (size_t)reader->nx * reader->ny;
    VIC_TRY(vic_read_plane(reader, plane, error));
    if (reader->blank_count)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s cannot be a sky to train on: %zu of the pixels of its plane %lld are "
                        "NaN or infinite",
                        reader->path, reader->blank_count, plane);
    bool shines = false;
    for (size_t i = 0; i < count; i++)
        shines |= reader->plane[i] > 0;
    if (!shines)
        return VIC_OK;
    float *pixels = VIC_NEW(float, count);
    if (!pixels)
        return VIC_OUT_OF_MEMORY(error);
    memcpy(pixels, reader->plane, count * sizeof *pixels);
    add_to_checksum(data, pixels, count * sizeof *pixels);
    data->pictures[data->picture_count++] = (vic_picture){pixels, reader->nx, reader->ny};
    return VIC_OK;
}

/* `pixels` counts those of all the files so far. */
static vic_status add_file(const char *path, const vic_progress *progress, double *pixels,
                           vic_training_data *data, vic_error *error) {
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    VIC_TRY(vic_open_image(path, &reader, error));
    *pixels += (double)reader->plane_count * reader->nx * reader->ny;
    if (*pixels > MOST_SKY_PIXELS)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "with %s, the skies have %.3g pixels; the limit is %.3g", path, *pixels,
                        MOST_SKY_PIXELS);
    size_t before = data->picture_count;
    vic_picture *more = reallocarray(data->pictures, before + reader->plane_count, sizeof *more);
    if (!more)
        return VIC_OUT_OF_MEMORY(error);
    data->pictures = more;
    for (long long plane = 0; plane < reader->plane_count; plane++) {
        VIC_TRY(vic_advance(progress, "reading skies", (double)plane / (double)reader->plane_count,
                            error));
        VIC_TRY(add_plane(reader, plane, data, error));
    }
    if (data->picture_count == before)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s cannot be a sky to train on: it has no pixel above zero", path);
    return VIC_OK;
}

static vic_status check_shares(const vic_setting *shares, size_t files, vic_error *error) {
    if (shares->count && !files)
        return REFUSE("--shares has no effect without --skies");
    if (shares->count && shares->count != 2 && shares->count != files + 1)
        return REFUSE("--shares takes that of the built-in skies, and then one for all of --skies "
                      "or one for each file");
    for (size_t k = 1; k < shares->count; k++)
        if (!shares->numbers[k].value)
            return REFUSE("only the first of --shares may be 0: leave the file out instead");
    return VIC_OK;
}

static vic_status read_skies(const vic_arguments *arguments, vic_recipe recipe,
                             const vic_progress *progress, vic_training_data *data,
                             vic_error *error) {
    const vic_setting *files = &arguments->values[VIC_P_SKIES];
    const vic_setting *shares = &arguments->values[VIC_P_SHARES];
    VIC_TRY(check_shares(shares, files->count, error));
    size_t count = shares->count ? shares->count - 1 : files->count > 0;
    data->collections = VIC_NEW_ZEROED(vic_collection, count + 1);
    if (!data->collections)
        return VIC_OUT_OF_MEMORY(error);
    double pixels = 0;
    for (size_t k = 0; k < files->count; k++) {
        size_t before = data->picture_count;
        VIC_TRY(add_file(files->paths[k], progress, &pixels, data, error));
        data->collections[count > 1 ? k : 0].count += data->picture_count - before;
    }
    for (size_t k = 0, first = 0; k < count; first += data->collections[k++].count) {
        vic_collection *collection = &data->collections[k];
        collection->name = count > 1 ? files->paths[k] : files->text;
        collection->share = shares->count ? shares->numbers[k + 1].value : VIC_MADE_UP_SHARE;
        collection->pictures = data->pictures + first;
        add_to_checksum(data, &collection->share, sizeof collection->share);
    }
    bool given_alone = count && recipe == VIC_RECIPE_PAPER;
    data->problems.made_up_share =
        vic_number(arguments, VIC_P_SHARES, given_alone ? 0 : VIC_MADE_UP_SHARE);
    data->problems.collections = data->collections;
    data->problems.collection_count = count;
    return VIC_OK;
}

static vic_status check_coverage(const vic_arguments *arguments, vic_recipe recipe,
                                 vic_error *error) {
    static const vic_parameter_id selections[] = {VIC_P_FIELD, VIC_P_SPW, VIC_P_UVRANGE};
    const bool *given = arguments->given;
    if (given[VIC_P_TRAINING_VIS] && given[VIC_P_TRAINING_ARRAY])
        return REFUSE("--array and --vis both set the uv coverage: leave one out");
    for (size_t k = 0; k < VIC_COUNT(selections); k++)
        if (given[selections[k]] && !given[VIC_P_TRAINING_VIS])
            return REFUSE("--%s has no effect without --vis", vic_table[selections[k]].shown.name);
    if (recipe == VIC_RECIPE_GENERAL && given[VIC_P_TRAINING_CELL] && !given[VIC_P_TRAINING_VIS] &&
        !given[VIC_P_TRAINING_ARRAY])
        return REFUSE("--cell has no effect without --array or --vis");
    return VIC_OK;
}

static vic_status read_visibilities(const vic_arguments *arguments, const vic_progress *progress,
                                    vic_training_data *data, vic_error *error) {
    vic_arguments as_for_imaging = *arguments;
    as_for_imaging.values[VIC_P_VIS] = arguments->values[VIC_P_TRAINING_VIS];
    VIC_AUTO_PTR(vic_inputs) inputs = NULL;
    VIC_TRY(vic_inputs_open(&as_for_imaging, progress, &inputs, error));
    VIC_TRY(vic_inputs_load(inputs, arguments, progress, &data->visibilities, error));
    const vic_visibilities *loaded = data->problems.visibilities = data->visibilities;
    add_to_checksum(data, loaded->weight, loaded->sample_count * sizeof *loaded->weight);
    return VIC_OK;
}

vic_status vic_read_training_data(const vic_arguments *arguments, vic_recipe recipe,
                                  const vic_progress *progress, vic_training_data *data,
                                  vic_error *error) {
    vic_problems_settings *problems = &data->problems;
    VIC_TRY(check_coverage(arguments, recipe, error));
    VIC_TRY(read_skies(arguments, recipe, progress, data, error));
    if (arguments->given[VIC_P_TRAINING_VIS])
        VIC_TRY(read_visibilities(arguments, progress, data, error));
    problems->array = vic_text(arguments, VIC_P_TRAINING_ARRAY);
    problems->cell = vic_number(arguments, VIC_P_TRAINING_CELL, 0);
    if (problems->array)
        add_to_checksum(data, basename(problems->array), strlen(basename(problems->array)));
    add_to_checksum(data, &problems->cell, sizeof problems->cell);
    add_to_checksum(data, &problems->made_up_share, sizeof problems->made_up_share);
    return VIC_OK;
}
