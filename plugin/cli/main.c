/* The viclean program. It uses nothing but the public API. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/cli/command_line.h"
#include "plugin/cli/help.h"
#include "plugin/cli/terminal.h"

static int finish(vic_status status, const vic_error *error) {
    bool printed = fflush(stdout) == 0 && !ferror(stdout);
    if (status != VIC_OK) {
        fprintf(stderr, "viclean: %s\n", error->message);
        return exit_code(status);
    }
    if (!printed)
        fprintf(stderr, "viclean: cannot write to standard output: %s\n", strerror(errno));
    return exit_code(printed ? VIC_OK : VIC_CANNOT_WRITE);
}

static vic_status run(vic_job *job, vic_error *error) {
    const char *quiet_value = vic_job_get(job, "quiet");
    bool quiet = quiet_value && strcmp(quiet_value, "true") == 0;
    terminal screen;
    vic_job_observe(job, terminal_begin(&screen, quiet));
    /* A run outlives the reader of its notes, such as a tee that Ctrl-C has ended. */
    sighandler_t on_broken_pipe = signal(SIGPIPE, SIG_IGN);
    vic_status status = vic_job_run(job, error);
    signal(SIGPIPE, on_broken_pipe);
    terminal_erase_bar(&screen);
    if (!quiet && vic_job_report(job))
        fputs(vic_job_report(job), stdout);
    return status;
}

static vic_status dispatch(char **words, vic_job **job, vic_error *error) {
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
        printf("viclean %s\n", vic_version());
        return VIC_OK;
    }
    bool wants_help = strcmp(words[0], "help") == 0 || is_help_option(words[0]);
    if (wants_help && !*++words) {
        print_overview();
        return VIC_OK;
    }
    vic_status status = vic_job_create(words[0], job, error);
    if (status != VIC_OK)
        return status;
    if (wants_help || asks_for_help(words + 1)) {
        print_command_help(vic_job_command(*job));
        return VIC_OK;
    }
    status = read_command_line(words + 1, *job, error);
    return status == VIC_OK ? run(*job, error) : status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview();
        return exit_code(VIC_BAD_PARAMETER);
    }
    /* A file past its size limit is then an ordinary failure to write. */
    signal(SIGXFSZ, SIG_IGN);
    vic_job *job = NULL;
    vic_error error;
    vic_status status = dispatch(argv + 1, &job, &error);
    vic_job_free(job);
    int code = finish(status, &error);
    if (status == VIC_CANCELLED)
        die_of_interruption();
    return code;
}
