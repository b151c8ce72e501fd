/* The readers, on what the writers write and on real files. Made-up files of other writers are in
   tests/end_to_end. */
#include "tests/support/testing.h"

#include <ftw.h>
#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fits_io/uvfits.h"
#include "ms_io/ms.h"
#include "tests/unit/visibility/made_source.h"
#include "visibility/load.h"
#include "visibility/memory_source.h"
#include "visibility/survey.h"

typedef struct {
    const char *suffix;
    int fields, bands; /* as many as it is written with */
    vic_status (*write)(const char *path, vic_source *source, vic_error *error);
    vic_status (*open)(const char *path, vic_source **source, vic_error *error);
} format;

static vic_status open_ms(const char *path, vic_source **source, vic_error *error) {
    return vic_ms_open(path, NULL, source, error);
}

static const format formats[] = {
    {"ms", MADE_FIELDS, MADE_BANDS, vic_ms_write, open_ms},
    {"uvfits", 1, 1, vic_uvfits_write, vic_uvfits_open},
};

static char folder[] = "formats-XXXXXX";

static const char *path_of(const char *name, const format *f) {
    static char path[100];
    snprintf(path, sizeof path, "%s/%s.%s", folder, name, f->suffix);
    return path;
}

static void check_description(const vic_observation *read, const vic_observation *made) {
    assert_string_equal(read->telescope, made->telescope);
    assert_near(read->integration, made->integration, 0);
    assert_int_equal(read->row_count, made->row_count);
    assert_int_equal(read->station_count, made->station_count);
    for (size_t s = 0; s < made->station_count; s++)
        assert_memory_equal(&read->stations[s], &made->stations[s], offsetof(vic_station, pad));
    assert_int_equal(read->field_count, made->field_count);
    for (size_t f = 0; f < made->field_count; f++) {
        assert_string_equal(read->fields[f].name, made->fields[f].name);
        assert_int_equal(read->fields[f].frame, made->fields[f].frame);
        assert_near(read->fields[f].ra, made->fields[f].ra, 1e-14);
        assert_near(read->fields[f].dec, made->fields[f].dec, 1e-14);
    }
    assert_int_equal(read->band_count, made->band_count);
    for (size_t b = 0; b < made->band_count; b++) {
        assert_string_equal(read->bands[b].spectral_frame, "LSRK");
        assert_memory_equal(read->bands[b].frequency, made->bands[b].frequency,
                            MADE_CHANNELS * sizeof(double));
    }
}

/* A row comes back as seen from its other end. */
static void check_row(const vic_band *band, const vic_chunk *chunk, size_t r,
                      const made_row *made) {
    const vic_chunk_row *row = &chunk->rows[r];
    for (int i = 0; i < 3; i++)
        assert_near(row->uvw[i], -made->row.uvw[i], 1e-4);
    assert_near(row->time, made->row.time, 1e-4);
    assert_true(row->antenna1 == made->row.antenna1 && row->antenna2 == made->row.antenna2);
    assert_int_equal(row->field, made->row.field);
    const vic_correlation reversed[] = {VIC_RR, VIC_LR, VIC_RL, VIC_LL};
    for (int k = 0; k < MADE_VALUES; k++) {
        size_t at = r * MADE_VALUES + k - k % 4 + vic_find_correlation(band, reversed[k % 4]);
        assert_near(chunk->weight[at], fmaxf(made->weight[k], 0), 0);
        assert_near(chunk->value[at].re, made->value[k].re, 0);
        assert_near(chunk->value[at].im, -made->value[k].im, 0);
    }
}

static void check_round_trip(const format *f, vic_frame frame) {
    VIC_AUTO_PTR(made_source) made = make_source(f->fields, f->bands);
    for (int i = 0; i < MADE_FIELDS; i++)
        made->fields[i].frame = frame;
    made->rows[3].weight[5] = -1;
    const char *path = path_of(vic_frame_name(made->fields), f);
    assert_ok(f->write(path, &made->source, &error));

    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_AUTO_PTR(vic_chunk) chunk = NULL;
    assert_ok(f->open(path, &source, &error));
    check_description(&source->observation, &made->source.observation);
    assert_ok(vic_chunk_create(&source->observation, &chunk, &error));
    chunk->row_capacity = 4;
    size_t rows = 0;
    do {
        assert_ok(source->read(source, chunk, &error));
        for (size_t r = 0; r < chunk->row_count; r++, rows++) {
            assert_int_equal(chunk->band, rows / MADE_BASELINES % f->bands);
            check_row(&source->observation.bands[chunk->band], chunk, r, &made->rows[rows]);
        }
    } while (chunk->row_count);
    assert_int_equal(rows, made->source.observation.row_count);
}

static void everything_survives_a_round_trip(void **state) {
    (void)state;
    for (const format *f = formats; f < formats + VIC_COUNT(formats); f++)
        for (vic_frame frame = VIC_FRAME_J2000; frame <= VIC_FRAME_B1950; frame++)
            check_round_trip(f, frame);
}

static vic_status write_made(const format *f, const char *name, vic_error *error) {
    VIC_AUTO_PTR(made_source) made = make_source(f->fields, f->bands);
    return f->write(path_of(name, f), &made->source, error);
}

static void nothing_is_overwritten(void **state) {
    (void)state;
    for (const format *f = formats; f < formats + VIC_COUNT(formats); f++) {
        assert_ok(write_made(f, "taken", &error));
        assert_refused(write_made(f, "taken", &error), VIC_CANNOT_WRITE, "taken");
        assert_refused(write_made(f, "no/folder", &error), VIC_CANNOT_WRITE, "no/folder");
        VIC_AUTO_PTR(vic_source) source = NULL;
        assert_ok(f->open(path_of("taken", f), &source, &error));
    }
}

static void a_full_disk_is_an_error(void **state) {
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (const format *f = formats; f < formats + VIC_COUNT(formats); f++) {
        vic_error error;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, usual.rlim_max});
        vic_status status = write_made(f, "full", &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(status, VIC_CANNOT_WRITE);
    }
}

static void what_uvfits_cannot_hold_is_refused(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 1);
    const char *path = path_of("odd", &formats[1]);
    made->source.observation.station_count = 2;
    assert_refused(vic_uvfits_write(path, &made->source, &error), VIC_BAD_INPUT, "no stations");
    made->frequency[0][3] += 1e5;
    assert_refused(vic_uvfits_write(path, &made->source, &error), VIC_BAD_INPUT, "evenly spaced");
    assert_int_not_equal(access(path, F_OK), 0);
}

static double number(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static vic_source *open_real_file(const char *name, const json_t *expected) {
    char path[200];
    snprintf(path, sizeof path, "visibilities/files/%s", name);
    vic_source *source = NULL;
    if (!text(expected, "ms_directory")) {
        assert_ok(vic_uvfits_open(shared_path(path), &source, &error));
        return source;
    }
    char *command[] = {"tar",  "-xzf", (char *)shared_path(path), "--warning=none", "-C",
                       folder, NULL};
    pid_t child;
    int status = -1;
    assert_int_equal(posix_spawnp(&child, *command, NULL, NULL, command, environ), 0);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    snprintf(path, sizeof path, "%s/%s", folder, text(expected, "ms_directory"));
    assert_ok(open_ms(path, &source, &error));
    return source;
}

static double direct_sum(const vic_visibilities *v, const json_t *dirty, const json_t *pixel) {
    double cell = number(dirty, "cell_arcsec") * VIC_ARCSEC, sum = 0;
    double l = (number(dirty, "crpix") - number(pixel, "x")) * cell;
    double m = (number(pixel, "y") - number(dirty, "crpix")) * cell;
    double n = -(l * l + m * m) / (1 + sqrt(1 - l * l - m * m));
    for (const vic_row *row = v->rows; row < v->rows + v->row_count; row++)
        for (size_t c = 0, k = row->first; c < v->bands[row->band].count; c++, k++) {
            double phase = 2 * M_PI * v->bands[row->band].per_metre[c] *
                           (row->uvw[0] * l + row->uvw[1] * m + row->uvw[2] * n);
            sum += v->weight[k] * (v->value[k].re * cos(phase) + v->value[k].im * sin(phase));
        }
    return sum / v->weight_sum;
}

static void check_loaded(const vic_visibilities *v, const json_t *expected) {
    const vic_field *field = &v->provenance.field;
    const json_t *centre = json_object_get(expected, "phase_centre");
    assert_int_equal(v->usable_count, number(expected, "n_vis"));
    assert_near(v->weight_sum / number(expected, "sum_weights"), 1, 1e-6);
    assert_string_equal(field->name, text(expected, "field_name"));
    assert_string_equal(vic_frame_name(field), text(centre, "frame"));
    assert_near(field->ra / VIC_DEGREE, number(centre, "ra_deg"), 1e-10);
    assert_near(field->dec / VIC_DEGREE, number(centre, "dec_deg"), 1e-10);

    const json_t *dirty = json_object_get(expected, "dirty"), *pixel;
    double largest = fmax(number(json_object_get(dirty, "peak"), "value"), -number(dirty, "min"));
    size_t i;
    json_array_foreach(json_object_get(dirty, "pixels"), i, pixel) {
        assert_near(direct_sum(v, dirty, pixel), number(pixel, "value"), 1e-5 * largest);
    }
}

static void real_files_hold_what_is_expected(void **state) {
    (void)state;
    json_t *files = json_load_file(shared_path("visibilities/expected.json"), 0, NULL), *expected;
    assert_true(json_object_size(files) > 0);
    const char *name;
    json_object_foreach(files, name, expected) {
        VIC_AUTO_PTR(vic_source) source = open_real_file(name, expected);
        VIC_AUTO_PTR(vic_survey) survey = NULL;
        assert_ok(vic_survey_source(source, NULL, &survey, &error));
        for (size_t f = 0; f < source->observation.field_count; f++) {
            char id[16];
            snprintf(id, sizeof id, "%d", source->observation.fields[f].id);
            json_t *count = json_object_get(json_object_get(expected, "n_vis_by_field"), id);
            assert_int_equal(survey->fields[f].usable_count, json_integer_value(count));
        }
        VIC_AUTO_PTR(vic_visibilities) v = NULL;
        vic_status status = vic_load_visibilities(&source, 1, NULL, NULL, &v, &(vic_error){0});
        assert_int_equal(status, number(expected, "n_vis") ? VIC_OK : VIC_BAD_INPUT);
        if (v)
            check_loaded(v, expected);
    }
    json_decref(files);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static vic_visibilities *load(vic_source *source) {
    vic_visibilities *result = NULL;
    assert_ok(vic_load_visibilities(&source, 1, NULL, NULL, &result, &error));
    return result;
}

static void loaded_visibilities_are_written_as_ifs_with_their_signs(void **state) {
    (void)state;
    VIC_AUTO_PTR(made_source) made = make_source(1, 2);
    for (size_t r = 1; r < MADE_BASELINES; r++)
        made->rows[MADE_BASELINES + r].row.time = made->rows[r].row.time;
    VIC_AUTO_PTR(vic_visibilities) given = load(&made->source);
    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_AUTO_PTR(vic_source) file = NULL;
    assert_ok(vic_source_of_visibilities(given, -1, &source, &error));
    assert_ok(vic_uvfits_write(path_of("ifs", &formats[1]), source, &error));
    assert_ok(vic_uvfits_open(path_of("ifs", &formats[1]), &file, &error));
    assert_int_equal(file->observation.row_count, 2 * (MADE_BASELINES + 1));
    VIC_AUTO_PTR(vic_visibilities) read = load(file);
    assert_int_equal(read->row_count, given->row_count);
    for (const vic_row *row = read->rows; row < read->rows + read->row_count; row++) {
        const vic_row *twin = given->rows + row->band * MADE_BASELINES + row->antenna1 +
                              row->antenna2 * (row->antenna2 - 1) / 2;
        assert_near(row->uvw[1], twin->uvw[1], 1e-3);
        assert_near(row->time, twin->time, 1e-3);
        for (size_t c = 0; c < MADE_CHANNELS; c++) {
            assert_near(read->bands[row->band].per_metre[c], given->bands[row->band].per_metre[c],
                        1e-12);
            assert_near(read->value[row->first + c].im, given->value[twin->first + c].im, 0);
            assert_near(read->weight[row->first + c], given->weight[twin->first + c], 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_survives_a_round_trip),
        cmocka_unit_test(loaded_visibilities_are_written_as_ifs_with_their_signs),
        cmocka_unit_test(nothing_is_overwritten),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(what_uvfits_cannot_hold_is_refused),
        cmocka_unit_test(real_files_hold_what_is_expected),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failures;
}
