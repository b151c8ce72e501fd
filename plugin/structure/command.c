#include "plugin/commands/commands.h"

vic_status vic_run_test_structure(vic_run *run, vic_error *error) {
    (void)run;
    return VIC_FAIL(error, VIC_BAD_PARAMETER, "UNBUILT");
}
