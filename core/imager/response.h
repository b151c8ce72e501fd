/* The dirty images of a sky by convolution alone, and so without the w-term: with one PSF, or in a
   mosaic with each facet's. It needs no visibilities once it is made. */
#ifndef VIC_IMAGER_RESPONSE_H
#define VIC_IMAGER_RESPONSE_H

#include "imager/measurement.h"

typedef struct vic_response vic_response;

/* For skies of `terms` Taylor terms. `measurement` must outlive it. */
vic_status vic_response_create(vic_measurement *measurement, vic_weight_kind kind, int terms,
                               vic_response **response, vic_error *error);
void vic_response_free(vic_response *response);
VIC_DEFINE_AUTO(vic_response)

/* As vic_sky_response. */
void vic_apply_response(vic_response *response, float *sky);

/* Whether it leaves out so little that it may stand for the visibilities. */
bool vic_response_is_exact(const vic_measurement *measurement);

#endif
