/* --help, on standard output. */
#ifndef VIC_CLI_HELP_H
#define VIC_CLI_HELP_H

#include "plugin/cli/phrases.h"

void print_overview(void);
void print_command_help(const vic_command *command);

#endif
