/* CLEAN's settings, from the arguments. */
#include "clean/clean.h"

#include <stdlib.h>

#include "plugin/methods/usemask.h"

typedef struct {
    vic_clean_settings clean;
    vic_automask_settings automask;
} clean_state;

vic_status vic_set_up_clean(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    static const vic_clean_algorithm algorithms[] = {[VIC_METHOD_HOGBOM] = VIC_HOGBOM,
                                                     [VIC_METHOD_CLARK] = VIC_CLARK,
                                                     [VIC_METHOD_MULTISCALE] = VIC_MULTISCALE,
                                                     [VIC_METHOD_MTMFS] = VIC_MULTISCALE};
    const vic_setting *scales = &arguments->values[VIC_P_SCALES];
    clean_state *state = method->state = VIC_NEW(clean_state, 1);
    method->free_state = free;
    if (!state)
        return VIC_OUT_OF_MEMORY(error);
    state->automask = vic_automask_settings_from(arguments);
    vic_clean_settings *settings = &state->clean;
    *settings = (vic_clean_settings){
        .algorithm = algorithms[method->id],
        .niter = (long)vic_number(arguments, VIC_P_NITER, -1),
        .gain = vic_number(arguments, VIC_P_GAIN, 0),
        .threshold = vic_number(arguments, VIC_P_THRESHOLD, 0),
        .nsigma = vic_number(arguments, VIC_P_NSIGMA, 0),
        .cyclefactor = vic_number(arguments, VIC_P_CYCLEFACTOR, 0),
        .scale_count = (int)scales->count,
        .smallscalebias = vic_number(arguments, VIC_P_SMALLSCALEBIAS, 0),
        .minpsffraction = vic_number(arguments, VIC_P_MINPSFFRACTION, 0),
        .maxpsffraction = vic_number(arguments, VIC_P_MAXPSFFRACTION, 0),
        .cycleniter = (long)vic_number(arguments, VIC_P_CYCLENITER, 0),
        .major_cycles = (int)vic_number(arguments, VIC_P_NMAJOR, -1) + 1,
        .automask = vic_uses_automask(arguments) ? &state->automask : NULL,
    };
    for (size_t i = 0; i < scales->count; i++)
        settings->scales[i] = scales->numbers[i].value;
    method->deconvolver = vic_clean_deconvolver(settings);
    return VIC_OK;
}
