#include "prox/credible.h"

#include <stdlib.h>

#include "base/statistics.h"

double vic_credible_margin(const vic_minimum *minimum, double confidence) {
    double count = vic_sum(minimum->allowed, (size_t)minimum->nx * minimum->ny);
    return count + sqrt(16 * count * log(3 / (1 - confidence)));
}

void vic_landscape_free(vic_landscape *landscape) {
    if (!landscape)
        return;
    vic_device_free(landscape->device);
    free(landscape->coefficients);
    free(landscape);
}

static void analyse(const vic_landscape *l, const float *image, float *coefficients) {
    vic_upload(l->device, l->image, image, l->pixels);
    l->device->analyse(l->device, 1, l->wavelets, l->image, l->transform);
    vic_download(l->device, coefficients, l->transform, l->coefficient_count);
}

vic_status vic_landscape_create(const vic_minimum *minimum, vic_landscape **landscape,
                                vic_error *error) {
    VIC_AUTO_PTR(vic_landscape) l = VIC_NEW_ZEROED(vic_landscape, 1);
    if (!l || !(l->device = vic_cpu_device_create()))
        return VIC_OUT_OF_MEMORY(error);
    l->minimum = *minimum;
    l->pixels = (size_t)minimum->nx * minimum->ny;
    l->image = vic_make_view(l->device, 1, l->pixels);
    if (!l->image.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_prior prior = minimum->prior;
    int bases = vic_basis_count(prior.dictionary);
    if (prior.kind != VIC_PRIOR_ENTROPY && (prior.kind != VIC_PRIOR_SYNTHESIS || bases == 1)) {
        l->coefficient_count = bases * l->pixels;
        l->wavelets =
            l->device->make_wavelets(l->device, minimum->nx, minimum->ny, prior.dictionary);
        l->transform = vic_make_view(l->device, 1, l->coefficient_count);
        l->coefficients = VIC_NEW(float, l->coefficient_count);
        if (!l->wavelets || !l->transform.buffer || !l->coefficients)
            return VIC_OUT_OF_MEMORY(error);
        analyse(l, minimum->x, l->coefficients);
    }
    *landscape = vic_steal(&l);
    return VIC_OK;
}

/* Of the `count` terms, whose directions are given, it keeps those that move. */
static void keep_moving_terms(const vic_landscape *l, size_t count, vic_line *line) {
    const float *at_minimum = l->coefficients ? l->coefficients : l->minimum.x;
    for (size_t i = 0; i < count; i++) {
        if (line->direction[i] == 0)
            continue;
        size_t k = line->count++;
        float c = line->start[k] = at_minimum[i];
        line->direction[k] = line->direction[i];
        line->weight[k] =
            l->coefficients ? vic_weight_at(&l->minimum.prior, c) : fmaxf(c, VIC_FAINTEST);
        if (l->coefficients)
            line->constant -= line->weight[k] * fabsf(c);
    }
}

vic_status vic_line_along(vic_landscape *l, const float *change, vic_line *line, vic_error *error) {
    const vic_minimum *m = &l->minimum;
    if (!l->psf)
        l->psf = l->device->make_convolver(l->device, m->nx, m->ny,
                                           (vic_kernel){m->psf, 2 * m->nx, 2 * m->ny});
    size_t room = VIC_MAX(l->coefficient_count, l->pixels);
    float *arrays = l->psf ? VIC_NEW(float, 3 * room) : NULL, *response = arrays;
    if (!arrays)
        return VIC_OUT_OF_MEMORY(error);
    *line = (vic_line){.entropy = vic_entropy_weight(&m->prior),
                       .start = arrays,
                       .direction = arrays + room,
                       .weight = arrays + 2 * room};
    vic_upload(l->device, l->image, change, l->pixels);
    l->device->convolve(l->device, 1, l->psf, VIC_NO_VIEW, l->image, l->image);
    vic_download(l->device, response, l->image, l->pixels);
    for (size_t i = 0; i < l->pixels; i++) {
        line->curvature += (double)change[i] * response[i];
        line->slope -= l->coefficients ? (double)change[i] * m->residual[i] : 0;
        line->direction[i] = change[i];
    }
    if (l->coefficients)
        analyse(l, change, line->direction);
    keep_moving_terms(l, line->entropy > 0 ? l->pixels : l->coefficient_count, line);
    return VIC_OK;
}
