#include "plugin/cli/help.h"

#include <stdio.h>
#include <string.h>

enum {
    PAGE_WIDTH = 80,
    MEANING_COLUMN = 26,
};

/* Continues a line that stands at `column`, and returns where it ends. */
static int print_wrapped(const char *text, int column, int indent) {
    for (; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    return column;
}

static void print_parameter(const vic_parameter *parameter) {
    int column = printf("  %s", synopsis_of(parameter).text);
    if (column + 2 > MEANING_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", MEANING_COLUMN - column, "");
    column = print_wrapped(meaning_of(parameter).text, MEANING_COLUMN, MEANING_COLUMN);
    if (default_of(parameter)) {
        phrase words;
        snprintf(words.text, sizeof words.text, "Default: %s.", default_of(parameter));
        print_wrapped(words.text, column, MEANING_COLUMN);
    }
    putchar('\n');
}

void print_overview(void) {
    printf("viclean: " PROGRAM_BRIEF "\n\nUsage: viclean COMMAND FILE [OPTION]...\n\nCommands:\n");
    const vic_command *command;
    for (size_t i = 0; (command = vic_command_at(i)); i++)
        printf("  %-15s %s\n", command->name, command->brief);
    printf("\n'viclean COMMAND --help' lists a command's options, 'viclean --version' gives the\n"
           "version, and 'man viclean' has the rest.\n");
}

void print_command_help(const vic_command *command) {
    printf("Usage: %s\n\n", usage_of(command).text);
    print_wrapped(command->description, 0, 0);
    putchar('\n');
    const vic_parameter *parameter;
    for (size_t i = 0; (parameter = vic_parameter_at(command, i)); i++) {
        if (heading_before(command, i))
            printf("\n%s:\n", parameter->group);
        print_parameter(parameter);
    }
    printf("\nExamples:\n");
    for (const char *const *example = command->examples; *example; example++)
        printf("  %s\n", *example);
}
