/* The groups of a UVFITS file. They are read raw, many at a time, and decoded here: CFITSIO's own
   calls take one group at a time and leave the parameters unscaled. */
#include "fits_io/uvfits.h"

#include <endian.h>
#include <erfam.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits_flags.h"
#include "visibility/runs.h"

enum {
    BLOCK_BYTES = 1 << 19,
    SCAN_GAP = 300, /* seconds */
};

typedef struct {
    vic_source source;
    fitsfile *file;
    vic_uvfits_layout layout;
    vic_uvfits_subarrays subarrays;
    vic_uvfits_flags *flags; /* may be NULL */
    vic_runs runs;

    /* Groups as they are in the file. Each of their IFs makes a chunk in turn. */
    size_t group_bytes, block_capacity;
    unsigned char *bytes;
    bool *is_flagged; /* [group][IF][channel][correlation], if there are flags */
    vic_run block;
    size_t next_window;
} reader;

static inline double decode(const unsigned char *elements, size_t index, int bitpix) {
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } word;
    switch (abs(bitpix)) {
    case 8:
        return elements[index];
    case 16:
        memcpy(&word.u16, elements + 2 * index, 2);
        return (int16_t)be16toh(word.u16);
    case 32:
        memcpy(&word.u32, elements + 4 * index, 4);
        word.u32 = be32toh(word.u32);
        return bitpix < 0 ? (double)word.f32 : (double)(int32_t)word.u32;
    default:
        memcpy(&word.u64, elements + 8 * index, 8);
        word.u64 = be64toh(word.u64);
        return bitpix < 0 ? word.f64 : (double)(int64_t)word.u64;
    }
}

static inline bool has(const reader *r, vic_uvfits_meaning meaning) {
    return r->layout.parameters[meaning].count > 0;
}

/* The value less `origin`, which is taken off first so that a Julian date keeps its precision. */
static inline double parameter_from(const reader *r, size_t group, vic_uvfits_meaning meaning,
                                    double origin) {
    const vic_uvfits_parameter *p = &r->layout.parameters[meaning];
    double value = p->zero - origin;
    for (int i = 0; i < p->count; i++)
        value +=
            p->scale[i] * decode(r->bytes + group * r->group_bytes, p->index[i], r->layout.bitpix);
    return value;
}

static inline double parameter(const reader *r, size_t group, vic_uvfits_meaning meaning) {
    return parameter_from(r, group, meaning, 0);
}

/* Drops a fraction, which in BASELINE is the subarray. Anything impossible becomes 0. */
static inline int whole_parameter(const reader *r, size_t group, vic_uvfits_meaning meaning) {
    double value = parameter(r, group, meaning) + 0.005;
    return value > 0 && value < INT_MAX ? (int)value : 0;
}

static vic_status read_groups(reader *r, size_t first, size_t count, vic_error *error) {
    int status = 0;
    fits_read_ext(r->file, first * r->group_bytes, count * r->group_bytes, r->bytes, &status);
    return vic_fits_read_status(status, r->source.name, error);
}

/* The hundredths of BASELINE count the subarray from 0. */
static vic_uvfits_baseline baseline_of(const reader *r, size_t group) {
    vic_uvfits_baseline b = {{1, 2}, 1};
    if (has(r, VIC_UVFITS_BASELINE)) {
        int code = whole_parameter(r, group, VIC_UVFITS_BASELINE);
        double hundredths = 100 * (parameter(r, group, VIC_UVFITS_BASELINE) - code);
        bool large = code >= VIC_UVFITS_LARGE_MARK;
        int base = large ? VIC_UVFITS_LARGE_ARRAY : VIC_UVFITS_SMALL_ARRAY;
        b = (vic_uvfits_baseline){{(code - large * VIC_UVFITS_LARGE_MARK) / base, code % base},
                                  hundredths > 0 && hundredths < 100 ? (int)(hundredths + 1.5) : 1};
    } else if (!parameter(r, group, VIC_UVFITS_U) && !parameter(r, group, VIC_UVFITS_V)) {
        b.antennas[1] = 1;
    }
    for (int i = 0; i < 2 && has(r, VIC_UVFITS_ANTENNA1) && has(r, VIC_UVFITS_ANTENNA2); i++)
        b.antennas[i] = whole_parameter(r, group, VIC_UVFITS_ANTENNA1 + i);
    if (has(r, VIC_UVFITS_SUBARRAY))
        b.subarray = whole_parameter(r, group, VIC_UVFITS_SUBARRAY);
    return b;
}

static double time_of(const reader *r, size_t group) {
    return has(r, VIC_UVFITS_DATE) ? VIC_DAY * parameter_from(r, group, VIC_UVFITS_DATE, ERFA_DJM0)
                                   : 0;
}

static void decode_row(const reader *r, size_t group, vic_chunk_row *row) {
    for (int i = 0; i < 3; i++)
        row->uvw[i] = VIC_LIGHT_SPEED * parameter(r, group, VIC_UVFITS_U + i);
    row->time = time_of(r, group);
    row->field = r->block.field;
    vic_uvfits_find_stations(&r->subarrays, baseline_of(r, group), row);
}

static size_t samples_in_if(const reader *r) {
    return r->layout.channel.length * r->layout.stokes.length;
}

static void flag_block(const reader *r) {
    size_t windows = r->layout.window.length;
    for (size_t group = 0; group < r->block.count; group++) {
        vic_uvfits_group named = {whole_parameter(r, group, VIC_UVFITS_SOURCE),
                                  whole_parameter(r, group, VIC_UVFITS_FREQSEL),
                                  baseline_of(r, group),
                                  time_of(r, group) / VIC_DAY - r->layout.first_day};
        vic_uvfits_flag_group(r->flags, &named, r->source.observation.bands, windows,
                              r->is_flagged + group * windows * samples_in_if(r));
    }
}

static void apply_flags(const reader *r, size_t window, float *weights) {
    size_t count = samples_in_if(r);
    for (size_t group = 0; group < r->block.count; group++, weights += count) {
        const bool *is_flagged = r->is_flagged + (group * r->layout.window.length + window) * count;
        for (size_t k = 0; k < count; k++)
            weights[k] = is_flagged[k] ? 0 : weights[k];
    }
}

/* `plain` says that the elements are floats with no scaling, as nearly all are; being a constant at
   each call, it compiles to a loop of its own. */
static inline __attribute__((always_inline)) void decode_values(const reader *r, size_t window,
                                                                bool plain, vic_chunk *chunk) {
    const vic_uvfits_layout layout = r->layout;
    size_t parts = plain ? 3 : VIC_MIN(layout.complex.length, 3), k = 0;
    for (size_t group = 0; group < r->block.count; group++) {
        const unsigned char *elements = r->bytes + group * r->group_bytes;
        size_t start = layout.parameter_count + window * layout.window.stride;
        for (size_t channel = 0; channel < layout.channel.length; channel++)
            for (size_t hand = 0; hand < layout.stokes.length; hand++, k++) {
                size_t at = start + channel * layout.channel.stride + hand * layout.stokes.stride;
                float part[3] = {0, 0, 1};
#pragma GCC unroll 3
                for (size_t i = 0; i < parts; i++) {
                    double raw = decode(elements, at + i * layout.complex.stride,
                                        plain ? FLOAT_IMG : layout.bitpix);
                    part[i] = plain                 ? raw
                              : raw == layout.blank ? NAN
                                                    : layout.zero + layout.scale * raw;
                }
                chunk->value[k] = (vic_complex){part[0], part[1]};
                chunk->weight[k] = part[2];
            }
    }
}

static void decode_chunk(const reader *r, size_t window, vic_chunk *chunk) {
    const vic_uvfits_layout *layout = &r->layout;
    chunk->band = r->block.band + window;
    chunk->row_count = r->block.count;
    chunk->scan = r->block.scan;
    for (size_t group = 0; group < r->block.count; group++)
        decode_row(r, group, &chunk->rows[group]);
    if (layout->bitpix == FLOAT_IMG && layout->scale == 1 && layout->zero == 0 &&
        layout->complex.length >= 3)
        decode_values(r, window, true, chunk);
    else
        decode_values(r, window, false, chunk);
    if (r->flags)
        apply_flags(r, window, chunk->weight);
}

static vic_status read_chunk(vic_source *source, vic_chunk *chunk, vic_error *error) {
    reader *r = (reader *)source;
    for (chunk->row_count = 0;;) {
        while (r->block.count && r->next_window < r->layout.window.length) {
            size_t window = r->next_window++;
            if (vic_runs_want_band(&r->runs, r->block.band + window)) {
                decode_chunk(r, window, chunk);
                return VIC_OK;
            }
        }
        vic_run run;
        if (!vic_runs_peek(&r->runs, &run))
            return VIC_OK;
        size_t room = vic_chunk_room(chunk, &source->observation.bands[run.band]);
        run.count = VIC_MIN(run.count, VIC_MIN(room, r->block_capacity));
        VIC_TRY(read_groups(r, run.first, run.count, error));
        vic_runs_take(&r->runs, run.count);
        r->block = run;
        r->next_window = 0;
        if (r->flags)
            flag_block(r);
    }
}

static void restart(vic_source *source, vic_row_filter filter, size_t *band_rows) {
    reader *r = (reader *)source;
    r->block.count = 0;
    vic_runs_restart(&r->runs, filter, source->observation.band_count, band_rows);
}

typedef struct {
    reader *r;
    double latest;
    int field;
} scan_finder;

/* As CASA's importuvfits numbers them. */
static vic_status scan_of(void *context, size_t row, int field, vic_scan *scan, vic_error *error) {
    scan_finder *finder = context;
    reader *r = finder->r;
    size_t group = row % r->block_capacity;
    if (group == 0)
        VIC_TRY(
            read_groups(r, row, VIC_MIN(r->block_capacity, r->layout.group_count - row), error));
    double time = time_of(r, group);
    scan->number += row == 0 || field != finder->field || time - finder->latest > SCAN_GAP;
    scan->state = -1;
    finder->latest = time;
    finder->field = field;
    return VIC_OK;
}

static vic_status list_scans(vic_source *source, vic_error *error) {
    reader *r = (reader *)source;
    r->block.count = 0;
    return vic_runs_list_scans(&r->runs, scan_of, &(scan_finder){.r = r}, &source->observation,
                               error);
}

static void free_reader(vic_source *source) {
    reader *r = (reader *)source;
    fitsfile_free(r->file);
    vic_runs_release(&r->runs);
    vic_observation_release(&source->observation);
    free(r->layout.setup_ids);
    free(r->layout.first_bands);
    free(r->subarrays.stations);
    vic_uvfits_flags_free(r->flags);
    free(r->is_flagged);
    free(r->bytes);
    free((char *)source->name);
    free(r);
}

/* Sets `*field`, which holds the previous group's, to the index of the source numbered `id`. */
static bool find_field(const reader *r, int id, int *field) {
    const vic_observation *observation = &r->source.observation;
    for (size_t tried = 0; tried < observation->field_count; tried++) {
        if (observation->fields[*field].id == id)
            return true;
        *field = (*field + 1) % (int)observation->field_count;
    }
    return false;
}

static bool find_setup(const reader *r, int id, int *setup) {
    for (*setup = 0; (size_t)*setup < r->layout.setup_count; ++*setup)
        if (r->layout.setup_ids[*setup] == id)
            return true;
    return false;
}

static int first_band(const reader *r, int field, int setup) {
    const int *own = r->layout.first_bands;
    return (own ? own[field] : 0) + setup * (int)r->layout.window.length;
}

/* Finds each group's field and set-up. A parameter with one possible value is not looked at, unless
   its table is missing, when it had better have just one. */
static vic_status index_groups(reader *r, vic_error *error) {
    vic_uvfits_layout *layout = &r->layout;
    vic_observation *observation = &r->source.observation;
    VIC_TRY(read_groups(r, 0, 1, error));
    double integration = parameter(r, 0, VIC_UVFITS_INTTIM);
    observation->integration = integration > 0 && isfinite(integration) ? integration : 0;
    if (isnan(layout->first_day))
        layout->first_day = floor(time_of(r, 0) / VIC_DAY);
    bool by_source = observation->field_count > 1, by_setup = layout->setup_count > 1;
    if (has(r, VIC_UVFITS_SOURCE) && !layout->first_bands) {
        if (strcmp(observation->fields->name, "MULTI") == 0)
            return VIC_FAIL(error, VIC_BAD_INPUT,
                            "%s is truncated or incomplete: it has no SU table for its sources",
                            r->source.name);
        observation->fields->id = whole_parameter(r, 0, VIC_UVFITS_SOURCE);
        by_source = true;
    }
    if (!by_source && !by_setup)
        return vic_runs_add(&r->runs, layout->group_count, 0, first_band(r, 0, 0), error);

    int field = 0, setup = 0;
    for (size_t i = 0; i < layout->group_count; i++) {
        size_t group = i % r->block_capacity;
        if (group == 0)
            VIC_TRY(read_groups(r, i, VIC_MIN(r->block_capacity, layout->group_count - i), error));
        int source_id = whole_parameter(r, group, VIC_UVFITS_SOURCE);
        int setup_id = whole_parameter(r, group, VIC_UVFITS_FREQSEL);
        if (by_source && !find_field(r, source_id, &field))
            return VIC_FAIL(error, VIC_BAD_INPUT,
                            "%s is truncated or damaged: no SU table describes source %d",
                            r->source.name, source_id);
        if (by_setup && !find_setup(r, setup_id, &setup))
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its FQ table lacks set-up %d",
                            r->source.name, setup_id);
        VIC_TRY(vic_runs_add(&r->runs, 1, field, first_band(r, field, setup), error));
    }
    return VIC_OK;
}

static vic_status read_tables(reader *r, vic_error *error) {
    vic_observation *observation = &r->source.observation;
    VIC_TRY(vic_uvfits_describe(r->file, r->source.name, &r->layout, observation, error));
    VIC_TRY(vic_uvfits_read_stations(r->file, observation, &r->subarrays, error));
    VIC_TRY(vic_uvfits_read_flags(r->file, r->source.name, &r->flags, error));
    int status = 0;
    fits_clear_errmsg();
    return vic_fits_read_status(fits_movabs_hdu(r->file, 1, NULL, &status), r->source.name, error);
}

vic_status vic_uvfits_open(const char *path, vic_source **result, vic_error *error) {
    reader *r = VIC_NEW_ZEROED(reader, 1);
    if (!r)
        return VIC_OUT_OF_MEMORY(error);
    r->source = (vic_source){.name = strdup(path),
                             .read = read_chunk,
                             .free = free_reader,
                             .restart = restart,
                             .list_scans = list_scans};
    VIC_AUTO_PTR(vic_source) source = &r->source;
    if (!source->name)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_fits_open(path, &r->file, error));
    VIC_TRY(vic_uvfits_read_layout(r->file, path, &r->layout, error));
    VIC_TRY(read_tables(r, error));

    r->group_bytes = r->layout.group_size * (abs(r->layout.bitpix) / 8);
    r->block_capacity = VIC_CEIL_DIV(BLOCK_BYTES, r->group_bytes);
    r->bytes = vic_alloc(r->block_capacity, r->group_bytes);
    r->is_flagged = VIC_NEW(bool, r->flags ? r->block_capacity * r->layout.group_size : 0);
    if (!r->bytes || !r->is_flagged)
        return VIC_OUT_OF_MEMORY(error);
    r->runs.span = r->layout.window.length;
    source->observation.row_count = r->layout.group_count * r->runs.span;
    VIC_TRY(index_groups(r, error));
    *result = vic_steal(&source);
    return VIC_OK;
}
