#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "fits_io/image.h"
#include "fits_io/image_reader.h"
#include "tests/support/empty_folder.h"

enum {
    NX = 16,
    NY = 12,
};

static const float blank[NX * NY];
static const vic_provenance m87 = {
    .field = {.name = "M87", .ra = 3.2760865, .dec = 0.2162659, .frame = VIC_FRAME_J2000},
    .telescope = "EHT",
    .frequency = 227e9,
    .bandwidth = 2e9,
    .start_time = 57854.25 * VIC_DAY,
};

static vic_image_header header_of(const vic_provenance *provenance, double cell) {
    return (vic_image_header){.geometry = {NX, NY, cell, 1.5 * cell},
                              .provenance = provenance,
                              .product = "image",
                              .unit = "Jy/beam"};
}

static vic_image_reader *write_and_open(const vic_image_header *header, const float *pixels) {
    vic_image_reader *reader = NULL;
    remove("x.fits");
    assert_ok(vic_write_fits_image("x.fits", header, pixels, &error));
    assert_ok(vic_open_image("x.fits", &reader, &error));
    return reader;
}

static vic_status next_plane(void *pixels, int plane, vic_plane_view *view, vic_error *unused) {
    (void)unused;
    view->pixels = (float *)pixels + (size_t)plane * NX * NY;
    return VIC_OK;
}

static vic_status write_samples(int count, float *pixels, vic_error *failure) {
    vic_image_axes axes = vic_continuum_axes((vic_geometry){NX, NY, 1e-6, 1e-6}, &m87);
    vic_image_description header = {&axes, .product = "samples", .unit = "", .sample_count = count};
    return vic_write_fits_planes("x.fits", &header, (vic_plane_source){next_plane, pixels},
                                 failure);
}

static void assert_text(const vic_image_reader *reader, const char *key, const char *expected) {
    assert_string_equal(vic_header_text(reader, key, (char[FLEN_VALUE]){0}), expected);
}

static void paths_are_literal(void **state) {
    (void)state;
    const char *names[] = {"a[1].fits", "!b.fits", "-",    " c.fits", "d.fits ",    "~e",
                           "f(g).fits", "h+1",     "i.gz", "stdin",   "mem://j.fit"};
    vic_image_header header = header_of(&m87, VIC_ARCSEC);
    assert_int_equal(mkdir("mem:", 0700), 0);
    for (size_t i = 0; i < VIC_COUNT(names); i++) {
        assert_ok(vic_write_fits_image(names[i], &header, blank, &error));
        VIC_AUTO char *bytes = file_contents(names[i], NULL);
        assert_memory_equal(bytes, "SIMPLE", 6);
        assert_true(vic_is_fits_product(names[i], "image"));
        assert_false(vic_is_fits_product(names[i], "model"));
    }
    assert_refused(vic_write_fits_image("!b.fits", &header, blank, &error), VIC_CANNOT_WRITE,
                   "exists");
}

static void bad_files_are_refused(void **state) {
    (void)state;
    vic_image_header header = header_of(&m87, VIC_ARCSEC);
    assert_ok(vic_write_fits_image("x.fits", &header, blank, &error));
    size_t size;
    VIC_AUTO char *bytes = file_contents("x.fits", &size);
    gzFile zipped = gzopen("y.fits.gz", "w");
    gzwrite(zipped, bytes, size);
    gzclose(zipped);
    assert_true(vic_is_fits_product("y.fits.gz", "image"));

    put_file("empty", "");
    put_file("text", "circle[[5pix, 5pix], 2pix]\n");
    assert_int_equal(truncate("x.fits", size - 2000) | truncate("y.fits.gz", 200), 0);
    const char *cases[][2] = {{"y.fits", "No such file"}, {"empty", "is empty"},
                              {"text", "not a FITS"},     {".", "folder"},
                              {"x.fits", "truncated"},    {"y.fits.gz", "truncated"}};
    vic_image_reader *reader;
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(vic_open_image(cases[i][0], &reader, &error), VIC_BAD_INPUT, cases[i][1]);
}

static void a_full_disk_is_reported_wherever_it_strikes(void **state) {
    (void)state;
    VIC_AUTO float *pixels = random_floats(100 * NX * NY, 1);
    assert_ok(write_samples(100, pixels, &error));
    size_t size;
    free(file_contents("x.fits", &size));
    for (long limit = size - 1; limit > 0; limit -= 3001) {
        vic_error failure = {0};
        remove("x.fits");
        limit_file_size(limit);
        write_samples(100, pixels, &failure);
        limit_file_size(0);
        assert_int_equal(failure.status, VIC_CANNOT_WRITE);
        assert_string_equal(failure.message, "cannot write x.fits: File too large");
    }
}

/* Against the direction cosines of geometry.h, from microarcseconds to degrees and at the poles. */
static void pixels_lie_where_the_geometry_says(void **state) {
    (void)state;
    const double cells[] = {1e-6 * VIC_ARCSEC, VIC_ARCSEC, 2 * VIC_DEGREE};
    const double centres[][2] = {{3.27, 0.21}, {-1, -1.2}, {0, 0}, {2, M_PI_2}, {2, -M_PI_2}};
    for (size_t c = 0; c < VIC_COUNT(cells); c++)
        for (size_t p = 0; p < VIC_COUNT(centres); p++) {
            vic_provenance provenance = m87;
            double ra = provenance.field.ra = centres[p][0];
            double dec = provenance.field.dec = centres[p][1], sky[2];
            vic_image_header header = header_of(&provenance, cells[c]);
            VIC_AUTO_PTR(vic_image_reader) reader = write_and_open(&header, blank);
            assert_true(vic_pixel_to_sky(reader->wcs, (double[2]){1, 9}, sky));
            double l = cos(sky[1]) * sin(sky[0] - ra);
            double m = sin(sky[1]) * cos(dec) - cos(sky[1]) * sin(dec) * cos(sky[0] - ra);
            assert_near(l / header.geometry.cell_x, NX / 2.0 - 1, 2e-3);
            assert_near(m / header.geometry.cell_y, 9 - NY / 2.0, 2e-3);
        }
}

static void the_header_describes_the_data(void **state) {
    (void)state;
    const char *systems[] = {"FK5", "ICRS", "FK4"};
    const double equinoxes[] = {2000, 0, 1950};
    for (vic_frame frame = VIC_FRAME_J2000; frame <= VIC_FRAME_B1950; frame++) {
        vic_provenance provenance = m87;
        provenance.field.frame = frame;
        vic_image_axes axes = vic_continuum_axes((vic_geometry){NX, NY, 1e-6, 1e-6}, &provenance);
        vic_image_description header = {&axes,
                                        &(vic_beam){3.6 * VIC_ARCSEC, 1.8 * VIC_ARCSEC, -M_PI / 6},
                                        "image", .unit = "Jy/beam"};
        VIC_AUTO_PTR(vic_image_reader) reader = NULL;
        remove("x.fits");
        assert_ok(vic_write_fits_planes("x.fits", &header,
                                        (vic_plane_source){next_plane, (void *)blank}, &error));
        assert_ok(vic_open_image("x.fits", &reader, &error));
        assert_text(reader, "RADESYS", systems[frame]);
        assert_near(fmax(vic_header_number(reader, "EQUINOX"), 0), equinoxes[frame], 0);
        assert_text(reader, "SPECSYS", "TOPOCENT");
        assert_text(reader, "DATE-OBS", "2017-04-11T06:00:00.000");
        assert_text(reader, "DATE", "");
        assert_near(vic_header_number(reader, "CDELT3"), 2e9, 0);
        assert_near(vic_header_number(reader, "BMAJ"), 1e-3, 1e-15);
        assert_near(vic_header_number(reader, "BMIN"), 5e-4, 1e-15);
        assert_near(vic_header_number(reader, "BPA"), -30, 1e-12);
    }
}

static void samples_keep_their_order(void **state) {
    (void)state;
    VIC_AUTO float *pixels = random_floats(3 * NX * NY, 2);
    VIC_AUTO_PTR(vic_image_reader) reader = NULL;
    assert_ok(write_samples(3, pixels, &error));
    assert_ok(vic_open_image("x.fits", &reader, &error));
    assert_int_equal(reader->plane_count, 3);
    assert_ok(vic_read_plane(reader, 2, &error));
    assert_memory_equal(reader->plane, pixels + 2 * NX * NY, sizeof blank);
}

static void any_text_stays_text(void **state) {
    (void)state;
    char value[400] = "caf\xc3\xa9\nEND\t'";
    for (size_t i = strlen(value); i < sizeof value - 1; i++)
        value[i] = "ab\xff"[i % 3];
    vic_provenance provenance = m87;
    memset(provenance.field.name, '\'', VIC_NAME_SIZE - 1);
    vic_image_header header = header_of(&provenance, VIC_ARCSEC);
    header.parameters = &(vic_named_text){"vis", value};
    header.parameter_count = 1;
    VIC_AUTO_PTR(vic_image_reader) reader = write_and_open(&header, blank);
    assert_text(reader, "OBJECT", provenance.field.name + VIC_NAME_SIZE - 1 - 34);

    char card[FLEN_CARD], joined[2000] = "", expected[2000] = "vis = ";
    for (int i = 1, length = 0; fits_read_record(reader->file, i, card, &(int){0}) == 0; i++)
        if (strncmp(card, "HISTORY viclean", 15) == 0)
            length += snprintf(joined + length, sizeof joined - length, "%s", card + 17);
    vic_ascii_text(value, expected + 6, sizeof expected - 6);
    assert_string_equal(joined, expected);
    assert_contains_at(joined, "vis = caf\\xc3\\xa9\\x0aEND\\x09'", __FILE__, __LINE__);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(paths_are_literal),
        test_in_empty_folder(bad_files_are_refused),
        test_in_empty_folder(a_full_disk_is_reported_wherever_it_strikes),
        test_in_empty_folder(pixels_lie_where_the_geometry_says),
        test_in_empty_folder(the_header_describes_the_data),
        test_in_empty_folder(samples_keep_their_order),
        test_in_empty_folder(any_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
