#include "fits_io/image_reader.h"

/* Leaves `shape` alone where the HDU has fewer axes. */
static bool holds_image(fitsfile *file, LONGLONG shape[VIC_MAX_IMAGE_AXES], int *status) {
    int type = 0, axis_count = 0;
    fits_get_hdu_type(file, &type, status);
    if (*status || type != IMAGE_HDU)
        return false;
    fits_get_img_paramll(file, VIC_MAX_IMAGE_AXES, NULL, &axis_count, shape, status);
    bool filled = *status == 0 && axis_count >= 2 && axis_count <= VIC_MAX_IMAGE_AXES;
    for (int axis = 0; axis < VIC_MAX_IMAGE_AXES; axis++) {
        shape[axis] = axis < axis_count ? shape[axis] : 1;
        filled &= shape[axis] > 0;
    }
    return filled;
}

static vic_status find_image(vic_image_reader *reader, vic_error *error) {
    LONGLONG *shape = reader->shape;
    int status = 0;
    while (!holds_image(reader->file, shape, &status)) {
        VIC_TRY(vic_fits_read_status(status, reader->path, error));
        if (fits_movrel_hdu(reader->file, 1, NULL, &status) == END_OF_FILE)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no image", reader->path);
    }
    if (VIC_MAX(shape[0], shape[1]) > VIC_MAX_IMAGE_SIDE)
        return VIC_FAIL(error, VIC_TOO_LARGE, "%s has %lld x %lld pixels; the limit is %d a side",
                        reader->path, shape[0], shape[1], VIC_MAX_IMAGE_SIDE);
    reader->nx = (int)shape[0];
    reader->ny = (int)shape[1];
    reader->plane_count = 1;
    for (int axis = 2; axis < VIC_MAX_IMAGE_AXES; axis++)
        if (__builtin_mul_overflow(reader->plane_count, shape[axis], &reader->plane_count))
            return vic_fits_read_status(BAD_NAXES, reader->path, error);
    VIC_TRY(vic_fits_check_length(reader->file, reader->path, error));
    return vic_require_room_for_plane(reader->path, reader->nx, reader->ny, error);
}

vic_status vic_open_image(const char *path, vic_image_reader **result, vic_error *error) {
    VIC_AUTO_PTR(vic_image_reader) reader = VIC_NEW_ZEROED(vic_image_reader, 1);
    if (!reader)
        return VIC_OUT_OF_MEMORY(error);
    reader->path = path;
    VIC_TRY(vic_fits_open(path, &reader->file, error));
    VIC_TRY(find_image(reader, error));
    VIC_TRY(vic_read_wcs(reader->file, path, &reader->wcs, error));
    reader->plane = VIC_NEW(float, (size_t)reader->nx * reader->ny);
    if (!reader->plane)
        return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&reader);
    return VIC_OK;
}

vic_status vic_read_plane(vic_image_reader *reader, long long plane, vic_error *error) {
    LONGLONG count = (LONGLONG)reader->nx * reader->ny;
    int status = 0;
    fits_read_img_flt(reader->file, 1, 1 + plane * count, count, NAN, reader->plane, &(int){0},
                      &status);
    VIC_TRY(vic_fits_read_status(status, reader->path, error));
    reader->blank_count = 0;
    for (LONGLONG i = 0; i < count; i++)
        if (!isfinite(reader->plane[i])) {
            reader->plane[i] = reader->blank;
            reader->blank_count++;
        }
    return VIC_OK;
}

void vic_image_reader_free(vic_image_reader *reader) {
    if (!reader)
        return;
    fitsfile_free(reader->file);
    vic_wcs_free(reader->wcs);
    free(reader->plane);
    free(reader);
}

double vic_header_number(const vic_image_reader *reader, const char *key) {
    double value;
    return fits_read_key_dbl(reader->file, key, &value, NULL, &(int){0}) ? NAN : value;
}

char *vic_header_text(const vic_image_reader *reader, const char *key, char value[FLEN_VALUE]) {
    if (fits_read_key_str(reader->file, key, value, NULL, &(int){0}))
        *value = '\0';
    return value;
}
