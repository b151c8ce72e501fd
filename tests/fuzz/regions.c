/* An input is a region file, which is painted on a small plane of a cube. */
#include "mask/regions.h"
#include "tests/fuzz/targets.h"

enum {
    NX = 12,
    NY = 9,
};

/* The union holds each region. */
static bool paint(const vic_regions *regions, const vic_region_grid *grid) {
    vic_error error = {0};
    uint8_t all[NX * NY], one[NX * NY];
    size_t last = vic_regions_count(regions) - 1;
    if (!succeeded(vic_regions_draw(regions, grid, all, &error), &error))
        return false;
    REQUIRE(vic_region_draw(regions, last, grid, one, &error) == VIC_OK);
    REQUIRE(*vic_region_label(regions, last));
    for (int i = 0; i < NX * NY; i++)
        REQUIRE(one[i] <= all[i] && all[i] <= 1);
    return true;
}

bool fuzz_regions(char *text, size_t size) {
    vic_error error = {0};
    VIC_AUTO_PTR(vic_regions) regions = NULL;
    vic_looks_like_regions(text);
    if (!succeeded(vic_regions_parse(text, "input", &regions, &error), &error))
        return false;
    vic_field field = {.ra = M_PI, .dec = 30 * VIC_DEGREE, .frame = size % 3};
    paint(regions, &(vic_region_grid){.geometry = {NX, NY, 0, 0}});
    return paint(regions, &(vic_region_grid){.geometry = {NX, NY, VIC_ARCSEC, 2 * VIC_ARCSEC},
                                             .field = &field,
                                             .channel = 3,
                                             .frequency = 1.42e9,
                                             .width = 1e6,
                                             .rest_frequency = 1.4204e9,
                                             .spectral_frame = "LSRK",
                                             .time = 5e9});
}
