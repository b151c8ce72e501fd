#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(a_run_removes_only_our_own_stale_products),
        test_in_empty_folder(inputs_and_hand_made_masks_are_kept),
        test_in_empty_folder(names_are_checked_without_a_trace),
        test_in_empty_folder(a_full_disk_leaves_the_earlier_products),
        test_in_empty_folder(the_summary_survives_any_name_and_number),
        test_in_empty_folder(degenerate_images_still_get_a_picture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
