#include "plugin/structure/verdicts.h"

#include "config.h"
#include "fits_io/image.h"
#include "plugin/products/plot/axes.h"
#include "plugin/products/summary.h"

static const char *verdict_name(const vic_subject *subject) {
    return !subject->patch                 ? "off the image"
           : subject->verdict.is_supported ? "supported"
                                           : "inconclusive";
}

/* To two digits of the interval's width. */
static const char *word_estimate(vic_estimate e, char text[static 80]) {
    vic_display_unit unit = vic_flux_unit(2 * fmax(fabs(e.low), fabs(e.high)));
    int decimals = (int)fmin(fmax(1 - floor(log10((e.high - e.low) / unit.size)), 0), 6);
    snprintf(text, 80, "%.*f %s (%.*f to %.*f)", decimals, e.value / unit.size, unit.name, decimals,
             e.low / unit.size, decimals, e.high / unit.size);
    return text;
}

const char *vic_word_verdict(const vic_verdicts *verdicts, const vic_subject *subject,
                             char text[static 256]) {
    const vic_verdict *v = &subject->verdict;
    char flux[80], excess[80];
    if (!subject->patch)
        snprintf(text, 256, "%s", verdict_name(subject));
    else if (verdicts->run->sample_count)
        snprintf(text, 256, "%s: flux %s; above its surroundings, %s", verdict_name(subject),
                 word_estimate(v->flux, flux), word_estimate(v->excess, excess));
    else
        snprintf(text, 256, "%s: flux %s; removing it costs %.*f times the margin",
                 verdict_name(subject), word_estimate(v->flux, flux),
                 v->rise < 10 * verdicts->margin ? 2 : 0,
                 fmax(v->rise, 0) / fmax(verdicts->margin, 1));
    return text;
}

void vic_report_verdicts(const vic_verdicts *verdicts, FILE *out) {
    const vic_finished_run *run = verdicts->run;
    if (run->sample_count)
        fprintf(out, "Test      %g%% intervals from %d samples\n", 100 * verdicts->confidence,
                run->sample_count);
    else
        fprintf(out, "Test      the %g%% credible region, with a margin of %.0f\n",
                100 * verdicts->confidence, verdicts->margin);
    for (size_t i = 0; i < verdicts->subjects->count; i++) {
        const vic_subject *subject = &verdicts->subjects->each[i];
        char text[256], label[4 * VIC_NAME_SIZE];
        fprintf(out, "%-9zu %s is %s\n", i + 1, vic_ascii_text(subject->label, label, sizeof label),
                vic_word_verdict(verdicts, subject, text));
    }
    fprintf(out, "Products  %s.structure.json and %s.surrogate.fits\n", run->name, run->name);
    fprintf(out, "Picture   %s.structure.png\n", run->name);
}

static json_t *describe_estimate(vic_estimate e) {
    return json_pack("{so so so}", "value", vic_json_number(e.value), "low", vic_json_number(e.low),
                     "high", vic_json_number(e.high));
}

static json_t *describe_subject(const vic_subject *subject) {
    const vic_verdict *v = &subject->verdict;
    const vic_patch *patch = subject->patch;
    return json_pack("{so ss sI so? so? so?}", "label", vic_json_text(subject->label), "verdict",
                     verdict_name(subject), "pixels", (json_int_t)(patch ? patch->inside_count : 0),
                     "flux", patch ? describe_estimate(v->flux) : NULL, "excess",
                     patch ? describe_estimate(v->excess) : NULL, "rise",
                     patch ? vic_json_number(v->rise) : NULL);
}

char *vic_describe_verdicts(const vic_verdicts *verdicts, const char *const *suffixes) {
    const vic_finished_run *run = verdicts->run;
    json_t *regions = json_array(), *products = json_array();
    for (size_t i = 0; i < verdicts->subjects->count; i++)
        json_array_append_new(regions, describe_subject(&verdicts->subjects->each[i]));
    for (; *suffixes; suffixes++)
        json_array_append_new(products, json_string(*suffixes));
    json_auto_t *all = json_pack(
        "{si ss so ss si sf si so so so}", "format", VIC_PRODUCT_FORMAT, "program", PACKAGE_STRING,
        "imagename", vic_json_text(run->name), "deconvolver", run->method, "plane", run->plane,
        "confidence", verdicts->confidence, "samples", run->sample_count, "margin",
        vic_json_number(verdicts->margin), "regions", regions, "products", products);
    return json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
}
