/* The settings of mem, sparse and sara, from the arguments. */
#include "plugin/methods/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "diffusion/vicddpm.h"
#include "plugin/files/image_file.h"
#include "plugin/methods/methods.h"
#include "prox/estimate.h"

typedef struct {
    vic_estimate_settings settings;
    vic_image_file *prior_image;
} map_state;

static void free_state(void *pointer) {
    map_state *state = pointer;
    vic_image_file_free(state->prior_image);
    free(state);
}

/* 0 if the word names none. */
static unsigned bases_named(const char *word, size_t length) {
    static const char *const names[] = {"dirac", "db1", "db2", "db3",  "db4", "db5",
                                        "db6",   "db7", "db8", "sara", "haar"};
    for (unsigned k = 0; k < VIC_COUNT(names); k++)
        if (strlen(names[k]) == length && strncasecmp(word, names[k], length) == 0)
            return k < VIC_MAX_BASES ? 1U << k : k == VIC_MAX_BASES ? VIC_SARA : 1U << 1;
    return 0;
}

vic_status vic_read_dictionary(const vic_arguments *arguments, unsigned default_bases,
                               vic_dictionary *dictionary, vic_error *error) {
    static const char separators[] = ",+ \t[]()'\"";
    const char *text = vic_text(arguments, VIC_P_DICTIONARY);
    *dictionary = (vic_dictionary){0, (int)vic_number(arguments, VIC_P_LEVELS, VIC_WAVELET_LEVELS)};
    for (size_t length; text && *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        unsigned bases = bases_named(text, length);
        if (!bases)
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "--dictionary has no basis '%.*s': use dirac, db1 to db8, or sara",
                            (int)VIC_MIN(length, 40), text);
        dictionary->bases |= bases;
    }
    if (!dictionary->bases)
        dictionary->bases = default_bases;
    return VIC_OK;
}

/* A cube has a plane for each of the image's; one without a unit is taken to be in Jy/pixel. */
static vic_status read_prior_image(vic_image_file *file, const vic_problem *problem, float *image,
                                   vic_error *error) {
    size_t pixels = vic_pixel_count(problem->geometry);
    int plane = file->axes.channel_count > 1 ? problem->plane : 0;
    if (plane >= file->plane_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s has fewer planes than the cube", file->path);
    VIC_TRY(vic_image_file_regrid(file, plane, VIC_REGRID_FLUX, problem->geometry,
                                  problem->field ? problem->field : &file->axes.provenance.field,
                                  image, error));
    double scale = vic_image_file_flux_scale(file, plane);
    vic_multiply(image, pixels, scale > 0 ? scale : 1);
    if (!(vic_sum(image, pixels) > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the prior image %s has no flux in this field",
                        file->path);
    return VIC_OK;
}

static vic_status run_with_prior_image(const void *context, const vic_problem *problem,
                                       vic_outcome *outcome, vic_findings *findings,
                                       vic_error *error) {
    const map_state *state = context;
    VIC_AUTO float *image = VIC_NEW(float, vic_pixel_count(problem->geometry));
    if (!image)
        return VIC_OUT_OF_MEMORY(error);
    vic_status status = VIC_OK;
    if (!problem->is_signed) {
#pragma omp critical(prior_image)
        status = read_prior_image(state->prior_image, problem, image, error);
    }
    VIC_TRY(status);
    vic_estimate_settings settings = state->settings;
    settings.mode.prior.default_image = image;
    return vic_estimate_deconvolver(&settings).run(&settings, problem, outcome, findings, error);
}

static vic_status read_prior(const vic_arguments *arguments, vic_method_id id, vic_prior *prior,
                             vic_error *error) {
    bool synthesis = vic_choice(arguments, VIC_P_FRAMEWORK);
    *prior = (vic_prior){
        .kind = id == VIC_METHOD_MEM    ? VIC_PRIOR_ENTROPY
                : id == VIC_METHOD_SARA ? VIC_PRIOR_REWEIGHTED
                : synthesis             ? VIC_PRIOR_SYNTHESIS
                                        : VIC_PRIOR_ANALYSIS,
        .positive = vic_choice(arguments, VIC_P_SKY) != VIC_SKY_SIGNED,
        .weight = vic_number(arguments, VIC_P_REGULARISATION, 0),
        .total_flux = id == VIC_METHOD_MEM ? vic_number(arguments, VIC_P_TOTALFLUX, 0) : 0,
    };
    VIC_TRY(vic_read_dictionary(arguments, VIC_SARA, &prior->dictionary, error));
    if (id != VIC_METHOD_SPARSE)
        prior->dictionary.bases = VIC_SARA;
    return VIC_OK;
}

static vic_status check_combination(const vic_arguments *arguments, const vic_method *method,
                                    vic_error *error) {
    int sky = vic_choice(arguments, VIC_P_SKY);
    if (sky == VIC_SKY_FILLED && arguments->command != VIC_COMMAND_COMPARE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "%s has no prior for --sky filled: use positive or signed", method->name);
    if (vic_choice(arguments, VIC_P_CONSTRAINED) && arguments->given[VIC_P_REGULARISATION])
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--constrained chooses the weight: leave out --regularisation");
    if (sky == VIC_SKY_SIGNED &&
        (arguments->given[VIC_P_PRIORIMAGE] || arguments->given[VIC_P_TOTALFLUX]))
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "--priorimage and --totalflux are for a positive sky: leave out --sky signed");
    return VIC_OK;
}

static void read_block_sides(const vic_setting *sides, vic_estimate_settings *settings) {
    for (size_t k = 0; k < sides->count; k++) {
        int side = (int)sides->numbers[k].value, at = 0;
        while (at < settings->block_count && settings->block_sides[at] != side)
            at++;
        settings->block_sides[at] = side;
        settings->block_count += at == settings->block_count;
    }
}

vic_status vic_set_up_map(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    VIC_TRY(check_combination(arguments, method, error));
    map_state *state = method->state = VIC_NEW_ZEROED(map_state, 1);
    if (!state)
        return VIC_OUT_OF_MEMORY(error);
    method->free_state = free_state;
    vic_mode_settings *mode = &state->settings.mode;
    VIC_TRY(read_prior(arguments, method->id, &mode->prior, error));
    mode->constrained = method->id == VIC_METHOD_MEM ? !arguments->given[VIC_P_REGULARISATION]
                                                     : vic_choice(arguments, VIC_P_CONSTRAINED);
    mode->allows_lobes = !arguments->given[VIC_P_SKY];
    mode->tolerance = vic_number(arguments, VIC_P_TOLERANCE, 0);
    if (arguments->command != VIC_COMMAND_COMPARE) /* where it is CLEAN's */
        mode->most_iterations = (long)vic_number(arguments, VIC_P_NITER, 0);
    state->settings.confidence = vic_number(arguments, VIC_P_CONFIDENCE, 0);
    read_block_sides(&arguments->values[VIC_P_INTERVALS], &state->settings);
    method->deconvolver = vic_estimate_deconvolver(&state->settings);
    method->chosen[VIC_P_DICTIONARY] = "sara";

    const char *path = vic_text(arguments, VIC_P_PRIORIMAGE);
    if (!path || method->id != VIC_METHOD_MEM)
        return VIC_OK;
    method->deconvolver.run = run_with_prior_image;
    method->deconvolver.settings = state;
    return vic_image_file_open(path, &state->prior_image, error);
}
