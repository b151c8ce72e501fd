#include "plugin/commands/paper_network.h"

#include "measure/coverage.h"
#include "paper/deconvolve.h"
#include "paper/schedule.h"
#include "plugin/commands/wording.h"

#define CELL_TOLERANCE 0.05

vic_status vic_adopt_paper_network(const vic_arguments *arguments, vic_vicddpm_settings *settings,
                                   vic_paper_field *trained, vic_error *error) {
    if (!settings->network || settings->network->design.recipe != VIC_RECIPE_PAPER)
        return VIC_OK;
    const char *path = vic_text(arguments, VIC_P_NETWORK);
    if (settings->sky != VIC_SKY_POSITIVE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--sky %s does not apply to %s: a network of the paper recipe has one "
                        "prior, that of its training skies",
                        vic_text(arguments, VIC_P_SKY), path);
    if (!arguments->given[VIC_P_STEPS])
        settings->steps = VIC_PAPER_TIMESTEPS;
    if (!arguments->given[VIC_P_NSAMPLES])
        settings->sample_count = VIC_PAPER_SAMPLES;
    VIC_TRY(vic_paper_check_settings(settings, error));
    return vic_read_paper_field(path, trained, error);
}

void vic_match_paper_field(vic_paper_field trained, const vic_visibilities *data,
                           const vic_progress *progress, vic_geometry *geometry) {
    if (!trained.side)
        return;
    double cell = 1 / (trained.pixels_per_fringe * vic_measure_coverage(data).longest);
    if (!isfinite(cell))
        return;
    if (!geometry->nx)
        geometry->nx = geometry->ny = trained.side;
    if (geometry->cell_x == 0)
        geometry->cell_x = geometry->cell_y = cell;
    double stray = fmax(fabs(geometry->cell_x / cell - 1), fabs(geometry->cell_y / cell - 1));
    vic_geometry expected = {trained.side, trained.side, cell, cell};
    if (geometry->nx != trained.side || geometry->ny != trained.side || stray > CELL_TOLERANCE)
        vic_note(progress, "the network was trained for %s, and may do poorly on another image",
                 VIC_GEOMETRY_TEXT(expected));
}
