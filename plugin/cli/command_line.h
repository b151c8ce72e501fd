/* From the words after the command to a job's parameters. Word lists end with NULL. */
#ifndef VIC_CLI_COMMAND_LINE_H
#define VIC_CLI_COMMAND_LINE_H

#include "plugin/viclean.h"

bool is_help_option(const char *word);
bool asks_for_help(char *const *words);

/* May shorten the words. */
vic_status read_command_line(char *const *words, vic_job *job, vic_error *error);

#endif
