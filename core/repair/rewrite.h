/* Passes over a dataset's samples beside a model's, and copies of it that such a pass has changed.
 */
#ifndef VIC_REPAIR_REWRITE_H
#define VIC_REPAIR_REWRITE_H

#include "imager/predict.h"

/* `model` has a value for each sample. */
typedef void (*vic_part_reader)(void *context, const vic_visibilities *part,
                                const vic_complex *model);
typedef void (*vic_part_editor)(void *context, vic_visibilities *part, const vic_complex *model);

/* Over this rank's parts, in order. */
vic_status vic_read_parts(const vic_dataset *data, const vic_sky_model *sky, vic_part_reader read,
                          void *context, vic_error *error);

/* `edit` may change values, and drop samples by setting their weight to 0. The copy is streamed if
   `data` is. `*copy` is NULL if that would leave a rank with nothing. All ranks call it. */
vic_status vic_rewrite(const vic_dataset *data, const vic_sky_model *sky, vic_part_editor edit,
                       void *context, vic_dataset **copy, vic_error *error);

#endif
