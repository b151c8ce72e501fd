/* The one table of commands and parameters. The command line, --help, the man page, shell
   completion, the C API, docs/parameters.md and the HISTORY cards all come from it. */
#ifndef VIC_PARAMETERS_TABLE_H
#define VIC_PARAMETERS_TABLE_H

#include "base/quantity.h"
#include "plugin/viclean.h"

typedef enum {
    VIC_COMMAND_IMAGE,
    VIC_COMMAND_INFO,
    VIC_COMMAND_SIMULATE,
    VIC_COMMAND_TRAIN,
    VIC_COMMAND_DECONVOLVE,
    VIC_COMMAND_COMPARE,
    VIC_COMMAND_TEST_STRUCTURE,
    VIC_COMMAND_COUNT,
} vic_command_id;

typedef enum {
#define ROW(id, ...) VIC_P_##id,
#include "plugin/parameters/rows/all.def"
#undef ROW
    VIC_PARAMETER_COUNT,
} vic_parameter_id;

/* Positions in the choices of the parameters that have no enumeration in core. */
typedef enum {
    VIC_METHOD_VICDDPM,
    VIC_METHOD_HOGBOM,
    VIC_METHOD_CLARK,
    VIC_METHOD_MULTISCALE,
    VIC_METHOD_MTMFS,
    VIC_METHOD_MEM,
    VIC_METHOD_SPARSE,
    VIC_METHOD_SARA,
    VIC_METHOD_MCMC,
} vic_method_id;

typedef enum {
    VIC_CONVENTIONS_VICLEAN,
    VIC_CONVENTIONS_TCLEAN,
} vic_conventions;

typedef enum {
    VIC_DEVICE_CHOICE_AUTO,
    VIC_DEVICE_CHOICE_CPU,
    VIC_DEVICE_CHOICE_GPU,
} vic_device_choice;

/* In the base unit of the parameter's dimension. */
typedef struct {
    double low, high;
    bool excludes_low;
} vic_range;

typedef struct {
    vic_parameter shown; /* first, so that a pointer to it is one to the row */
    unsigned commands;   /* a bit for each vic_command_id */
    bool deconvolves;    /* has no effect with --niter 0 */
    bool unrecorded;     /* does not change the products, and so stays out of them */

    /* Integers and numbers */
    int most_values; /* 0 stands for 1 */
    bool even;
    vic_range range;
    const char *example;
    /* Reads the value at `position` of the list, where a number with `unit` will not do. */
    bool (*read)(const char *text, int position, vic_quantity *value);
} vic_table_row;

extern const char *const vic_method_names[]; /* ends with NULL */
extern const vic_command vic_commands[VIC_COMMAND_COUNT];
extern const vic_table_row vic_table[VIC_PARAMETER_COUNT];

static inline bool vic_command_takes(vic_command_id command, vic_parameter_id parameter) {
    return vic_table[parameter].commands >> command & 1;
}

#endif
