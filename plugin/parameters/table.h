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
    VIC_COMMAND_COUNT,
} vic_command_id;

/* In the order shown. A name with another meaning in another command has another row. */
typedef enum {
    VIC_P_WEIGHTS,
    VIC_P_RESUME,
    VIC_P_REPLACE,
    VIC_P_SAVE_EVERY,

    VIC_P_TRAINING_STEPS,
    VIC_P_MINUTES,
    VIC_P_BATCH,
    VIC_P_LEARNING_RATE,
    VIC_P_TRAINING_IMSIZE,

    VIC_P_FIRST_NETWORK,
    VIC_P_RECIPE,
    VIC_P_WIDTH,
    VIC_P_DIRTY_IMAGE,
    VIC_P_VISIBILITIES,

    VIC_P_SKIES,
    VIC_P_SHARES,
    VIC_P_TRAINING_ARRAY,
    VIC_P_TRAINING_CELL,
    VIC_P_TRAINING_VIS,
    VIC_P_VIS,
    VIC_P_FIELD,
    VIC_P_SPW,
    VIC_P_UVRANGE,
    VIC_P_DATACOLUMN,

    VIC_P_IMAGENAME,
    VIC_P_IMSIZE,
    VIC_P_CELL,
    VIC_P_WEIGHTING,
    VIC_P_ROBUST,
    VIC_P_UVTAPER,
    VIC_P_ACCURACY,
    VIC_P_NOISE,

    VIC_P_DECONVOLVER,
    VIC_P_NITER,
    VIC_P_MASK,
    VIC_P_PHASECHECK,

    VIC_P_NSAMPLES,
    VIC_P_STEPS,
    VIC_P_SKY,
    VIC_P_NETWORK,

    VIC_P_GAIN,
    VIC_P_THRESHOLD,
    VIC_P_NSIGMA,
    VIC_P_CYCLEFACTOR,
    VIC_P_SCALES,

    VIC_P_OUTPUT,
    VIC_P_OVERWRITE,

    VIC_P_TRUE_SKY,
    VIC_P_PLANE,
    VIC_P_SKY_IMSIZE,
    VIC_P_SKY_CELL,
    VIC_P_FLUX,
    VIC_P_RA,
    VIC_P_DEC,

    VIC_P_ARRAY,
    VIC_P_FREQUENCY,
    VIC_P_BANDWIDTH,
    VIC_P_CHANNELS,
    VIC_P_START,
    VIC_P_DURATION,
    VIC_P_INTEGRATION,
    VIC_P_ELEVATION,

    VIC_P_ADDED_NOISE,
    VIC_P_SEFD,
    VIC_P_GAIN_AMPLITUDE,
    VIC_P_GAIN_PHASE,
    VIC_P_GAIN_TIME,

    VIC_P_SEED,
    VIC_P_THREADS,
    VIC_P_DEVICE,
    VIC_P_QUIET,
    VIC_PARAMETER_COUNT,
} vic_parameter_id;

/* Positions in the choices of the parameters that have no enumeration in core. */
typedef enum {
    VIC_METHOD_VICDDPM,
    VIC_METHOD_HOGBOM,
    VIC_METHOD_CLARK,
    VIC_METHOD_MULTISCALE,
} vic_method;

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

extern const vic_command vic_commands[VIC_COMMAND_COUNT];
extern const vic_table_row vic_table[VIC_PARAMETER_COUNT];

static inline bool vic_command_takes(vic_command_id command, vic_parameter_id parameter) {
    return vic_table[parameter].commands >> command & 1;
}

#endif
