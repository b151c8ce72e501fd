/* What the user sees and does while a job runs: notes, a progress bar and Ctrl-C. */
#ifndef VIC_CLI_TERMINAL_H
#define VIC_CLI_TERMINAL_H

#include "plugin/viclean.h"

typedef struct {
    bool has_bar;
    char drawn[256]; /* the bar as it stands on the screen */
} terminal;

/* Notes go to standard output, so that standard error holds nothing but the bar, if it is a
   terminal, and the one line of an error. From here on, a signal to stop cancels the job, and
   another two seconds later ends the program at once. */
vic_observer terminal_begin(terminal *screen, bool quiet);
void terminal_erase_bar(terminal *screen);

/* Ends the program by the signal that cancelled the job, so that a calling script stops too. */
void die_of_interruption(void);

#endif
