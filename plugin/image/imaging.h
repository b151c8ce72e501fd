/* One run of the image command, and its stages in order. */
#ifndef VIC_IMAGE_IMAGING_H
#define VIC_IMAGE_IMAGING_H

#include "plugin/image/restoring_beam.h"
#include "plugin/image/start_model.h"
#include "plugin/masks/masks.h"
#include "plugin/methods/methods.h"
#include "plugin/mpi/join.h"
#include "plugin/products/products.h"
#include "plugin/run/device.h"
#include "plugin/run/inputs.h"
#include "plugin/run/run.h"

typedef struct {
    vic_run *run;
    const vic_arguments *arguments; /* the run's, or else `amended` */
    vic_arguments amended;          /* borrows the run's values, but for a restart's mask */
    vic_progress progress;          /* silent on all ranks but the first */
    vic_mpi mpi;

    /* From the arguments */
    vic_run_record record;
    char *name;
    const char **protected_files;
    vic_imager_settings settings; /* what all the planes share */
    vic_method *method;           /* NULL for the dirty image alone */
    vic_restoring_beam restoring;
    vic_start_model *start;   /* NULL for an empty sky */
    vic_setting earlier_mask; /* names the one that a restart goes on with */
    vic_masks *masks;         /* NULL if there are none, or nothing is deconvolved */
    vic_image_file *pattern_file;

    /* From the data */
    vic_inputs *inputs;
    vic_planes *planes;
    bool is_cube;
    vic_image_axes axes;
    vic_dataset
        *probe; /* the plane that chose the grid, if this rank has it and has not imaged it */
    int probe_plane;
    vic_workload workload; /* of one plane */
    float *pattern;
    vic_weighter *weighter;
} vic_imaging;

/* The rank that makes a plane of a cube. Otherwise all ranks make each plane together. */
static inline int vic_plane_owner(const vic_imaging *work, int plane) {
    return plane % work->axes.channel_count % work->mpi.ranks.count;
}

static inline bool vic_makes_plane(const vic_imaging *work, int plane) {
    return !work->is_cube || vic_plane_owner(work, plane) == work->mpi.ranks.rank;
}

/* Opens the data, and takes the spectral and Stokes axes from them. */
vic_status vic_open_imaging_data(vic_imaging *work, vic_error *error);

/* Takes the starting model's own grid, if the visibilities can be predicted from that alone. */
bool vic_adopt_model_grid(vic_imaging *work);

/* Settles the grid, and whatever else the planes share. */
vic_status vic_lay_out_image(vic_imaging *work, vic_error *error);

/* A plane that this rank makes. Threads may read a cube's at once, with NULL for `progress`. */
vic_status vic_read_plane_data(vic_imaging *work, int plane, const vic_progress *progress,
                               vic_dataset **data, vic_error *error);

/* Makes this rank's planes, into the run's results. */
vic_status vic_make_planes(vic_imaging *work, vic_error *error);

/* Brings a cube's planes to the first rank. All call it. */
vic_status vic_gather_planes(const vic_imaging *work, vic_error *error);

/* Tells the user of empty planes, and once of each kind of thing that the planes noted. */
void vic_tell_plane_notes(const vic_results *results, const vic_progress *progress);

/* --savemodel, from the results; or, if there are none, from the starting model. */
vic_status vic_save_run_model(const vic_imaging *work, vic_error *error);

/* Gives the other ranks the first one's summary. All call it, and it waits for the first. */
vic_status vic_share_summary(const vic_imaging *work, vic_error *error);

void vic_report_imaging(const vic_imaging *work, FILE *out);

#endif
