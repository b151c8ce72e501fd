/* What changes in viclean image when --network is of the `paper` recipe. */
#ifndef VIC_COMMANDS_PAPER_NETWORK_H
#define VIC_COMMANDS_PAPER_NETWORK_H

#include "imager/imager.h"
#include "paper/field.h"
#include "plugin/parameters/arguments.h"

/* Gives --steps and --nsamples the paper's defaults, refuses what the recipe cannot do, and reads
   what it was trained for. Does nothing for another recipe, or none. */
vic_status vic_adopt_paper_network(const vic_arguments *arguments, vic_vicddpm_settings *settings,
                                   vic_paper_field *trained, vic_error *error);

/* Fills what is 0 in `geometry` as in training, and notes where the rest differs from that. Does
   nothing if `trained` is all zeros. */
void vic_match_paper_field(vic_paper_field trained, const vic_visibilities *data,
                           const vic_progress *progress, vic_geometry *geometry);

#endif
