#include "selfcal/compact_image.h"

#include "selfcal/complexity.h"
#include "selfcal/pulse.h"

#define PIXELS_A_FRINGE 8.0
/* The share of the flux that may lie outside the source's bounds. */
#define STRAY_FLUX 0.005
#define MARGIN 1.25

/* The pulse: its share of the width of the fit's details, its most in fringes of the longest
   baseline, and its least in pixels. */
#define PULSE_SHARE 0.5
#define WIDEST_PULSE 0.45
#define FINEST_PULSE 1.5
/* A chi-squared that calls for a try with no pulse, and by what factor that must do better. */
#define POOR_FIT 1.5
#define CLEAR_GAIN 1.3
/* The gains take up at most this much of true noise. */
#define LEAST_VARIANCE_SCALE 0.25

enum {
    LEAST_SIDE = 64,
    SIDE_STEP = 16,
};

/* Half the side of the square about the centre that holds the source, in radians. */
static double reach(const vic_compact_solution *solution) {
    int side = solution->field.side, ring = 2 * side - 1;
    double rings[2 * VIC_SUM_MOST_SIDE] = {0}, total = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            double flux = pow(solution->sky[y * side + x], 2);
            rings[(int)fmax(fabs(x - side / 2.0 - solution->centre.x),
                            fabs(y - side / 2.0 - solution->centre.y))] += flux;
            total += flux;
        }
    for (double outside = 0; ring > 0 && outside + rings[ring] < STRAY_FLUX * total; ring--)
        outside += rings[ring];
    return (ring + 1) * solution->field.cell;
}

/* To one digit, in seconds of arc. */
static double round_cell(double cell) {
    double unit = VIC_ARCSEC * pow(10, floor(log10(cell / VIC_ARCSEC)));
    return unit * round(cell / unit);
}

static int side_for(double width, double cell) {
    double side = SIDE_STEP * ceil(width / cell / SIDE_STEP);
    return (int)VIC_CLAMP(side, LEAST_SIDE, VIC_MAX_IMAGE_SIDE);
}

vic_geometry vic_compact_geometry(const vic_compact_solution *solution, vic_geometry wanted) {
    double width = 2 * MARGIN * reach(solution);
    if (wanted.cell_x == 0) {
        double fine = 1 / (PIXELS_A_FRINGE * solution->field.longest);
        double cell = wanted.nx ? fmax(fine, width / VIC_MIN(wanted.nx, wanted.ny)) : fine;
        wanted.cell_x = wanted.cell_y = round_cell(cell);
    }
    if (wanted.nx == 0) {
        wanted.nx = side_for(width, wanted.cell_x);
        wanted.ny = side_for(width, wanted.cell_y);
    }
    return wanted;
}

static void draw(const vic_compact_solution *solution, bool is_rival, vic_geometry geometry,
                 float *image) {
    const vic_search_field *field = &solution->field;
    vic_resample_sketch(field->side, is_rival ? solution->rival : solution->sky, field->cell,
                        field->flux, is_rival ? solution->rival_centre : solution->centre, geometry,
                        image);
}

/* A user's mask or starting model is of the sky itself, which a pulse would spread. */
static double pulse_width(const vic_compact_solution *solution,
                          const vic_imager_settings *settings) {
    const vic_search_field *field = &solution->field;
    if (settings->mask || settings->start_model)
        return 0;
    return fmin(PULSE_SHARE * vic_detail_width(field->side, solution->sky) * field->cell,
                WIDEST_PULSE / field->longest);
}

vic_status vic_image_compact(const vic_compact_solution *solution,
                             const vic_imager_settings *settings, const vic_progress *progress,
                             vic_attempt *attempt, double *pulse, vic_error *error) {
    vic_imager_settings own = *settings;
    double scale = settings->noise > 0 ? 1 : fmax(solution->variance_scale, LEAST_VARIANCE_SCALE);
    own.noise = sqrt(scale / solution->points->weight_sum);
    own.term_count = VIC_MAX(own.term_count, 1);
    double finest = FINEST_PULSE * fmax(own.geometry.cell_x, own.geometry.cell_y);
    *pulse = pulse_width(solution, settings);
    *pulse *= *pulse >= finest;
    VIC_TRY(vic_attempt_pulsed(solution->points, *pulse, &own, progress, attempt, error));
    if (*pulse == 0 || attempt->images->chi_squared < POOR_FIT)
        return VIC_OK;

    /* The fit's prior may have smoothed over something sharp. */
    VIC_AUTO_ATTEMPT sharp = {0};
    VIC_TRY(vic_attempt_images(solution->points, &own, progress, &sharp, error));
    if (sharp.images->chi_squared * CLEAR_GAIN < attempt->images->chi_squared) {
        vic_replace_attempt(attempt, &sharp);
        *pulse = 0;
    }
    return VIC_OK;
}

vic_status vic_add_starts_map(const vic_compact_solution *solution, vic_images *images,
                              vic_error *error) {
    size_t pixels = vic_pixel_count(images->geometry);
    int planes = 1 + (solution->consensus.agreeing < solution->consensus.good);
    float *map = vic_add_map(&images->findings, "starts", "Jy/pixel", planes, pixels);
    if (!map)
        return VIC_OUT_OF_MEMORY(error);
    for (int plane = 0; plane < planes; plane++)
        draw(solution, plane, images->geometry, map + plane * pixels);
    return VIC_OK;
}
