#include "mcmc/weights.h"

#include <string.h>

#include "base/statistics.h"

/* The data say nothing of scales below the beam, so there EM would leave the weights where they
   began. Each step therefore takes a level this share of the way to the trend of the two above it,
   steepened, and within limits. */
#define PULL 0.2f
#define STEEPENING 0.3f
#define LEAST_RATIO 0.1f
#define MOST_RATIO 2.0f

/* Nor can they show that a bright region is smooth below the beam, or a compact one resolved. So it
   is taken to be at least as rough as noise of these shares of its brightness and of its contrast,
   and rougher by the last factor at each coarser level. */
#define OF_BRIGHTNESS 0.03f
#define OF_CONTRAST 0.9f
#define TEXTURE_GROWTH 1.25f

/* A peak in the residual is a source that the prior is too smooth for. */
#define SIGNIFICANT 2.5f
#define OF_MISFIT 10.0f

#define SMALL 1e-12f

enum {
    TEXTURE_DRAWS = 8
};

/* A rectangle of one basis's plane of coefficients. */
typedef struct {
    size_t first, stride;
    int nx, ny;
} band;

typedef struct {
    float *sizes, *scratch;
    const float *textures;
    vic_pooling pooling;
    vic_coefficient_prior prior;
} fit;

static size_t place(band b, int x, int y) {
    return b.first + y * b.stride + x;
}

/* Bit 0 of `side` takes the high half in x, and bit 1 in y. */
static band band_of(band plane, int level, int side) {
    band b = {plane.first, plane.stride, plane.nx >> level, plane.ny >> level};
    b.first = place(plane, side & 1 ? b.nx : 0, side & 2 ? b.ny : 0);
    if (side & 1)
        b.nx = (plane.nx >> (level - 1)) - b.nx;
    if (side & 2)
        b.ny = (plane.ny >> (level - 1)) - b.ny;
    return b;
}

/* The mean square is the same for either prior, and keeps a compact source's large coefficients. */
static float blend(vic_coefficient_prior prior, float before, float own, float after) {
    if (prior == VIC_PRIOR_GAUSSIAN)
        return 0.5f * own + 0.25f * (before + after);
    return sqrtf(0.5f * own * own + 0.25f * (before * before + after * after));
}

/* The basis is periodic, and so is this. */
static void smooth(const fit *f, band b) {
    for (int y = 0; y < b.ny; y++)
        for (int x = 0; x < b.nx; x++)
            f->scratch[place(b, x, y)] =
                blend(f->prior, f->sizes[place(b, x ? x - 1 : b.nx - 1, y)],
                      f->sizes[place(b, x, y)], f->sizes[place(b, x + 1 < b.nx ? x + 1 : 0, y)]);
    for (int y = 0; y < b.ny; y++)
        for (int x = 0; x < b.nx; x++)
            f->sizes[place(b, x, y)] = blend(
                f->prior, f->scratch[place(b, x, y ? y - 1 : b.ny - 1)], f->scratch[place(b, x, y)],
                f->scratch[place(b, x, y + 1 < b.ny ? y + 1 : 0)]);
}

static void average(const fit *f, band b) {
    double sum = 0;
    for (int y = 0; y < b.ny; y++)
        sum += vic_sum(f->sizes + place(b, 0, y), b.nx);
    for (int y = 0; y < b.ny; y++)
        for (int x = 0; x < b.nx; x++)
            f->sizes[place(b, x, y)] = (float)(sum / ((double)b.nx * b.ny));
}

static void pool(const fit *f, band b) {
    if (f->pooling == VIC_POOL_LOCAL)
        smooth(f, b);
    else
        average(f, b);
}

static float size_near(const fit *f, band b, int x, int y) {
    return f->sizes[place(b, VIC_MIN(x, b.nx - 1), VIC_MIN(y, b.ny - 1))] + SMALL;
}

static void follow_trend(const fit *f, band b, band parent, band grandparent) {
    float least = vic_size_of(f->prior, LEAST_RATIO), most = vic_size_of(f->prior, MOST_RATIO);
    float steepening = vic_size_of(f->prior, STEEPENING);
    for (int y = 0; y < b.ny; y++)
        for (int x = 0; x < b.nx; x++) {
            float own = size_near(f, b, x, y), above = size_near(f, parent, x / 2, y / 2);
            float ratio = steepening * above / size_near(f, grandparent, x / 4, y / 4);
            f->sizes[place(b, x, y)] =
                own * powf(VIC_CLAMP(ratio, least, most) * above / own, PULL);
        }
}

static void keep_texture(const fit *f, band b, int level) {
    float share = vic_size_of(f->prior, powf(TEXTURE_GROWTH, (float)level - 1));
    for (int y = 0; y < b.ny; y++)
        for (size_t i = place(b, 0, y); i < place(b, b.nx, y); i++)
            f->sizes[i] = fmaxf(f->sizes[i], share * f->textures[i]);
}

static void pool_basis(const fit *f, band plane, int levels) {
    pool(f, band_of(plane, levels, 0));
    for (int level = levels; level >= 1; level--)
        for (int side = 1; side <= 3; side++) {
            band b = band_of(plane, level, side);
            if (f->pooling == VIC_POOL_BAND)
                average(f, b);
            if (level + 2 <= levels)
                follow_trend(f, b, band_of(plane, level + 1, side),
                             band_of(plane, level + 2, side));
            if (f->textures)
                keep_texture(f, b, level);
            pool(f, b);
        }
}

void vic_fit_weights(const vic_posterior *p, vic_pooling pooling, double least,
                     const float *textures, float *sizes) {
    vic_filter_bank bank = vic_filter_bank_of(p->dictionary, p->nx, p->ny);
    const fit f = {sizes, p->weights, textures, pooling, p->prior};
    if (pooling == VIC_POOL_ALL)
        average(&f, (band){0, p->nx, p->nx, p->ny * bank.basis_count});
    for (int k = 0; pooling != VIC_POOL_ALL && k < bank.basis_count; k++)
        pool_basis(&f, (band){k * p->pixels, p->nx, p->nx, p->ny},
                   bank.bases[k].order ? bank.levels : 0);
    /* The image has only as many degrees of freedom as one basis has coefficients. */
    float least_size = vic_size_of(p->prior, (float)least * bank.scale);
    for (size_t i = 0; i < p->coefficients; i++) {
        float inverse = 1 / ((float)bank.basis_count * VIC_MAX(sizes[i], least_size));
        p->weights[i] = p->prior == VIC_PRIOR_GAUSSIAN ? sqrtf(inverse) : inverse;
    }
}

void vic_find_textures(const vic_posterior *p, const vic_walkers *walkers, vic_round_sky sky,
                       vic_random_key key, float *textures, float *scratch) {
    vic_walkers one = *walkers, *w = &one;
    one.count = 1;
    /* Blurring both keeps the mean's own noise, which is finest, out of the contrast. */
    float *sharp = scratch, *soft = textures;
    for (size_t i = 0; i < p->pixels; i++)
        sharp[i] = soft[i] = p->centre[i] + sky.means[i];
    vic_walkers_blur(w, 1, sharp);
    vic_walkers_blur(w, 2, soft);
    for (size_t i = 0; i < p->pixels; i++)
        scratch[i] = OF_BRIGHTNESS * fabsf(sharp[i]) + OF_CONTRAST * fabsf(sharp[i] - soft[i]) +
                     OF_MISFIT * fmaxf(sky.residual[i] - SIGNIFICANT, 0) / sqrtf(sky.psf_gain);
    vic_upload(w->device, w->gradient, scratch, p->pixels);
    memset(textures, 0, p->coefficients * sizeof *textures);
    for (int k = 0; k < TEXTURE_DRAWS; k++, key.step++) {
        vic_walkers_draw(w, w->noise, key);
        VIC_MAP_PIXELS(w, mcmc_product, {w->noise, w->noise, w->gradient});
        w->device->analyse(w->device, 1, w->wavelets, w->noise, w->c);
        vic_download(w->device, scratch, w->c, p->coefficients);
        for (size_t i = 0; i < p->coefficients; i++)
            textures[i] += vic_size_of(p->prior, scratch[i]) / TEXTURE_DRAWS;
    }
}
