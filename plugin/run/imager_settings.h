/* From the image command's arguments to the imager's settings. */
#ifndef VIC_RUN_IMAGER_SETTINGS_H
#define VIC_RUN_IMAGER_SETTINGS_H

#include "imager/imager.h"
#include "plugin/run/device.h"

/* Leaves out the deconvolver, what comes from files, and any of the geometry not given. */
vic_status vic_imager_settings_from(const vic_arguments *arguments, vic_imager_settings *settings,
                                    vic_error *error);

/* For settings whose geometry is complete. */
vic_workload vic_imaging_workload(const vic_imager_settings *settings, const vic_dataset *data);

#endif
