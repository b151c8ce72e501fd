/* A network's design as text, for the metadata of weights and checkpoints. */
#ifndef VIC_NET_DESIGN_H
#define VIC_NET_DESIGN_H

#include "net/graph.h"
#include "net/safetensors.h"

enum {
    VIC_DESIGN_ENTRIES = 5
};

/* The entries point into the struct itself. */
typedef struct {
    vic_metadata entries[VIC_DESIGN_ENTRIES];
    size_t count;
    char width[12];
} vic_design_text;

const char *vic_recipe_name(vic_recipe recipe);

/* Refuses a width that the recipe does not have. */
vic_status vic_net_check_design(const vic_net_design *design, vic_error *error);

/* The keys are viclean_format and recipe, and for `paper` width, dirty_image and visibilities. */
void vic_net_describe_design(const vic_net_design *design, vic_design_text *text);

/* Reads and checks it. A file with no metadata, as PyTorch saves one, is of the `general` recipe.
 */
vic_status vic_net_read_design(const vic_safetensors *file, const char *path,
                               vic_net_design *design, vic_error *error);

#endif
