#include "plugin/products/summary.h"

#include <erfa.h>
#include <jansson.h>
#include <string.h>

#include "base/clock.h"
#include "config.h"

static const char *const stop_reasons[] = {
    [VIC_STOP_DIRTY] = "dirty",         [VIC_STOP_NITER] = "niter",
    [VIC_STOP_THRESHOLD] = "threshold", [VIC_STOP_NSIGMA] = "nsigma",
    [VIC_STOP_NOISE] = "noise",         [VIC_STOP_STALLED] = "stalled",
    [VIC_STOP_STEPS] = "steps",         [VIC_STOP_CONVERGED] = "converged",
};

/* JSON has no NaN or infinity. */
static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* JSON is UTF-8, and a name need not be. */
static json_t *text(const char *value) {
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
        json_array_append_new(array, text(values[i]));
    return array;
}

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value);
}

static size_t brightest(const float *pixels, size_t count) {
    size_t best = 0;
    float peak = pixels[0];
    for (size_t i = 1; i < count; i++)
        if (pixels[i] > peak)
            peak = pixels[best = i];
    return best;
}

static void put_results(json_t *summary, const vic_images *images) {
    size_t at = brightest(images->image, vic_pixel_count(images->geometry));
    double peak = images->image[at];
    put(summary, "stop_reason", text(stop_reasons[images->outcome.stop_reason]));
    put(summary, "iterations", json_integer(images->outcome.iterations));
    put(summary, "minor_cycles", json_integer(images->outcome.cycles));
    put(summary, "major_cycles", json_integer(images->major_cycles));
    put(summary, "rollbacks", json_integer(images->outcome.rollbacks));
    put(summary, "samples", json_integer(images->sample_count));
    put(summary, "chi_squared", number(images->chi_squared));
    put(summary, "noise", number(images->thermal_noise));
    put(summary, "deconvolver_noise", number(images->outcome.noise));
    put(summary, "residual_rms", number(images->residual_rms));
    put(summary, "flux", number(images->flux));
    put(summary, "peak", number(peak));
    put(summary, "peak_pixel",
        json_pack("[ii]", (int)(at % images->geometry.nx), (int)(at / images->geometry.nx)));
    put(summary, "dynamic_range", number(peak / images->residual_rms));
    put(summary, "beam",
        json_pack("{so so so}", "major_arcsec", number(images->beam.major / VIC_ARCSEC),
                  "minor_arcsec", number(images->beam.minor / VIC_ARCSEC), "angle_deg",
                  number(images->beam.angle / VIC_DEGREE)));
}

static json_t *describe_geometry(const vic_images *images, const vic_field *field) {
    vic_geometry geometry = images->geometry;
    json_t *object = json_object();
    put(object, "imsize", json_pack("[ii]", geometry.nx, geometry.ny));
    put(object, "cell_arcsec",
        json_pack("[oo]", number(geometry.cell_x / VIC_ARCSEC),
                  number(geometry.cell_y / VIC_ARCSEC)));
    put(object, "ra_deg", number(eraAnp(field->ra) / VIC_DEGREE));
    put(object, "dec_deg", number(field->dec / VIC_DEGREE));
    put(object, "frame", text(vic_frame_system(field->frame)));
    put(object, "w_planes", json_integer(images->w_planes));
    return object;
}

static json_t *describe_data(const vic_run_record *run) {
    const vic_provenance *provenance = &run->visibilities->provenance;
    char date[32];
    json_t *object = json_object();
    put(object, "object", text(provenance->field.name));
    put(object, "field", json_integer(provenance->field.id));
    put(object, "telescope", text(provenance->telescope));
    put(object, "date", text(vic_observation_date(provenance, date) ? date : NULL));
    put(object, "frequency_hz", number(provenance->frequency));
    put(object, "bandwidth_hz", number(provenance->bandwidth));
    put(object, "rows", json_integer((json_int_t)run->visibilities->row_count));
    put(object, "visibilities", json_integer((json_int_t)run->visibilities->usable_count));
    put(object, "variance_scale", number(run->images->variance_scale));
    return object;
}

static json_t *describe_timings(const vic_run_record *run, double writing_start) {
    double now = vic_seconds();
    const struct {
        const char *stage;
        double seconds;
    } stages[] = {
        {"reading", run->reading_seconds},
        {"gridding", run->images->seconds.gridding},
        {"deconvolution", run->images->seconds.deconvolution},
        {"restoration", run->images->seconds.restoration},
        {"writing", now - writing_start},
        {"total", now - run->start},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < VIC_COUNT(stages); i++)
        put(object, stages[i].stage, number(round(1e6 * stages[i].seconds) / 1e6));
    return object;
}

char *vic_summarise(const vic_run_record *run, const char *const *suffixes, size_t suffix_count,
                    double writing_start) {
    json_auto_t *summary = json_object();
    put(summary, "format", json_integer(VIC_PRODUCT_FORMAT));
    put(summary, "program", text(PACKAGE_STRING));
    put(summary, "imagename", text(run->name));
    put(summary, "deconvolver", text(vic_run_deconvolved(run) ? run->method : NULL));
    put_results(summary, run->images);
    put(summary, "geometry", describe_geometry(run->images, &run->visibilities->provenance.field));
    put(summary, "data", describe_data(run));
    put(summary, "timings", describe_timings(run, writing_start));
    put(summary, "products", texts(suffixes, suffix_count));
    json_t *parameters = json_object();
    for (size_t i = 0; i < run->parameter_count; i++)
        put(parameters, run->parameters[i].name, text(run->parameters[i].value));
    put(summary, "parameters", parameters);
    put(summary, "notes", texts(run->notes, run->note_count));
    return json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
}
