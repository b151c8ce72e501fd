/* libviclean: images from radio-interferometric visibilities.

   A job is one command of the viclean program: make it, set parameters by name, run it, read its
   results and free it. Compile and link with `pkg-config --cflags --libs viclean`.

   The library never prints or exits. A call that can fail returns a vic_status and, on failure,
   fills `error`, which must not be NULL. Strings passed in are copied. Use a job from one thread at
   a time, and run one job at a time: a run spreads over the cores by itself. */
#ifndef VICLEAN_H
#define VICLEAN_H

#include <stdbool.h>
#include <stddef.h>

#include "viclean/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VIC_API __attribute__((visibility("default")))

/* Such as "0.1.0". */
VIC_API const char *vic_version(void);

/* Jobs */

typedef struct vic_job vic_job;

/* `command` is one of the program's, such as "image" or "simulate". */
VIC_API vic_status vic_job_create(const char *command, vic_job **job, vic_error *error);

/* Accepts NULL. */
VIC_API void vic_job_free(vic_job *job);

/* Names and values are those of the command line, without the dashes: ("cell", "0.5arcsec"). An
   empty or NULL value brings back the default. A refused value leaves the job as it was. */
VIC_API vic_status vic_job_set(vic_job *job, const char *name, const char *value, vic_error *error);

/* Adds one more path to a parameter that takes several, as "vis" does. */
VIC_API vic_status vic_job_add(vic_job *job, const char *name, const char *path, vic_error *error);

/* The value set, or else the default, in its plain form: "briggs", "512,256", "true". NULL if there
   is neither. Valid until the parameter is set again. */
VIC_API const char *vic_job_get(const vic_job *job, const char *name);

/* With false, an "image" job writes no product, and has its results in memory alone. */
VIC_API vic_status vic_job_write_files(vic_job *job, bool writes, vic_error *error);

/* Both functions are called on the thread that runs the job, and either may be NULL. */
typedef struct {
    /* `fraction` of `stage` is done, from 0 to 1. Returning false ends the run with VIC_CANCELLED.
     */
    bool (*advance)(void *context, const char *stage, double fraction);
    /* One line that the user should see, such as a choice made on their behalf. */
    void (*note)(void *context, const char *text);
    void *context;
} vic_observer;

VIC_API void vic_job_observe(vic_job *job, vic_observer observer);

/* Checks the parameters against each other, does the work and writes the command's files. On
   failure, files from earlier runs are as they were; but VIC_UNCONVERGED comes with all its files
   and results. A job may be changed and run again. The caller's OpenMP settings and locale are the
   same afterwards, and no thread is left, so the process may fork. */
VIC_API vic_status vic_job_run(vic_job *job, vic_error *error);

/* Results belong to the job, and last until it is run again or freed. */

/* Pixel (x, y) of plane p is pixels[(p * ny + y) * nx + x]. As in FITS, x grows to the west and y
   to the north; the phase centre is pixel (nx / 2, ny / 2). */
typedef struct {
    const float *pixels;
    int nx, ny, planes;
    double cell_x, cell_y; /* radians */
    const char *unit;      /* such as "Jy/beam" or "Jy/pixel"; may be empty */
} vic_image_view;

/* `product` is the middle of a product's name, such as "image", "psf", "std" or "model.tt1"; the
   first Taylor term has no ".tt0". Planes count through the channels first, then the Stokes
   parameters, then any samples. `pixels` is NULL if the last run did not make it. */
VIC_API vic_image_view vic_job_image(const vic_job *job, const char *product);

/* The products that the last run made. Count `index` up from 0 until this returns NULL. */
VIC_API const char *vic_job_image_name(const vic_job *job, size_t index);

/* What the program prints at the end of a run, as lines of text. NULL before a successful run. */
VIC_API const char *vic_job_report(const vic_job *job);

/* The JSON text of NAME.summary.json. NULL unless the last run made one. */
VIC_API const char *vic_job_summary(const vic_job *job);

/* Image files, in FITS or CASA's format */

/* The planes are ordered and laid out as in a vic_image_view. Texts may be NULL. */
typedef struct {
    int nx, ny, channel_count, plane_count;
    const char *stokes;    /* such as "I,V"; NULL is "I" */
    double cell_x, cell_y; /* radians; 0 for no sky coordinates, or none that fit that layout */
    double ra, dec;        /* of pixel (nx / 2, ny / 2), radians */
    double frequency, channel_width; /* of the first channel and to the next, Hz; 0 if unknown */
    /* NULL, or major, minor and angle in radians, for each channel of each Stokes parameter */
    const double *beams;
    const char *unit, *frame, *source;
} vic_image_info;

typedef struct vic_plane_reader vic_plane_reader;

VIC_API vic_status vic_plane_reader_open(const char *path, vic_plane_reader **reader,
                                         vic_error *error);
VIC_API void vic_plane_reader_free(vic_plane_reader *reader);
VIC_API const vic_image_info *vic_plane_reader_info(const vic_plane_reader *reader);

/* Fills nx * ny pixels; those that are blank or masked become NaN. */
VIC_API vic_status vic_plane_reader_fill(vic_plane_reader *reader, int plane, float *pixels,
                                         vic_error *error);

/* Makes a new FITS file of all the planes, such as one for "mask" or "startmodel". */
VIC_API vic_status vic_write_image(const char *path, const vic_image_info *info,
                                   const float *pixels, vic_error *error);

/* Visibilities in memory */

typedef struct {
    const char *name;
    double position[3]; /* ITRF, metres */
    double diameter;    /* metres; 0 if unknown */
} vic_antenna;

/* A source at direction cosines (l, m), east and north, has the value exp(+2 pi i (u l + v m)) for
   (u, v) in wavelengths. That is how a Measurement Set stores it. A job needs only `uvw` and
   `value`; the others may be NULL. */
typedef struct {
    double *uvw;              /* [row][3], metres */
    double *time;             /* [row], seconds since MJD 0, UTC */
    int *antenna1, *antenna2; /* [row], from 0; equal numbers mark an autocorrelation */
    float *value;             /* [row][channel][correlation][real, imaginary], Jy */
    float *weight; /* [row][channel][correlation]: 1 / variance of each part; 0 where flagged */
} vic_rows;

/* One field in one spectral window. Texts may be NULL. */
typedef struct {
    size_t row_count, channel_count, antenna_count; /* the last may be 0 */
    const char *correlations;                       /* such as "RR,LL"; NULL is "I" */
    const double *frequency, *width;                /* [channel], Hz; the widths may be NULL */
    const vic_antenna *antennas;
    double ra, dec;             /* of the phase centre, radians */
    const char *frame;          /* "J2000", "ICRS" or "B1950"; NULL is the first */
    const char *spectral_frame; /* as FITS SPECSYS; NULL is "TOPOCENT" */
    const char *source, *telescope;
    int field, window; /* the numbers that "field" and "spw" select by */
    vic_rows rows;
} vic_visibility_table;

/* Adds a table to "vis", where `name` stands for it in place of a path. The arrays of numbers are
   neither copied nor changed, and must last until the job's last run. */
VIC_API vic_status vic_job_add_visibilities(vic_job *job, const char *name,
                                            const vic_visibility_table *table, vic_error *error);

typedef struct vic_visibility_reader vic_visibility_reader;

/* Opens a Measurement Set or UVFITS file. `column` is as "datacolumn", and may be NULL. */
VIC_API vic_status vic_visibility_reader_open(const char *path, const char *column,
                                              vic_visibility_reader **reader, vic_error *error);
VIC_API void vic_visibility_reader_free(vic_visibility_reader *reader);

/* Count `index` up from 0 until this returns NULL. The table is the reader's, and has no `rows`. */
VIC_API const vic_visibility_table *vic_visibility_reader_table(const vic_visibility_reader *reader,
                                                                size_t index);

/* Fills the caller's arrays with that table's rows, as stored. */
VIC_API vic_status vic_visibility_reader_fill(vic_visibility_reader *reader, size_t index,
                                              const vic_rows *rows, vic_error *error);

/* The commands and their parameters. All of this is static; later versions may add members at the
   end of either structure. */

typedef enum {
    VIC_TYPE_SWITCH, /* "true" or "false" */
    VIC_TYPE_CHOICE,
    VIC_TYPE_INTEGER,
    VIC_TYPE_NUMBER, /* with a unit, if the parameter has one */
    VIC_TYPE_TEXT,
    VIC_TYPE_PATH,
    VIC_TYPE_PATHS,
} vic_parameter_type;

/* Members that do not apply are NULL. Lists end with NULL. */
typedef struct {
    const char *name;
    const char *group; /* a heading that it shares with its neighbours */
    vic_parameter_type type;
    bool positional;         /* required, and needs no name on the command line */
    const char *placeholder; /* stands for the value in usage text: "ANGLE[,ANGLE]" */
    const char *unit;        /* that of a number given without one */
    const char *const *choices;
    const char *default_value;
    const char *if_absent; /* in words, where there is no default value */
    const char *help;
    /* It has an effect only while the parameter `needs` has one of `needed_values`. */
    const char *needs;
    const char *const *needed_values;
} vic_parameter;

typedef struct {
    const char *name;
    const char *brief; /* one line */
    const char *description;
    const char *const *examples; /* command lines */
} vic_command;

/* Count `index` up from 0 until these return NULL. */
VIC_API const vic_command *vic_command_at(size_t index);
VIC_API const vic_parameter *vic_parameter_at(const vic_command *command, size_t index);

VIC_API const vic_command *vic_job_command(const vic_job *job);

/* Refuses a name that `command` does not have, and suggests the nearest. */
VIC_API vic_status vic_find_parameter(const vic_command *command, const char *name,
                                      const vic_parameter **parameter, vic_error *error);

#ifdef __cplusplus
}
#endif

#endif
