#include "plugin/products/summary.h"

#include <erfa.h>
#include <jansson.h>
#include <string.h>

#include "base/clock.h"
#include "config.h"
#include "fits_io/image.h"

json_t *vic_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *vic_json_text(const char *value) {
    json_t *string = value ? json_string(value) : json_null();
    if (string || !value)
        return string;
    size_t size = 4 * strlen(value) + 1;
    VIC_AUTO char *ascii = VIC_NEW(char, size);
    return ascii ? json_string(vic_ascii_text(value, ascii, size)) : NULL;
}

static json_t *texts(const char *const *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, vic_json_text(values[i]));
    return array;
}

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value);
}

char *vic_describe_findings(const vic_findings *findings) {
    json_auto_t *object = json_object();
    for (int i = 0; i < findings->figure_count; i++) {
        vic_found_figure figure = findings->figures[i];
        bool is_whole = figure.value == round(figure.value) && fabs(figure.value) < 1e15;
        put(object, figure.name,
            figure.text ? vic_json_text(figure.text)
            : is_whole  ? json_integer((json_int_t)figure.value)
                        : vic_json_number(figure.value));
    }
    return json_dumps(object, JSON_COMPACT);
}

static void put_findings(json_t *object, const vic_plane_result *plane) {
    json_auto_t *findings = plane->details ? json_loads(plane->details, 0, NULL) : NULL;
    json_object_update_missing(object, findings);
}

static void put_figures(json_t *object, const vic_plane_figures *figures, int nx) {
    const vic_outcome *outcome = &figures->outcome;
    const vic_stop_words *stop = vic_words_for_stop(outcome->stop_reason);
    put(object, "stop_reason", vic_json_text(stop->name));
    put(object, "stopcode", json_integer(stop->code));
    put(object, "stop_description", vic_json_text(stop->description));
    put(object, "unconverged", json_boolean(outcome->unconverged));
    put(object, "iterations", json_integer(outcome->iterations));
    put(object, "minor_cycles", json_integer(outcome->cycles));
    put(object, "major_cycles", json_integer(figures->major_cycles));
    put(object, "rollbacks", json_integer(outcome->rollbacks));
    put(object, "samples", json_integer(figures->sample_count));
    put(object, "chi_squared", vic_json_number(figures->chi_squared));
    put(object, "noise", vic_json_number(figures->thermal_noise));
    put(object, "deconvolver_noise", vic_json_number(outcome->noise));
    put(object, "residual_rms", vic_json_number(figures->residual_rms));
    put(object, "peak_residual", vic_json_number(figures->peak_residual));
    put(object, "flux", vic_json_number(figures->flux));
    put(object, "peak", vic_json_number(figures->peak));
    put(object, "peak_pixel",
        json_pack("[ii]", (int)(figures->peak_index % nx), (int)(figures->peak_index / nx)));
    put(object, "dynamic_range", vic_json_number(figures->peak / figures->residual_rms));
    put(object, "beam",
        json_pack("{so so so}", "major_arcsec", vic_json_number(figures->beam.major / VIC_ARCSEC),
                  "minor_arcsec", vic_json_number(figures->beam.minor / VIC_ARCSEC), "angle_deg",
                  vic_json_number(figures->beam.angle / VIC_DEGREE)));
    put(object, "jvm_factor", vic_json_number(figures->jvm_factor > 0 ? figures->jvm_factor : NAN));
}

static json_t *describe_state(vic_round_end state) {
    return json_pack("{so so so so}", "peak_residual", vic_json_number(state.peak_residual),
                     "unmasked_peak", vic_json_number(state.unmasked_peak), "model_flux",
                     vic_json_number(state.model_flux), "mask_pixels",
                     json_integer((json_int_t)state.mask_pixels));
}

static json_t *describe_rounds(const vic_outcome *outcome) {
    json_t *array = json_array();
    for (const vic_round *round = outcome->rounds;
         round < outcome->rounds + vic_recorded_rounds(outcome); round++)
        json_array_append_new(
            array, json_pack("{sI so so so}", "iterations", (json_int_t)round->iterations,
                             "threshold", vic_json_number(round->threshold), "start",
                             describe_state(round->start), "end", describe_state(round->end)));
    return array;
}

static json_t *lines_of(const char *notes) {
    json_t *array = json_array();
    for (size_t length; *notes; notes += length + 1) {
        length = strcspn(notes, "\n");
        char line[1024];
        snprintf(line, sizeof line, "%.*s", (int)length, notes);
        json_array_append_new(array, vic_json_text(line));
    }
    return array;
}

static json_t *describe_plane(const vic_results *results, int index) {
    const vic_image_axes *axes = &results->axes;
    const vic_plane_result *plane = &results->planes[index];
    int channel = index % axes->channel_count;
    json_t *object = json_object();
    put(object, "channel", json_integer(channel));
    put(object, "stokes",
        vic_json_text(vic_correlation_name(axes->stokes[index / axes->channel_count])));
    put(object, "frequency_hz", vic_json_number(vic_channel_frequency(axes, channel)));
    put(object, "empty", json_boolean(!plane->figures.is_made));
    if (!plane->figures.is_made)
        return object;
    put(object, "visibilities", json_integer((json_int_t)plane->figures.usable_count));
    put(object, "weight_sum", vic_json_number(plane->figures.weight_sums[0]));
    put_figures(object, &plane->figures, axes->geometry.nx);
    put(object, "sidelobe", vic_json_number(plane->figures.outcome.sidelobe));
    put(object, "round_count", json_integer(plane->figures.outcome.round_count));
    put(object, "rounds", describe_rounds(&plane->figures.outcome));
    if (plane->notes)
        put(object, "notes", lines_of(plane->notes));
    put_findings(object, plane);
    return object;
}

static json_t *describe_spectrum(const vic_image_axes *axes, const vic_plane_figures *overall) {
    json_t *stokes = json_array(), *object = json_object();
    for (int i = 0; i < axes->stokes_count; i++)
        json_array_append_new(stokes, vic_json_text(vic_correlation_name(axes->stokes[i])));
    put(object, "stokes", stokes);
    put(object, "nchan", json_integer(axes->channel_count));
    put(object, "start_hz", vic_json_number(axes->provenance.frequency));
    put(object, "width_hz", vic_json_number(axes->provenance.bandwidth));
    put(object, "frame", vic_json_text(axes->provenance.spectral_frame));
    put(object, "restfreq_hz", vic_json_number(vic_rest_frequency(axes)));
    put(object, "nterms", json_integer(overall->term_count));
    return object;
}

static json_t *describe_geometry(const vic_image_axes *axes, const vic_plane_figures *overall) {
    vic_geometry geometry = axes->geometry;
    const vic_field *field = &axes->provenance.field;
    json_t *object = json_object();
    put(object, "imsize", json_pack("[ii]", geometry.nx, geometry.ny));
    put(object, "cell_arcsec",
        json_pack("[oo]", vic_json_number(geometry.cell_x / VIC_ARCSEC),
                  vic_json_number(geometry.cell_y / VIC_ARCSEC)));
    put(object, "ra_deg", vic_json_number(eraAnp(field->ra) / VIC_DEGREE));
    put(object, "dec_deg", vic_json_number(field->dec / VIC_DEGREE));
    put(object, "frame", vic_json_text(vic_frame_system(field->frame)));
    put(object, "w_planes", json_integer(overall->w_planes));
    return object;
}

static json_t *describe_data(const vic_image_axes *axes, const vic_plane_figures *overall) {
    const vic_provenance *provenance = &axes->provenance;
    char date[32];
    json_t *object = json_object();
    put(object, "object", vic_json_text(provenance->field.name));
    put(object, "field", json_integer(provenance->field.id));
    put(object, "telescope", vic_json_text(provenance->telescope));
    put(object, "date", vic_json_text(vic_observation_date(provenance, date) ? date : NULL));
    put(object, "frequency_hz", vic_json_number(vic_middle_frequency(axes)));
    put(object, "bandwidth_hz", vic_json_number(axes->channel_count * fabs(provenance->bandwidth)));
    put(object, "rows", json_integer((json_int_t)overall->row_count));
    put(object, "visibilities", json_integer((json_int_t)overall->usable_count));
    put(object, "variance_scale", vic_json_number(overall->variance_scale));
    return object;
}

static json_t *describe_timings(const vic_run_record *run, const vic_plane_figures *overall,
                                double writing_start) {
    double now = vic_seconds();
    const struct {
        const char *stage;
        double seconds;
    } stages[] = {
        {"reading", run->reading_seconds},
        {"gridding", overall->gridding_seconds},
        {"deconvolution", overall->deconvolution_seconds},
        {"restoration", overall->restoration_seconds},
        {"writing", now - writing_start},
        {"total", now - run->start},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < VIC_COUNT(stages); i++)
        put(object, stages[i].stage, vic_json_number(round(1e6 * stages[i].seconds) / 1e6));
    return object;
}

char *vic_summarise(const vic_run_record *run, const char *const *suffixes, size_t suffix_count,
                    double writing_start) {
    json_auto_t *summary = json_object();
    put(summary, "format", json_integer(VIC_PRODUCT_FORMAT));
    put(summary, "program", vic_json_text(PACKAGE_STRING));
    put(summary, "imagename", vic_json_text(run->name));
    const vic_results *results = run->results;
    vic_plane_figures overall = vic_overall_figures(results, NULL);
    put(summary, "deconvolver", vic_json_text(vic_is_deconvolved(&overall) ? run->method : NULL));
    put_figures(summary, &overall, results->axes.geometry.nx);
    if (vic_plane_count(&results->axes) == 1)
        put_findings(summary, results->planes);
    put(summary, "geometry", describe_geometry(&results->axes, &overall));
    put(summary, "spectrum", describe_spectrum(&results->axes, &overall));
    put(summary, "data", describe_data(&results->axes, &overall));
    put(summary, "timings", describe_timings(run, &overall, writing_start));
    put(summary, "products", texts(suffixes, suffix_count));
    json_t *parameters = json_object();
    for (size_t i = 0; i < run->parameter_count; i++)
        put(parameters, run->parameters[i].name, vic_json_text(run->parameters[i].value));
    put(summary, "parameters", parameters);
    put(summary, "notes", texts(run->notes, run->note_count));
    json_t *planes = json_array();
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++)
        json_array_append_new(planes, describe_plane(results, plane));
    put(summary, "planes", planes);
    return json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
}
