#include "plugin/cli/terminal.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t interruption;

void die_of_interruption(void) {
    signal(interruption, SIG_DFL);
    raise(interruption);
}

/* Signals that come together are one request: timeout(1) sends two. */
static void interrupt(int number) {
    static volatile time_t first;
    bool repeated = interruption;
    interruption = number;
    if (!repeated)
        first = time(NULL);
    else if (time(NULL) - first > 1)
        die_of_interruption();
}

static void catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART}, old;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as by nohup */
            sigaction(numbers[i], &action, NULL);
}

static int columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void draw_bar(terminal *screen, const char *stage, double fraction) {
    static const char full[] = "##############################";
    enum {
        WIDTH = sizeof full - 1
    };
    int percent = fraction >= 1 ? 100 : fraction > 0 ? (int)(100 * fraction) : 0;
    char line[sizeof screen->drawn];
    snprintf(line, sizeof line, "%3d%% [%-*.*s] %s", percent, WIDTH, WIDTH * percent / 100, full,
             stage);
    if (strcmp(line, screen->drawn) == 0)
        return;
    /* Spaces cover the last line on any terminal, and a line that wrapped could not be covered. */
    int room = columns() - 1, covered = (int)strlen(screen->drawn);
    fprintf(stderr, "\r%-*.*s", covered < room ? covered : room, room, line);
    memcpy(screen->drawn, line, sizeof line);
}

void terminal_erase_bar(terminal *screen) {
    int room = columns() - 1, covered = (int)strlen(screen->drawn);
    if (covered)
        fprintf(stderr, "\r%*s\r", covered < room ? covered : room, "");
    *screen->drawn = '\0';
}

static bool advance(void *context, const char *stage, double fraction) {
    terminal *screen = context;
    if (screen->has_bar)
        draw_bar(screen, stage, fraction);
    return !interruption;
}

static void note(void *context, const char *text) {
    terminal_erase_bar(context);
    printf("Note      %s\n", text);
    fflush(stdout);
}

vic_observer terminal_begin(terminal *screen, bool quiet) {
    *screen = (terminal){.has_bar = !quiet && isatty(STDERR_FILENO)};
    catch_signals();
    return (vic_observer){advance, note, screen};
}
