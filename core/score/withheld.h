/* Visibilities that are kept from a deconvolver, to test its model. Neighbours in time and
   frequency nearly repeat each other, so a baseline is withheld in all channels for a stretch of
   time. */
#ifndef VIC_SCORE_WITHHELD_H
#define VIC_SCORE_WITHHELD_H

#include "visibility/visibilities.h"

/* Two copies of `data`, in each of which the other's samples are unusable. About `share` of them
   are withheld, and both have some. */
vic_status vic_withhold(const vic_visibilities *data, double share, uint64_t seed,
                        vic_visibilities **kept, vic_visibilities **withheld, vic_error *error);

#endif
