#include "plugin/commands/commands.h"

vic_status vic_run_deconvolve(vic_run *run, vic_error *error) {
    (void)run;
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "UNBUILT");
}
