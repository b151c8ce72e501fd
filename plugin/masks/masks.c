#include "plugin/masks/masks.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/files/image_file.h"

/* The planes of a mask image that go with one of ours. */
typedef struct {
    int channel, stokes; /* or one of these: */
} plane_choice;

enum {
    NO_PLANE = -1,
    EVERY_PLANE = -2,
};

typedef struct {
    vic_regions *regions; /* or else: */
    vic_image_file *image;
    /* What was last made of the image, which the next plane can often use. */
    uint8_t *placed;
    plane_choice placed_choice;
    vic_geometry placed_geometry;
} source;

struct vic_masks {
    const vic_setting *names;
    source *sources;
    pthread_mutex_t lock; /* over the images */
};

static bool is_named(const char *path, const char *pattern) {
    return fnmatch(pattern, basename(path), FNM_CASEFOLD) == 0;
}

static bool is_region_file(const char *path) {
    if (is_named(path, "*.reg") || is_named(path, "*.crtf"))
        return true;
    char start[256] = "";
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return size && !memchr(start, '\0', size) && strncmp(start, "SIMPLE", 6) != 0 &&
           !is_named(path, "*.fit*");
}

static vic_status open_source(const char *name, source *s, vic_error *error) {
    if (access(name, F_OK) == 0 ? is_region_file(name) : vic_looks_like_regions(name))
        return vic_regions_read(name, &s->regions, error);
    return vic_image_file_open(name, &s->image, error);
}

vic_status vic_masks_open(const vic_setting *names, vic_masks **result, vic_error *error) {
    *result = NULL;
    if (!names->count)
        return VIC_OK;
    VIC_AUTO_PTR(vic_masks) masks = VIC_NEW(vic_masks, 1);
    if (!masks)
        return VIC_OUT_OF_MEMORY(error);
    *masks = (vic_masks){names, VIC_NEW_ZEROED(source, names->count), PTHREAD_MUTEX_INITIALIZER};
    if (!masks->sources)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < names->count; i++)
        VIC_TRY(open_source(names->paths[i], &masks->sources[i], error));
    *result = vic_steal(&masks);
    return VIC_OK;
}

void vic_masks_free(vic_masks *masks) {
    if (!masks)
        return;
    for (size_t i = 0; masks->sources && i < masks->names->count; i++) {
        vic_regions_free(masks->sources[i].regions);
        vic_image_file_free(masks->sources[i].image);
        free(masks->sources[i].placed);
    }
    free(masks->sources);
    free(masks);
}

const vic_regions *vic_masks_regions(const vic_masks *masks, size_t index) {
    return masks->sources[index].regions;
}

vic_region_grid vic_region_grid_of(const vic_image_axes *axes, int plane) {
    int channel = plane % axes->channel_count;
    return (vic_region_grid){
        .geometry = axes->geometry,
        .field = axes->geometry.cell_x > 0 ? &axes->provenance.field : NULL,
        .stokes = axes->stokes[plane / axes->channel_count],
        .channel = channel,
        .frequency = axes->channel_count > 1 ? vic_channel_frequency(axes, channel) : 0,
        .width = axes->provenance.bandwidth,
        .rest_frequency = vic_rest_frequency(axes),
        .spectral_frame = axes->provenance.spectral_frame,
        .time = axes->provenance.start_time,
    };
}

static int choose_channel(const vic_image_file *file, const vic_image_axes *axes, int channel) {
    const vic_image_axes *own = &file->axes;
    if (own->channel_count == 1 || axes->channel_count == 1)
        return EVERY_PLANE;
    if (own->provenance.frequency <= 0 || axes->provenance.frequency <= 0)
        return own->channel_count == axes->channel_count ? channel : NO_PLANE;
    return vic_image_file_find_plane(file, vic_channel_frequency(axes, channel), own->stokes[0]);
}

static plane_choice choose_planes(const vic_image_file *file, const vic_image_axes *axes,
                                  int plane) {
    plane_choice choice = {choose_channel(file, axes, plane % axes->channel_count), EVERY_PLANE};
    for (int i = 0; axes->stokes_count > 1 && i < file->axes.stokes_count; i++)
        if (file->axes.stokes[i] == axes->stokes[plane / axes->channel_count])
            choice.stokes = i;
    return choice;
}

static bool is_chosen(const vic_image_axes *own, plane_choice choice, int plane) {
    return (choice.channel == EVERY_PLANE || choice.channel == plane % own->channel_count) &&
           (choice.stokes == EVERY_PLANE ||
            choice.stokes == plane / own->channel_count % own->stokes_count);
}

static vic_status check_channels(const vic_image_file *file, const vic_image_axes *axes,
                                 vic_error *error) {
    for (int channel = 0; channel < axes->channel_count; channel++)
        if (choose_channel(file, axes, channel) != NO_PLANE)
            return VIC_OK;
    return VIC_FAIL(error, VIC_BAD_INPUT, "the mask %s has none of the cube's channels",
                    file->path);
}

static bool has_same_shape(vic_geometry a, vic_geometry b) {
    return a.nx == b.nx && a.ny == b.ny;
}

static bool has_same_grid(const vic_image_file *file, const vic_image_axes *axes) {
    vic_geometry own = file->axes.geometry, g = axes->geometry;
    const vic_field *a = &file->axes.provenance.field, *b = &axes->provenance.field;
    double slip = 1e-3 * g.cell_y;
    return has_same_shape(own, g) && file->is_upright &&
           fabs(own.cell_x - g.cell_x) * g.nx < slip && fabs(own.cell_y - g.cell_y) * g.ny < slip &&
           fabs(a->dec - b->dec) < slip && fabs(remainder(a->ra - b->ra, 2 * M_PI)) < slip &&
           (a->frame == VIC_FRAME_B1950) == (b->frame == VIC_FRAME_B1950);
}

static vic_status read_onto(vic_image_file *file, int plane, const vic_image_axes *axes,
                            float *pixels, vic_error *error) {
    bool has_sky = axes->geometry.cell_x > 0;
    if (has_sky ? has_same_grid(file, axes) : has_same_shape(file->axes.geometry, axes->geometry))
        return vic_image_file_read(file, plane, pixels, error);
    if (!has_sky)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the image has no sky coordinates, so the mask %s must have its shape",
                        file->path);
    return vic_image_file_regrid(file, plane, VIC_REGRID_MASK, axes->geometry,
                                 &axes->provenance.field, pixels, error);
}

static vic_status place_image(source *s, const vic_image_axes *axes, plane_choice choice,
                              vic_error *error) {
    size_t pixels = vic_pixel_count(axes->geometry);
    VIC_AUTO uint8_t *placed = VIC_NEW_ZEROED(uint8_t, pixels);
    VIC_AUTO float *values = VIC_NEW(float, pixels);
    if (!placed || !values)
        return VIC_OUT_OF_MEMORY(error);
    for (int plane = 0; plane < s->image->plane_count; plane++) {
        if (!is_chosen(&s->image->axes, choice, plane))
            continue;
        VIC_TRY(read_onto(s->image, plane, axes, values, error));
        for (size_t i = 0; i < pixels; i++)
            placed[i] |= values[i] != 0;
    }
    free(s->placed);
    s->placed = vic_steal(&placed);
    s->placed_choice = choice;
    s->placed_geometry = axes->geometry;
    return VIC_OK;
}

static vic_status draw_image(source *s, const vic_image_axes *axes, int plane,
                             const vic_progress *progress, uint8_t *pixels, vic_error *error) {
    plane_choice choice = choose_planes(s->image, axes, plane);
    if (!s->placed)
        VIC_TRY(check_channels(s->image, axes, error));
    if (!s->placed || !has_same_shape(s->placed_geometry, axes->geometry) ||
        choice.channel != s->placed_choice.channel || choice.stokes != s->placed_choice.stokes)
        VIC_TRY(place_image(s, axes, choice, error));
    memcpy(pixels, s->placed, vic_pixel_count(axes->geometry));
    if (plane == 0 && !s->image->has_sky)
        vic_note(progress, "the mask has no sky coordinates, and is taken pixel for pixel");
    else if (plane == 0 && !has_same_grid(s->image, axes))
        vic_note(progress, "the mask was regridded onto the image by its sky coordinates");
    return VIC_OK;
}

static vic_status draw_source(vic_masks *masks, source *s, const vic_image_axes *axes, int plane,
                              const vic_progress *progress, uint8_t *pixels, vic_error *error) {
    vic_region_grid grid = vic_region_grid_of(axes, plane);
    if (s->regions)
        return vic_regions_draw(s->regions, &grid, pixels, error);
    pthread_mutex_lock(&masks->lock);
    vic_status status = draw_image(s, axes, plane, progress, pixels, error);
    pthread_mutex_unlock(&masks->lock);
    return status;
}

vic_status vic_masks_draw(vic_masks *masks, const vic_image_axes *axes, int plane,
                          const vic_progress *progress, uint8_t **result, vic_error *error) {
    size_t pixels = vic_pixel_count(axes->geometry);
    VIC_AUTO uint8_t *all = VIC_NEW_ZEROED(uint8_t, pixels);
    VIC_AUTO uint8_t *one = VIC_NEW(uint8_t, pixels);
    if (!all || !one)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t s = 0; s < masks->names->count; s++) {
        VIC_TRY(draw_source(masks, &masks->sources[s], axes, plane, progress, one, error));
        for (size_t i = 0; i < pixels; i++)
            all[i] |= one[i];
    }
    if (vic_plane_count(axes) == 1 && !memchr(all, 1, pixels))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the mask %.300s selects nothing within the image: it is empty, or lies "
                        "elsewhere on the sky",
                        masks->names->text);
    *result = vic_steal(&all);
    return VIC_OK;
}
