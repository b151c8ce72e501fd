/* The wording that --help, the man page and the reference page share. */
#ifndef VIC_CLI_PHRASES_H
#define VIC_CLI_PHRASES_H

#include "plugin/viclean.h"

#define PROGRAM_BRIEF "images from radio-interferometric visibilities"

typedef struct {
    char text[768];
} phrase;

/* "viclean image FILE... [OPTION]..." */
phrase usage_of(const vic_command *command);

/* "--cell ANGLE[,ANGLE]", "--sky positive|signed|filled", "--[no-]phasecheck" */
phrase synopsis_of(const vic_parameter *parameter);

/* The help, with the unit and what the parameter needs. */
phrase meaning_of(const vic_parameter *parameter);

/* NULL if there is nothing to say. */
const char *default_of(const vic_parameter *parameter);

/* The heading that comes before the parameter at `index`; NULL if it shares the last one's. */
const char *heading_before(const vic_command *command, size_t index);

int exit_code(vic_status status);

/* NULL for VIC_CANCELLED, which ends the program by a signal. */
const char *exit_meaning(vic_status status);

#endif
