#include "fits_io/uvfits_flags.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits_cells.h"

/* Numbers count from 1, and 0 stands for all, or for the last. */
typedef struct {
    double days[2];
    int source, subarray, setup, antennas[2], ifs[2], channels[2];
    int hands; /* from the highest of 8 bits: RR LL RL LR, or XX YY XY YX, or I Q U V */
} flag;

struct vic_uvfits_flags {
    size_t count, begun, active_count;
    double day;     /* by which `begun` flags have begun, and the active ones not ended */
    size_t *active; /* indices */
    flag all[];     /* by their start */
};

typedef enum {
    SOURCE,
    SUBARRAY,
    SETUP,
    ANTENNAS,
    TIMES,
    IFS,
    CHANNELS,
    HANDS,
    COLUMN_COUNT,
} column;

static int whole(fitsfile *file, int number, size_t row, size_t element, int otherwise) {
    double value = vic_aips_cell(file, number, row, element, otherwise);
    return value > 0 ? (int)fmin(value, INT_MAX) : 0;
}

static flag read_flag(fitsfile *file, const int columns[COLUMN_COUNT], size_t row) {
    flag f = {.source = whole(file, columns[SOURCE], row, 0, 0),
              .subarray = whole(file, columns[SUBARRAY], row, 0, 0),
              .setup = whole(file, columns[SETUP], row, 0, 0),
              .hands = whole(file, columns[HANDS], row, 0, UCHAR_MAX)};
    for (int end = 0; end < 2; end++) {
        f.antennas[end] = whole(file, columns[ANTENNAS], row, end, 0);
        f.ifs[end] = whole(file, columns[IFS], row, end, 0);
        f.channels[end] = whole(file, columns[CHANNELS], row, end, 0);
        f.days[end] = vic_aips_cell(file, columns[TIMES], row, end, 0);
    }
    /* AIPS compares times as floats. */
    bool is_always = f.days[0] == 0 && f.days[1] == 0;
    f.days[0] = is_always ? -INFINITY : fmin(f.days[0] - FLT_EPSILON * fabs(f.days[0]), INFINITY);
    f.days[1] = is_always ? INFINITY : f.days[1] + FLT_EPSILON * fabs(f.days[1]);
    return f;
}

static bool enter_highest_version(fitsfile *file) {
    double highest = -INFINITY;
    int hdu = 0, status = 0;
    for (bool found = vic_aips_first_table(file, "AIPS FG"); found;
         found = vic_aips_next_table(file, "AIPS FG")) {
        double version = vic_uvfits_number(file, "EXTVER", 1);
        if (version >= highest)
            fits_get_hdu_num(file, &hdu);
        highest = fmax(highest, version);
    }
    return hdu && !fits_movabs_hdu(file, hdu, NULL, &status);
}

static int by_start(const void *a, const void *b) {
    double first = *((const flag *)a)->days, second = *((const flag *)b)->days;
    return (first > second) - (first < second);
}

vic_status vic_uvfits_read_flags(fitsfile *file, const char *path, vic_uvfits_flags **result,
                                 vic_error *error) {
    static const char *const names[COLUMN_COUNT] = {"SOURCE",     "SUBARRAY", "FREQ ID", "ANTS",
                                                    "TIME*RANG*", "IFS",      "CHANS",   "PFLAGS"};
    if (!enter_highest_version(file))
        return VIC_OK;
    VIC_TRY(vic_fits_check_length(file, path, error));
    size_t count = vic_aips_rows(file);
    if (!count)
        return VIC_OK;
    int columns[COLUMN_COUNT];
    for (column c = 0; c < COLUMN_COUNT; c++)
        columns[c] = vic_aips_column(file, names[c]);
    VIC_AUTO_PTR(vic_uvfits_flags)
    flags = vic_alloc_zeroed(1, sizeof *flags + count * sizeof(flag));
    if (!flags || !(flags->active = VIC_NEW(size_t, count)))
        return VIC_OUT_OF_MEMORY(error);
    for (; flags->count < count; flags->count++)
        flags->all[flags->count] = read_flag(file, columns, flags->count);
    qsort(flags->all, count, sizeof(flag), by_start);
    flags->day = -INFINITY;
    *result = vic_steal(&flags);
    return VIC_OK;
}

void vic_uvfits_flags_free(vic_uvfits_flags *flags) {
    if (flags)
        free(flags->active);
    free(flags);
}

static void move_to(vic_uvfits_flags *flags, double day) {
    if (!(day >= flags->day))
        flags->begun = flags->active_count = 0;
    flags->day = day;
    while (flags->begun < flags->count && flags->all[flags->begun].days[0] <= day)
        flags->active[flags->active_count++] = flags->begun++;
    size_t kept = 0;
    for (size_t i = 0; i < flags->active_count; i++)
        if (flags->all[flags->active[i]].days[1] >= day)
            flags->active[kept++] = flags->active[i];
    flags->active_count = kept;
}

static bool covers(int wanted, int own) {
    return !wanted || wanted == own;
}

static bool names_group(const flag *f, const vic_uvfits_group *group) {
    const int *own = group->baseline.antennas, *wanted = f->antennas;
    bool names_baseline = !wanted[0] || (wanted[0] == own[0] && covers(wanted[1], own[1])) ||
                          (wanted[0] == own[1] && covers(wanted[1], own[0]));
    return names_baseline && covers(f->subarray, group->baseline.subarray) &&
           (!group->source || covers(f->source, group->source)) &&
           (!group->setup || covers(f->setup, group->setup));
}

static size_t end_of(const int range[2], size_t count) {
    return range[1] ? VIC_MIN((size_t)range[1], count) : count;
}

static void mark(const flag *f, const vic_band *band, size_t if_count, bool *is_flagged) {
    size_t hands = band->correlation_count, channels = band->channel_count;
    for (size_t hand = 0; hand < hands; hand++) {
        if (!(f->hands & 0x80 >> band->correlations[hand] % 4))
            continue;
        for (size_t i = VIC_MAX(f->ifs[0], 1) - 1; i < end_of(f->ifs, if_count); i++)
            for (size_t c = VIC_MAX(f->channels[0], 1) - 1; c < end_of(f->channels, channels); c++)
                is_flagged[(i * channels + c) * hands + hand] = true;
    }
}

void vic_uvfits_flag_group(vic_uvfits_flags *flags, const vic_uvfits_group *group,
                           const vic_band *band, size_t if_count, bool *is_flagged) {
    if (group->day != flags->day)
        move_to(flags, group->day);
    memset(is_flagged, false, if_count * band->channel_count * band->correlation_count);
    for (size_t i = 0; i < flags->active_count; i++)
        if (names_group(&flags->all[flags->active[i]], group))
            mark(&flags->all[flags->active[i]], band, if_count, is_flagged);
}
