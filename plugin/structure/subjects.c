#include "plugin/structure/subjects.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mask/morphology.h"
#include "plugin/masks/masks.h"

typedef struct {
    vic_subjects *subjects;
    const vic_image_axes *axes;
    int plane, island_count;
    size_t pixels;
    uint8_t *region;
} reading;

void vic_subjects_free(vic_subjects *subjects) {
    for (size_t i = 0; subjects && i < subjects->count; i++)
        free(subjects->each[i].patch);
    free(subjects);
}

static vic_status add_region(const reading *r, const char *label, vic_error *error) {
    if (r->subjects->count == VIC_MAX_SUBJECTS)
        return VIC_FAIL(error, VIC_TOO_LARGE, "--regions has more than %d regions or islands",
                        VIC_MAX_SUBJECTS);
    vic_subject *subject = &r->subjects->each[r->subjects->count++];
    snprintf(subject->label, sizeof subject->label, "%s", label);
    if (!vic_mask_size(r->region, r->pixels))
        return VIC_OK;
    subject->patch = vic_make_patch(r->region, r->axes->geometry.nx, r->axes->geometry.ny);
    return subject->patch ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_status add_regions(const reading *r, const vic_regions *regions, vic_error *error) {
    vic_region_grid grid = vic_region_grid_of(r->axes, r->plane);
    for (size_t i = 0; i < vic_regions_count(regions); i++) {
        VIC_TRY(vic_region_draw(regions, i, &grid, r->region, error));
        char unnamed[32]; /* those without a label are numbered through all the sources */
        snprintf(unnamed, sizeof unnamed, "region %zu", i + 1);
        bool is_named = strcmp(vic_region_label(regions, i), unnamed) != 0;
        snprintf(unnamed, sizeof unnamed, "region %zu", r->subjects->count + 1);
        VIC_TRY(add_region(r, is_named ? vic_region_label(regions, i) : unnamed, error));
    }
    return VIC_OK;
}

/* It clears `mask`, an island at a time. */
static vic_status add_islands(reading *r, uint8_t *mask, vic_error *error) {
    VIC_AUTO uint8_t *seed = VIC_NEW_ZEROED(uint8_t, r->pixels);
    VIC_AUTO uint32_t *queue = VIC_NEW(uint32_t, r->pixels);
    if (!seed || !queue)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t first = 0; first < r->pixels; first++) {
        if (!mask[first])
            continue;
        seed[first] = 1;
        memcpy(r->region, mask, r->pixels);
        vic_grow_mask(r->axes->geometry, seed, INT_MAX, queue, r->region);
        seed[first] = 0;
        for (size_t i = first; i < r->pixels; i++)
            mask[i] &= !r->region[i];
        char label[32];
        snprintf(label, sizeof label, "island %d", ++r->island_count);
        VIC_TRY(add_region(r, label, error));
    }
    return VIC_OK;
}

static vic_status add_source(reading *r, char **name, const vic_progress *progress,
                             vic_error *error) {
    const vic_setting alone = {.text = *name, .count = 1, .paths = name};
    VIC_AUTO_PTR(vic_masks) masks = NULL;
    VIC_TRY(vic_masks_open(&alone, &masks, error));
    if (vic_masks_regions(masks, 0))
        return add_regions(r, vic_masks_regions(masks, 0), error);
    VIC_AUTO uint8_t *mask = NULL;
    VIC_TRY(vic_masks_draw(masks, r->axes, r->plane, progress, &mask, error));
    return add_islands(r, mask, error);
}

vic_status vic_read_subjects(const vic_setting *names, const vic_image_axes *axes, int plane,
                             const vic_progress *progress, vic_subjects **result,
                             vic_error *error) {
    size_t pixels = vic_pixel_count(axes->geometry);
    VIC_AUTO_PTR(vic_subjects) subjects = VIC_NEW_ZEROED(vic_subjects, 1);
    VIC_AUTO uint8_t *region = VIC_NEW(uint8_t, pixels);
    if (!subjects || !region)
        return VIC_OUT_OF_MEMORY(error);
    reading r = {subjects, axes, plane, 0, pixels, region};
    for (size_t i = 0; i < names->count; i++)
        VIC_TRY(add_source(&r, &names->paths[i], progress, error));
    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->each[i].patch) {
            *result = vic_steal(&subjects);
            return VIC_OK;
        }
    return VIC_FAIL(error, VIC_BAD_INPUT, "none of the regions holds a pixel of the image");
}
