#include "plugin/files/image_file.h"

#include <erfa.h>
#include <string.h>
#include <sys/stat.h>

#include "fits_io/image_reader.h"
#include "fits_io/image_regrid.h"
#include "ms_io/image.h"

struct vic_image_storage {
    vic_image_reader *fits; /* one of these two */
    vic_casa_image *casa;
    vic_image_contents contents;
    vic_wcs *wcs;
};

void vic_image_file_free(vic_image_file *file) {
    if (!file)
        return;
    if (file->storage) {
        vic_image_reader_free(file->storage->fits);
        vic_casa_image_free(file->storage->casa);
        vic_wcs_free(file->storage->wcs);
        free(file->storage->contents.beams);
    }
    free(file->storage);
    free(file->path);
    free(file);
}

static void describe_direction(const vic_casa_direction *direction, vic_wcs *wcs) {
    const char *system = direction->system;
    bool is_galactic = strcmp(system, "GALACTIC") == 0;
    const char *names[2] = {is_galactic ? "GLON" : "RA--", is_galactic ? "GLAT" : "DEC-"};
    for (int axis = 0; axis < 2; axis++) {
        char type[sizeof *wcs->ctype] = "";
        if (*system)
            snprintf(type, sizeof type, "%s-%s", names[axis], direction->projection);
        vic_set_wcs_axis(wcs, axis, type, "deg", direction->crpix[axis], direction->crval[axis],
                         *system ? direction->cdelt[axis] : 1);
        if (strcmp(direction->projection, "SIN") == 0)
            wcs->pv[wcs->npv++] = (struct pvcard){2, axis + 1, direction->parameters[axis]};
    }
    if (!*system)
        return;
    memcpy(wcs->pc, direction->pc, sizeof direction->pc);
    wcs->lonpole = direction->lonpole;
    bool is_b1950 = strncmp(system, "B1950", 5) == 0;
    const char *radesys = is_b1950                       ? "FK4"
                          : strcmp(system, "J2000") == 0 ? "FK5"
                          : strcmp(system, "ICRS") == 0  ? "ICRS"
                                                         : "GAPPT";
    snprintf(wcs->radesys, sizeof wcs->radesys, "%s", radesys);
    wcs->equinox = is_b1950 ? 1950 : 2000;
}

static vic_status open_casa(vic_image_file *file, vic_error *error) {
    struct vic_image_storage *storage = file->storage;
    vic_casa_direction direction;
    VIC_TRY(vic_casa_image_open(file->path, &storage->casa, &storage->contents, &direction, error));
    vic_geometry grid = storage->contents.axes.geometry;
    VIC_TRY(vic_require_room_for_plane(file->path, grid.nx, grid.ny, error));
    storage->wcs = vic_make_wcs((vic_geometry){0}, &(vic_field){0}, 2);
    if (!storage->wcs)
        return VIC_OUT_OF_MEMORY(error);
    describe_direction(&direction, storage->wcs);
    int status = wcsset(storage->wcs);
    return status ? VIC_FAIL(error, VIC_BAD_INPUT, "the sky coordinates of %s are malformed (%s)",
                             file->path, wcs_errmsg[status])
                  : VIC_OK;
}

static vic_status open_fits(vic_image_file *file, vic_error *error) {
    struct vic_image_storage *storage = file->storage;
    VIC_TRY(vic_open_image(file->path, &storage->fits, error));
    storage->wcs = vic_steal(&storage->fits->wcs);
    return vic_describe_image(storage->fits, &storage->contents, error);
}

static bool is_upright(const vic_wcs *wcs, vic_geometry grid, double steps[2][2]) {
    const double slip = 1e-3; /* pixels, at the edge */
    bool is_slanted = false;
    for (int i = 0; i < wcs->npv; i++)
        is_slanted |= wcs->pv[i].i == 2 && wcs->pv[i].value != 0;
    return strcmp(wcs->ctype[0], "RA---SIN") == 0 && !is_slanted && wcs->lonpole == 180 &&
           fabs(wcs->crpix[0] - (grid.nx >> 1) - 1) < slip &&
           fabs(wcs->crpix[1] - (grid.ny >> 1) - 1) < slip && steps[0][0] < 0 && steps[1][1] > 0 &&
           fabs(steps[0][1]) * grid.ny < slip * grid.cell_x &&
           fabs(steps[1][0]) * grid.nx < slip * grid.cell_y;
}

static void place_on_sky(vic_image_file *file) {
    vic_wcs *wcs = file->storage->wcs;
    vic_geometry *grid = &file->axes.geometry;
    vic_field *field = &file->axes.provenance.field;
    double steps[2][2], centre[2];
    file->has_sky = vic_wcs_is_on_sky(wcs) &&
                    vic_pixel_to_sky(wcs, (double[2]){grid->nx >> 1, grid->ny >> 1}, centre);
    if (!file->has_sky)
        return;
    vic_wcs_steps(wcs, steps);
    grid->cell_x = hypot(steps[0][0], steps[1][0]);
    grid->cell_y = hypot(steps[0][1], steps[1][1]);
    file->is_upright = is_upright(wcs, *grid, steps);
    field->ra = eraAnp(file->is_upright ? wcs->crval[0] * VIC_DEGREE : centre[0]);
    field->dec = file->is_upright ? wcs->crval[1] * VIC_DEGREE : centre[1];
    if (strcmp(wcs->radesys, "ICRS") == 0)
        field->frame = VIC_FRAME_ICRS;
    else if (file->is_upright && strncmp(wcs->radesys, "FK4", 3) == 0)
        field->frame = VIC_FRAME_B1950;
    file->reference = *field;
    if (!file->is_upright &&
        vic_pixel_to_sky(wcs, (double[2]){wcs->crpix[0] - 1, wcs->crpix[1] - 1}, centre)) {
        file->reference.ra = centre[0];
        file->reference.dec = centre[1];
    }
}

vic_status vic_image_file_open(const char *path, vic_image_file **result, vic_error *error) {
    VIC_AUTO_PTR(vic_image_file) file = VIC_NEW_ZEROED(vic_image_file, 1);
    if (!file || !(file->path = strdup(path)) ||
        !(file->storage = VIC_NEW_ZEROED(struct vic_image_storage, 1)))
        return VIC_OUT_OF_MEMORY(error);
    struct stat about;
    file->is_casa = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    VIC_TRY(file->is_casa ? open_casa(file, error) : open_fits(file, error));

    const vic_image_contents *contents = &file->storage->contents;
    file->axes = contents->axes;
    file->beams = contents->beams;
    memcpy(file->unit, contents->unit, sizeof file->unit);
    file->plane_count = 1;
    for (int axis = 2; axis < VIC_MAX_IMAGE_AXES; axis++)
        file->plane_count *= (int)contents->shape[axis];
    place_on_sky(file);
    *result = vic_steal(&file);
    return VIC_OK;
}

/* From our order of planes to the file's. */
static long long stored_plane(const vic_image_contents *contents, int plane) {
    int channels = contents->axes.channel_count, count = vic_plane_count(&contents->axes);
    long long stored = 0, stride = 1, rest = plane / count;
    for (int axis = 2; axis < VIC_MAX_IMAGE_AXES; stride *= contents->shape[axis++])
        if (axis == contents->channel_axis) {
            stored += stride * (plane % channels);
        } else if (axis == contents->stokes_axis) {
            stored += stride * (plane % count / channels);
        } else {
            stored += stride * (rest % contents->shape[axis]);
            rest /= contents->shape[axis];
        }
    return stored;
}

vic_status vic_image_file_read(vic_image_file *file, int plane, float *pixels, vic_error *error) {
    struct vic_image_storage *storage = file->storage;
    long long stored = stored_plane(&storage->contents, plane);
    if (file->is_casa)
        return vic_casa_image_read(storage->casa, stored, file->blank, pixels, error);
    storage->fits->blank = file->blank;
    VIC_TRY(vic_read_plane(storage->fits, stored, error));
    memcpy(pixels, storage->fits->plane, vic_pixel_count(file->axes.geometry) * sizeof *pixels);
    return VIC_OK;
}

double vic_image_file_number(const vic_image_file *file, const char *key) {
    return file->is_casa ? vic_casa_image_number(file->storage->casa, key)
                         : vic_header_number(file->storage->fits, key);
}

char *vic_image_file_text(const vic_image_file *file, const char *key, char value[VIC_NAME_SIZE]) {
    if (!file->is_casa)
        return vic_header_text(file->storage->fits, key, value);
    vic_casa_image_text(file->storage->casa, key, value);
    return value;
}

int vic_image_file_find_plane(const vic_image_file *file, double frequency,
                              vic_correlation stokes) {
    const vic_image_axes *axes = &file->axes;
    double channel =
        axes->channel_count == 1
            ? 0
            : floor((frequency - axes->provenance.frequency) / axes->provenance.bandwidth + 0.5);
    for (int i = 0; i < axes->stokes_count; i++)
        if (axes->stokes[i] == stokes && channel >= 0 && channel < axes->channel_count)
            return i * axes->channel_count + (int)channel;
    return -1;
}

static vic_status take_pixel_for_pixel(vic_image_file *file, int plane, vic_regridding how,
                                       vic_geometry geometry, float *pixels, vic_error *error) {
    vic_geometry own = file->axes.geometry;
    if (file->storage->wcs->lng >= 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is not in J2000, ICRS, B1950 or galactic coordinates", file->path);
    if (own.nx != geometry.nx || own.ny != geometry.ny)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s has no sky coordinates, and %d x %d pixels where the image has %d x %d",
                        file->path, own.nx, own.ny, geometry.nx, geometry.ny);
    VIC_TRY(vic_image_file_read(file, plane, pixels, error));
    for (size_t i = 0; how == VIC_REGRID_MASK && i < vic_pixel_count(own); i++)
        pixels[i] = pixels[i] != 0;
    return VIC_OK;
}

vic_status vic_image_file_regrid(vic_image_file *file, int plane, vic_regridding how,
                                 vic_geometry geometry, const vic_field *field, float *pixels,
                                 vic_error *error) {
    if (!vic_wcs_is_on_sky(file->storage->wcs))
        return take_pixel_for_pixel(file, plane, how, geometry, pixels, error);
    vic_geometry own = file->axes.geometry;
    VIC_AUTO float *stored = VIC_NEW(float, vic_pixel_count(own));
    VIC_AUTO_PTR(vic_wcs) wcs = vic_make_wcs(geometry, field, 2);
    if (!stored || !wcs || wcsset(wcs))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_image_file_read(file, plane, stored, error));
    return vic_regrid(&(vic_sky_grid){file->storage->wcs, own.nx, own.ny, stored}, how,
                      &(vic_sky_grid){wcs, geometry.nx, geometry.ny, pixels}, error);
}

double vic_image_file_flux_scale(const vic_image_file *file, int plane) {
    const vic_image_axes *axes = &file->axes;
    const vic_beam *beam = file->beams ? &file->beams[plane % vic_plane_count(axes)] : NULL;
    double scale = vic_unit_janskys(file->unit, axes->geometry.cell_x * axes->geometry.cell_y, beam,
                                    vic_channel_frequency(axes, plane % axes->channel_count));
    return isfinite(scale) ? scale : 0;
}
