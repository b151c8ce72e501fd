/* The values of one command's parameters. */
#ifndef VIC_PARAMETERS_ARGUMENTS_H
#define VIC_PARAMETERS_ARGUMENTS_H

#include "base/progress.h"
#include "fits_io/image.h"
#include "plugin/parameters/value.h"

typedef struct {
    vic_command_id command;
    vic_setting values[VIC_PARAMETER_COUNT]; /* as set, or else the defaults */
    bool given[VIC_PARAMETER_COUNT];
    const struct vic_held *held; /* visibilities in memory, in place of files; NULL if none */
} vic_arguments;

/* `arguments` is all zero on entry, and the caller clears it whether or not this succeeds. */
vic_status vic_arguments_init(vic_arguments *arguments, vic_command_id command, vic_error *error);
void vic_arguments_clear(vic_arguments *arguments);

vic_status vic_arguments_set(vic_arguments *arguments, vic_parameter_id id, const char *text,
                             vic_error *error);
vic_status vic_arguments_add(vic_arguments *arguments, vic_parameter_id id, const char *path,
                             vic_error *error);

/* Refuses a missing parameter, and one that the others leave without effect. With --niter 0 the
   deconvolvers' parameters get a note instead, since tclean's users toggle it alone. */
vic_status vic_arguments_check(const vic_arguments *arguments, const vic_progress *progress,
                               vic_error *error);

/* The parameters that shaped a run, for its products. `chosen` is NULL, or holds by parameter what
   the run chose for those left open. Returns how many; their texts are borrowed. */
size_t vic_arguments_record(const vic_arguments *arguments, const char *const *chosen,
                            vic_named_text record[VIC_PARAMETER_COUNT]);

/* NULL if there is no value. */
static inline const char *vic_text(const vic_arguments *arguments, vic_parameter_id id) {
    return arguments->values[id].text;
}

static inline int vic_choice(const vic_arguments *arguments, vic_parameter_id id) {
    return arguments->values[id].choice;
}

/* The first number, in its base unit. */
static inline double vic_number(const vic_arguments *arguments, vic_parameter_id id,
                                double if_absent) {
    return arguments->values[id].count ? arguments->values[id].numbers[0].value : if_absent;
}

static inline bool vic_stops_at_dirty(const vic_arguments *arguments) {
    return vic_number(arguments, VIC_P_NITER, -1) == 0;
}

/* With 0 for whichever of the two is absent. */
vic_geometry vic_given_geometry(const vic_arguments *arguments, vic_parameter_id size,
                                vic_parameter_id cell);

#endif
