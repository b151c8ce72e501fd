#include "prox/structure.h"

#include <stdlib.h>

#include "base/statistics.h"

/* The threshold falls from the first of these shares of the window's peak to the second. */
#define FIRST_THRESHOLD 0.1
#define LAST_THRESHOLD 1e-4
#define MOMENTUM 0.7f

enum {
    ROOM = 24, /* pixels */
    BORDER = 3,
    INPAINTING_STEPS = 200,
    QUADRATURE_STEPS = 1 << 14,
};

/* From first to last, widened to even ends inside the image. */
static void span_window(int first, int last, int side, int *start, int *length) {
    *start = VIC_MAX(first - ROOM, 0) / 2 * 2;
    *length = VIC_MIN(VIC_ROUND_UP(last + 1 + ROOM, 2), side) - *start;
}

static void mark_border(vic_patch *p, int x, int y) {
    for (int j = VIC_MAX(y - BORDER, 0); j <= VIC_MIN(y + BORDER, p->ny - 1); j++)
        for (int i = VIC_MAX(x - BORDER, 0); i <= VIC_MIN(x + BORDER, p->nx - 1); i++) {
            uint8_t *place = &p->places[(size_t)j * p->nx + i];
            if (*place == VIC_OUTSIDE && (i - x) * (i - x) + (j - y) * (j - y) <= BORDER * BORDER) {
                *place = VIC_BORDER;
                p->border_count++;
            }
        }
}

vic_patch *vic_make_patch(const uint8_t *region, int nx, int ny) {
    int left = nx, right = 0, bottom = ny, top = 0;
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++)
            if (region[(size_t)y * nx + x]) {
                left = VIC_MIN(left, x), right = VIC_MAX(right, x);
                bottom = VIC_MIN(bottom, y), top = y;
            }
    vic_patch shape = {.image_nx = nx};
    span_window(left, right, nx, &shape.x, &shape.nx);
    span_window(bottom, top, ny, &shape.y, &shape.ny);
    size_t count = (size_t)shape.nx * shape.ny;
    vic_patch *patch = vic_alloc(1, sizeof *patch + count);
    if (!patch)
        return NULL;
    *patch = shape;
    for (size_t i = 0; i < count; i++) {
        patch->places[i] = region[vic_patch_pixel(patch, i)] ? VIC_INSIDE : VIC_OUTSIDE;
        patch->inside_count += patch->places[i] == VIC_INSIDE;
    }
    for (size_t i = 0; i < count; i++)
        if (patch->places[i] == VIC_INSIDE)
            mark_border(patch, (int)(i % patch->nx), (int)(i / patch->nx));
    return patch;
}

static double sum_over(const vic_patch *patch, vic_patch_place place, const float *image) {
    double sum = 0;
    for (size_t i = 0; i < (size_t)patch->nx * patch->ny; i++)
        if (patch->places[i] == place)
            sum += image[vic_patch_pixel(patch, i)];
    return sum;
}

static double background_of(const vic_patch *patch, const float *image) {
    return sum_over(patch, VIC_BORDER, image) / fmax((double)patch->border_count, 1);
}

/* The least and the greatest value on the border; 0 if there is none. */
static void border_range(const vic_patch *patch, const float *image, float range[2]) {
    range[0] = range[1] = (float)background_of(patch, image);
    for (size_t i = 0; i < (size_t)patch->nx * patch->ny; i++)
        if (patch->places[i] == VIC_BORDER) {
            range[0] = fminf(range[0], image[vic_patch_pixel(patch, i)]);
            range[1] = fmaxf(range[1], image[vic_patch_pixel(patch, i)]);
        }
}

/* Soft thresholding takes away the clipped coefficients. It pulls towards 0, so it works on the
   image less its background, and without the Dirac basis. The whole window is clipped to the
   border's range, or a bright source nearby would ring into the region. */
vic_status vic_inpaint(const vic_patch *patch, const float *image, float *surrogate,
                       vic_error *error) {
    const vic_dictionary dictionary = {VIC_SARA & ~VIC_DIRAC, VIC_WAVELET_LEVELS};
    size_t pixels = (size_t)patch->nx * patch->ny, count = pixels * vic_basis_count(dictionary);
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    VIC_AUTO float *window = VIC_NEW(float, 2 * pixels);
    if (!device || !window)
        return VIC_OUT_OF_MEMORY(error);
    vic_device_wavelets *wavelets = device->make_wavelets(device, patch->nx, patch->ny, dictionary);
    vic_view all = vic_make_view(device, 4, pixels), coefficients = vic_make_view(device, 1, count);
    if (!wavelets || !all.buffer || !coefficients.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_view x = vic_item_view(all, 0), inside = vic_item_view(all, 1);
    vic_view y = vic_item_view(all, 2), excess = vic_item_view(all, 3);

    float background = (float)background_of(patch, image), range[2];
    border_range(patch, image, range);
    for (size_t i = 0; i < pixels; i++) {
        window[pixels + i] = patch->places[i] == VIC_INSIDE;
        window[i] =
            patch->places[i] == VIC_INSIDE
                ? 0
                : VIC_CLAMP(image[vic_patch_pixel(patch, i)], range[0], range[1]) - background;
    }
    vic_upload(device, all, window, 2 * pixels);
    vic_copy(device, 1, y, x, pixels);
    double first = FIRST_THRESHOLD * vic_peak(window, pixels);
    for (int step = 0; step < INPAINTING_STEPS; step++) {
        double fall = pow(LAST_THRESHOLD / FIRST_THRESHOLD, (double)step / INPAINTING_STEPS);
        device->analyse(device, 1, wavelets, y, coefficients);
        VIC_MAP(device, 1, count, NULL, prox_clip, {coefficients},
                .constants = {(float)(first * fall)});
        device->synthesise(device, 1, wavelets, coefficients, excess);
        VIC_MAP(device, 1, pixels, NULL, prox_inpaint, {x, y, excess, inside},
                .constants = {range[0] - background, range[1] - background, MOMENTUM});
    }
    vic_download(device, window, x, pixels);
    for (size_t i = 0; i < pixels; i++)
        if (patch->places[i] == VIC_INSIDE)
            surrogate[vic_patch_pixel(patch, i)] =
                VIC_CLAMP(window[i] + background, range[0], range[1]);
    return VIC_OK;
}

/* Widens the flux's interval to what the line along `change` reaches. `rise` is U at its step. */
static vic_status explore(vic_landscape *landscape, const float *change, double margin,
                          vic_estimate *flux, double *rise, vic_error *error) {
    vic_line line;
    VIC_TRY(vic_line_along(landscape, change, &line, error));
    double span[2], gain = vic_sum(change, landscape->pixels);
    bool spans = vic_line_span(&line, margin, 0, -INFINITY, span);
    for (int end = 0; spans && end < 2; end++) {
        flux->low = fmin(flux->low, flux->value + span[end] * gain);
        flux->high = fmax(flux->high, flux->value + span[end] * gain);
    }
    *rise = vic_line_at(&line, 1);
    free(line.start);
    return VIC_OK;
}

/* The flux's interval comes from two lines: one raises the region evenly, and the other scales the
   structure. */
vic_status vic_test_by_minimum(vic_landscape *landscape, const vic_patch *patch,
                               const float *surrogate, double margin, vic_verdict *verdict,
                               vic_error *error) {
    const vic_minimum *m = &landscape->minimum;
    VIC_AUTO float *change = VIC_NEW_ZEROED(float, landscape->pixels);
    if (!change)
        return VIC_OUT_OF_MEMORY(error);
    double sum = sum_over(patch, VIC_INSIDE, m->x), rise = 0;
    vic_estimate flux = {sum, sum, sum};
    for (int removes = 0; removes < 2; removes++) {
        for (size_t i = 0; i < (size_t)patch->nx * patch->ny; i++) {
            size_t at = vic_patch_pixel(patch, i);
            if (patch->places[i] == VIC_INSIDE)
                change[at] = m->allowed[at] * (removes ? surrogate[at] - m->x[at] : 1);
        }
        VIC_TRY(explore(landscape, change, margin, &flux, &rise, error));
    }
    flux.low = m->prior.positive ? fmax(flux.low, 0) : flux.low;
    double background = sum + vic_sum(change, landscape->pixels);
    *verdict = (vic_verdict){rise > margin,
                             flux,
                             {sum - background, flux.low - background, flux.high - background},
                             rise};
    return VIC_OK;
}

void vic_tally_sample(const vic_patch *patch, const float *sample, vic_tally *tally) {
    double flux = sum_over(patch, VIC_INSIDE, sample);
    double values[2] = {flux, flux - (double)patch->inside_count * background_of(patch, sample)};
    tally->count++;
    for (int k = 0; k < 2; k++) {
        double step = values[k] - tally->mean[k];
        tally->mean[k] += step / tally->count;
        tally->squares[k] += step * (values[k] - tally->mean[k]);
    }
}

/* The t within which Student's distribution holds `confidence`. With t = sqrt(freedom) tan(a), its
   density in a is cos(a)^(freedom - 1). */
static double student_reach(double freedom, double confidence) {
    double whole = sqrt(M_PI) / 2 * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    double step = M_PI / 2 / QUADRATURE_STEPS, left = confidence * whole, angle = 0;
    for (int k = 0; k < QUADRATURE_STEPS && left > 0; k++) {
        double density = pow(cos((k + 0.5) * step), freedom - 1);
        angle += fmin(step, left / density);
        left -= density * step;
    }
    return sqrt(freedom) * tan(angle);
}

vic_verdict vic_test_by_samples(const vic_tally *tally, double confidence) {
    double freedom = tally->count - 1;
    double reach = student_reach(freedom, confidence) * sqrt(1 + 1 / tally->count);
    vic_estimate estimates[2];
    for (int k = 0; k < 2; k++) {
        double mean = tally->mean[k], half = reach * sqrt(tally->squares[k] / freedom);
        estimates[k] = (vic_estimate){mean, mean - half, mean + half};
    }
    return (vic_verdict){estimates[1].low > 0 || estimates[1].high < 0, estimates[0], estimates[1],
                         NAN};
}
