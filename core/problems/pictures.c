#include "problems/pictures.h"

#include <stdlib.h>

#include "base/statistics.h"

enum {
    MOST_LEVELS = 12,
    SOURCE_SIDE = 96, /* a picture is not shrunk below this, unless to fit the field */
    MEDIAN_SAMPLES = 4096,
    GLANCES = 16,
};

/* A picture at full size, which is borrowed, and halved again and again: shrinking it by
   interpolation alone would lose point sources. */
typedef struct {
    vic_picture picture;
    float peak, sky_level;
    size_t brightest;
} level;

typedef struct {
    level levels[MOST_LEVELS];
    int level_count;
    double share_so_far;
} pyramid;

struct vic_gallery {
    int side;
    double picture_fraction;
    size_t count;
    pyramid *pyramids;
};

/* Where a pixel of the field falls on a picture. */
typedef struct {
    double x, y; /* of the field's centre */
    double scale, angle;
    bool mirrored;
} placement;

/* How a picture's values become the sky's. */
typedef struct {
    float floor, gain, power;
    bool tapered; /* toward the picture's edges */
} tone;

/* Setting up ----------------------------------------------------------------------------------- */

static size_t area_of(vic_picture picture) {
    return (size_t)picture.nx * picture.ny;
}

static level describe(vic_picture picture) {
    level made = {.picture = picture};
    float samples[MEDIAN_SAMPLES] = {0};
    size_t area = area_of(picture), stride = VIC_CEIL_DIV(area, MEDIAN_SAMPLES) | 1, taken = 0;
    for (size_t i = 0; i < area; i++)
        if (picture.pixels[i] > made.peak) {
            made.peak = picture.pixels[i];
            made.brightest = i;
        }
    for (size_t i = 0; i < area; i += stride)
        samples[taken++] = picture.pixels[i];
    made.sky_level = fmaxf(vic_quantile(samples, taken, 0.5), 0);
    return made;
}

static vic_picture halve(vic_picture from) {
    int nx = VIC_CEIL_DIV(from.nx, 2), ny = VIC_CEIL_DIV(from.ny, 2);
    float *pixels = VIC_NEW_ZEROED(float, (size_t)nx * ny);
    for (int y = 0; pixels && y < 2 * ny; y++) {
        const float *row = from.pixels + (size_t)VIC_MIN(y, from.ny - 1) * from.nx;
        for (int x = 0; x < 2 * nx; x++)
            pixels[(size_t)(y / 2) * nx + x / 2] += fmaxf(row[VIC_MIN(x, from.nx - 1)], 0) / 4;
    }
    return (vic_picture){pixels, nx, ny};
}

static int longer_side(const level *l) {
    return VIC_MAX(l->picture.nx, l->picture.ny);
}

static int shorter_side(const level *l) {
    return VIC_MIN(l->picture.nx, l->picture.ny);
}

static bool add_levels(pyramid *p, int least_side) {
    while (p->level_count < MOST_LEVELS &&
           longer_side(&p->levels[p->level_count - 1]) >= 2 * least_side) {
        vic_picture half = halve(p->levels[p->level_count - 1].picture);
        if (!half.pixels)
            return false;
        p->levels[p->level_count++] = describe(half);
    }
    return true;
}

static vic_status add_collection(vic_gallery *gallery, const vic_collection *collection,
                                 double share_so_far, vic_error *error) {
    size_t first = gallery->count;
    for (size_t k = 0; k < collection->count; k++) {
        vic_picture picture = collection->pictures[k];
        if (picture.nx < 2 || picture.ny < 2)
            return VIC_FAIL(error, VIC_BAD_INPUT, "sky %zu of %s is %d x %d pixels: not an image",
                            k + 1, collection->name, picture.nx, picture.ny);
        if (isnan(vic_peak(picture.pixels, area_of(picture))))
            return VIC_FAIL(error, VIC_BAD_INPUT,
                            "sky %zu of %s has pixels that are NaN or infinite", k + 1,
                            collection->name);
        level full = describe(picture);
        if (full.peak < 1e-30f)
            continue;
        pyramid *p = &gallery->pyramids[gallery->count++];
        *p = (pyramid){{full}, .level_count = 1};
        if (!add_levels(p, VIC_MIN(SOURCE_SIDE, gallery->side)))
            return VIC_OUT_OF_MEMORY(error);
    }
    size_t count = gallery->count - first;
    if (!count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no sky: none of its pixels is above 0",
                        collection->name);
    for (size_t k = 0; k < count; k++)
        gallery->pyramids[first + k].share_so_far =
            share_so_far + collection->share * (double)(k + 1) / (double)count;
    return VIC_OK;
}

static vic_status check(const vic_problems_settings *s, vic_error *error) {
    if (s->side < VIC_MIN_PROBLEM_SIDE || s->side > VIC_MAX_PROBLEM_SIDE || s->side % 2)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "training images cannot be %d pixels wide; their side is even, from %d to %d", s->side,
            VIC_MIN_PROBLEM_SIDE, VIC_MAX_PROBLEM_SIDE);
    if (!(s->made_up_share >= 0 && isfinite(s->made_up_share)))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the made-up skies' share must be 0 or more");
    if (s->made_up_share == 0 && !s->collection_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "there are no skies to train on");
    for (size_t i = 0; i < s->collection_count; i++)
        if (!(s->collections[i].share > 0 && isfinite(s->collections[i].share)))
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "the share of %s must be above 0",
                            s->collections[i].name);
    return VIC_OK;
}

vic_status vic_gallery_create(const vic_problems_settings *settings, vic_gallery **result,
                              vic_error *error) {
    VIC_TRY(check(settings, error));
    size_t most = 0;
    for (size_t i = 0; i < settings->collection_count; i++)
        most += settings->collections[i].count;
    VIC_AUTO_PTR(vic_gallery) gallery = VIC_NEW_ZEROED(vic_gallery, 1);
    if (!gallery || !(gallery->pyramids = VIC_NEW(pyramid, most)))
        return VIC_OUT_OF_MEMORY(error);
    gallery->side = settings->side;
    double shares = 0;
    for (size_t i = 0; i < settings->collection_count; i++) {
        VIC_TRY(add_collection(gallery, &settings->collections[i], shares, error));
        shares += settings->collections[i].share;
    }
    gallery->picture_fraction = shares / (shares + settings->made_up_share);
    *result = vic_steal(&gallery);
    return VIC_OK;
}

void vic_gallery_free(vic_gallery *gallery) {
    if (!gallery)
        return;
    for (size_t k = 0; k < gallery->count; k++)
        for (int i = 1; i < gallery->pyramids[k].level_count; i++)
            free((float *)gallery->pyramids[k].levels[i].picture.pixels);
    free(gallery->pyramids);
    free(gallery);
}

/* Resampling ----------------------------------------------------------------------------------- */

/* Keys' cubic, for the four pixels about a place `t` past the second. */
static void cubic_weights(float t, float weights[4]) {
    const float a = -0.75f;
    float s = 1 - t;
    weights[0] = a * t * s * s;
    weights[1] = ((a + 2) * t - (a + 3)) * t * t + 1;
    weights[2] = ((a + 2) * s - (a + 3)) * s * s + 1;
    weights[3] = a * s * t * t;
}

static float interpolate(vic_picture picture, float x, float y) {
    if (x < -0.5f || y < -0.5f || x > (float)picture.nx - 0.5f || y > (float)picture.ny - 0.5f)
        return 0;
    int left = (int)(x + 1) - 2, bottom = (int)(y + 1) - 2;
    float by_x[4], by_y[4], sum = 0;
    cubic_weights(x - (float)(left + 1), by_x);
    cubic_weights(y - (float)(bottom + 1), by_y);
    for (int j = 0; j < 4; j++) {
        const float *row =
            picture.pixels + (size_t)VIC_CLAMP(bottom + j, 0, picture.ny - 1) * picture.nx;
        float along = 0;
        for (int i = 0; i < 4; i++)
            along += by_x[i] * VIC_MAX(row[VIC_CLAMP(left + i, 0, picture.nx - 1)], 0);
        sum += by_y[j] * along;
    }
    return sum;
}

static float taper(float at, int side) {
    float inside = 6 * (1 - fabsf(2 * at / (float)(side - 1) - 1));
    return VIC_CLAMP(inside, 0, 1);
}

static void resample(vic_picture picture, placement place, tone look, int side, float *image) {
    float c = (float)(place.scale * cos(place.angle)), s = (float)(place.scale * sin(place.angle));
    float middle = (float)(side - 1) / 2, handedness = place.mirrored ? -1 : 1;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++) {
            float across = handedness * ((float)column - middle), up = (float)row - middle;
            float x = (float)place.x + c * across - s * up,
                  y = (float)place.y + s * across + c * up;
            float value = (interpolate(picture, x, y) - look.floor) * look.gain;
            if (value > 0 && look.tapered)
                value = powf(value, look.power) * taper(x, picture.nx) * taper(y, picture.ny);
            *image++ = VIC_MAX(value, 0);
        }
}

/* Drawing -------------------------------------------------------------------------------------- */

static const pyramid *pick_picture(const vic_gallery *gallery, vic_dice *dice) {
    size_t low = 0, high = gallery->count - 1;
    double share = vic_uniform(dice, 0, gallery->pyramids[high].share_so_far);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (gallery->pyramids[middle].share_so_far < share)
            low = middle + 1;
        else
            high = middle;
    }
    return &gallery->pyramids[low];
}

static placement centred(const level *l, vic_dice *dice) {
    return (placement){(l->picture.nx - 1) / 2.0, (l->picture.ny - 1) / 2.0,
                       .mirrored = vic_chance(dice, 0.5)};
}

/* `zoom` of the picture's shorter side fills the field, with `lift` of its peak added if it has
   next to no sky level of its own. */
static void paint_whole(const pyramid *p, int side, double zoom, double lift, vic_dice *dice,
                        float *image) {
    const level *l = &p->levels[p->level_count - 1];
    while (l > p->levels && shorter_side(l) < side)
        l--;
    placement place = centred(l, dice);
    place.scale = zoom * shorter_side(l) / side;
    place.angle = M_PI_2 * (double)vic_pick(dice, 4);
    float floor = l->sky_level < 0.04f * l->peak ? (float)-lift * l->peak : 0;
    resample(l->picture, place, (tone){floor, .gain = 1 / l->peak}, side, image);
}

/* Most of a large picture may be empty, so look where something is. */
static size_t find_emission(const level *l, float floor, vic_dice *dice) {
    for (int glance = 0; glance < GLANCES; glance++) {
        size_t pixel = vic_pick(dice, area_of(l->picture));
        if (l->picture.pixels[pixel] - floor > 0.02f * (l->peak - floor))
            return pixel;
    }
    return l->brightest;
}

static void paint_bare(const pyramid *p, int side, vic_dice *dice, float *image) {
    int usable = 1;
    while (usable < p->level_count && longer_side(&p->levels[usable]) >= SOURCE_SIDE)
        usable++;
    const level *l = &p->levels[vic_pick(dice, usable)];
    float floor = 1.3f * l->sky_level < l->peak ? 1.3f * l->sky_level : 0;
    placement place = centred(l, dice);
    if (longer_side(l) > 2 * VIC_MAX(side, SOURCE_SIDE)) {
        size_t pixel = find_emission(l, floor, dice), row = pixel / l->picture.nx;
        place.x = (double)(pixel % l->picture.nx);
        place.y = (double)row;
    }
    place.scale = vic_log_uniform(dice, 0.35, 1.3);
    place.angle = vic_uniform(dice, 0, 2 * M_PI);
    place.x += place.scale * side * vic_uniform(dice, -0.2, 0.2);
    place.y += place.scale * side * vic_uniform(dice, -0.2, 0.2);
    tone look = {floor, 1 / (l->peak - floor), vic_uniform(dice, 1, 2.5), .tapered = true};
    resample(l->picture, place, look, side, image);
}

static bool paint_varied(const void *context, vic_dice *dice, float *image) {
    const vic_gallery *gallery = context;
    const pyramid *p = pick_picture(gallery, dice);
    bool whole = shorter_side(p->levels) >= gallery->side && vic_chance(dice, 0.5);
    if (whole) {
        double zoom = fmin(vic_uniform(dice, 0.7, 1.4), 1);
        paint_whole(p, gallery->side, zoom, vic_uniform(dice, 0, 0.16), dice, image);
    } else {
        paint_bare(p, gallery->side, dice, image);
    }
    return whole;
}

static bool paint_plain(const void *context, vic_dice *dice, float *image) {
    const vic_gallery *gallery = context;
    paint_whole(pick_picture(gallery, dice), gallery->side, 1, 0, dice, image);
    return true;
}

vic_sky_mixture vic_varied_skies(const vic_gallery *gallery) {
    return (vic_sky_mixture){false, gallery->picture_fraction, paint_varied, gallery};
}

vic_sky_mixture vic_plain_skies(const vic_gallery *gallery) {
    return (vic_sky_mixture){true, gallery->picture_fraction, paint_plain, gallery};
}
