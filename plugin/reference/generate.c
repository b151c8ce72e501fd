/* Prints the man page, the bash completion or docs/parameters.md, from the parameter table. */
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "plugin/cli/phrases.h"

static const char *const about_values[] = {
    "Give a value as --cell 1arcsec, --cell=1arcsec or cell=1arcsec. Letter case matters only in "
    "paths, in field "
    "names and where it tells milli from mega. Lists may be written 512,256 or 512x256 or "
    "'[512, 256]'. An empty value stands for the default, and the last of a repeated option "
    "counts. A switch is turned off by --no-NAME or --NAME=false.",
    "An option that the others leave without effect is refused. With --niter 0, the deconvolvers' "
    "options get a note instead.",
    "Notes and a closing summary go to standard output. Standard error has the progress bar, if it "
    "is a terminal, and the one line of an error. Ctrl-C stops the run and leaves earlier products "
    "as they were; another, two seconds later, ends the program at once.",
    NULL,
};

static const char *const variables[][2] = {
    {"OMP_NUM_THREADS", "The default of --threads."},
    {"VICLEAN_MPI", "no keeps viclean image from joining the other processes of mpirun or srun."},
    {"VICLEAN_SIMD", "base or avx2: use narrower vectors than the processor has."},
    {NULL, NULL},
};

/* Prints `text` with a backslash before each of the `special` characters. */
static void print_escaped(const char *before, const char *text, const char *special,
                          const char *after) {
    fputs(before, stdout);
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    fputs(after, stdout);
}

static void roff_line(const char *before, const char *text) {
    printf("%s\\&", before);
    for (; *text; text++)
        if (*text == '-' || *text == '\'' || *text == '~')
            fputs(*text == '-' ? "\\-" : *text == '~' ? "\\(ti" : "\\(aq", stdout);
        else
            putchar(*text);
    putchar('\n');
}

static void print_man_command(const vic_command *command) {
    printf(".SH \"viclean %s\"\n", command->name);
    roff_line("", command->description);
    const vic_parameter *parameter;
    for (size_t i = 0; (parameter = vic_parameter_at(command, i)); i++) {
        if (heading_before(command, i))
            roff_line(".SS ", parameter->group);
        roff_line(".TP\n.B ", synopsis_of(parameter).text);
        roff_line("", meaning_of(parameter).text);
        if (default_of(parameter)) {
            phrase words;
            snprintf(words.text, sizeof words.text, "Default: %s.", default_of(parameter));
            roff_line("", words.text);
        }
    }
    puts(".SS Examples\n.EX");
    for (const char *const *example = command->examples; *example; example++)
        roff_line("", *example);
    puts(".EE");
}

static void print_man_page(void) {
    puts(".TH VICLEAN 1 \"\" \"" PACKAGE_STRING "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nviclean \\- " PROGRAM_BRIEF "\n.SH SYNOPSIS");
    for (size_t i = 0; vic_command_at(i); i++)
        roff_line(".br\n.B ", usage_of(vic_command_at(i)).text);
    puts(".SH DESCRIPTION");
    for (const char *const *paragraph = about_values; *paragraph; paragraph++)
        roff_line(paragraph == about_values ? "" : ".PP\n", *paragraph);
    for (size_t i = 0; vic_command_at(i); i++)
        print_man_command(vic_command_at(i));
    puts(".SH \"EXIT STATUS\"");
    for (vic_status status = VIC_OK; status <= VIC_UNCONVERGED; status++)
        if (exit_meaning(status))
            printf(".TP\n.B %d\n%s\n", exit_code(status), exit_meaning(status));
    puts(".SH ENVIRONMENT");
    for (int i = 0; variables[i][0]; i++) {
        roff_line(".TP\n.B ", variables[i][0]);
        roff_line("", variables[i][1]);
    }
    puts(".SH \"SEE ALSO\"\nThe manual, which starts at share/doc/viclean/README.md under the "
         "program's prefix.");
}

static void print_markdown_text(const char *before, const char *text, const char *after) {
    print_escaped(before, text, "|*~<>[", after);
}

static void print_markdown_command(const vic_command *command) {
    printf("\n## viclean %s\n\n`%s`\n", command->name, usage_of(command).text);
    print_markdown_text("\n", command->description, "\n\n```sh\n");
    for (const char *const *example = command->examples; *example; example++)
        puts(*example);
    puts("```");
    const vic_parameter *parameter;
    for (size_t i = 0; (parameter = vic_parameter_at(command, i)); i++) {
        if (heading_before(command, i))
            printf("\n### %s\n\n| option | default | meaning |\n|---|---|---|\n", parameter->group);
        print_escaped("| `", synopsis_of(parameter).text, "|", "` |");
        print_markdown_text(" ", default_of(parameter) ? default_of(parameter) : "", " |");
        print_markdown_text(" ", meaning_of(parameter).text, " |\n");
    }
}

static void print_markdown(void) {
    puts("<!-- Made from plugin/parameters/table.c by `make reference`. -->\n"
         "# Commands and parameters");
    for (const char *const *paragraph = about_values; *paragraph; paragraph++)
        print_markdown_text("\n", *paragraph, "\n");
    for (size_t i = 0; vic_command_at(i); i++)
        print_markdown_command(vic_command_at(i));
    puts("\n## Exit status\n\n| code | meaning |\n|---|---|");
    for (vic_status status = VIC_OK; status <= VIC_UNCONVERGED; status++)
        if (exit_meaning(status))
            printf("| %d | %s |\n", exit_code(status), exit_meaning(status));
    puts("\n## Environment\n\n| variable | meaning |\n|---|---|");
    for (int i = 0; variables[i][0]; i++)
        printf("| `%s` | %s |\n", variables[i][0], variables[i][1]);
}

static void print_completion_command(const vic_command *command) {
    const vic_parameter *parameter;
    for (size_t i = 0; (parameter = vic_parameter_at(command, i)); i++) {
        vic_parameter_type type = parameter->type;
        if (type == VIC_TYPE_SWITCH || type == VIC_TYPE_PATH || type == VIC_TYPE_PATHS)
            continue;
        printf("    %s:--%s:*) words='", command->name, parameter->name);
        for (const char *const *choice = parameter->choices; choice && *choice; choice++)
            printf("%s ", *choice);
        puts("' ;;");
    }
    printf("    %s:*:-*) words='--help", command->name);
    for (size_t i = 0; (parameter = vic_parameter_at(command, i)); i++) {
        bool is_on = parameter->type == VIC_TYPE_SWITCH && default_of(parameter);
        printf(" --%s%s", is_on ? "no-" : "", parameter->name);
    }
    puts("' ;;");
}

static void print_completion(void) {
    puts("# bash completion for viclean\n_viclean() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words\n"
         "    # bash splits --name=value into three words.\n"
         "    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word == = ]] && word=\n"
         "    local command=${COMP_WORDS[1]}\n"
         "    ((COMP_CWORD == 1)) && command=\n"
         "    case $command:$option:$word in");
    printf("    :* | help:*) words='--help --version");
    for (size_t i = 0; vic_command_at(i); i++)
        printf(" %s", vic_command_at(i)->name);
    puts("' ;;");
    for (size_t i = 0; vic_command_at(i); i++)
        print_completion_command(vic_command_at(i));
    puts("    *) compopt -o default; return ;;\n    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\ncomplete -F _viclean viclean");
}

int main(int argc, char **argv) {
    const char *what = argc == 2 ? argv[1] : "";
    if (strcmp(what, "man") == 0) {
        print_man_page();
    } else if (strcmp(what, "markdown") == 0) {
        print_markdown();
    } else if (strcmp(what, "bash") == 0) {
        print_completion();
    } else {
        fputs("usage: generate man|markdown|bash\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0;
}
