/* The model that a run starts from: --startmodel, or with --restart an earlier run's, with
   its mask. */
#ifndef VIC_IMAGE_START_MODEL_H
#define VIC_IMAGE_START_MODEL_H

#include <limits.h>

#include "measure/problem.h"
#include "plugin/files/image_file.h"
#include "plugin/parameters/arguments.h"
#include "plugin/products/products.h"

typedef struct {
    vic_image_file *terms[VIC_MAX_TERMS];
    int term_count;
    bool is_earlier_run;
} vic_start_model;

/* `*result` stays NULL for an empty sky. The record has its name and format. */
vic_status vic_start_model_open(const vic_arguments *arguments, const vic_run_record *record,
                                vic_start_model **result, vic_error *error);
void vic_start_model_free(vic_start_model *start);
VIC_DEFINE_AUTO(vic_start_model)

/* Its `*term_count` terms on one plane of `axes`, in Jy/pixel, which the caller frees; none if it
   has no such channel or Stokes parameter. Several threads may call it at once. */
vic_status vic_draw_start_model(vic_start_model *start, const vic_image_axes *axes, int plane,
                                const vic_progress *progress, float **model, int *term_count,
                                vic_error *error);

/* The path of an earlier run's image, such as "mask", in the format that a restart goes by; false
   if there is none. */
bool vic_find_earlier_image(const vic_run_record *record, const char *name, char path[PATH_MAX]);

/* Whether any pixel of an image is not 0, and whether all are. */
vic_status vic_survey_mask(const char *path, bool *selects_some, bool *selects_all,
                           vic_error *error);

#endif
