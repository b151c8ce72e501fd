#include "plugin/cli/phrases.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(phrase *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static void append_list(phrase *words, const char *const *list, const char *between,
                        const char *before_last) {
    for (int i = 0; list[i]; i++)
        append(words, "%s%s", !i ? "" : list[i + 1] ? between : before_last, list[i]);
}

phrase usage_of(const vic_command *command) {
    phrase words = {""};
    append(&words, "viclean %s %s [OPTION]...", command->name,
           vic_parameter_at(command, 0)->placeholder);
    return words;
}

phrase synopsis_of(const vic_parameter *parameter) {
    phrase words = {""};
    if (parameter->type == VIC_TYPE_SWITCH) {
        bool is_on = strcmp(parameter->default_value, "true") == 0;
        append(&words, "--%s%s", is_on ? "[no-]" : "", parameter->name);
    } else if (parameter->positional) {
        append(&words, "[--%s] %s", parameter->name, parameter->placeholder);
    } else if (parameter->choices) {
        append(&words, "--%s ", parameter->name);
        append_list(&words, parameter->choices, "|", "|");
    } else {
        append(&words, "--%s %s", parameter->name, parameter->placeholder);
    }
    return words;
}

phrase meaning_of(const vic_parameter *parameter) {
    phrase words = {""};
    append(&words, "%s", parameter->help);
    if (parameter->unit)
        append(&words, " A bare number is in %s.", parameter->unit);
    if (parameter->needs) {
        append(&words, " Only with --%s ", parameter->needs);
        append_list(&words, parameter->needed_values, ", ", " or ");
        append(&words, ".");
    }
    return words;
}

const char *default_of(const vic_parameter *parameter) {
    if (parameter->type == VIC_TYPE_SWITCH)
        return strcmp(parameter->default_value, "true") == 0 ? "on" : NULL;
    return parameter->default_value ? parameter->default_value : parameter->if_absent;
}

const char *heading_before(const vic_command *command, size_t index) {
    const char *group = vic_parameter_at(command, index)->group;
    return index && strcmp(group, vic_parameter_at(command, index - 1)->group) == 0 ? NULL : group;
}

/* 2 is the customary code for bad usage. */
int exit_code(vic_status status) {
    return status == VIC_OK ? 0 : (int)status + 1;
}

const char *exit_meaning(vic_status status) {
    switch (status) {
    case VIC_OK:
        return "Success.";
    case VIC_BAD_PARAMETER:
        return "An option is unknown, malformed, out of range or at odds with another.";
    case VIC_BAD_INPUT:
        return "An input is missing, foreign, damaged or holds nothing usable.";
    case VIC_CANNOT_WRITE:
        return "The output cannot be written.";
    case VIC_TOO_LARGE:
        return "The job is past a stated limit, or memory ran out.";
    case VIC_UNCALIBRATED:
        return "The phases are not calibrated, so no sky fits the data.";
    case VIC_DIVERGED:
        return "The deconvolution or the training diverged.";
    case VIC_NO_GPU:
        return "The GPU cannot be used, or has failed.";
    case VIC_UNCONVERGED:
        return "The products are written, but the solver or the chains did not converge.";
    case VIC_CANCELLED:
        break;
    }
    return NULL;
}
