#include "plugin/cli/command_line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *const *next;
    vic_job *job;
    vic_error *error;
} reader;

/* `word` is the user's. */
static vic_status refuse(vic_error *error, const char *before, const char *word,
                         const char *after) {
    snprintf(error->message, sizeof error->message, "%s%.200s%s", before, word, after);
    for (char *c = error->message; *c; c++)
        *c = iscntrl((unsigned char)*c) ? ' ' : *c;
    return error->status = VIC_BAD_PARAMETER;
}

bool is_help_option(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-help") == 0 || strcmp(word, "-h") == 0;
}

bool asks_for_help(char *const *words) {
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (is_help_option(*words))
            return true;
    return false;
}

/* One dash will do, as in WSClean. A negative number is no option. */
static bool is_option(const char *word) {
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* Such as imsize=512, from a call of tclean. */
static bool is_assignment(const char *word) {
    size_t length = 0;
    while (isalpha((unsigned char)word[length]) ||
           (length && word[length] && strchr("-_0123456789", word[length])))
        length++;
    return length && word[length] == '=' && access(word, F_OK) != 0;
}

/* Whether the next word can only be meant for the option before it. */
static bool may_continue(const reader *in) {
    const char *word = *in->next;
    return word && *word && !is_option(word) && !is_assignment(word) && access(word, F_OK) != 0;
}

/* The shell splits `512 256`, `[512, 256]` and `0.5 arcsec`, so they are joined again. */
static vic_status read_numbers(reader *in, const char *name, const char *first) {
    vic_status status = vic_job_set(in->job, name, first, in->error);
    char joined[1024];
    size_t length = snprintf(joined, sizeof joined, "%s", first);
    while (*first && may_continue(in) && length + strlen(*in->next) + 1 < sizeof joined) {
        bool unfinished = joined[length - 1] == ',' || (*joined == '[' && !strchr(joined, ']'));
        length += sprintf(joined + length, " %s", *in->next);
        vic_error error;
        vic_status longer = vic_job_set(in->job, name, joined, &error);
        bool is_number = strspn(*in->next, "0123456789.") == strlen(*in->next);
        if (longer != VIC_OK && !unfinished && !is_number)
            break;
        if (longer != VIC_OK)
            *in->error = error;
        status = longer;
        in->next++;
    }
    return status;
}

/* Takes the files that the shell makes of `--skies *.fits`, but not the weights to write. */
static vic_status read_paths(reader *in, const vic_parameter *parameter, const char *first) {
    const char *name = parameter->name;
    bool takes_more = strstr(parameter->placeholder, "...");
    vic_status status = vic_job_add(in->job, name, first, in->error);
    while (status == VIC_OK && takes_more && *in->next && !is_option(*in->next) &&
           access(*in->next, F_OK) == 0 && !strstr(*in->next, ".safetensors"))
        status = vic_job_add(in->job, name, *in->next++, in->error);
    return status;
}

static vic_status read_switch(reader *in, const char *name, const char *attached) {
    vic_error unused;
    if (!attached && may_continue(in) && vic_job_set(in->job, name, *in->next, &unused) == VIC_OK) {
        in->next++;
        return VIC_OK;
    }
    return vic_job_set(in->job, name, attached ? attached : "true", in->error);
}

static vic_status read_option(reader *in, const char *word) {
    const vic_command *command = vic_job_command(in->job);
    const vic_parameter *parameter;
    char name[256];
    word += strspn(word, "-");
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);

    if (!value && strncmp(name, "no-", 3) == 0 &&
        vic_find_parameter(command, name + 3, &parameter, in->error) == VIC_OK &&
        parameter->type == VIC_TYPE_SWITCH)
        return vic_job_set(in->job, parameter->name, "false", in->error);
    vic_status status = vic_find_parameter(command, name, &parameter, in->error);
    if (status != VIC_OK)
        return status;
    if (parameter->type == VIC_TYPE_SWITCH)
        return read_switch(in, name, value);

    if (!value && (!*in->next || strncmp(*in->next, "--", 2) == 0))
        return refuse(in->error, "--", parameter->name, " needs a value");
    if (!value)
        value = *in->next++;
    if (parameter->type == VIC_TYPE_INTEGER || parameter->type == VIC_TYPE_NUMBER)
        return read_numbers(in, name, value);
    return parameter->type == VIC_TYPE_PATHS ? read_paths(in, parameter, value)
                                             : vic_job_set(in->job, name, value, in->error);
}

/* A command's first parameter is its positional one. */
static vic_status read_positional(const reader *in, const char *word) {
    const vic_parameter *parameter = vic_parameter_at(vic_job_command(in->job), 0);
    if (parameter->type == VIC_TYPE_PATHS)
        return vic_job_add(in->job, parameter->name, word, in->error);
    if (vic_job_get(in->job, parameter->name))
        return refuse(in->error, "there is one output, so '", word, "' is one name too many");
    return vic_job_set(in->job, parameter->name, word, in->error);
}

/* A script with Windows's line ends leaves a return after its last word, and a pasted call of
   tclean a comma after each argument. */
static void cut_leftovers(char *word, const char *next) {
    char *end = strchr(word, '\0');
    if (end > word && end[-1] == '\r' && access(word, F_OK) != 0)
        *--end = '\0';
    if (end > word && end[-1] == ',' && (!next || is_assignment(next)) && access(word, F_OK) != 0)
        end[-1] = '\0';
}

vic_status read_command_line(char *const *words, vic_job *job, vic_error *error) {
    for (char *const *word = words; *word; word++)
        cut_leftovers(word[0], word[1]);
    reader in = {words, job, error};
    vic_status status = VIC_OK;
    bool options_ended = false;
    while (status == VIC_OK && *in.next) {
        const char *word = *in.next++;
        if (options_ended || !(is_option(word) || is_assignment(word)))
            status = read_positional(&in, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            status = read_option(&in, word);
    }
    return status;
}
