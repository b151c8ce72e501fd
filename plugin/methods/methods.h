/* The deconvolvers, as users name and set them. */
#ifndef VIC_METHODS_METHODS_H
#define VIC_METHODS_METHODS_H

#include "measure/deconvolver.h"
#include "plugin/parameters/arguments.h"
#include "visibility/dataset.h"

typedef struct vic_method vic_method;
struct vic_method {
    vic_method_id id;
    const char *name;
    const char *product_name; /* borrowed; NULL if the run writes no files */
    vic_deconvolver deconvolver;

    /* The rest may be NULL. */
    void *state; /* what the deconvolver's settings lie in */
    void (*free_state)(void *state);
    void *wrapper; /* the settings of a deconvolver that runs the first; freed with free() */
    const char *chosen[VIC_PARAMETER_COUNT]; /* for vic_arguments_record */
    /* Fills what is 0 in `geometry`, if the method has a preference. */
    vic_status (*prefer_geometry)(const vic_method *method, const vic_dataset *data,
                                  const vic_progress *progress, vic_geometry *geometry,
                                  vic_error *error);
};

/* Refuses whatever can be refused without the data. `arguments` must outlive it. */
vic_status vic_method_create(const vic_arguments *arguments, vic_method_id id,
                             const char *product_name, vic_method **method, vic_error *error);
void vic_method_free(vic_method *method);
VIC_DEFINE_AUTO(vic_method)

/* For that function: each fills a method that has its id and names. */
vic_status vic_set_up_vicddpm(const vic_arguments *arguments, vic_method *method, vic_error *error);
vic_status vic_set_up_clean(const vic_arguments *arguments, vic_method *method, vic_error *error);
vic_status vic_set_up_map(const vic_arguments *arguments, vic_method *method, vic_error *error);
vic_status vic_set_up_mcmc(const vic_arguments *arguments, vic_method *method, vic_error *error);

#endif
