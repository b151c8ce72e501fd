#include "mask/regions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "mask/words.h"

vic_region *vic_regions_add(vic_regions *regions, const vic_region *region) {
    if (regions->count == regions->room) {
        size_t room = 2 * regions->room + 16;
        vic_region *all = reallocarray(regions->all, room, sizeof *all);
        if (!all)
            return NULL;
        regions->all = all;
        regions->room = room;
    }
    vic_region *added = &regions->all[regions->count++];
    *added = *region;
    added->points = VIC_NEW_ZEROED(vic_position, region->point_count);
    return added->points ? added : NULL;
}

void vic_regions_free(vic_regions *regions) {
    if (!regions)
        return;
    for (size_t i = 0; i < regions->count; i++)
        free(regions->all[i].points);
    free(regions->all);
    free(regions->included);
    free(regions);
}

bool vic_looks_like_regions(const char *text) {
    text += strspn(text, VIC_BLANKS "\n");
    return strchr(text, '\n') || vic_is_crtf_line(text) || vic_is_ds9_line(text);
}

static bool is_crtf(const char *text) {
    for (const char *line = text; *line; line += strcspn(line, "\n\r")) {
        line += strspn(line, VIC_BLANKS "\n");
        if (vic_is_ds9_line(line))
            return false;
        if (strncasecmp(line, "#CRTF", 5) == 0 ||
            (!vic_starts_with_name(line, "global") && vic_is_crtf_line(line)))
            return true;
    }
    return false;
}

static vic_status read_lines(char *text, const char *source, vic_regions *regions,
                             vic_error *error) {
    const char *ends = strchr(text, '\n') ? "\n" : "\r";
    bool crtf = is_crtf(text);
    regions->excludes_from_later = !crtf;
    vic_region defaults = {0};
    for (size_t number = 1; text; number++) {
        vic_error cause;
        char *line = strsep(&text, ends);
        vic_status status =
            (crtf ? vic_read_crtf_line : vic_read_ds9_line)(line, &defaults, regions, &cause);
        if (status != VIC_OK)
            return VIC_FAIL(error, status, "%.300s, line %zu: %s", source, number, cause.message);
    }
    return VIC_OK;
}

/* What only excludes is cut out of the whole image. */
static vic_status add_whole_image(vic_regions *regions, vic_error *error) {
    vic_extent all = {2 * VIC_MAX_IMAGE_SIDE, true}, origin = {0, true};
    vic_region *whole = vic_regions_add(
        regions, &(vic_region){VIC_RECTANGLE, .point_count = 1, .radii = {all, all}});
    if (!whole)
        return VIC_OUT_OF_MEMORY(error);
    whole->points[0] = (vic_position){origin, origin};
    vic_region first = *whole;
    memmove(regions->all + 1, regions->all, (regions->count - 1) * sizeof first);
    regions->all[0] = first;
    return VIC_OK;
}

static vic_status list_included(vic_regions *regions, vic_error *error) {
    bool includes = !regions->all[0].excludes;
    for (size_t i = 0; regions->excludes_from_later && i < regions->count; i++)
        includes |= !regions->all[i].excludes;
    if (!includes)
        VIC_TRY(add_whole_image(regions, error));
    regions->included = VIC_NEW(size_t, regions->count);
    if (!regions->included)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < regions->count; i++) {
        vic_region *region = &regions->all[i];
        if (region->excludes)
            continue;
        regions->included[regions->included_count++] = i;
        if (!*region->label)
            snprintf(region->label, sizeof region->label, "region %zu", regions->included_count);
    }
    return VIC_OK;
}

vic_status vic_regions_parse(const char *text, const char *source, vic_regions **result,
                             vic_error *error) {
    VIC_AUTO char *copy = vic_plain_text(text);
    VIC_AUTO_PTR(vic_regions) regions = VIC_NEW_ZEROED(vic_regions, 1);
    if (!copy || !regions)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(read_lines(copy, source, regions, error));
    if (!regions->count)
        return VIC_BAD_REGION("%.300s has no region with an area, other than annotations", source);
    VIC_TRY(list_included(regions, error));
    *result = vic_steal(&regions);
    return VIC_OK;
}

vic_status vic_regions_read(const char *text, vic_regions **result, vic_error *error) {
    if (access(text, F_OK) != 0 && vic_looks_like_regions(text))
        return vic_regions_parse(text, "the region given", result, error);
    VIC_AUTO char *contents = NULL;
    VIC_TRY(vic_read_text_file(text, "a region file", VIC_MAX_REGION_MEBIBYTES, &contents, error));
    return vic_regions_parse(contents, text, result, error);
}

static vic_status paint(const vic_region *region, const vic_region_grid *grid, uint8_t *pixels,
                        vic_error *error) {
    bool is_on;
    VIC_TRY(vic_region_is_on_plane(&region->planes, grid, &is_on, error));
    return is_on ? vic_paint_region(region, grid, !region->excludes, pixels, error) : VIC_OK;
}

static vic_status cut_out(const vic_regions *regions, size_t first, const vic_region_grid *grid,
                          uint8_t *pixels, vic_error *error) {
    for (size_t i = first; i < regions->count; i++)
        if (regions->all[i].excludes)
            VIC_TRY(paint(&regions->all[i], grid, pixels, error));
    return VIC_OK;
}

vic_status vic_regions_draw(const vic_regions *regions, const vic_region_grid *grid,
                            uint8_t *pixels, vic_error *error) {
    memset(pixels, 0, vic_pixel_count(grid->geometry));
    for (size_t i = 0; i < regions->count; i++)
        VIC_TRY(paint(&regions->all[i], grid, pixels, error));
    return regions->excludes_from_later ? cut_out(regions, 0, grid, pixels, error) : VIC_OK;
}

size_t vic_regions_count(const vic_regions *regions) {
    return regions->included_count;
}

const char *vic_region_label(const vic_regions *regions, size_t index) {
    return regions->all[regions->included[index]].label;
}

vic_status vic_region_draw(const vic_regions *regions, size_t index, const vic_region_grid *grid,
                           uint8_t *pixels, vic_error *error) {
    size_t own = regions->included[index];
    memset(pixels, 0, vic_pixel_count(grid->geometry));
    VIC_TRY(paint(&regions->all[own], grid, pixels, error));
    return cut_out(regions, regions->excludes_from_later ? 0 : own, grid, pixels, error);
}
