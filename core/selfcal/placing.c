#include "selfcal/placing.h"

#include "base/phasor.h"

/* Pixels above this share of the peak count alike in a source's outline. */
#define OUTLINE_LEVEL 0.25
/* Square radians: what the gains add to the variance of a point's phase. */
#define PHASE_VARIANCE 0.1

enum {
    PREDICTED_AT_ONCE = 2048,
    SHIFT_STEPS = 6,
};

/* A source with a wide field has a core, which is its centre. That of a smaller one is the middle
   of its outline, so that a lopsided ring still lies around it. Leaves the sky in `image`. */
static vic_offset centre_of(const vic_search_field *field, const float *sky, float *image) {
    int side = field->side, peak = 0;
    for (int i = 0; i < side * side; i++) {
        image[i] = sky[i] * sky[i];
        peak = image[i] > image[peak] ? i : peak;
    }
    if (!field->is_wide)
        return vic_sketch_centre(side, image, OUTLINE_LEVEL);
    return (vic_offset){peak % side - side / 2.0, floor((double)peak / side) - side / 2.0};
}

/* For up to PREDICTED_AT_ONCE points. */
static vic_status predict(const vic_search_field *field, const float *image,
                          const vic_visibilities *points, size_t first, vic_complex *model,
                          vic_error *error) {
    size_t count = VIC_MIN(points->row_count - first, PREDICTED_AT_ONCE);
    double uv[PREDICTED_AT_ONCE][2];
    for (size_t k = 0; k < count; k++)
        for (int axis = 0; axis < 2; axis++)
            uv[k][axis] = vic_point_uv(points, first + k, axis) * field->cell;
    VIC_AUTO_PTR(vic_fourier_sum)
    sum = vic_fourier_sum_create(field->side, count, (const double(*)[2])uv);
    VIC_AUTO float *work = sum ? VIC_NEW(float, vic_fourier_sum_work(sum)) : NULL;
    if (!work)
        return VIC_OUT_OF_MEMORY(error);
    VIC_SIMD_PICK(vic_fourier_summer)->forward(sum, image, model + first, work);
    return VIC_OK;
}

/* The turns that a point's phase gains as the centre moves by a pixel along each axis. */
static vic_offset leverage(const vic_visibilities *points, size_t k, double cell) {
    return (vic_offset){vic_point_uv(points, k, 0) * cell, -vic_point_uv(points, k, 1) * cell};
}

static vic_complex about(vic_offset centre, vic_offset lever, vic_complex value) {
    return vic_turned(value, lever.x * centre.x + lever.y * centre.y);
}

/* One Gauss-Newton step. */
static vic_offset follow_phases(const vic_scans *scans, const vic_complex *model, double cell,
                                vic_offset centre) {
    const vic_visibilities *points = scans->averages->points;
    double xx = 0, xy = 0, yy = 0, x = 0, y = 0;
    for (size_t k = 0; k < points->row_count; k++) {
        vic_offset lever = leverage(points, k, cell);
        vic_complex turn = vic_correlate(points->value[k], about(centre, lever, model[k]));
        double noise = scans->variance_scale / (points->weight[k] * vic_power(points->value[k]));
        double weight = 1 / (PHASE_VARIANCE + noise);
        double turns = atan2f(turn.im, turn.re) / (2 * M_PI);
        xx += weight * lever.x * lever.x;
        xy += weight * lever.x * lever.y;
        yy += weight * lever.y * lever.y;
        x += weight * lever.x * turns;
        y += weight * lever.y * turns;
    }
    double determinant = xx * yy - xy * xy;
    if (!(determinant > 1e-6 * xx * yy))
        return centre;
    return (vic_offset){centre.x + (yy * x - xy * y) / determinant,
                        centre.y + (xx * y - xy * x) / determinant};
}

vic_status vic_place_source(const vic_scans *scans, bool has_phases, vic_compact_solution *solution,
                            vic_complex *model, vic_error *error) {
    const vic_search_field *field = &solution->field;
    const vic_visibilities *points = scans->averages->points;
    VIC_AUTO float *image = VIC_NEW(float, (size_t)field->side * field->side);
    if (!image)
        return VIC_OUT_OF_MEMORY(error);
    solution->rival_centre = centre_of(field, solution->rival, image);
    solution->centre = centre_of(field, solution->sky, image);
    for (size_t first = 0; first < points->row_count; first += PREDICTED_AT_ONCE)
        VIC_TRY(predict(field, image, points, first, model, error));
    if (has_phases) {
        vic_offset centre = {0, 0};
        for (int step = 0; step < SHIFT_STEPS; step++)
            centre = follow_phases(scans, model, field->cell, centre);
        solution->rival_centre = solution->centre = centre;
    }
    for (size_t k = 0; k < points->row_count; k++) {
        model[k] = about(solution->centre, leverage(points, k, field->cell), model[k]);
        model[k] = vic_scaled(model[k], field->flux);
        if (vic_point_length(points, k) < field->within_site)
            model[k].re += solution->extended_flux;
    }
    return VIC_OK;
}
