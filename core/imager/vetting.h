/* What must be known of a dataset before it is imaged. Every rank that shares it calls these. */
#ifndef VIC_IMAGER_VETTING_H
#define VIC_IMAGER_VETTING_H

#include "visibility/dataset.h"

/* As vic_variance_scale, from a few parts spread through the data. */
vic_status vic_dataset_variance_scale(const vic_dataset *data, double *scale, vic_error *error);

/* As vic_check_phases, on the largest part. */
vic_status vic_dataset_check_phases(const vic_dataset *data, double variance_scale,
                                    vic_error *error);

#endif
