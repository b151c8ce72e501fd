#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "plugin/files/image_file.h"
#include "plugin/products/image_product.h"
#include "tests/support/empty_folder.h"

enum {
    NX = 64,
    NY = 48,
};

static float pixels[2 * NX * NY];
static uint8_t mask[NX * NY] = {1};
static vic_images images;
static vic_results *results;

static vic_run_record full_run(void) {
    memset(pixels, 0, sizeof pixels);
    pixels[7 * NX + 5] = 2;
    images = (vic_images){
        .geometry = {NX, NY, VIC_ARCSEC, VIC_ARCSEC},
        .beam = {4 * VIC_ARCSEC, 3 * VIC_ARCSEC, 0.5},
        .mask = mask,
        .findings = {.maps = {{"std", "Jy/pixel", 1, pixels}, {"samples", "Jy/pixel", 2, pixels}},
                     .map_count = 2},
        .outcome.stop_reason = VIC_STOP_STEPS,
        .residual_rms = 0.01,
    };
    images.dirty = images.psf = images.residual = images.image = images.model = pixels;
    return (vic_run_record){"x", .method = "vicddpm"};
}

static vic_run_record dirty_run(void) {
    vic_run_record run = full_run();
    images.outcome.stop_reason = VIC_STOP_DIRTY;
    images.findings.map_count = 0;
    images.model = pixels + NX * NY;
    images.mask = NULL;
    return run;
}

/* With the images as they are now. */
static const vic_run_record *completed(vic_run_record *run) {
    vic_image_axes axes =
        vic_continuum_axes(images.geometry, &(vic_provenance){.frequency = 1e9, .bandwidth = 1e6});
    vic_results_free(results);
    assert_ok(vic_results_create(&axes, NULL, &results, &error));
    assert_ok(vic_results_put(results, 0, &images, NULL, &error));
    run->results = results;
    return run;
}

static void write_run(vic_run_record run) {
    assert_ok(vic_write_products(completed(&run), NULL, &error));
}

static void a_run_removes_only_our_own_stale_products(void **state) {
    (void)state;
    write_run(full_run());
    assert_string_equal(folder_listing("."),
                        "x.dirty.fits x.image.fits x.mask.fits x.model.fits x.png x.psf.fits "
                        "x.residual.fits x.samples.fits x.std.fits x.summary.json ");
    put_file("x.std.fits", "the user's");
    write_run(dirty_run());
    assert_string_equal(folder_listing("."), "x.dirty.fits x.image.fits x.png x.psf.fits "
                                             "x.residual.fits x.std.fits x.summary.json ");
}

static void inputs_and_hand_made_masks_are_kept(void **state) {
    (void)state;
    vic_run_record run = full_run();
    struct stat before, after;
    write_run(run);
    assert_int_equal(stat("x.mask.fits", &before), 0);
    run.masks = (const char *[]){"./x.mask.fits"};
    run.mask_count = 1;
    write_run(run);
    assert_int_equal(stat("x.mask.fits", &after), 0);
    assert_int_equal(before.st_ino, after.st_ino);

    /* One pixel edited, with our header left as it was. */
    assert_true(vic_is_image_product("x.mask.fits", "mask"));
    FILE *file = fopen("x.mask.fits", "r+");
    assert_int_equal(fseek(file, -4000, SEEK_END), 0);
    fputc(0x3f, file);
    fclose(file);
    write_run(dirty_run());
    assert_int_equal(stat("x.mask.fits", &after), 0);

    put_file("x.mask.fits", "drawn by hand");
    write_run(full_run());
    VIC_AUTO char *contents = file_contents("x.mask.fits", NULL);
    assert_string_equal(contents, "drawn by hand");

    run.masks = (const char *[]){"./x.model.fits"};
    assert_refused(vic_write_products(completed(&run), NULL, &error), VIC_BAD_PARAMETER,
                   "is an input");
    assert_refused(vic_check_products(&run, &error), VIC_BAD_PARAMETER, "x.model.fits is an input");
}

static void names_are_checked_without_a_trace(void **state) {
    (void)state;
    assert_int_equal(mkdir("y.psf.fits", 0700), 0);
    assert_ok(vic_check_products(&(vic_run_record){.name = "x"}, &error));
    assert_refused(vic_check_products(&(vic_run_record){.name = "y"}, &error), VIC_CANNOT_WRITE,
                   "y.psf");
    assert_refused(vic_check_products(&(vic_run_record){.name = "z/"}, &error), VIC_BAD_PARAMETER,
                   "name");
    assert_string_equal(folder_listing("."), "y.psf.fits ");
}

static void a_full_disk_leaves_the_earlier_products(void **state) {
    (void)state;
    write_run(dirty_run());
    char listing[200];
    snprintf(listing, sizeof listing, "%s", folder_listing("."));
    VIC_AUTO char *before = file_contents("x.summary.json", NULL);
    vic_run_record run = full_run();
    vic_error failure = {0};
    limit_file_size(2000);
    vic_write_products(completed(&run), NULL, &failure);
    limit_file_size(0);
    assert_string_equal(failure.message, "cannot write x.png: File too large");
    VIC_AUTO char *after = file_contents("x.summary.json", NULL);
    assert_string_equal(before, after);
    assert_string_equal(folder_listing("."), listing);
}

static void the_summary_survives_any_name_and_number(void **state) {
    (void)state;
    vic_run_record run = full_run();
    run.name = "caf\xe9 \"%s\"";
    run.notes = (const char *[]){"η Car"};
    run.parameters = &(vic_named_text){"vis", "\xff\n"};
    run.note_count = run.parameter_count = 1;
    images.chi_squared = NAN;
    VIC_AUTO char *text = NULL;
    assert_ok(vic_write_products(completed(&run), &text, &error));

    json_auto_t *summary = json_load_file("caf\xe9 \"%s\".summary.json", 0, NULL);
    json_auto_t *returned = json_loads(text, 0, NULL);
    assert_true(json_equal(summary, returned));
    const char *name, *note, *vis, *reason;
    double range;
    int x, y;
    assert_int_equal(json_unpack(summary, "{ss ss sn sf s[ii] s[s] s{ss}}", "imagename", &name,
                                 "stop_reason", &reason, "chi_squared", "dynamic_range", &range,
                                 "peak_pixel", &x, &y, "notes", &note, "parameters", "vis", &vis),
                     0);
    assert_string_equal(name, "caf\\xe9 \"%s\"");
    assert_string_equal(note, "η Car");
    assert_string_equal(vis, "\\xff\\x0a");
    assert_string_equal(reason, "steps");
    assert_near(range, 200, 1e-9);
    assert_int_equal(y * NX + x, 7 * NX + 5);
}

static void degenerate_images_still_get_a_picture(void **state) {
    (void)state;
    const float values[] = {0, -1, 3e38F, 1e-40F, NAN};
    const int shapes[][2] = {{NX, NY}, {2, 2}, {2, NX * NY / 2}, {NX * NY / 2, 2}, {NX, NY}};
    for (size_t i = 0; i < VIC_COUNT(values); i++) {
        vic_run_record run = full_run();
        for (size_t j = 0; j < VIC_COUNT(pixels); j++)
            pixels[j] = values[i];
        images.geometry.nx = shapes[i][0];
        images.geometry.ny = shapes[i][1];
        images.residual_rms = 0 * values[i];
        write_run(run);
        size_t size;
        VIC_AUTO char *bytes = file_contents("x.png", &size);
        assert_memory_equal(bytes + size - 8, "IEND", 4);
    }
}

static vic_status write_note(const void *text, const char *path, vic_error *error) {
    if (!text)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s", path);
    put_file(path, text);
    return VIC_OK;
}

static void findings_come_and_go_with_the_rest(void **state) {
    (void)state;
    vic_run_record run = dirty_run();
    images.findings = (vic_findings){.maps = {{"lower.90", "Jy/pixel", 1, pixels}}, .map_count = 1};
    vic_add_figure(&images.findings, (vic_found_figure){"r_hat", "RHAT", "split", .value = 1.25});
    vic_attach(&images.findings, (vic_attachment){".gains.csv", write_note, .context = "1"});
    images.outcome.unconverged = true;
    put_file("x.sky.fits", "not of this run");
    write_run(run);
    const char *listing = "x.dirty.fits x.gains.csv x.image.fits x.lower.90.fits x.png x.psf.fits "
                          "x.residual.fits x.sky.fits x.summary.json ";
    assert_string_equal(folder_listing("."), listing);
    VIC_AUTO_PTR(vic_image_file) file = NULL;
    assert_ok(vic_image_file_open("x.lower.90.fits", &file, &error));
    assert_near(vic_image_file_number(file, "RHAT"), 1.25, 0);
    assert_string_equal(vic_image_file_text(file, "VICWARN", (char[VIC_NAME_SIZE]){0}),
                        "unconverged");
    json_auto_t *summary = json_load_file("x.summary.json", 0, NULL);
    assert_near(json_number_value(json_object_get(summary, "r_hat")), 1.25, 0);

    run = full_run();
    vic_attach(&images.findings, (vic_attachment){".plot", .write = write_note});
    assert_refused(vic_write_products(completed(&run), NULL, &error), VIC_CANNOT_WRITE,
                   "write x.plot");
    assert_string_equal(folder_listing("."), listing);

    run = dirty_run();
    run.inputs = (const char *[]){"x.gains.csv"};
    run.input_count = 1;
    write_run(run);
    assert_string_equal(folder_listing("."),
                        "x.dirty.fits x.gains.csv x.image.fits x.png x.psf.fits "
                        "x.residual.fits x.sky.fits x.summary.json ");
}

static void casa_images_replace_only_casa_images(void **state) {
    (void)state;
    vic_run_record run = full_run();
    run.format = VIC_PRODUCTS_CASA;
    write_run(run);
    write_run(run);
    assert_string_equal(folder_listing("."), "x.image x.mask x.model x.png x.psf x.residual "
                                             "x.samples.fits x.std x.summary.json x.sumwt ");
    write_run(dirty_run());
    assert_string_equal(
        folder_listing("."),
        "x.dirty.fits x.image.fits x.png x.psf.fits x.residual.fits x.summary.json ");
    assert_int_equal(mkdir("x.psf", 0700), 0);
    assert_refused(vic_check_products(&run, &error), VIC_CANNOT_WRITE, "no CASA image");
}

static void a_full_disk_leaves_no_casa_image(void **state) {
    (void)state;
    vic_run_record run = full_run();
    images.geometry = (vic_geometry){2, 2, VIC_ARCSEC, VIC_ARCSEC};
    images.primary_beam = pixels;
    run.pblimit = 0.2;
    completed(&run);
    vic_product product = {VIC_PRODUCT_CASA, .name = "image",
                           .stack = vic_find_stack(results, "image")};
    vic_error failure = {.status = VIC_CANNOT_WRITE};
    for (size_t limit = 1; failure.status != VIC_OK; limit += limit / 2 + 1) {
        assert_string_equal(folder_listing("."), "");
        product.staged = "x.image";
        limit_file_size(limit);
        failure.status = vic_write_image_product(&run, &product, &failure);
        limit_file_size(0);
    }
    assert_true(vic_is_image_product("x.image", "image"));
}

/* The planes come in any order, and the second has no data. */
static void a_cube_is_one_array_in_memory(void **state) {
    (void)state;
    vic_run_record run = full_run();
    vic_image_axes axes = completed(&run)->results->axes;
    axes.channel_count = 3;
    VIC_AUTO_PTR(vic_results) cube = NULL;
    assert_ok(vic_results_create(&axes, "x", &cube, &error));
    vic_attach(&images.findings, (vic_attachment){".txt", write_note, .context = "kept"});
    for (int plane = 2; plane >= 0; plane -= 2) {
        pixels[0] = pixels[(size_t)NX * NY] = (float)plane;
        assert_ok(vic_results_put(cube, plane, &images, NULL, &error));
    }
    assert_string_equal(folder_listing("."), "");
    const float *all;
    assert_ok(vic_stack_pixels(cube, vic_find_stack(cube, "samples"), &all, &error));
    for (size_t i = 0; i < 6; i++)
        assert_true(i % 3 == 1 ? isnan(all[i * NX * NY]) : all[i * NX * NY] == i % 3);
    run.results = cube;
    assert_ok(vic_write_products(&run, NULL, &error));
    VIC_AUTO char *note = file_contents("x.I2.txt", NULL);
    assert_string_equal(note, "kept");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(a_run_removes_only_our_own_stale_products),
        test_in_empty_folder(inputs_and_hand_made_masks_are_kept),
        test_in_empty_folder(names_are_checked_without_a_trace),
        test_in_empty_folder(a_full_disk_leaves_the_earlier_products),
        test_in_empty_folder(the_summary_survives_any_name_and_number),
        test_in_empty_folder(degenerate_images_still_get_a_picture),
        test_in_empty_folder(findings_come_and_go_with_the_rest),
        test_in_empty_folder(casa_images_replace_only_casa_images),
        test_in_empty_folder(a_full_disk_leaves_no_casa_image),
        test_in_empty_folder(a_cube_is_one_array_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
