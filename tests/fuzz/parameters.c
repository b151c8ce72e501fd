/* An input is a command line, one word to a line, from the command on. The job is never run. */
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "plugin/cli/command_line.h"
#include "plugin/parameters/notations.h"
#include "tests/fuzz/targets.h"

static void read_as_notations(const char *word) {
    vic_quantity quantity;
    vic_direction direction;
    if (vic_parse_quantity(word, &quantity))
        REQUIRE(isfinite(quantity.value) && *VIC_QUANTITY_TEXT(quantity.value, quantity.dimension));
    if (vic_read_direction(word, &direction))
        REQUIRE(isfinite(direction.ra) && fabs(direction.dec) <= M_PI_2);
}

/* Products record these texts, for a later run to be given. */
static void set_numbers_again(vic_job *job) {
    const vic_parameter *parameter;
    for (size_t i = 0; (parameter = vic_parameter_at(vic_job_command(job), i)); i++) {
        vic_error error;
        const char *text = vic_job_get(job, parameter->name);
        bool is_number = parameter->type == VIC_TYPE_INTEGER || parameter->type == VIC_TYPE_NUMBER;
        if (is_number && text && text != parameter->default_value)
            REQUIRE(vic_job_set(job, parameter->name, text, &error) == VIC_OK);
    }
}

bool fuzz_parameters(char *text, size_t size) {
    VIC_AUTO char **words = VIC_NEW_ZEROED(char *, size + 3);
    for (size_t count = 0; text && *text; count++)
        read_as_notations(words[count] = strsep(&text, "\n"));
    vic_error error = {0};
    vic_job *job = NULL;
    bool is_read = *words && succeeded(vic_job_create(*words, &job, &error), &error) &&
                   succeeded(read_command_line(words + 1, job, &error), &error);
    if (is_read)
        set_numbers_again(job);
    vic_job_free(job);
    return is_read;
}
