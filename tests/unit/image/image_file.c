#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/statistics.h"
#include "fits_io/file.h"
#include "fits_io/image.h"
#include "ms_io/image.h"
#include "plugin/files/image_file.h"
#include "tests/support/empty_folder.h"

enum {
    NX = 15,
    NY = 12,
    PIXELS = NX * NY,
    CHANNELS = 3,
    PLANES = 2 * CHANNELS,
};

static const vic_image_axes cube = {
    .geometry = {NX, NY, 2 * VIC_ARCSEC, 3 * VIC_ARCSEC},
    .provenance = {.field = {.name = "M 87", .ra = 3.2760865, .dec = -0.7, .frame = VIC_FRAME_ICRS},
                   .telescope = "ALMA",
                   .spectral_frame = "BARYCENT",
                   .frequency = 230e9,
                   .bandwidth = -2e6,
                   .start_time = 57854.25 * VIC_DAY},
    .rest_frequency = 230.538e9,
    .channel_count = CHANNELS,
    .stokes_count = 2,
    .stokes = {VIC_STOKES_I, VIC_STOKES_V},
};

static const char *const paths[] = {"x.fits", "x.image"};
static float values[PLANES * PIXELS];
static uint8_t is_valid[PIXELS];

/* Only the fifth plane is masked, so that a mask begins part of the way through. */
static vic_status get_plane(void *context, int plane, vic_plane_view *view, vic_error *unused) {
    (void)context, (void)unused;
    *view = (vic_plane_view){values + (size_t)plane * PIXELS, plane == 4 ? is_valid : NULL};
    return VIC_OK;
}

static vic_status write_as(const char *path, const vic_image_description *header,
                           vic_error *error) {
    vic_plane_source source = {get_plane, NULL};
    return strstr(path, ".fits") ? vic_write_fits_planes(path, header, source, error)
                                 : vic_write_casa_image(path, header, source, error);
}

static vic_image_file *write_and_open(const char *path, const vic_image_description *header) {
    vic_image_file *file = NULL;
    assert_ok(write_as(path, header, &error));
    assert_ok(vic_image_file_open(path, &file, &error));
    return file;
}

static void assert_same_axes(const vic_image_axes *read) {
    assert_near(read->geometry.cell_x / cube.geometry.cell_x, 1, 1e-12);
    assert_near(read->geometry.cell_y / cube.geometry.cell_y, 1, 1e-12);
    assert_near(read->provenance.field.ra, cube.provenance.field.ra, 1e-13);
    assert_near(read->provenance.field.dec, cube.provenance.field.dec, 1e-13);
    assert_int_equal(read->provenance.field.frame, VIC_FRAME_ICRS);
    assert_string_equal(read->provenance.field.name, "M 87");
    assert_string_equal(read->provenance.telescope, "ALMA");
    assert_string_equal(read->provenance.spectral_frame, "BARYCENT");
    assert_near(read->provenance.start_time, cube.provenance.start_time, 1e-3);
    assert_near(vic_channel_frequency(read, 2), 229.996e9, 1e-3);
    assert_near(read->rest_frequency, 230.538e9, 1e-3);
    assert_int_equal(vic_plane_count(read), PLANES);
    assert_int_equal(read->stokes[1], VIC_STOKES_V);
}

static void a_cube_comes_back_from_either_format(void **state) {
    (void)state;
    vic_beam beams[PLANES];
    for (int i = 0; i < PLANES * PIXELS; i++)
        values[i] = (float)i;
    for (int i = 0; i < PLANES; i++)
        beams[i] = (vic_beam){(9 + i) * VIC_ARCSEC, 7 * VIC_ARCSEC, -0.1 * i};
    memset(is_valid, 1, sizeof is_valid);
    is_valid[7] = 0;
    const vic_card cards[] = {{"GAMMA", .number = 0.25}, {"SAMPLER", .text = "it's"}};
    vic_image_description header = {&cube,      beams,          "image",
                                    "mJy/beam", .cards = cards, .card_count = 2};
    for (size_t format = 0; format < VIC_COUNT(paths); format++) {
        VIC_AUTO_PTR(vic_image_file) file = write_and_open(paths[format], &header);
        assert_true(file->is_upright && file->is_casa == format);
        assert_same_axes(&file->axes);
        assert_near(vic_image_file_number(file, "GAMMA"), 0.25, 0);
        assert_true(isnan(vic_image_file_number(file, "SAMPLER")));
        assert_string_equal(vic_image_file_text(file, "SAMPLER", (char[VIC_NAME_SIZE]){0}), "it's");
        assert_int_equal(vic_image_file_find_plane(file, 229.9989e9, VIC_STOKES_V), 4);
        assert_int_equal(vic_image_file_find_plane(file, 230.0011e9, VIC_STOKES_I), -1);
        assert_int_equal(vic_image_file_find_plane(file, 230e9, VIC_STOKES_Q), -1);
        file->blank = -1;
        for (int plane = 0; plane < PLANES; plane++) {
            float pixels[PIXELS];
            assert_ok(vic_image_file_read(file, plane, pixels, &error));
            for (int i = 0; i < PIXELS; i++)
                assert_near(pixels[i], plane == 4 && i == 7 ? -1 : plane * PIXELS + i, 0);
            assert_near(file->beams[plane].angle, beams[plane].angle, 1e-6);
            double area = vic_beam_area(beams[plane], cube.geometry);
            assert_near(vic_image_file_flux_scale(file, plane) * area, 1e-3, 1e-9);
        }
    }
}

static void a_casa_image_can_take_the_coordinates_of_another(void **state) {
    (void)state;
    vic_image_description header = {&cube, .product = "model", .unit = ""};
    assert_ok(write_as("first", &header, &error));
    vic_image_axes shape_only = cube;
    shape_only.provenance = (vic_provenance){.frequency = 1};
    header.axes = &shape_only;
    header.coordinates_from = "first";
    VIC_AUTO_PTR(vic_image_file) file = write_and_open("second", &header);
    assert_near(file->axes.provenance.field.dec, -0.7, 1e-13);
    assert_near(file->axes.provenance.frequency, 230e9, 0);
    assert_null(file->beams);
}

static void a_fits_image_can_take_a_turned_sky(void **state) {
    (void)state;
    vic_image_description header = {&cube, .product = "model", .unit = ""};
    assert_ok(write_as("first.fits", &header, &error));
    fitsfile *edited;
    int status = 0;
    fits_open_diskfile(&edited, "first.fits", READWRITE, &status);
    fits_write_key_dbl(edited, "CROTA2", 30, 3, NULL, &status);
    fits_update_key_dbl(edited, "CRPIX1", 2, 3, NULL, &status);
    assert_int_equal(fits_close_file(edited, &status), 0);
    header.coordinates_from = "first.fits";
    VIC_AUTO_PTR(vic_image_file) second = write_and_open("second.fits", &header);
    VIC_AUTO_PTR(vic_image_file) first = NULL;
    assert_ok(vic_image_file_open("first.fits", &first, &error));
    assert_false(second->is_upright);
    assert_above(fabs(first->axes.provenance.field.dec - first->reference.dec), VIC_ARCSEC);
    assert_near(second->axes.provenance.field.dec, first->axes.provenance.field.dec, 1e-13);
    assert_near(second->axes.provenance.field.ra, first->axes.provenance.field.ra, 1e-13);
    assert_int_equal(vic_plane_count(&second->axes), PLANES);
}

/* The flux and the centroid of two sources, in arcseconds east and north of the file's centre. */
static void regridding_keeps_flux_and_position(void **state) {
    (void)state;
    memset(values, 0, sizeof values);
    values[4 * NX + 3] = 3;
    values[7 * NX + 9] = 1;
    const double east = 2 * (3 * 4 - 2) / 4.0, north = 3 * (3 * -2 + 1) / 4.0;
    vic_image_description header = {&cube, .product = "model", .unit = "Jy/pixel"};
    VIC_AUTO float *noise = random_floats(40, 1);
    for (size_t format = 0; format < VIC_COUNT(paths); format++) {
        VIC_AUTO_PTR(vic_image_file) file = write_and_open(paths[format], &header);
        for (int trial = 0; trial < 20; trial++) {
            double cell = 0.4 * pow(1.2, trial), shift[2] = {noise[trial], noise[20 + trial]};
            vic_geometry grid = {128, 128, cell * VIC_ARCSEC, cell * VIC_ARCSEC};
            vic_field centre = cube.provenance.field;
            centre.ra += shift[0] * VIC_ARCSEC / cos(centre.dec);
            centre.dec += shift[1] * VIC_ARCSEC;
            VIC_AUTO float *pixels = VIC_NEW(float, vic_pixel_count(grid));
            assert_ok(
                vic_image_file_regrid(file, 0, VIC_REGRID_FLUX, grid, &centre, pixels, &error));
            assert_near(vic_sum(pixels, vic_pixel_count(grid)), 4, 1e-5);
            for (int y = 0; y < grid.ny; y++)
                for (int x = 0; x < grid.nx; x++) {
                    shift[0] -= (x - 64) * cell * pixels[y * grid.nx + x] / 4;
                    shift[1] += (y - 64) * cell * pixels[y * grid.nx + x] / 4;
                }
            assert_near(shift[0], east, 0.1 * cell);
            assert_near(shift[1], north, 0.1 * cell);
        }
    }
}

static void a_grid_regrids_onto_itself_exactly(void **state) {
    (void)state;
    VIC_AUTO float *noise = random_floats(PIXELS, 2);
    memcpy(values, noise, PIXELS * sizeof *noise);
    VIC_AUTO_PTR(vic_image_file)
    file = write_and_open("x.image", &(vic_image_description){&cube, .product = "", .unit = ""});
    for (vic_regridding how = VIC_REGRID_FLUX; how <= VIC_REGRID_BRIGHTNESS; how++) {
        float pixels[PIXELS];
        assert_ok(vic_image_file_regrid(file, 0, how, cube.geometry, &cube.provenance.field, pixels,
                                        &error));
        assert_memory_equal(pixels, noise, sizeof pixels);
    }
}

static void bad_casa_images_are_refused(void **state) {
    (void)state;
    vic_image_description header = {&cube, .product = "image", .unit = ""};
    vic_image_file *file;
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_refused(vic_image_file_open("folder", &file, &error), VIC_BAD_INPUT, "not a CASA image");
    assert_ok(write_as("x.image", &header, &error));
    assert_refused(write_as("x.image", &header, &error), VIC_CANNOT_WRITE, "x.image");
    assert_int_equal(truncate("x.image/table.f0_TSM0", 300), 0);
    VIC_AUTO_PTR(vic_image_file) cut = NULL;
    assert_ok(vic_image_file_open("x.image", &cut, &error));
    assert_refused(vic_image_file_read(cut, 3, values, &error), VIC_BAD_INPUT,
                   "truncated or damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(a_cube_comes_back_from_either_format),
        test_in_empty_folder(a_casa_image_can_take_the_coordinates_of_another),
        test_in_empty_folder(a_fits_image_can_take_a_turned_sky),
        test_in_empty_folder(regridding_keeps_flux_and_position),
        test_in_empty_folder(a_grid_regrids_onto_itself_exactly),
        test_in_empty_folder(bad_casa_images_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
