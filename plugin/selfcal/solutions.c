#include "plugin/selfcal/solutions.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selfcal/gains.h"

void vic_solutions_free(vic_solutions *solutions) {
    if (!solutions)
        return;
    vic_calibration_free(solutions->calibration);
    free(solutions->items);
    free(solutions);
}

/* A flag for each element of the table of gains. NULL if out of memory. */
static bool *find_measured(const vic_calibration *calibration) {
    const vic_timeline *timeline = calibration->timeline;
    bool *is_measured = VIC_NEW_ZEROED(bool, vic_gain_count(timeline));
    for (size_t cell = 0; is_measured && cell < timeline->count * timeline->band_count; cell++)
        for (uint32_t i = timeline->first[cell]; i < timeline->first[cell + 1]; i++) {
            const vic_row *row = &calibration->calibrated->rows[timeline->rows[i]];
            bool *own = is_measured + cell * timeline->station_count;
            own[timeline->station[row->antenna1]] = own[timeline->station[row->antenna2]] = true;
        }
    return is_measured;
}

static void list_station(vic_solutions *list, const bool *is_measured, size_t band, int station) {
    const vic_timeline *timeline = list->calibration->timeline;
    vic_solution *last = NULL;
    for (size_t i = 0; i < timeline->count; i++) {
        size_t at = (i * timeline->band_count + band) * timeline->station_count + station;
        if (!is_measured[at])
            continue;
        vic_complex gain = list->calibration->gains[at];
        if (!last || gain.re != last->gain.re || gain.im != last->gain.im) {
            last = &list->items[list->count++];
            *last = (vic_solution){station, band, timeline->time[i], .gain = gain};
        }
        last->end = timeline->time[i];
    }
}

vic_status vic_list_solutions(vic_calibration *calibration, vic_solutions **solutions,
                              vic_error *error) {
    VIC_AUTO_PTR(vic_solutions) list = VIC_NEW(vic_solutions, 1);
    if (!list) {
        vic_calibration_free(calibration);
        return VIC_OUT_OF_MEMORY(error);
    }
    const vic_timeline *timeline = calibration->timeline;
    *list = (vic_solutions){calibration, 0, VIC_NEW(vic_solution, vic_gain_count(timeline))};
    VIC_AUTO bool *is_measured = find_measured(calibration);
    if (!list->items || !is_measured)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t band = 0; band < timeline->band_count; band++)
        for (int station = 0; station < timeline->station_count; station++)
            list_station(list, is_measured, band, station);
    *solutions = vic_steal(&list);
    return VIC_OK;
}

const char *vic_station_name(const vic_solutions *solutions, int station) {
    const vic_calibration *calibration = solutions->calibration;
    return calibration->calibrated->stations[calibration->timeline->antenna[station]].name;
}

double vic_band_centre(const vic_solutions *solutions, size_t band) {
    const vic_channels *channels = &solutions->calibration->calibrated->bands[band];
    return VIC_LIGHT_SPEED * (channels->per_metre[0] + channels->per_metre[channels->count - 1]) /
           2;
}

/* In quotes. A spreadsheet would take a name such as "=A1" for a formula, but not after a blank. */
static void put_name(FILE *file, const char *name) {
    fputs(*name && strchr("=+-@", *name) ? "\" " : "\"", file);
    for (; *name; name++) {
        if (*name == '"')
            fputc('"', file);
        fputc(*name, file);
    }
    fputc('"', file);
}

static void put_solutions(FILE *file, const vic_solutions *solutions) {
    fputs("station,frequency_hz,start_mjd,end_mjd,amplitude,phase_deg\n", file);
    for (const vic_solution *s = solutions->items; s < solutions->items + solutions->count; s++) {
        put_name(file, vic_station_name(solutions, s->station));
        fprintf(file, ",%.0f,%.7f,%.7f,%.6f,%.4f\n", vic_band_centre(solutions, s->band),
                s->start / VIC_DAY, s->end / VIC_DAY, hypotf(s->gain.re, s->gain.im),
                atan2f(s->gain.im, s->gain.re) / VIC_DEGREE);
    }
}

vic_status vic_write_gains_table(const void *context, const char *path, vic_error *error) {
    FILE *file = fopen(path, "w");
    if (file) {
        locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL), users = uselocale(plain);
        put_solutions(file, context);
        freelocale(uselocale(users));
    }
    if (!file || ferror(file) | fclose(file))
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    return VIC_OK;
}
