/* What the image command prints at its end. */
#include "base/clock.h"
#include "base/statistics.h"
#include "plugin/image/imaging.h"
#include "plugin/parameters/wording.h"

static void report_axes(FILE *out, const vic_image_axes *axes, const vic_plane_figures *overall) {
    fprintf(out, "Image     %s, from %zu visibilities\n", VIC_GEOMETRY_TEXT(axes->geometry),
            overall->usable_count);
    if (axes->channel_count > 1)
        fprintf(out, "Channels  %d of %s from %.9g MHz (%s)\n", axes->channel_count,
                VIC_QUANTITY_TEXT(axes->provenance.bandwidth, VIC_FREQUENCY),
                axes->provenance.frequency / 1e6, axes->provenance.spectral_frame);
    if (axes->stokes_count == 1 && axes->stokes[0] == VIC_STOKES_I)
        return;
    fputs("Stokes   ", out);
    for (int i = 0; i < axes->stokes_count; i++)
        fprintf(out, " %s", vic_correlation_name(axes->stokes[i]));
    fputc('\n', out);
}

static void report_beam(FILE *out, const vic_results *results, vic_beam beam) {
    bool varies = false;
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++) {
        const vic_plane_figures *figures = &results->planes[plane].figures;
        varies |= figures->is_made && figures->beam.major != beam.major;
    }
    fprintf(out, "Beam      %s x %s at %.1f deg%s\n", VIC_QUANTITY_TEXT(beam.major, VIC_ANGLE),
            VIC_QUANTITY_TEXT(beam.minor, VIC_ANGLE), beam.angle / VIC_DEGREE,
            varies ? ", the largest of the planes'" : "");
}

static void report_deconvolution(FILE *out, const vic_imaging *work,
                                 const vic_plane_figures *overall) {
    fprintf(out, "Model     %s%s by %s, from %s%s\n", VIC_QUANTITY_TEXT(overall->flux, VIC_FLUX),
            work->axes.channel_count > 1 ? " over all channels" : "", work->record.method,
            VIC_COUNT_TEXT(overall->outcome.iterations, work->settings.deconvolver.work),
            vic_words_for_stop(overall->outcome.stop_reason)->phrase);
    fprintf(out, "Residual  %s/beam rms; chi-squared %.4g a value\n",
            VIC_QUANTITY_TEXT(overall->residual_rms, VIC_FLUX), overall->chi_squared);
}

static void report_files(FILE *out, const vic_imaging *work) {
    static const char *const images[] = {
        [VIC_PRODUCTS_FITS] = ".*.fits",
        [VIC_PRODUCTS_CASA] = ".* in CASA's format",
        [VIC_PRODUCTS_BOTH] = ".* in FITS and CASA's format",
    };
    fprintf(out, "Products  %s%s and %s.summary.json, in %.1f s\n", work->name,
            images[work->record.format], work->name, vic_seconds() - work->record.start);
    fprintf(out, "Picture   %s.png\n", work->name);
}

void vic_report_imaging(const vic_imaging *work, FILE *out) {
    const vic_results *results = work->run->results;
    const vic_images *lone = work->run->images;
    int peak_plane;
    vic_plane_figures overall = vic_overall_figures(results, &peak_plane);
    report_axes(out, &results->axes, &overall);
    report_beam(out, results, overall.beam);
    double peak = lone ? vic_peak(lone->image, vic_pixel_count(lone->geometry)) : overall.peak;
    fprintf(out, "Peak      %s/beam%s%s%s; thermal noise %s/beam\n",
            VIC_QUANTITY_TEXT(peak, VIC_FLUX), overall.has_model ? "" : " (dirty)",
            lone ? "" : " in ", lone ? "" : VIC_PLANE_NAME(&results->axes, peak_plane),
            VIC_QUANTITY_TEXT(overall.thermal_noise, VIC_FLUX));
    if (work->method)
        report_deconvolution(out, work, &overall);
    if (work->record.format != VIC_PRODUCTS_NONE)
        report_files(out, work);
}
