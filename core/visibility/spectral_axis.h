/* The spectral axis of an image, from nchan, start and width as tclean reads them. */
#ifndef VIC_VISIBILITY_SPECTRAL_AXIS_H
#define VIC_VISIBILITY_SPECTRAL_AXIS_H

#include "visibility/pass.h"
#include "visibility/planes.h"

/* Sets the errand's frame, but for its epoch, and all of `axis`. */
vic_status vic_lay_out_spectrum(const vic_spectral_request *request, vic_errand *errand,
                                vic_spectral_axis *axis, vic_error *error);

#endif
