/* The comparison's figures, as JSON, as a table for the terminal and as a page. */
#include <errno.h>
#include <string.h>

#include "base/quantity.h"
#include "base/statistics.h"
#include "plugin/compare/comparison.h"
#include "plugin/products/summary.h"

typedef struct {
    const char *key, *heading, *format;
    enum {
        NO_BEST,
        LEAST,
        GREATEST,
    } best;
    const char *meaning;
} column;

static const column columns[] = {
    {"chi_squared", "chi2", "%.3f", NO_BEST,
     "for each real value that was fitted; 1 is a fit to the noise"},
    {"withheld_chi_squared", "withheld", "%.3f", LEAST,
     "the same, on visibilities that were kept from a second run"},
    {"closure_phase_chi_squared", "cphase", "%.2f", NO_BEST, "chi-squared for each closure phase"},
    {"closure_amplitude_chi_squared", "camp", "%.2f", NO_BEST,
     "chi-squared for each log closure amplitude"},
    {"flux", "flux, Jy", "%.4g", NO_BEST, "the sum of the model"},
    {"dynamic_range", "range", "%.0f", NO_BEST,
     "the restored image's peak over the residual's robust rms"},
    {"psnr", "PSNR", "%.1f", GREATEST, "of the model against the true sky, dB"},
    {"ssim", "SSIM", "%.3f", GREATEST, "their structural similarity"},
    {"snr", "SNR", "%.1f", GREATEST, "the true sky's power over that of the model's error, dB"},
    {"snr_at_beam", "at beam", "%.1f", GREATEST, "that SNR with both under the restoring beam, dB"},
    {"seconds", "seconds", "%.2f", LEAST, "from the visibilities in memory to the images"},
};

static double figure_of(const vic_images *images, const char *name) {
    const vic_found_figure *figure = vic_find_figure(&images->findings, name);
    return figure ? figure->value : NAN;
}

json_t *vic_comparison_scores(const vic_comparison *c) {
    json_t *scores = json_array();
    for (const vic_entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        const vic_images *images = e->images;
        const double values[VIC_COUNT(columns)] = {
            images->chi_squared,
            e->withheld_chi_squared,
            figure_of(images, columns[2].key),
            figure_of(images, columns[3].key),
            images->flux,
            vic_peak(images->image, vic_pixel_count(images->geometry)) / images->residual_rms,
            e->likeness.psnr,
            e->likeness.ssim,
            e->likeness.snr,
            e->likeness_at_beam.snr,
            e->seconds};
        json_t *row = json_pack("{ss sb}", "deconvolver", e->method->name, "converged",
                                !images->outcome.unconverged);
        for (size_t k = 0; k < VIC_COUNT(columns); k++)
            json_object_set_new(row, columns[k].key, vic_json_number(values[k]));
        json_array_append_new(scores, row);
    }
    return scores;
}

static double value_at(const json_t *scores, size_t row, const column *c) {
    const json_t *value = json_object_get(json_array_get(scores, row), c->key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* NaN if the column is empty. */
static double best_of(const json_t *scores, const column *c) {
    double best = NAN;
    for (size_t row = 0; row < json_array_size(scores); row++)
        best = (c->best == LEAST ? fmin : fmax)(best, value_at(scores, row, c));
    return best;
}

static const char *cell(const json_t *scores, size_t row, const column *c, char text[static 32]) {
    double value = value_at(scores, row, c);
    strfromd(text, 32, fabs(value) < 1e7 ? c->format : "%.2g", value);
    return isnan(value) ? "-" : text;
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *mark_of(const json_t *scores, size_t row) {
    return json_is_true(json_object_get(json_array_get(scores, row), "converged"))
               ? ""
               : " (not converged)";
}

/* The first column from `c` on that is not empty; NULL if there is none. */
static const column *filled(const json_t *scores, const column *c) {
    for (; c < columns + VIC_COUNT(columns); c++)
        if (!isnan(best_of(scores, c)))
            return c;
    return NULL;
}

void vic_print_scores(FILE *out, const json_t *scores) {
    fprintf(out, "%-10s", "");
    for (const column *c = filled(scores, columns); c; c = filled(scores, c + 1))
        fprintf(out, " %8s", c->heading);
    for (size_t row = 0; row < json_array_size(scores); row++) {
        fprintf(out, "\n%-10s", text_at(json_array_get(scores, row), "deconvolver"));
        for (const column *c = filled(scores, columns); c; c = filled(scores, c + 1))
            fprintf(out, " %8s", cell(scores, row, c, (char[32]){0}));
        fputs(mark_of(scores, row), out);
    }
    fputc('\n', out);
}

static void put_escaped(FILE *out, const char *text) {
    for (; text && *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void put_base64(FILE *out, FILE *in) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t count = 3; count == 3;) {
        unsigned char bytes[3] = {0};
        count = fread(bytes, 1, 3, in);
        unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
        for (size_t k = 0; count && k < 4; k++)
            fputc(k <= count ? digits[bits >> (18 - 6 * k) & 63] : '=', out);
    }
}

static void put_table(FILE *out, const json_t *scores) {
    fputs("<div class=wide><table><tr><th>", out);
    for (const column *c = filled(scores, columns); c; c = filled(scores, c + 1))
        fprintf(out, "<th>%s", c->heading);
    for (size_t row = 0; row < json_array_size(scores); row++) {
        fprintf(out, "\n<tr><th>%s%s", text_at(json_array_get(scores, row), "deconvolver"),
                mark_of(scores, row));
        for (const column *c = filled(scores, columns); c; c = filled(scores, c + 1))
            fprintf(out, "<td%s>%s",
                    c->best && value_at(scores, row, c) == best_of(scores, c) ? " class=best" : "",
                    cell(scores, row, c, (char[32]){0}));
    }
    fputs("</table></div>\n<p class=small>", out);
    for (const column *c = filled(scores, columns); c; c = filled(scores, c + 1))
        fprintf(out, "<b>%s</b>: %s.\n", c->heading, c->meaning);
}

static void put_record(FILE *out, const json_t *summary) {
    size_t index;
    const char *key;
    json_t *value;
    fputs("<h2>Notes</h2><ul>", out);
    json_array_foreach(json_object_get(summary, "notes"), index, value) {
        fputs("\n<li>", out);
        put_escaped(out, json_string_value(value));
    }
    fputs("</ul>\n<details><summary>Parameters</summary><dl>", out);
    json_object_foreach(json_object_get(summary, "parameters"), key, value) {
        fprintf(out, "\n<dt>%s<dd>", key);
        put_escaped(out, json_string_value(value));
    }
    fputs("</dl></details>\n", out);
}

static void put_page(FILE *out, const json_t *summary, FILE *figure) {
    fputs(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
        "<meta name=viewport content='width=device-width'>\n<style>\n"
        "body { font: 16px/1.45 system-ui, sans-serif; max-width: 80em; margin: 2em auto; padding: "
        "0 1em }\n"
        "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
        "th, td { padding: .3em .9em; text-align: right; border-bottom: 1px solid #ddd }\n"
        "th:first-child { text-align: left; padding-left: 0 }\n"
        "dl { display: grid; grid-template-columns: max-content auto }\n"
        ".best { font-weight: bold; background: #fff3d1 } .small { font-size: 85%; color: #555 }\n"
        ".wide { overflow-x: auto } img { max-width: 100% }\n</style>\n<title>",
        out);
    put_escaped(out, text_at(summary, "object"));
    fputs(": deconvolvers compared</title>\n<h1>", out);
    put_escaped(out, text_at(summary, "object"));
    fprintf(out, ": deconvolvers compared</h1>\n<p>%s, by %s\n", text_at(summary, "description"),
            text_at(summary, "program"));
    put_table(out, json_object_get(summary, "scores"));
    fputs("<p><img alt='Models, restored images, residuals, uncertainties and visibilities' "
          "src='data:image/png;base64,",
          out);
    put_base64(out, figure);
    fputs("'>\n", out);
    put_record(out, summary);
}

vic_status vic_write_comparison_page(const json_t *summary, const char *figure_path,
                                     const char *path, vic_error *error) {
    FILE *figure = fopen(figure_path, "re"), *out = figure ? fopen(path, "we") : NULL;
    if (out)
        put_page(out, summary, figure);
    bool is_whole = out && !ferror(out) && !ferror(figure);
    is_whole &= out && fclose(out) == 0;
    int cause = errno;
    if (figure)
        fclose(figure);
    return is_whole
               ? VIC_OK
               : VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(cause));
}
