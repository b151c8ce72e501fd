#include "prox/descent.h"

#include "base/statistics.h"

/* x averages z over this many times the root of the curvature, in iterations. */
#define MEMORY 2.0

/* The power method falls a little short of the eigenvalue. */
#define MARGIN 1.05

/* A lone pixel's step is this share of what its curvature allows. */
#define LONE_STEP 1.0
#define LEAST_CONTRAST 0.3f

/* In synthesis, the share of the stiffness that holds the image to its sign and mask. */
#define RESTRAINT 0.33f

/* A given default image is raised to this share of its mean, or the sky could never leave 0. */
#define LEAST_DEFAULT 1e-4

enum {
    FIRST_POWER_STEPS = 12,
    POWER_STEPS = 3,
    SHORTEST_ROUND = 16,
};

enum {
    STIFFNESS = 1, /* 1 / the plain step */
    WEIGHT,
    SHIFT,       /* the multiplier of the total flux */
    EIGENSQUARE, /* the sum of the squares of `eigenvector` */
    TOTAL,
    SLOPE,
};

#define MAP_OVER(count, ...) VIC_MAP(d->device, 1, count, d->solver.registers, __VA_ARGS__)
#define MAP(...) MAP_OVER(d->pixels, __VA_ARGS__)

static double read_register(const vic_descent *d, int which) {
    double value;
    d->device->download(d->device, &value, d->solver.registers, which * sizeof value, sizeof value);
    return value;
}

static void write_register(const vic_descent *d, int which, double value) {
    d->device->upload(d->device, d->solver.registers, which * sizeof value, &value, sizeof value);
}

double vic_descent_combine(const vic_descent *d, vic_view out, float p, vic_view x, float q,
                           vic_view y) {
    MAP(combine, {out, x, y}, .constants = {p, q}, .sum = TOTAL);
    return sqrt(read_register(d, TOTAL));
}

void vic_descent_bound(const vic_descent *d) {
    vic_fill(d->device, 1, d->lowest, d->prior.positive ? 0 : -INFINITY, d->pixels);
}

static float share_of(const vic_descent *d) {
    return (float)(1 / (MEMORY * d->memory * sqrt(d->curvature)));
}

static bool synthesises(const vic_descent *d) {
    return d->prior.kind == VIC_PRIOR_SYNTHESIS;
}

/* The largest eigenvalue of root H root. TOTAL has the squares of the first vector. */
static double power_method(const vic_descent *d, vic_view root, int steps) {
    for (int k = 0; k < steps; k++) {
        MAP(prox_scale, {d->eigenvector, d->eigenvector, root}, .constants = {1},
            .scalars = {k ? EIGENSQUARE : TOTAL});
        vic_respond(&d->solver, 1, d->eigenvector, d->eigenvector);
        MAP(prox_scale, {d->eigenvector, d->eigenvector, root}, .sum = EIGENSQUARE);
    }
    return sqrt(read_register(d, EIGENSQUARE));
}

/* A Gaussian whose area is about the curvature: a lone pixel stands out from it by that much. */
static vic_device_convolver *make_neighbourhood(const vic_descent *d, vic_geometry g) {
    double area = LONE_STEP * d->curvature, sigma = sqrt(area / (2 * M_PI));
    int reach = (int)fmin(ceil(3 * sigma), VIC_MAX(g.nx, g.ny)), side = 2 * reach + 2;
    VIC_AUTO float *values = VIC_NEW(float, (size_t)side * (side + 1));
    if (!values)
        return NULL;
    float *profile = values + (size_t)side * side;
    for (int x = 0; x < side; x++)
        profile[x] = (float)(exp(-M_PI * pow(x - reach - 1, 2) / area) / sqrt(area));
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            values[(size_t)y * side + x] = profile[x] * profile[y];
    return d->device->make_convolver(d->device, g.nx, g.ny, (vic_kernel){values, side, side});
}

static bool make_views(vic_descent *d) {
    const struct {
        vic_view *view;
        size_t count;
    } wanted[] = {
        {&d->dirty, d->pixels},
        {&d->x, d->pixels},
        {&d->before, d->pixels},
        {&d->y, d->pixels},
        {&d->z, d->pixels},
        {&d->allowed, d->pixels},
        {&d->lowest, d->pixels},
        {&d->step, d->pixels},
        {&d->pull, d->pixels},
        {&d->eigenvector, d->pixels},
        {&d->default_image, d->prior.kind == VIC_PRIOR_ENTROPY ? d->pixels : 0},
        {&d->dual, d->coefficient_count},
        {&d->coefficients, d->coefficient_count},
        {&d->shares, d->prior.kind == VIC_PRIOR_REWEIGHTED ? d->coefficient_count : 0},
    };
    for (size_t k = 0; k < VIC_COUNT(wanted); k++)
        if (wanted[k].count &&
            !(*wanted[k].view = vic_make_view(d->device, 1, wanted[k].count)).buffer)
            return false;
    return true;
}

void vic_descent_set_default(const vic_descent *d, const float *primary_beam, double flat,
                             float *image) {
    const float *given = d->prior.default_image;
    for (size_t i = 0; i < d->pixels; i++)
        image[i] = given ? fmaxf(given[i], 0) * (primary_beam ? primary_beam[i] : 1)
                         : (float)(flat * d->unit);
    double least = LEAST_DEFAULT * vic_sum(image, d->pixels) / (double)d->pixels;
    for (size_t i = 0; i < d->pixels; i++)
        image[i] = (float)fmax(fmax(image[i], least) / d->unit, 1e-12);
    vic_upload(d->device, d->default_image, image, d->pixels);
}

static void upload_problem(const vic_descent *d, const vic_problem *problem, float *image) {
    for (size_t i = 0; i < d->pixels; i++)
        image[i] = !problem->mask || problem->mask[i];
    vic_upload(d->device, d->allowed, image, d->pixels);
    for (size_t i = 0; i < d->pixels; i++)
        image[i] = (float)(problem->model[i] / d->unit);
    vic_upload(d->device, d->x, image, d->pixels);
}

static void measure_curvature(vic_descent *d) {
    MAP(sample_white, {d->eigenvector});
    MAP(combine, {d->eigenvector, d->eigenvector, d->eigenvector}, .constants = {1}, .sum = TOTAL);
    d->curvature = fmax(1, power_method(d, d->allowed, FIRST_POWER_STEPS));
    d->round_length = VIC_MAX(SHORTEST_ROUND, (int)(sqrt(d->curvature)));
}

vic_status vic_descent_init(vic_descent *d, vic_device *device, const vic_problem *problem,
                            vic_prior prior, double unit, vic_error *error) {
    vic_geometry g = problem->geometry;
    size_t pixels = vic_pixel_count(g);
    bool has_wavelets = prior.kind != VIC_PRIOR_ENTROPY && prior.dictionary.bases != VIC_DIRAC;
    *d = (vic_descent){.device = device,
                       .pixels = pixels,
                       .coefficient_count =
                           has_wavelets * pixels * vic_basis_count(prior.dictionary),
                       .prior = prior,
                       .unit = unit,
                       .caution = 1};
    if (synthesises(d) && d->coefficient_count <= pixels) /* the two frameworks are then one */
        d->prior.kind = VIC_PRIOR_ANALYSIS;
    vic_device_convolver *psf =
        device->make_convolver(device, g.nx, g.ny, (vic_kernel){problem->psf, 2 * g.nx, 2 * g.ny});
    if (has_wavelets)
        d->wavelets = device->make_wavelets(device, g.nx, g.ny, prior.dictionary);
    VIC_AUTO float *image = VIC_NEW(float, pixels);
    if (!psf || !image || (has_wavelets && !d->wavelets) || !make_views(d) ||
        !vic_solver_init(&d->solver, device, psf, pixels, 1))
        return VIC_OUT_OF_MEMORY(error);
    upload_problem(d, problem, image);
    vic_descent_bound(d);
    measure_curvature(d);
    d->neighbourhood = make_neighbourhood(d, g);
    return d->neighbourhood ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

void vic_descent_restart(const vic_descent *d, vic_view image) {
    if (image.buffer != d->x.buffer)
        vic_copy(d->device, 1, d->x, image, d->pixels);
    MAP(prox_confine, {d->x, d->allowed, d->lowest});
    vic_copy(d->device, 1, d->y, d->x, d->pixels);
    vic_fill(d->device, 1, d->pull, 0, d->pixels);
    write_register(d, SHIFT, 0);
    if (synthesises(d)) {
        d->device->analyse(d->device, 1, d->wavelets, d->x, d->dual);
        vic_fill(d->device, 1, d->z, 0, d->pixels);
        return;
    }
    vic_copy(d->device, 1, d->z, d->x, d->pixels);
    if (d->wavelets)
        vic_fill(d->device, 1, d->dual, 0, d->coefficient_count);
}

/* In synthesis only a Dirac basis can take longer steps, and none may be shorter. */
static void choose_steps(const vic_descent *d, double faint) {
    vic_view nearby = d->solver.response, reach = synthesises(d) ? d->step : d->allowed;
    if (synthesises(d))
        vic_fill(d->device, 1, reach, 1, d->pixels);
    if (synthesises(d) && !(d->prior.dictionary.bases & VIC_DIRAC))
        faint = 1e20; /* so nothing stands out */
    MAP(prox_magnitude, {nearby, d->x});
    d->device->convolve(d->device, 1, d->neighbourhood, VIC_NO_VIEW, nearby, nearby);
    MAP(prox_contrast, {d->step, d->eigenvector, d->x, nearby, reach},
        .constants = {(float)faint, synthesises(d) ? 1 : LEAST_CONTRAST,
                      (float)(1 / sqrt(d->curvature))},
        .scalars = {EIGENSQUARE}, .sum = TOTAL);
    double curvature = fmax(d->curvature, power_method(d, d->step, POWER_STEPS));
    double stiffness = MARGIN * d->caution * curvature * share_of(d);
    write_register(d, STIFFNESS, synthesises(d) ? stiffness / (1 - RESTRAINT) : stiffness);
    MAP(prox_step, {d->step}, .scalars = {STIFFNESS});
}

static void pull_by_coefficients(const vic_descent *d, vic_view probe) {
    vic_map pull = {.formula =
                        d->shares.buffer ? VIC_FORMULA_prox_pull_weighted : VIC_FORMULA_prox_pull,
                    .count = d->coefficient_count,
                    .operands = {d->dual, d->coefficients, d->shares},
                    .registers = d->solver.registers,
                    .scalars = {STIFFNESS, WEIGHT}};
    vic_map_coefficients(d->device, d->wavelets, probe, &pull, d->pull);
}

static void apply_entropy(const vic_descent *d, vic_view aim, vic_view probe) {
    float mirror = !d->prior.positive;
    if (d->prior.total_flux > 0) {
        MAP(prox_entropy, {probe, aim, d->step, d->default_image}, .constants = {mirror},
            .scalars = {WEIGHT, SHIFT}, .sum = TOTAL);
        MAP(prox_entropy_slope, {probe, d->step}, .scalars = {WEIGHT}, .sum = SLOPE);
        MAP_OVER(1, prox_entropy_shift, {{0}},
                 .constants = {(float)(d->prior.total_flux / d->unit)},
                 .scalars = {SHIFT, TOTAL, SLOPE}, .sum = SHIFT);
    }
    MAP(prox_entropy, {aim, aim, d->step, d->default_image}, .constants = {mirror},
        .scalars = {WEIGHT, SHIFT});
}

static void iterate_on_pixels(const vic_descent *d, vic_view aim) {
    vic_view probe = d->solver.direction;
    bool is_entropy = d->prior.kind == VIC_PRIOR_ENTROPY;
    MAP(prox_aim, {aim, probe, d->dirty, d->z, d->step, d->pull, d->lowest});
    if (d->wavelets)
        pull_by_coefficients(d, probe);
    if (is_entropy)
        apply_entropy(d, aim, probe);
    MAP(prox_advance, {d->x, d->y, d->z, aim, d->step, d->pull, d->lowest},
        .constants = {share_of(d)}, .scalars = {d->wavelets || is_entropy ? 0 : WEIGHT});
}

/* The roles are exchanged: the dual is that of the sign and the mask, and z holds its forecast. */
static void iterate_on_coefficients(const vic_descent *d, vic_view force) {
    int count = vic_basis_count(d->prior.dictionary);
    MAP(prox_force, {force, d->dirty, d->z});
    d->device->analyse(d->device, 1, d->wavelets, force, d->coefficients);
    for (int basis = 0; basis < count; basis++) {
        vic_view own = d->dual, pushed = d->coefficients;
        own.offset = pushed.offset = basis * d->pixels;
        MAP(prox_shrink, {own, pushed, d->step}, .constants = {basis ? 0 : (float)count},
            .scalars = {STIFFNESS, WEIGHT});
    }
    d->device->synthesise(d->device, 1, d->wavelets, d->dual, force);
    MAP(prox_restrain, {d->x, d->y, d->pull, d->z, force, d->step, d->allowed, d->lowest},
        .constants = {share_of(d), RESTRAINT});
}

/* For the device to replay. It has no padding. */
typedef struct {
    const vic_descent *descent;
    vic_buffer *registers; /* tells the descent from any other that had its address */
    size_t iterations;
    double memory;
} replay;

static void iterate(const void *context) {
    const replay *r = context;
    const vic_descent *d = r->descent;
    for (size_t k = 0; k < r->iterations; k++) {
        vic_respond(&d->solver, 1, d->y, d->solver.response);
        (synthesises(d) ? iterate_on_coefficients : iterate_on_pixels)(d, d->solver.response);
    }
}

void vic_descend(vic_descent *d, vic_descent_round round) {
    d->memory = round.memory;
    vic_copy(d->device, 1, d->before, d->x, d->pixels);
    choose_steps(d, round.faint);
    write_register(d, WEIGHT, round.weight);
    if (d->shares.buffer) {
        d->device->analyse(d->device, 1, d->wavelets, d->x, d->shares);
        MAP_OVER(d->coefficient_count, prox_reweight, {d->shares},
                 .constants = {(float)round.knee});
    }
    replay context = {d, d->solver.registers, round.iterations, round.memory};
    if (d->solver.exact) /* it needs the host */
        iterate(&context);
    else
        d->device->repeat(d->device, iterate, &context, sizeof context);
}

double vic_descent_penalty(const vic_descent *d, double knee) {
    if (d->prior.kind == VIC_PRIOR_ENTROPY)
        MAP(prox_entropy_sum, {d->x, d->default_image, d->allowed},
            .constants = {!d->prior.positive}, .sum = TOTAL);
    else if (!d->wavelets)
        MAP(prox_norm, {d->x}, .sum = TOTAL);
    else {
        if (!synthesises(d))
            d->device->analyse(d->device, 1, d->wavelets, d->x, d->coefficients);
        MAP_OVER(d->coefficient_count, prox_norm, {synthesises(d) ? d->dual : d->coefficients},
                 .constants = {d->shares.buffer ? (float)(1 / knee) : 0}, .sum = TOTAL);
    }
    return read_register(d, TOTAL);
}
