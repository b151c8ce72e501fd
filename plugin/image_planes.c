/* The image files of viclean.h: between the caller's pixels and FITS or CASA's format. */
#include <stdio.h>
#include <stdlib.h>

#include "fits_io/file.h"
#include "fits_io/image.h"
#include "plugin/files/image_file.h"
#include "plugin/memory/vocabulary.h"
#include "plugin/viclean.h"

_Static_assert(sizeof(vic_beam) == 3 * sizeof(double), "viclean.h gives beams as three numbers");

struct vic_plane_reader {
    vic_image_file *file;
    vic_image_info info;
    char stokes[VIC_CORRELATION_LIST_SIZE];
};
VIC_DEFINE_AUTO(vic_plane_reader)

vic_status vic_plane_reader_open(const char *path, vic_plane_reader **reader, vic_error *error) {
    *reader = NULL;
    VIC_AUTO_PTR(vic_plane_reader) opened = calloc(1, sizeof *opened);
    if (!opened)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_image_file_open(path, &opened->file, error));
    vic_image_file *file = opened->file;
    const vic_image_axes *axes = &file->axes;
    const vic_field *field = &axes->provenance.field;
    bool is_placed = file->has_sky && file->is_upright;
    file->blank = NAN;
    opened->info = (vic_image_info){
        .nx = axes->geometry.nx,
        .ny = axes->geometry.ny,
        .channel_count = axes->channel_count,
        .plane_count = file->plane_count,
        .stokes = vic_write_correlation_list(axes->stokes, axes->stokes_count, opened->stokes),
        .cell_x = is_placed ? axes->geometry.cell_x : 0,
        .cell_y = is_placed ? axes->geometry.cell_y : 0,
        .ra = field->ra,
        .dec = field->dec,
        .frequency = axes->provenance.frequency,
        .channel_width = axes->provenance.bandwidth,
        .beams = (const double *)file->beams,
        .unit = file->unit,
        .frame = vic_frame_name(field),
        .source = field->name};
    *reader = vic_steal(&opened);
    return VIC_OK;
}

void vic_plane_reader_free(vic_plane_reader *reader) {
    if (reader)
        vic_image_file_free(reader->file);
    free(reader);
}

const vic_image_info *vic_plane_reader_info(const vic_plane_reader *reader) {
    return &reader->info;
}

vic_status vic_plane_reader_fill(vic_plane_reader *reader, int plane, float *pixels,
                                 vic_error *error) {
    if (plane < 0 || plane >= reader->info.plane_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has no plane %d", reader->file->path, plane);
    return vic_image_file_read(reader->file, plane, pixels, error);
}

static vic_status write_bare(const char *path, const vic_image_info *info, const float *pixels,
                             vic_error *error) {
    fitsfile *file;
    VIC_TRY(vic_fits_create(path, &file, error));
    int status = 0;
    long sides[] = {info->nx, info->ny, info->plane_count};
    fits_create_img(file, FLOAT_IMG, info->plane_count > 1 ? 3 : 2, sides, &status);
    if (info->unit && *info->unit)
        fits_write_key_str(file, "BUNIT", info->unit, NULL, &status);
    fits_write_img(file, TFLOAT, 1, sides[0] * sides[1] * sides[2], (float *)pixels, &status);
    return vic_fits_finish(file, status, path, error);
}

typedef struct {
    const float *pixels;
    size_t plane_size;
} stack;

static vic_status get_plane(void *context, int plane, vic_plane_view *view, vic_error *error) {
    (void)error;
    const stack *planes = context;
    *view = (vic_plane_view){.pixels = planes->pixels + plane * planes->plane_size};
    return VIC_OK;
}

static vic_status describe_axes(const vic_image_info *info, vic_image_axes *axes,
                                vic_error *error) {
    *axes =
        (vic_image_axes){.geometry = {info->nx, info->ny, info->cell_x, info->cell_y},
                         .provenance = {.field = {.ra = info->ra, .dec = info->dec},
                                        .frequency = info->frequency,
                                        .bandwidth = info->channel_width ? info->channel_width : 1},
                         .channel_count = VIC_MAX(info->channel_count, 1)};
    vic_field *field = &axes->provenance.field;
    snprintf(field->name, sizeof field->name, "%s", info->source ? info->source : "");
    vic_set_frame_by_name(field, info->frame);
    if (*field->other_frame || !(info->cell_x > 0 && info->cell_y > 0) || !isfinite(info->ra) ||
        !(fabs(info->dec) <= M_PI_2))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "an image needs cells above 0, and a centre in J2000, ICRS or B1950");
    VIC_TRY(vic_read_correlation_list(info->stokes, axes->stokes, &axes->stokes_count, error));
    if (info->plane_count % vic_plane_count(axes))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "an image of %d planes cannot have %d channels of %d Stokes parameters",
                        info->plane_count, axes->channel_count, axes->stokes_count);
    return VIC_OK;
}

vic_status vic_write_image(const char *path, const vic_image_info *info, const float *pixels,
                           vic_error *error) {
    if (info->nx < 1 || info->ny < 1 || info->plane_count < 1)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the image for %s has no pixels", path);
    if (!info->cell_x && !info->cell_y)
        return write_bare(path, info, pixels, error);
    vic_image_axes axes;
    VIC_TRY(describe_axes(info, &axes, error));
    int samples = info->plane_count / vic_plane_count(&axes);
    vic_image_description header = {.axes = &axes,
                                    .beams = (const vic_beam *)info->beams,
                                    .product = "array",
                                    .unit = info->unit ? info->unit : "",
                                    .sample_count = samples > 1 ? samples : 0};
    stack planes = {pixels, vic_pixel_count(axes.geometry)};
    return vic_write_fits_planes(path, &header, (vic_plane_source){get_plane, &planes}, error);
}
