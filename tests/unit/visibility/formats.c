/* What the writers write, the readers read. Files of other writers are in tests/end_to_end. */
#include "tests/support/testing.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fits_io/uvfits.h"
#include "ms_io/ms.h"
#include "tests/unit/visibility/made_source.h"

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
        assert_memory_equal(&read->stations[s], &made->stations[s], sizeof(vic_station));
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

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_survives_a_round_trip),
        cmocka_unit_test(nothing_is_overwritten),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(what_uvfits_cannot_hold_is_refused),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failures;
}
