#include "plugin/methods/methods.h"

vic_status vic_set_up_map(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    (void)arguments;
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "UNBUILT: %s", method->name);
}
