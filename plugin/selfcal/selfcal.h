/* --selfcal: imaging with the station gains solved for. */
#ifndef VIC_PLUGIN_SELFCAL_H
#define VIC_PLUGIN_SELFCAL_H

#include "imager/imager.h"
#include "plugin/parameters/arguments.h"

bool vic_self_calibrates(const vic_arguments *arguments);

/* If so, the geometry in the settings below may hold 0 for the size or the cell, which are then
   chosen to suit the source. With a mask or a starting model it must be whole. */
bool vic_selfcal_sizes_image(const vic_arguments *arguments);

/* vic_make_images, after self-calibration if the arguments ask for it. The findings then hold its
   figures, and as attachments the gains, their plot and the calibrated visibilities. */
vic_status vic_make_calibrated_images(const vic_arguments *arguments, const vic_dataset *data,
                                      const vic_imager_settings *settings,
                                      const vic_progress *progress, vic_images **result,
                                      vic_error *error);

/* About how much memory that takes beside vic_imaging_bytes, with `data` itself. */
double vic_visibility_bytes(const vic_arguments *arguments, const vic_visibilities *data);

#endif
