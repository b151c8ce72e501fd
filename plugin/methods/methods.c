#include "plugin/methods/methods.h"

#include <stdlib.h>

#include "plugin/methods/usemask.h"

static vic_status set_up(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    switch (method->id) {
    case VIC_METHOD_HOGBOM:
    case VIC_METHOD_CLARK:
    case VIC_METHOD_MULTISCALE:
    case VIC_METHOD_MTMFS:
        return vic_set_up_clean(arguments, method, error);
    case VIC_METHOD_MEM:
    case VIC_METHOD_SPARSE:
    case VIC_METHOD_SARA:
        return vic_set_up_map(arguments, method, error);
    case VIC_METHOD_MCMC:
        return vic_set_up_mcmc(arguments, method, error);
    default:
        return vic_set_up_vicddpm(arguments, method, error);
    }
}

vic_status vic_method_create(const vic_arguments *arguments, vic_method_id id,
                             const char *product_name, vic_method **method, vic_error *error) {
    VIC_AUTO_PTR(vic_method) made = VIC_NEW(vic_method, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_method){.id = id, .name = vic_method_names[id], .product_name = product_name};
    VIC_TRY(set_up(arguments, made, error));
    VIC_TRY(vic_add_automask(arguments, made, error));
    *method = vic_steal(&made);
    return VIC_OK;
}

void vic_method_free(vic_method *method) {
    if (!method)
        return;
    if (method->free_state)
        method->free_state(method->state);
    free(method->wrapper);
    free(method);
}
