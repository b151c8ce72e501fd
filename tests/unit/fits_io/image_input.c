#include <string.h>

#include "base/statistics.h"
#include "fits_io/file.h"
#include "fits_io/image.h"
#include "fits_io/image_sky.h"
#include "plugin/files/image_file.h"
#include "tests/support/empty_folder.h"

/* Cards as CFITSIO's templates have them, separated by semicolons. */
#define AXES "CTYPE1 'RA---SIN';CTYPE2 'DEC--SIN';"
#define CENTRE "CRVAL1 150.0;CRVAL2 -30.0;"
#define CELLS "CDELT1 -0.001;CDELT2 0.001;"
#define GRID AXES CENTRE CELLS "CRPIX1 17.0;CRPIX2 13.0;"

static const vic_field field = {.ra = 150 * VIC_DEGREE, .dec = -30 * VIC_DEGREE};
static const vic_geometry geometry = {32, 24, 1e-3 * VIC_DEGREE, 1e-3 * VIC_DEGREE};

/* An image that is `background` but for a 5 at (x, y) of its last plane. */
typedef struct {
    const char *cards;
    long shape[4];
    int x, y;
    int bitpix;
    float background;
    bool in_extension, compressed;
} spot;

static void write_spot(spot image) {
    fitsfile *file;
    int status = 0, axis_count = 2 + !!image.shape[2] + !!image.shape[3];
    remove("x.fits");
    assert_ok(vic_fits_create("x.fits", &file, &error));
    if (image.in_extension)
        fits_create_img(file, BYTE_IMG, 0, NULL, &status);
    if (image.compressed) {
        fits_set_compression_type(file, GZIP_1, &status);
        fits_set_quantize_level(file, 0, &status);
    }
    fits_create_img(file, image.bitpix ? image.bitpix : FLOAT_IMG, axis_count, image.shape,
                    &status);
    char cards[512];
    snprintf(cards, sizeof cards, "%s", image.cards);
    for (char *line = strtok(cards, ";"), card[FLEN_CARD]; line; line = strtok(NULL, ";")) {
        fits_parse_template(line, card, &(int){0}, &status);
        fits_write_record(file, card, &status);
    }
    long plane = image.shape[0] * image.shape[1];
    long count = plane * VIC_MAX(image.shape[2], 1) * VIC_MAX(image.shape[3], 1);
    VIC_AUTO float *pixels = VIC_NEW(float, count);
    for (long i = 0; i < count; i++)
        pixels[i] = i == count - plane + image.y * image.shape[0] + image.x ? 5 : image.background;
    fits_write_img_flt(file, 1, 1, count, pixels, &status);
    assert_ok(vic_fits_finish(file, status, "x.fits", &error));
}

/* From the file's last plane. */
static vic_status read_mask(vic_geometry on, const vic_field *about, float *mask,
                            vic_error *error) {
    VIC_AUTO_PTR(vic_image_file) file = NULL;
    VIC_TRY(vic_image_file_open("x.fits", &file, error));
    return vic_image_file_regrid(file, file->plane_count - 1, VIC_REGRID_MASK, on, about, mask,
                                 error);
}

static void assert_mask_selects(vic_geometry on, const vic_field *about, int x, int y, int side) {
    VIC_AUTO float *mask = VIC_NEW(float, vic_pixel_count(on));
    assert_ok(read_mask(on, about, mask, &error));
    for (int j = 0; j < on.ny; j++)
        for (int i = 0; i < on.nx; i++)
            if (mask[j * on.nx + i] != (i >= x && i < x + side && j >= y && j < y + side))
                fail_now("pixel (%d, %d) is %g", i, j, mask[j * on.nx + i]);
}

/* Each marks the place 6 cells east and 3 north of the centre. */
static const spot same_places[] = {
    {GRID, {32, 24}, .x = 10, .y = 15},
    {GRID, {32, 24}, .x = 10, .y = 15, .bitpix = BYTE_IMG},
    {GRID, {32, 24}, .x = 10, .y = 15, .bitpix = LONGLONG_IMG, .in_extension = true},
    {GRID, {32, 24}, .x = 10, .y = 15, .compressed = true},
    {GRID, {32, 24}, .x = 10, .y = 15, .bitpix = DOUBLE_IMG, .background = NAN},
    {GRID "BLANK 7", {32, 24}, .x = 10, .y = 15, .bitpix = SHORT_IMG, .background = 7},
    {GRID "CTYPE3 'FELO-XXX';CDELT3 0.0;RADESYS 'ICRS'", {32, 24, 1, 1}, .x = 10, .y = 15},
    {AXES CENTRE CELLS "CRPIX1 8.0;CRPIX2 1.0", {9, 5}, .x = 1, .y = 3},
    {AXES CENTRE "CDELT1 0.001;CDELT2 -0.001;CRPIX1 3.0;CRPIX2 4.0", {10, 6}, .x = 8, .y = 0},
    {AXES CENTRE "CD1_1 -0.001;CD2_2 0.001;CRPIX1 8.0;CRPIX2 1.0", {9, 5}, .x = 1, .y = 3},
    {AXES CENTRE "PC1_1 -0.001;PC2_2 0.001;CRPIX1 8.0;CRPIX2 1.0", {9, 5}, .x = 1, .y = 3},
    {AXES CENTRE CELLS "CROTA2 90.0;CRPIX1 9.0;CRPIX2 9.0", {16, 16}, .x = 5, .y = 2},
    {AXES CELLS "OBSRA 150.0;OBSDEC -30.0;CRPIX1 17.0;CRPIX2 13.0", {32, 24}, .x = 10, .y = 15},
    {"CTYPE1 'DEC--TAN';CTYPE2 'RA---TAN';CRVAL1 -30.0;CRVAL2 150.0;CDELT1 0.001;CDELT2 0.001;"
     "CRPIX1 1.0;CRPIX2 1.0;CUNIT1 'DEGREES'",
     {4, 8},
     .x = 3,
     .y = 6},
};

static void masks_are_placed_however_they_are_written(void **state) {
    (void)state;
    for (size_t i = 0; i < VIC_COUNT(same_places); i++) {
        write_spot(same_places[i]);
        assert_mask_selects(geometry, &field, 10, 15, 1);
    }
    const spot others[] = {
        {"", {32, 24}, .x = 10, .y = 15},
        {GRID, {32, 24, 2, 3}, .x = 10, .y = 15},
        {AXES CENTRE CELLS "CRPIX1 16.5;CRPIX2 12.5", {32, 24}, .x = 10, .y = 15},
        {AXES CENTRE "CDELT1 -0.0001;CDELT2 0.0001;CRPIX1 65.0;CRPIX2 1.0",
         {70, 40},
         .x = 2,
         .y = 33},
    };
    for (size_t i = 0; i < VIC_COUNT(others); i++) {
        write_spot(others[i]);
        assert_mask_selects(geometry, &field, 10, 15, 1);
    }
    write_spot((spot){
        AXES CENTRE "CDELT1 -0.003;CDELT2 0.003;CRPIX1 4.0;CRPIX2 1.0", {4, 4}, .x = 1, .y = 1});
    assert_mask_selects(geometry, &field, 9, 14, 3);
}

/* The origin of galactic coordinates, as published in each frame. */
static void masks_are_converted_between_frames(void **state) {
    (void)state;
    const vic_field fields[] = {
        {.ra = 266.40499 * VIC_DEGREE, .dec = -28.93617 * VIC_DEGREE},
        {.ra = 265.61084 * VIC_DEGREE, .dec = -28.91679 * VIC_DEGREE, .frame = VIC_FRAME_B1950},
    };
    const char *headers[] = {
        "CTYPE1 'GLON-CAR';CTYPE2 'GLAT-CAR';" CELLS "CRPIX1 1.0;CRPIX2 1.0",
        AXES CELLS "CRPIX1 1.0;CRPIX2 1.0;CRVAL1 265.61084;CRVAL2 -28.91679;EPOCH 1950.0",
        AXES CELLS "CRPIX1 1.0;CRPIX2 1.0;CRVAL1 266.40499;CRVAL2 -28.93617",
    };
    for (size_t i = 0; i < VIC_COUNT(headers); i++) {
        write_spot((spot){headers[i], .shape = {2, 2}});
        for (size_t j = 0; j < VIC_COUNT(fields); j++)
            assert_mask_selects(geometry, &fields[j], 16, 12, 1);
    }
}

/* A gnomonic pixel at tan(a) from the centre lies at sin(a) in the image. */
static void wide_masks_follow_their_projection(void **state) {
    (void)state;
    write_spot((spot){"CTYPE1 'RA---TAN';CTYPE2 'DEC--TAN';" CENTRE
                      "CDELT1 -0.5;CDELT2 0.5;CRPIX1 1.0;CRPIX2 1.0",
                      {120, 2},
                      .x = 100,
                      .y = 0});
    vic_geometry wide = {300, 4, 0.5 * VIC_DEGREE, 0.6 * VIC_DEGREE};
    int x = (int)lround(sin(atan(50 * VIC_DEGREE)) / wide.cell_x);
    assert_mask_selects(wide, &field, 150 + x, 2, 1);
}

static void our_masks_come_back_unchanged(void **state) {
    (void)state;
    for (int i = 0; i < 12; i++) {
        double cell = VIC_ARCSEC * pow(10, 2 - i % 4 * 2.7);
        vic_provenance provenance = {.field = {.ra = i, .dec = 0.25 * i - 1.5, .frame = i % 3},
                                     .frequency = 1,
                                     .bandwidth = 1};
        vic_image_header header = {
            {150, 6, cell, cell}, &provenance, .product = "mask", .unit = ""};
        VIC_AUTO float *pixels = random_floats(900, i);
        for (int j = 0; j < 900; j++)
            pixels[j] = pixels[j] > 0;
        remove("x.fits");
        assert_ok(vic_write_fits_image("x.fits", &header, pixels, &error));
        float mask[900];
        assert_ok(read_mask(header.geometry, &provenance.field, mask, &error));
        for (int j = 0; j < 900; j++)
            assert_int_equal(mask[j], pixels[j]);
    }
}

static void useless_masks_are_refused(void **state) {
    (void)state;
    const struct {
        spot image;
        const char *words;
    } cases[] = {
        {{"", .shape = {24, 32}}, "24 x 32 pixels where the image has 32 x 24"},
        {{"CTYPE1 'RA';CTYPE2 'FREQ'", .shape = {8, 8}}, "not in J2000"},
        {{GRID "EQUINOX 1900.0", .shape = {8, 8}}, "not in J2000"},
        {{"CTYPE1 'ELON-SIN';CTYPE2 'ELAT-SIN'", .shape = {8, 8}}, "not in J2000"},
        {{"CTYPE1 'RA---SIN';CTYPE2 'FREQ'", .shape = {8, 8}}, "malformed"},
        {{GRID, {8, 0}, .y = 1}, "holds no image"},
    };
    float mask[32 * 24];
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        write_spot(cases[i].image);
        assert_refused(read_mask(geometry, &field, mask, &error), VIC_BAD_INPUT, cases[i].words);
    }
    write_spot((spot){"", .shape = {VIC_MAX_IMAGE_SIDE + 1, 1}});
    assert_refused(read_mask(geometry, &field, mask, &error), VIC_TOO_LARGE, "limit");
}

static vic_fits_sky *read_sky(const char *path, long plane) {
    vic_fits_sky *sky = NULL;
    assert_ok(vic_read_fits_sky(path, plane, NULL, &sky, &error));
    assert_int_equal(sky->geometry.nx % 2 + sky->geometry.ny % 2, 0);
    return sky;
}

static double flux_of(const vic_fits_sky *sky) {
    return vic_sum(sky->pixels, vic_pixel_count(sky->geometry));
}

/* The centroid must be 6 cells east and 3 north of `field`. */
static void assert_sky_is_in_place(const vic_fits_sky *sky, double tolerance) {
    vic_geometry on = sky->geometry;
    double flux = flux_of(sky), east = (sky->field.ra - field.ra) * cos(field.dec) / on.cell_x;
    double north = (sky->field.dec - field.dec) / on.cell_y;
    for (int y = 0; y < on.ny; y++)
        for (int x = 0; x < on.nx; x++) {
            east -= (x - on.nx / 2.0) * sky->pixels[y * on.nx + x] / flux;
            north += (y - on.ny / 2.0) * sky->pixels[y * on.nx + x] / flux;
        }
    assert_true(sky->has_centre);
    assert_near(on.cell_x / geometry.cell_x, 1, 1e-12);
    assert_near(flux, 5, 5 * tolerance);
    assert_near(east, 6, tolerance);
    assert_near(north, 3, tolerance);
}

static void skies_keep_their_place_and_flux(void **state) {
    (void)state;
    for (size_t i = 0; i < VIC_COUNT(same_places); i++) {
        write_spot(same_places[i]);
        VIC_AUTO_PTR(vic_fits_sky) sky = read_sky("x.fits", 0);
        assert_sky_is_in_place(sky, 1e-3);
        assert_near(vic_peak(sky->pixels, vic_pixel_count(sky->geometry)), 5, 0);
    }
    /* Turned by atan(4 / 3), which takes (-6, 3) to (-6, -3). */
    write_spot((spot){
        AXES CENTRE CELLS "CROTA2 53.130102;CRPIX1 9.0;CRPIX2 9.0", {16, 16}, .x = 2, .y = 5});
    VIC_AUTO_PTR(vic_fits_sky) sky = read_sky("x.fits", 0);
    assert_sky_is_in_place(sky, 0.1);
}

static void units_become_janskys_per_pixel(void **state) {
    (void)state;
    const double steradians = pow(geometry.cell_x, 2), beam_pixels = 1.13309 * 4 * 2;
    const struct {
        const char *cards;
        double size;
    } cases[] = {
        {GRID "BUNIT 'JY/PIXEL'", 1},
        {GRID "BUNIT 'mJy pix-1'", 1e-3},
        {GRID "BUNIT 'counts'", 1},
        {GRID "BUNIT 'Jy/beam'", 1},
        {GRID "BUNIT 'Jy/beam';BMAJ 0.004;BMIN 0.002", 1 / beam_pixels},
        {GRID "BUNIT 'JY/BEAM';HISTORY AIPS   CLEAN BMAJ=  4.0E-03 BMIN=  2.0E-03",
         1 / beam_pixels},
        {GRID "BUNIT 'MJy/sr'", 1e6 * steradians},
        {GRID "BUNIT 'Jy/arcsec2'", 3.6 * 3.6},
        {GRID "BUNIT 'K';FREQ 299792458.0", 2761.298 * steradians},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        write_spot((spot){cases[i].cards, .shape = {32, 24}});
        VIC_AUTO_PTR(vic_fits_sky) sky = read_sky("x.fits", 0);
        assert_near(flux_of(sky) / (5 * cases[i].size), 1, 1e-5);
    }
}

static void a_plane_of_a_bare_cube_is_padded_about_its_middle(void **state) {
    (void)state;
    write_spot((spot){
        "CTYPE4 'FREQ';CUNIT4 'GHz';CRVAL4 1.0;CDELT4 0.5;CRPIX4 1.0", {5, 1, 1, 3}, .x = 2});
    VIC_AUTO_PTR(vic_fits_sky) first = read_sky("x.fits", 0);
    VIC_AUTO_PTR(vic_fits_sky) last = read_sky("x.fits", 2);
    assert_near(flux_of(first), 0, 0);
    assert_int_equal(last->geometry.nx, 6);
    assert_near(last->pixels[6 + 3], 5, 0);
    assert_near(last->frequency, 2e9, 0);
    assert_near(last->geometry.cell_x, 0, 0);
    assert_false(last->has_centre);
    assert_refused(vic_read_fits_sky("x.fits", 3, NULL, &first, &error), VIC_BAD_PARAMETER,
                   "0 to 2");
}

static void bare_increments_give_the_cell_and_flip_nothing(void **state) {
    (void)state;
    write_spot((spot){"CDELT1 0.001;CDELT2 0.002", .shape = {4, 4}});
    VIC_AUTO_PTR(vic_fits_sky) sky = read_sky("x.fits", 0);
    assert_near(sky->geometry.cell_y / VIC_DEGREE, 0.002, 1e-15);
    assert_near(sky->pixels[0], 5, 0);
}

static void published_skies_are_read(void **state) {
    (void)state;
    const struct {
        const char *path;
        int side;
        double arcsec, dec, frequency;
    } cases[] = {
        {"skies/M31.fits", 256, 1, 35, 230e9},
        {"skies/W28.fits", 256, 0, 0, 0},
        {"m87/ehtim_reference.fits", 64, 2e-6, 12.391, 227070703125},
        {"skies/galaxy10_test.fits.gz", 128, 0, 0, 0},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_fits_sky) sky = read_sky(shared_path(cases[i].path), 0);
        assert_int_equal(sky->geometry.nx, cases[i].side);
        assert_near(sky->geometry.cell_y / VIC_ARCSEC, cases[i].arcsec, 1e-6 * cases[i].arcsec);
        assert_near(sky->field.dec / VIC_DEGREE, cases[i].dec, 1e-3);
        assert_near(sky->frequency, cases[i].frequency, 1);
        assert_above(flux_of(sky), 0.1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(masks_are_placed_however_they_are_written),
        test_in_empty_folder(masks_are_converted_between_frames),
        test_in_empty_folder(wide_masks_follow_their_projection),
        test_in_empty_folder(our_masks_come_back_unchanged),
        test_in_empty_folder(useless_masks_are_refused),
        test_in_empty_folder(skies_keep_their_place_and_flux),
        test_in_empty_folder(units_become_janskys_per_pixel),
        test_in_empty_folder(a_plane_of_a_bare_cube_is_padded_about_its_middle),
        test_in_empty_folder(bare_increments_give_the_cell_and_flip_nothing),
        cmocka_unit_test(published_skies_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
