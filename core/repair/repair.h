/* Imaging that starts again, on a repaired copy of the visibilities, when the deconvolver's
   residual shows a fault that no sky in the image explains (docs/noise.md). */
#ifndef VIC_REPAIR_REPAIR_H
#define VIC_REPAIR_REPAIR_H

#include "imager/imager.h"

/* As vic_make_images. All the images are those of the repaired data. */
vic_status vic_make_repaired_images(const vic_dataset *data, const vic_imager_settings *settings,
                                    const vic_progress *progress, vic_images **images,
                                    vic_error *error);

#endif
