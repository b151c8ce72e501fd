#include "paper/conditioning.h"

#include <stdlib.h>
#include <string.h>

#include "measure/coverage.h"
#include "measure/gridder/gridder.h"
#include "problems/thin.h"
#include "simulate/random_shapes.h"

enum {
    OCTAVES = 5,
    REAL_PART = 2 + 4 * OCTAVES,
    IMAGINARY_PART,
};

_Static_assert(IMAGINARY_PART + 1 == VIC_PAPER_TOKEN_FEATURES, "the network's tokens differ");

static int point_count(const vic_tokeniser *t) {
    return 2 * (int)t->samples->row_count;
}

/* The last group may be short. */
static float share_of_point(const vic_tokeniser *t, int place) {
    int first = place - place % VIC_PAPER_GROUP;
    return 1 / (float)VIC_MIN(VIC_PAPER_GROUP, point_count(t) - first);
}

static double coordinate(const vic_tokeniser *t, int point, int axis) {
    return (point % 2 ? -1 : 1) * t->samples->rows[point / 2].uvw[axis] / t->longest;
}

static int compare_angles(const void *first, const void *second, void *angles) {
    int a = *(const uint16_t *)first, b = *(const uint16_t *)second;
    const double *angle = angles;
    return angle[a] < angle[b] ? -1 : angle[a] > angle[b] ? 1 : a - b;
}

static void sort_by_angle(vic_tokeniser *t) {
    double angles[VIC_COUNT(t->by_angle)];
    for (int point = 0; point < point_count(t); point++) {
        angles[point] = atan2(coordinate(t, point, 1), coordinate(t, point, 0));
        t->by_angle[point] = point;
    }
    qsort_r(t->by_angle, point_count(t), sizeof *t->by_angle, compare_angles, angles);
}

static void embed_positions(vic_tokeniser *t) {
    for (int place = 0; place < point_count(t); place++)
        for (int axis = 0; axis < 2; axis++) {
            float *features = t->positions[place / VIC_PAPER_GROUP] + axis;
            double at = coordinate(t, t->by_angle[place], axis), share = share_of_point(t, place);
            features[0] += share * at;
            for (int octave = 0; octave < OCTAVES; octave++) {
                features[2 + 4 * octave] += share * sin(ldexp(M_PI * at, octave));
                features[4 + 4 * octave] += share * cos(ldexp(M_PI * at, octave));
            }
        }
}

vic_status vic_tokeniser_create(const vic_visibilities *data, vic_tokeniser **tokeniser,
                                vic_error *error) {
    VIC_AUTO_PTR(vic_tokeniser) t = VIC_NEW_ZEROED(vic_tokeniser, 1);
    if (!t || !(t->samples = vic_thin_visibilities(data, VIC_PAPER_MOST_SAMPLES)))
        return VIC_OUT_OF_MEMORY(error);
    t->longest = vic_measure_coverage(data).longest;
    if (!(t->longest > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT, "every baseline of the visibilities has length 0");
    t->token_count = VIC_CEIL_DIV(point_count(t), VIC_PAPER_GROUP);
    sort_by_angle(t);
    embed_positions(t);
    *tokeniser = vic_steal(&t);
    return VIC_OK;
}

void vic_tokeniser_free(vic_tokeniser *tokeniser) {
    if (tokeniser)
        vic_visibilities_free(tokeniser->samples);
    free(tokeniser);
}

void vic_make_paper_tokens(const vic_tokeniser *t, const vic_complex *values,
                           vic_paper_token *tokens) {
    size_t count = t->samples->row_count;
    double power = 0;
    for (size_t k = 0; k < count; k++)
        power += (double)values[k].re * values[k].re + (double)values[k].im * values[k].im;
    double scale = power > 0 ? sqrt((double)count / power) : 0;
    memcpy(tokens, t->positions, t->token_count * sizeof *tokens);
    for (int place = 0; place < point_count(t); place++) {
        int point = t->by_angle[place];
        float *token = tokens[place / VIC_PAPER_GROUP];
        double weight = scale * share_of_point(t, place);
        token[REAL_PART] += weight * values[point / 2].re;
        token[IMAGINARY_PART] += (point % 2 ? -weight : weight) * values[point / 2].im;
    }
}

vic_status vic_unweighted_image(const vic_visibilities *data, vic_geometry geometry, bool psf,
                                float *image, vic_error *error) {
    geometry = psf ? vic_doubled(geometry) : geometry;
    VIC_AUTO float *weights = VIC_NEW(float, data->sample_count);
    if (!weights)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < data->sample_count; i++)
        weights[i] = data->weight[i] > 0;
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_TRY(vic_gridder_create(data, geometry, VIC_DEFAULT_ACCURACY,
                               psf ? VIC_W_IGNORED : VIC_W_AS_NEEDED, &gridder, error));
    VIC_TRY(vic_grid(gridder, weights, psf ? NULL : data->value, image, error));
    vic_scale_to_peak(vic_pixel_count(geometry), image);
    return VIC_OK;
}

void vic_estimate_noise(const vic_network *network, int batch, const vic_paper_inputs *inputs) {
    vic_device *device = network->device;
    const vic_graph *graph = &network->graph;
    vic_tensor_shape images = graph->nodes[graph->images].shape;
    size_t pixels = (size_t)images.nx * images.ny;
    vic_view plane = network->images;
    vic_copy(device, batch, plane, inputs->noisy, pixels);
    plane.offset += pixels;
    if (images.channels > 1)
        vic_copy(device, batch, plane, inputs->dirty, pixels);
    if (graph->tokens)
        vic_copy(device, batch, network->tokens, inputs->tokens,
                 vic_tensor_floats(graph->nodes[graph->tokens].shape));
    vic_copy(device, batch, network->scalars, inputs->timesteps, VIC_PAPER_TIME_FEATURES);
    vic_network_run(network, batch);
}
