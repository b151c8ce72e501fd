#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/simd_vector.h"
#include "selfcal/quasi_newton.h"

#define FIRST_STEP 0.02f
#define LONGEST_STEP 0.5f

enum {
    MEMORY = VIC_NEWTON_MEMORY,
    MOST_RETREATS = 6,
    PATIENCE = 10,
};

typedef struct {
    size_t size;
    float *moves, *turns; /* the last changes of x and of the gradient, in rings */
    float curvature[MEMORY];
    int count;   /* of changes so far */
    float scale; /* of the inverse Hessian */
} history;

static float dot(const float *a, const float *b, size_t size) {
    vic_floats sums[4] = {0};
    for (size_t i = 0; i < size; i += 4 * VIC_LANES) {
        VIC_UNROLL
        for (int j = 0; j < 4; j++)
            sums[j] += vic_load(a + i + j * VIC_LANES) * vic_load(b + i + j * VIC_LANES);
    }
    return vic_sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* out = p a + q b */
static void combine(float *out, float p, const float *a, float q, const float *b, size_t size) {
    for (size_t i = 0; i < size; i += VIC_LANES)
        vic_store(out + i, p * vic_load(a + i) + q * vic_load(b + i));
}

static void choose_direction(const history *h, const float *gradient, float *direction) {
    size_t n = h->size;
    float share[MEMORY];
    int oldest = h->count > MEMORY ? h->count - MEMORY : 0;
    combine(direction, -1, gradient, 0, gradient, n);
    for (int age = h->count - 1; age >= oldest; age--) {
        int k = age % MEMORY;
        share[k] = dot(h->moves + k * n, direction, n) / h->curvature[k];
        combine(direction, 1, direction, -share[k], h->turns + k * n, n);
    }
    float scale = h->count ? h->scale : FIRST_STEP / sqrtf(dot(gradient, gradient, n) + 1e-30f);
    combine(direction, scale, direction, 0, direction, n);
    for (int age = oldest; age < h->count; age++) {
        int k = age % MEMORY;
        float back = dot(h->turns + k * n, direction, n) / h->curvature[k];
        combine(direction, 1, direction, share[k] - back, h->moves + k * n, n);
    }
}

/* `turn` is the change of the gradient over `length` times `direction`. */
static void remember(history *h, float length, const float *direction, const float *turn) {
    size_t n = h->size;
    float curvature = length * dot(direction, turn, n), size = dot(turn, turn, n);
    if (!(curvature > 0 && size > 0))
        return;
    int k = h->count++ % MEMORY;
    combine(h->moves + k * n, length, direction, 0, direction, n);
    memcpy(h->turns + k * n, turn, n * sizeof *turn);
    h->curvature[k] = curvature;
    h->scale = curvature / size;
}

/* Returns the length of a step that lowers `value` enough, or 0 with `x` as it was. */
static float search_line(const vic_objective *f, float *x, const float *direction, float slope,
                         double *value, float *gradient) {
    float length = fminf(1, LONGEST_STEP / sqrtf(dot(direction, direction, f->size))), taken = 0;
    for (int retreat = 0; retreat <= MOST_RETREATS; retreat++, length *= 0.3f) {
        combine(x, 1, x, length - taken, direction, f->size);
        taken = length;
        double tried = f->evaluate(f->context, x, gradient);
        if (tried <= *value + 1e-4 * length * slope) {
            *value = tried;
            return length;
        }
    }
    combine(x, 1, x, -taken, direction, f->size);
    *value = f->evaluate(f->context, x, gradient);
    return 0;
}

static double minimise(const vic_objective *f, float *x, int most_steps, double tolerance) {
    size_t n = f->size;
    float *gradient = f->work, *turn = gradient + n, *direction = turn + n;
    history h = {.size = n, .moves = direction + n, .turns = direction + (1 + MEMORY) * n};
    double value = f->evaluate(f->context, x, gradient), milestone = value;
    for (int step = 1; step <= most_steps; step++) {
        choose_direction(&h, gradient, direction);
        memcpy(turn, gradient, n * sizeof *turn);
        float length = search_line(f, x, direction, dot(gradient, direction, n), &value, gradient);
        if (length == 0 && h.count == 0)
            break;
        combine(turn, 1, gradient, -1, turn, n);
        if (length > 0)
            remember(&h, length, direction, turn);
        else
            h.count = 0;
        if (step % PATIENCE == 0) {
            if (milestone - value < tolerance)
                break;
            milestone = value;
        }
    }
    return value;
}

const vic_quasi_newton_loops VIC_SIMD_NAME(vic_quasi_newton) = {minimise};
