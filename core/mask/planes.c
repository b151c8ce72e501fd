/* Which planes of a cube a region is on. */
#include <string.h>

#include "mask/region.h"
#include "visibility/direction.h"

/* The ends of the range in Hz, in the image's frame. */
static vic_status find_frequencies(const vic_region_planes *planes, const vic_region_grid *grid,
                                   double ends[2], vic_error *error) {
    double rest = planes->rest_frequency > 0 ? planes->rest_frequency : grid->rest_frequency;
    for (int i = 0; planes->kind == VIC_VELOCITIES && i < 2; i++)
        ends[i] = vic_frequency_at((vic_line){planes->velocity, rest}, ends[i]);
    const char *own = grid->spectral_frame;
    if (!planes->frame || !own || !*own || strcmp(planes->frame, own) == 0)
        return VIC_OK;
    /* The telescope's place is not known, and adds under 0.5 km/s. */
    vic_observation nowhere = {0};
    vic_rest_frame from = vic_rest_frame_of(planes->frame, &nowhere);
    vic_rest_frame to = vic_rest_frame_of(own, &nowhere);
    if (!grid->field || !vic_frame_converts(&from) || !vic_frame_converts(&to) ||
        (grid->time == 0 && (vic_frame_drifts(&from) || vic_frame_drifts(&to))))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "a region's range is in the frame %s, and the cube in %s: give it in the "
                        "cube's frame, or in channels",
                        planes->frame, own);
    double axes[3][3];
    vic_axes_of(grid->field, axes);
    for (int i = 0; i < 2; i++)
        ends[i] *= vic_doppler_factor(&to, axes[2], grid->time) /
                   vic_doppler_factor(&from, axes[2], grid->time);
    return VIC_OK;
}

vic_status vic_region_is_on_plane(const vic_region_planes *planes, const vic_region_grid *grid,
                                  bool *is_on, vic_error *error) {
    *is_on = !planes->stokes || planes->stokes >> grid->stokes & 1;
    if (!*is_on || planes->kind == VIC_EVERY_CHANNEL || grid->frequency == 0)
        return VIC_OK;
    double ends[2] = {planes->ends[0], planes->ends[1]};
    bool is_numbered = planes->kind == VIC_CHANNEL_NUMBERS;
    if (!is_numbered)
        VIC_TRY(find_frequencies(planes, grid, ends, error));
    double centre = is_numbered ? grid->channel : grid->frequency;
    double half = is_numbered ? 0.5 : fabs(grid->width) / 2;
    *is_on = fmin(ends[0], ends[1]) < centre + half && fmax(ends[0], ends[1]) >= centre - half;
    return VIC_OK;
}
