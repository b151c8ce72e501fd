/* What a run has made, plane by plane: named images, and figures. A cube's pixels wait in scratch
   files, so that memory does not grow with its planes. Nothing here needs visibilities. */
#ifndef VIC_PRODUCTS_RESULTS_H
#define VIC_PRODUCTS_RESULTS_H

#include "fits_io/image_header.h"
#include "imager/imager.h"

enum {
    VIC_MAX_STACKS = 128,
    VIC_STACK_NAME_SIZE = 48,
};

/* One product, over all the planes. */
typedef struct {
    char
        name[VIC_STACK_NAME_SIZE]; /* such as "image", "model.tt1" or "alpha.error"; never ".tt0" */
    char unit[VIC_STACK_NAME_SIZE];
    int sample_count; /* images for each plane, along a further axis; 0 for one and no such axis */
    float blank;      /* the value throughout a plane that lacks it */

    int *depths;   /* how many images each plane has put; the rest are blank */
    float *pixels; /* of a lone plane; or a cube's, once they are mapped */
    bool is_borrowed;
    int file; /* a cube's; -1 for a lone plane */
} vic_stack;

/* The figures of vic_images, in a form that can be sent to another rank. */
typedef struct {
    bool is_made; /* if not, the plane had no data, and the rest is 0 */
    vic_beam beam, fitted_beam;
    vic_outcome outcome;
    bool has_model; /* from a deconvolver or from the start */
    int major_cycles, w_planes, sample_count, term_count;
    double weight_sums[2 * VIC_MAX_TERMS - 1];
    double flux, thermal_noise, residual_rms, variance_scale, chi_squared;
    double jvm_factor;
    double peak_residual; /* the largest absolute value within the mask */
    double peak;          /* of the restored image, or of the residual without one */
    size_t peak_index;
    size_t row_count, usable_count;
    double gridding_seconds, deconvolution_seconds, restoration_seconds;
} vic_plane_figures;

static inline bool vic_is_deconvolved(const vic_plane_figures *figures) {
    return figures->outcome.stop_reason != VIC_STOP_DIRTY;
}

/* A file that a method attached to a plane of a cube. */
typedef struct vic_plane_file {
    struct vic_plane_file *next;
    char suffix[2 * VIC_STACK_NAME_SIZE];
    size_t size;
    char bytes[];
} vic_plane_file;

typedef struct {
    vic_plane_figures figures;
    char *details; /* a JSON object of the method's figures; NULL if the plane is empty */
    char *notes;   /* of a cube's plane, each with a line end; may be NULL */
    vic_plane_file *files;
} vic_plane_result;

void vic_plane_result_clear(vic_plane_result *plane);

typedef struct {
    vic_image_axes axes;
    vic_plane_result *planes;
    vic_stack stacks[VIC_MAX_STACKS];
    int stack_count;
    const vic_findings *findings; /* of a lone plane; NULL for a cube */
    char *scratch;
    struct vic_journal *journal; /* NULL unless they can be resumed (resume.h) */
    int logged_count;            /* of the planes that it holds */
    bool is_concluded;
} vic_results;

/* A cube's scratch files lie beside the path `scratch`, with no names; if that is NULL, in memory.
 */
vic_status vic_results_create(const vic_image_axes *axes, const char *scratch,
                              vic_results **results, vic_error *error);
void vic_results_free(vic_results *results);
VIC_DEFINE_AUTO(vic_results)

/* Takes in every image that is not NULL. A cube copies them, and several threads may put planes at
   once; a lone plane borrows `images`, which must then outlive the results. `data` may be NULL. */
vic_status vic_results_put(vic_results *results, int plane, const vic_images *images,
                           const vic_dataset *data, vic_error *error);

/* That, for the images alone and their peak: no mask, findings or other figures. */
vic_status vic_results_put_images(vic_results *results, int plane, const vic_images *images,
                                  bool borrows, vic_error *error);

/* Copies in one image of a plane, or `sample_count` of them if that is not 0. The stack is made if
   there is none of that name yet. A lone plane borrows the pixels instead if `kind` says so. */
vic_status vic_results_put_stack(vic_results *results, const vic_stack *kind, int plane,
                                 const float *pixels, vic_error *error);

/* That, for pixels which its file holds already. */
vic_status vic_results_reserve(vic_results *results, const vic_stack *kind, int plane,
                               vic_stack **stack, vic_error *error);

/* Words errno as a failure of the scratch files. */
vic_status vic_scratch_failure(const vic_results *results, vic_error *error);

/* The name of a Taylor term's stack: `stem` for the first, then STEM.tt1 and so on. */
const char *vic_term_name(const char *stem, int term, char name[VIC_STACK_NAME_SIZE]);
#define VIC_TERM_NAME(stem, term) vic_term_name(stem, term, (char[VIC_STACK_NAME_SIZE]){0})

/* How many Taylor terms `stem` has; 0 if there is no such stack. */
int vic_term_count(const vic_results *results, const char *stem);

/* Takes the stacks whose names start so out of the results. */
void vic_results_drop(vic_results *results, const char *prefix);

/* Room for one more file of a cube's plane, which the caller names and fills; NULL without memory.
 */
vic_plane_file *vic_results_add_file(vic_results *results, int plane, size_t size);

/* NULL if there is none. */
vic_stack *vic_find_stack(const vic_results *results, const char *name);

/* `index` counts as the planes of an image file do. `*pixels` is either `buffer`, which has room
   for a plane, or the stack's own memory. Several threads may read at once. */
vic_status vic_stack_read(const vic_results *results, const vic_stack *stack, int index,
                          float *buffer, const float **pixels, vic_error *error);

/* A copy of a plane's first `count` terms, which the caller frees even after a failure. */
vic_status vic_copy_terms(const vic_results *results, const char *stem, int count, int plane,
                          float **copy, vic_error *error);

/* All of a stack as one array, which lasts as long as the results. */
vic_status vic_stack_pixels(const vic_results *results, vic_stack *stack, const float **pixels,
                            vic_error *error);

/* Such as "Stokes Q", "channel 3" or "channel 3 of Q". Returns `text`. */
const char *vic_plane_name(const vic_image_axes *axes, int plane, char text[VIC_STACK_NAME_SIZE]);
#define VIC_PLANE_NAME(axes, plane) vic_plane_name(axes, plane, (char[VIC_STACK_NAME_SIZE]){0})

/* The figures of all the planes together: sums of counts, times and the first Stokes parameter's
   fluxes, the largest peak and beam, and means of the rest. `*peak_plane` may be NULL. */
vic_plane_figures vic_overall_figures(const vic_results *results, int *peak_plane);

#endif
