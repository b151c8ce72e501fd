#include "plugin/parameters/arguments.h"

#include "plugin/parameters/names.h"

vic_status vic_arguments_init(vic_arguments *arguments, vic_command_id command, vic_error *error) {
    arguments->command = command;
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++)
        if (vic_command_takes(command, id))
            VIC_TRY(vic_arguments_set(arguments, id, NULL, error));
    return VIC_OK;
}

void vic_arguments_clear(vic_arguments *arguments) {
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++)
        vic_setting_clear(&arguments->values[id]);
}

vic_status vic_arguments_set(vic_arguments *arguments, vic_parameter_id id, const char *text,
                             vic_error *error) {
    const vic_table_row *row = &vic_table[id];
    __attribute__((cleanup(vic_setting_clear))) vic_setting value = {0};
    VIC_TRY(vic_read_value(row, text, &value, error));
    bool given = value.text;
    if (!given)
        VIC_TRY(vic_read_value(row, row->shown.default_value, &value, error));

    vic_setting old = arguments->values[id];
    arguments->values[id] = value;
    arguments->given[id] = given;
    value = old;
    return VIC_OK;
}

vic_status vic_arguments_add(vic_arguments *arguments, vic_parameter_id id, const char *path,
                             vic_error *error) {
    const vic_parameter *parameter = &vic_table[id].shown;
    if (parameter->type != VIC_TYPE_PATHS)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "--%s is not a list of files", parameter->name);
    if (!path || !*path)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "a file's name is empty");
    VIC_TRY(vic_add_paths(path, &arguments->values[id], error));
    arguments->given[id] = arguments->values[id].count > 0;
    return VIC_OK;
}

/* The value that keeps a parameter from having an effect; NULL if there is none. */
static const char *obstacle(const vic_arguments *arguments, const vic_parameter *parameter) {
    vic_parameter_id needed;
    vic_error unused;
    if (!parameter->needs ||
        vic_find_parameter_id(arguments->command, parameter->needs, &needed, &unused) != VIC_OK)
        return NULL;
    const char *value = vic_text(arguments, needed);
    return vic_index_of(value, parameter->needed_values) < 0 ? value : NULL;
}

static bool is_skipped(const vic_arguments *arguments, vic_parameter_id id) {
    bool shapes_products = id == VIC_P_DECONVOLVER && vic_choice(arguments, id) == VIC_METHOD_MTMFS;
    return vic_table[id].deconvolves && !shapes_products && vic_stops_at_dirty(arguments);
}

vic_status vic_arguments_check(const vic_arguments *arguments, const vic_progress *progress,
                               vic_error *error) {
    const char *command = vic_commands[arguments->command].name;
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++) {
        const vic_parameter *parameter = &vic_table[id].shown;
        if (parameter->positional && !arguments->given[id] &&
            vic_command_takes(arguments->command, id))
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "no file is named: use viclean %s %s",
                            command, parameter->placeholder);
        if (!arguments->given[id])
            continue;
        const char *value = obstacle(arguments, parameter);
        if (is_skipped(arguments, id))
            vic_note(progress, "--%s has no effect with --niter 0", parameter->name);
        else if (value)
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "--%s has no effect with --%s %s: leave it out, or use --%s %s",
                            parameter->name, parameter->needs, value, parameter->needs,
                            VIC_NAMES_TEXT(parameter->needed_values));
    }
    return VIC_OK;
}

size_t vic_arguments_record(const vic_arguments *arguments, const char *const *chosen,
                            vic_named_text record[VIC_PARAMETER_COUNT]) {
    size_t count = 0;
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++) {
        const vic_table_row *row = &vic_table[id];
        const vic_setting *value = &arguments->values[id];
        const char *text = !arguments->given[id] && chosen && chosen[id] ? chosen[id] : value->text;
        if (text && !row->unrecorded && !is_skipped(arguments, id) &&
            !obstacle(arguments, &row->shown))
            record[count++] = (vic_named_text){row->shown.name, text};
    }
    return count;
}

static double last_number(const vic_setting *value) {
    return value->count ? value->numbers[value->count - 1].value : 0;
}

vic_geometry vic_given_geometry(const vic_arguments *arguments, vic_parameter_id size,
                                vic_parameter_id cell) {
    return (vic_geometry){(int)vic_number(arguments, size, 0),
                          (int)last_number(&arguments->values[size]),
                          vic_number(arguments, cell, 0), last_number(&arguments->values[cell])};
}
