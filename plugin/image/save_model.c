#include "plugin/image/save_model.h"

#include <string.h>

#include "ms_io/ms.h"
#include "plugin/products/staging.h"
#include "visibility/model_rows.h"

typedef struct {
    vic_model_lender model;
    vic_model_column *column;
} saving;

bool vic_saves_model(const vic_arguments *arguments) {
    return vic_choice(arguments, VIC_P_SAVEMODEL) > 0;
}

vic_status vic_inputs_check_model(const vic_inputs *inputs, const vic_arguments *arguments,
                                  vic_error *error) {
    for (size_t i = 0; i < inputs->count && vic_saves_model(arguments); i++) {
        vic_source *source = inputs->sources[i];
        if (!*source->observation.column)
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "--savemodel needs Measurement Sets, and %s is none", source->name);
        for (size_t j = 0; j < i; j++)
            if (vic_same_file(inputs->sources[j]->name, source->name))
                return VIC_FAIL(error, VIC_BAD_PARAMETER,
                                "--savemodel cannot write %s, which is named twice", source->name);
        VIC_TRY(vic_model_column_check(source, error));
    }
    return VIC_OK;
}

static vic_status predict(void *context, size_t channel, int stokes, const vic_visibilities *where,
                          const vic_dataset_pointing *pointing, vic_complex *values,
                          vic_error *error) {
    vic_model_lender model = ((saving *)context)->model;
    vic_sky_model sky = {0};
    VIC_TRY(model.lend(model.context, channel, stokes, &sky, error));
    if (sky.planes)
        return vic_predict(&sky, where, pointing, values, error);
    memset(values, 0, where->sample_count * sizeof *values);
    return VIC_OK;
}

static vic_status take(void *context, const vic_chunk *chunk, vic_error *error) {
    return vic_model_column_put(((saving *)context)->column, chunk, error);
}

vic_status vic_inputs_save_model(const vic_inputs *inputs, vic_planes *planes,
                                 vic_model_lender model, const vic_progress *progress,
                                 vic_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        VIC_AUTO_PTR(vic_model_column) column = NULL;
        VIC_TRY(vic_model_column_open(inputs->sources[i], &column, error));
        vic_model_job job = {predict, take, &(saving){model, column}, model.centre};
        if (vic_planes_predict(planes, i, &job, progress, error) != VIC_OK ||
            vic_model_column_finish(column, error) != VIC_OK) {
            vic_note(progress, "the model is not saved whole: run again before using MODEL_DATA");
            return error->status;
        }
    }
    return VIC_OK;
}
