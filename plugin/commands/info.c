/* viclean info: what is in the files, and what imaging would make of it. */
#include <ctype.h>
#include <string.h>

#include "imager/vetting.h"
#include "measure/coverage.h"
#include "plugin/parameters/wording.h"
#include "plugin/run/inputs.h"
#include "plugin/run/run.h"
#include "visibility/survey.h"

enum {
    STATIONS_WIDTH = 76, /* a line of them ends with the one that passes this */
};

/* A name from a file must not steer the terminal. */
static const char *printable(const char *name, char *text, size_t size) {
    for (size_t i = 0; i < size - 1 && name[i]; i++)
        text[i] = iscntrl((unsigned char)name[i]) ? '?' : name[i];
    return *text ? text : "unnamed";
}
#define PRINTABLE(name) printable(name, (char[sizeof(name)]){0}, sizeof(name))

static double flagged_percent(vic_tally tally) {
    return tally.sample_count ? 100 - 100.0 * tally.usable_count / tally.sample_count : 0;
}

static void list_fields(FILE *out, const vic_observation *observation, const vic_survey *survey) {
    int width = 0;
    for (size_t i = 0; i < observation->field_count; i++)
        width = VIC_MAX(width, (int)strlen(vic_frame_name(&observation->fields[i])));
    fprintf(out, "\n  Field  %-20s  %-*s  %10s  Unusable\n", "Name", 26 + width, "Phase centre",
            "Rows");
    size_t empty = 0;
    for (size_t i = 0; i < observation->field_count; i++) {
        const vic_field *field = &observation->fields[i];
        vic_tally tally = survey->fields[i];
        if (tally.row_count == 0)
            empty++;
        else
            fprintf(out, "  %5d  %-20s  %-25s %-*s  %10zu  %7.1f%%\n", field->id,
                    PRINTABLE(field->name), VIC_DIRECTION_TEXT(field->ra, field->dec), width,
                    vic_frame_name(field), tally.row_count, flagged_percent(tally));
    }
    if (empty)
        fprintf(out, "  and %s without cross-correlations\n", VIC_COUNT_TEXT(empty, "field"));
}

static void list_windows(FILE *out, const vic_observation *observation) {
    fprintf(out, "\n  Window  Channels  %13s  %13s  %13s  %-8s  Correlations\n", "First (MHz)",
            "Last (MHz)", "Width", "Frame");
    for (size_t i = 0; i < observation->band_count; i++) {
        const vic_band *band = &observation->bands[i];
        if (band->channel_count == 0)
            continue;
        fprintf(out, "  %6d  %8zu  %13.4f  %13.4f  %13s  %-8s ", band->window, band->channel_count,
                band->frequency[0] / 1e6, band->frequency[band->channel_count - 1] / 1e6,
                VIC_QUANTITY_TEXT(fabs(band->width[0]), VIC_FREQUENCY), band->spectral_frame);
        for (int c = 0; c < band->correlation_count; c++)
            fprintf(out, " %s", vic_correlation_name(band->correlations[c]));
        if (band->rest_frequency)
            fprintf(out, "; rest frequency %.10g MHz", band->rest_frequency / 1e6);
        fputc('\n', out);
    }
}

static bool is_one_line(const vic_scan *a, const vic_scan *b) {
    return a->number == b->number && a->observation == b->observation &&
           strcmp(a->intents, b->intents) == 0;
}

/* States that differ only in their subscan make one line. */
static void list_scans(FILE *out, const vic_observation *observation, const vic_survey *survey) {
    if (observation->scan_count)
        fprintf(out, "\n  Observation  Scan  %-19s  %-19s  %7s  %10s  Intents\n", "From (UTC)",
                "To", "Field", "Rows");
    for (size_t first = 0, i = 0; first < observation->scan_count; first = i) {
        const vic_scan *scan = &observation->scans[first];
        vic_tally sum = {.start_time = INFINITY};
        int field = 0;
        for (; i < observation->scan_count && is_one_line(scan, &observation->scans[i]); i++) {
            if (!survey->scans[i].row_count)
                continue;
            field = !sum.row_count || field == survey->scan_fields[i] ? survey->scan_fields[i] : -1;
            sum.row_count += survey->scans[i].row_count;
            sum.start_time = fmin(sum.start_time, survey->scans[i].start_time);
            sum.end_time = fmax(sum.end_time, survey->scans[i].end_time);
        }
        if (!sum.row_count)
            continue;
        char id[16] = "several";
        if (field >= 0)
            snprintf(id, sizeof id, "%d", observation->fields[field].id);
        fprintf(out, "  %11d  %4d  %-19s  %-19s  %7s  %10zu  %s\n", scan->observation, scan->number,
                VIC_DATE_TEXT(sum.start_time), VIC_DATE_TEXT(sum.end_time), id, sum.row_count,
                *scan->intents ? PRINTABLE(scan->intents) : "none");
    }
}

static void list_stations(FILE *out, const vic_observation *observation) {
    int column = 0;
    for (size_t i = 0; i < observation->station_count; i++) {
        const vic_station *station = &observation->stations[i];
        if (!*station->name)
            continue;
        if (column == 0 || column > STATIONS_WIDTH)
            column = fprintf(out, "\n  %-9s", column ? "" : "Antennas");
        column += fprintf(out, "  %zu %s", i, PRINTABLE(station->name));
        if (*station->pad && strcmp(station->pad, station->name) != 0)
            column += fprintf(out, "@%s", PRINTABLE(station->pad));
        if (station->diameter > 0)
            column += fprintf(out, " (%.3g m)", station->diameter);
    }
    if (column)
        fputc('\n', out);
}

static size_t count_stations(const vic_observation *observation) {
    size_t count = 0;
    for (size_t i = 0; i < observation->station_count; i++) {
        const vic_station *station = &observation->stations[i];
        count += *station->name || station->position[0] || station->position[2];
    }
    return count;
}

static vic_status describe_file(const vic_run *run, vic_source *source, vic_error *error) {
    VIC_AUTO_PTR(vic_survey) survey = NULL;
    VIC_TRY(vic_survey_source(source, run->progress, &survey, error));
    const vic_observation *observation = &source->observation;
    vic_tally total = survey->total;
    FILE *out = run->report;

    fprintf(out, "%s\n  Telescope     %s", source->name, PRINTABLE(observation->telescope));
    if (count_stations(observation))
        fprintf(out, ", %s", VIC_COUNT_TEXT(count_stations(observation), "station"));
    fputc('\n', out);
    if (*observation->column)
        fprintf(out, "  Column        %s\n", PRINTABLE(observation->column));
    if (total.row_count)
        fprintf(out, "  Observed      %s to %s UTC\n", VIC_DATE_TEXT(total.start_time),
                VIC_DATE_TEXT(total.end_time));
    fprintf(out, "  Visibilities  %zu in %s; %.1f%% flagged or without Stokes I\n",
            total.sample_count, VIC_COUNT_TEXT(total.row_count, "cross-correlation row"),
            flagged_percent(total));
    list_fields(out, observation, survey);
    list_windows(out, observation);
    list_scans(out, observation, survey);
    list_stations(out, observation);
    fputc('\n', out);
    return VIC_OK;
}

static vic_status describe_selection(FILE *out, const vic_dataset *data, vic_error *error) {
    const vic_provenance *provenance = &data->provenance;
    vic_coverage coverage;
    VIC_TRY(vic_dataset_coverage(data, &coverage, error));
    fprintf(out, "  Field         %d (%s), %zu usable %s\n", provenance->field.id,
            PRINTABLE(provenance->field.name), data->usable_count,
            data->usable_count == 1 ? "visibility" : "visibilities");
    fprintf(out, "  Frequency     %s, spanning %s\n",
            VIC_QUANTITY_TEXT(provenance->frequency, VIC_FREQUENCY),
            VIC_QUANTITY_TEXT(provenance->bandwidth, VIC_FREQUENCY));
    fprintf(out, "  Baselines     %s to %s; |w| up to %s\n",
            VIC_QUANTITY_TEXT(coverage.shortest, VIC_WAVELENGTHS),
            VIC_QUANTITY_TEXT(coverage.longest, VIC_WAVELENGTHS),
            VIC_QUANTITY_TEXT(coverage.w_largest, VIC_WAVELENGTHS));
    if (coverage.longest > 0)
        fprintf(out, "  Resolution    %s (1 / longest baseline)\n",
                VIC_QUANTITY_TEXT(1 / coverage.longest, VIC_ANGLE));

    double scale;
    VIC_TRY(vic_dataset_variance_scale(data, &scale, error));
    int decimals = (int)fmin(fmax(2 - floor(log10(scale) / 2), 0), 12);
    fprintf(out, "  Noise         %s/beam with natural weights, %.*f times what the weights say\n",
            VIC_QUANTITY_TEXT(sqrt(scale / data->weight_sum), VIC_FLUX), decimals, sqrt(scale));

    vic_geometry geometry;
    VIC_TRY(vic_dataset_geometry(data, (vic_geometry){0}, &geometry, error));
    fprintf(out, "  Suggested     --imsize %d --cell ", geometry.nx);
    for (const char *c = VIC_QUANTITY_TEXT(geometry.cell_x, VIC_ANGLE); *c; c++)
        if (*c != ' ')
            fputc(*c, out);
    fputc('\n', out);
    return vic_dataset_check_phases(data, scale, error);
}

static bool pass_on_progress(void *context, const char *stage, double fraction) {
    vic_error unused;
    return vic_advance(((const vic_run *)context)->progress, stage, fraction, &unused) == VIC_OK;
}

static void report_note(void *context, const char *text) {
    fprintf(((const vic_run *)context)->report, "  Note          %s\n", text);
}

vic_status vic_run_info(vic_run *run, vic_error *error) {
    VIC_AUTO_PTR(vic_inputs) inputs = NULL;
    VIC_TRY(vic_inputs_open(run->arguments, run->progress, &inputs, error));
    for (size_t i = 0; i < inputs->count; i++)
        VIC_TRY(describe_file(run, inputs->sources[i], error));

    fputs("Selected for imaging\n", run->report);
    vic_progress progress = {pass_on_progress, report_note, run};
    VIC_AUTO_PTR(vic_planes) planes = NULL;
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    vic_status status = vic_inputs_planes(inputs, run->arguments, &progress, &planes, error);
    if (status == VIC_OK)
        status = vic_planes_read(planes, 0, 0, &progress, &data, error);
    if (status == VIC_OK)
        status = describe_selection(run->report, data, error);

    /* Why the data cannot be imaged is part of what the user asked for. */
    if (status == VIC_OK || status == VIC_BAD_PARAMETER || status == VIC_CANCELLED)
        return status;
    fprintf(run->report, "  Problem       %s\n", error->message);
    return VIC_OK;
}
