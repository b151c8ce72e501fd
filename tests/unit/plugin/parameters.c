#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "measure/gridder/gridder.h"
#include "plugin/parameters/arguments.h"
#include "plugin/parameters/names.h"

#define AUTO_VALUE __attribute__((cleanup(vic_setting_clear))) vic_setting

static vic_status try_value(vic_parameter_id id, const char *text, vic_error *error) {
    AUTO_VALUE value = {0};
    return vic_read_value(&vic_table[id], text, &value, error);
}

static void numbers_are_read_as_people_type_them(void **state) {
    (void)state;
    const double hour = 15 * VIC_DEGREE, dec = -(28 + 20 / 60.0 + 6.4 / 3600) * VIC_DEGREE;
    const struct {
        vic_parameter_id id;
        const char *text;
        size_t count;
        double last;
    } cases[] = {
        {VIC_P_IMSIZE, "512", 1, 512},
        {VIC_P_IMSIZE, " 512 , 256 ", 2, 256},
        {VIC_P_IMSIZE, "[512, 256]", 2, 256},
        {VIC_P_IMSIZE, "(512,)", 1, 512},
        {VIC_P_IMSIZE, "512x256", 2, 256},
        {VIC_P_IMSIZE, "512 X 256", 2, 256},
        {VIC_P_IMSIZE, "512  256", 2, 256},
        {VIC_P_CELL, "0.5", 1, 0.5 * VIC_ARCSEC},
        {VIC_P_CELL, "'0.5 ARCSEC'", 1, 0.5 * VIC_ARCSEC},
        {VIC_P_CELL, "2\"", 1, 2 * VIC_ARCSEC},
        {VIC_P_CELL, "1',2'", 2, 120 * VIC_ARCSEC},
        {VIC_P_CELL, "['1mas', '2 mas']", 2, 2e-3 * VIC_ARCSEC},
        {VIC_P_IMSIZE, "[512, 256],", 2, 256},
        {VIC_P_IMSIZE, "512\u00d7256\r\n", 2, 256},
        {VIC_P_CELL, "\u20181.5\u00a0arcseconds\u2019", 1, 1.5 * VIC_ARCSEC},
        {VIC_P_CELL, "2\u2033", 1, 2 * VIC_ARCSEC},
        {VIC_P_CELL, "0.5\u00b0", 1, 0.5 * VIC_DEGREE},
        {VIC_P_ROBUST, "\u22120.5", 1, -0.5},
        {VIC_P_UVTAPER, "20 k\u03bb", 1, 2e4},
        {VIC_P_DEC, "\u221228\u00b0 20\u2032 06.4\u2033", 1, dec},
        {VIC_P_RA, "187d30m", 1, 12.5 * hour},
        {VIC_P_NITER, "1e6", 1, 1e6},
        {VIC_P_THRESHOLD, "5mJy/beam", 1, 5e-3},
        {VIC_P_THRESHOLD, "1e-4", 1, 1e-4},
        {VIC_P_ROBUST, "-2", 1, -2},
        {VIC_P_SCALES, "[0,5,15]", 3, 15},
        {VIC_P_SCALES, "[]", 0, 0},
        {VIC_P_UVTAPER, "20klambda", 1, 2e4},
        {VIC_P_UVTAPER, "300", 1, 300},
        {VIC_P_UVTAPER, "5arcsec 3arcsec -30", 3, -30 * VIC_DEGREE},
        {VIC_P_RA, "12h30m36s", 1, 12.51 * hour},
        {VIC_P_RA, "12:30", 1, 12.5 * hour},
        {VIC_P_RA, "6h", 1, 6 * hour},
        {VIC_P_RA, "187.5", 1, 12.5 * hour},
        {VIC_P_DEC, "-28d20m06.4s", 1, dec},
        {VIC_P_DEC, "-028.20.06.4", 1, dec},
        {VIC_P_DEC, "-00:30:00", 1, -0.5 * VIC_DEGREE},
        {VIC_P_DEC, "-28.5", 1, -28.5 * VIC_DEGREE},
        {VIC_P_START, "2017-04-11T06:00:00.5", 1, 57854.25 * VIC_DAY + 0.5},
        {VIC_P_START, "2017/4/11", 1, 57854 * VIC_DAY},
        {VIC_P_START, "57854.25", 1, 57854.25 * VIC_DAY},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        AUTO_VALUE value = {0};
        assert_ok(vic_read_value(&vic_table[cases[i].id], cases[i].text, &value, &error));
        double last = value.count ? value.numbers[value.count - 1].value : 0;
        if (value.count != cases[i].count || fabs(last - cases[i].last) > 1e-13 * fabs(last))
            fail_now("'%s' gave %zu numbers ending in %g", cases[i].text, value.count, last);
    }
}

static void bad_values_are_refused_with_the_reason(void **state) {
    (void)state;
    const struct {
        vic_parameter_id id;
        const char *text, *words;
    } cases[] = {
        {VIC_P_IMSIZE, "511", "must be even, not 511: try 512"},
        {VIC_P_IMSIZE, "0", "at least 2"},
        {VIC_P_IMSIZE, "100000", "at most 16384"},
        {VIC_P_IMSIZE, "64.5", "whole number"},
        {VIC_P_IMSIZE, "2,4,6", "at most 2 values"},
        {VIC_P_IMSIZE, ",4", "such as 512"},
        {VIC_P_CELL, "1Jy", "such as 0.5arcsec, not '1Jy'"},
        {VIC_P_CELL, "-1arcsec", "above 0"},
        {VIC_P_CELL, "nan", "such as"},
        {VIC_P_GAIN, "0", "above 0"},
        {VIC_P_GAIN, "0,1", "above 0"},
        {VIC_P_ROBUST, "0,5", "one value"},
        {VIC_P_ROBUST, "3", "at most 2"},
        {VIC_P_NITER, "-1", "at least 0"},
        {VIC_P_UVTAPER, "1km", "such as"},
        {VIC_P_WEIGHTING, "brigs", "superuniform or radial, not 'brigs'"},
        {VIC_P_QUIET, "maybe", "true or false"},
        {VIC_P_DEC, "91deg", "at most 90 deg"},
        {VIC_P_DEC, "10:61:00", "such as"},
        {VIC_P_START, "2017-02-30", "such as"},
        {VIC_P_START, "2017", "such as"},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(try_value(cases[i].id, cases[i].text, &error), VIC_BAD_PARAMETER,
                       cases[i].words);
}

static void words_and_paths_take_a_plain_form(void **state) {
    (void)state;
    assert_int_equal(setenv("HOME", "/home/me", 1), 0);
    const struct {
        vic_parameter_id id;
        const char *text, *plain;
    } cases[] = {
        {VIC_P_WEIGHTING, " 'Briggs' ", "briggs"},
        {VIC_P_PHASECHECK, "False", "false"},
        {VIC_P_QUIET, "ON", "true"},
        {VIC_P_QUIET, "T", "true"},
        {VIC_P_DATACOLUMN, "CORRECTED_DATA", "corrected"},
        {VIC_P_IMSIZE, "[512, 256]", "512,256"},
        {VIC_P_SPW, "['0~3,5']", "0~3,5"},
        {VIC_P_IMAGENAME, "[a, b] 'c'", "[a, b] 'c'"},
        {VIC_P_MASK, "'~/m.fits'", "/home/me/m.fits"},
        {VIC_P_VIS, "a,b.ms", "a,b.ms"},
        {VIC_P_SPW, "['0,1', '']", "['0,1', '']"},
        {VIC_P_VIS, "['a,b.ms', '', \"c.ms\"]", "['a,b.ms', 'c.ms']"},
        {VIC_P_VIS, "[box[[1pix,2pix]], b]", "['box[[1pix,2pix]]', 'b']"},
        {VIC_P_VIS, "[a.ms,b.ms]", "['a.ms', 'b.ms']"},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        AUTO_VALUE value = {0};
        assert_ok(vic_read_value(&vic_table[cases[i].id], cases[i].text, &value, &error));
        assert_string_equal(value.text, cases[i].plain);
    }
}

/* Whatever the text, it is refused in one line or has a plain form that reads back the same. */
static void plain_forms_read_back(void **state) {
    (void)state;
    static const char *const pieces[] = {"1", "2", "0", ".", ",", " ",   "[",  "]",  "'", "\"",
                                         "x", "e", "-", ":", "h", "mas", "Jy", "\n", "on"};
    unsigned seed = 1;
    int accepted = 0;
    for (int trial = 0; trial < 20000; trial++) {
        char text[64] = "", *end = text;
        for (int count = rand_r(&seed) % 6; count >= 0; count--)
            end = stpcpy(end, pieces[rand_r(&seed) % VIC_COUNT(pieces)]);
        const vic_table_row *row = &vic_table[trial % VIC_PARAMETER_COUNT];
        AUTO_VALUE value = {0};
        AUTO_VALUE again = {0};
        vic_error refusal;
        if (vic_read_value(row, text, &value, &refusal) != VIC_OK) {
            assert_null(strchr(refusal.message, '\n'));
        } else if (row->example && value.count) {
            assert_ok(vic_read_value(row, value.text, &again, &error));
            assert_int_equal(again.count, value.count);
            for (size_t i = 0; i < value.count; i++)
                assert_true(again.numbers[i].value == value.numbers[i].value);
            accepted++;
        }
    }
    assert_above(accepted, 100);
}

static void misspelt_names_suggest_the_nearest(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"imsze", "mean --imsize?"},        {"size", "mean --imsize?"},
        {"weight", "mean --weighting?"},    {"treshold", "mean --threshold?"},
        {"ntier", "mean --niter?"},         {"samples", "mean --nsamples?"},
        {"wprojplanes", "not have tclean"}, {"banana", "see viclean image --help"},
    };
    vic_parameter_id id;
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(vic_find_parameter_id(VIC_COMMAND_IMAGE, cases[i][0], &id, &error),
                       VIC_BAD_PARAMETER, cases[i][1]);
    assert_ok(vic_find_parameter_id(VIC_COMMAND_SIMULATE, "Gain_Phase", &id, &error));
    assert_int_equal(id, VIC_P_GAIN_PHASE);
}

static void check_row(const vic_command *command, const vic_parameter *parameter) {
    static const char *const switch_values[] = {"false", "true", NULL};
    const vic_table_row *row = (const vic_table_row *)parameter;
    const vic_parameter *found;
    assert_ok(vic_find_parameter(command, parameter->name, &found, &error));
    assert_ptr_equal(found, parameter);
    assert_int_equal(parameter->positional, parameter == vic_parameter_at(command, 0));
    assert_true(parameter->group && parameter->help);
    assert_true(parameter->placeholder || parameter->choices || parameter->type == VIC_TYPE_SWITCH);
    assert_int_equal(row->example != NULL,
                     parameter->type == VIC_TYPE_INTEGER || parameter->type == VIC_TYPE_NUMBER);
    assert_below(row->most_values, VIC_MAX_SCALES);
    /* compare takes several deconvolvers, and checks their options itself. */
    if (!parameter->needs || (command == &vic_commands[VIC_COMMAND_COMPARE] &&
                              strcmp(parameter->needs, "deconvolver") == 0))
        return;
    /* compare and test-structure have options of the deconvolvers, but no choice of one. */
    if (strcmp(parameter->needs, "deconvolver") == 0)
        command = vic_command_at(VIC_COMMAND_IMAGE);
    assert_ok(vic_find_parameter(command, parameter->needs, &found, &error));
    assert_non_null(found->default_value);
    for (const char *const *value = parameter->needed_values; *value; value++)
        assert_above(vic_index_of(*value, found->choices ? found->choices : switch_values), 0);
}

static void the_table_is_consistent(void **state) {
    (void)state;
    for (vic_command_id id = 0; id < VIC_COMMAND_COUNT; id++) {
        const vic_command *command = vic_command_at(id);
        for (size_t i = 0; vic_parameter_at(command, i); i++)
            check_row(command, vic_parameter_at(command, i));
        __attribute__((cleanup(vic_arguments_clear))) vic_arguments defaults = {0};
        assert_ok(vic_arguments_init(&defaults, id, &error));
        assert_true(vic_number(&defaults, VIC_P_ACCURACY, VIC_DEFAULT_ACCURACY) ==
                    VIC_DEFAULT_ACCURACY);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_people_type_them),
        cmocka_unit_test(bad_values_are_refused_with_the_reason),
        cmocka_unit_test(words_and_paths_take_a_plain_form),
        cmocka_unit_test(plain_forms_read_back),
        cmocka_unit_test(misspelt_names_suggest_the_nearest),
        cmocka_unit_test(the_table_is_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
