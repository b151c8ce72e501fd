/* An input has a line NAME=TEXT for each part of a request, which is put to a small made source. */
#include <stdlib.h>
#include <string.h>

#include "plugin/parameters/notations.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/visibility/made_source.h"

static vic_status scan_of(void *context, size_t row, int field, vic_scan *scan, vic_error *error) {
    (void)context, (void)error;
    *scan = (vic_scan){1 + (int)row / 25, field / 2, field, "CALIBRATE_PHASE#ON_SOURCE,OBSERVE"};
    return VIC_OK;
}

static vic_status list_scans(vic_source *source, vic_error *error) {
    return vic_runs_list_scans(&((made_source *)source)->runs, scan_of, NULL, &source->observation,
                               error);
}

static void set_switches(const char *letters, vic_request *request) {
    vic_spectral_request *spectral = &request->spectral;
    request->is_mosaic = strchr(letters, 'm');
    request->follows_tclean = strchr(letters, 't');
    spectral->mode = strchr(letters, 'c')   ? VIC_SPECMODE_CUBE
                     : strchr(letters, 'd') ? VIC_SPECMODE_CUBEDATA
                                            : VIC_SPECMODE_MFS;
    spectral->interpolation = strchr(letters, 'n') ? VIC_INTERPOLATE_NEAREST : 0;
    spectral->velocity_kind = strchr(letters, 'o')   ? VIC_VELOCITY_OPTICAL
                              : strchr(letters, 'r') ? VIC_VELOCITY_RELATIVISTIC
                                                     : VIC_VELOCITY_RADIO;
}

static void set_part(const char *name, const char *text, vic_request *request) {
    vic_selection *s = &request->selection;
    const struct {
        const char *name, **text;
    } parts[] = {{"field", &s->field},
                 {"spw", &s->spw},
                 {"uvrange", &s->uvrange},
                 {"antenna", &s->antenna},
                 {"timerange", &s->timerange},
                 {"scan", &s->scan},
                 {"intent", &s->intent},
                 {"observation", &s->observation},
                 {"stokes", &request->stokes},
                 {"start", &request->spectral.start},
                 {"width", &request->spectral.width},
                 {"outframe", &request->spectral.outframe}};
    for (size_t i = 0; i < VIC_COUNT(parts); i++)
        if (strcmp(name, parts[i].name) == 0)
            *parts[i].text = text;
    if (strcmp(name, "phasecenter") == 0 && !vic_read_direction(text, &request->centre))
        request->centre_field = text;
    if (strcmp(name, "nchan") == 0)
        request->spectral.count = strtoul(text, NULL, 10) % 1000;
    if (strcmp(name, "switches") == 0)
        set_switches(text, request);
}

bool fuzz_selection(char *text, size_t size) {
    (void)size;
    vic_request request = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *name = strsep(&line, "=");
        if (line)
            set_part(name, line, &request);
    }
    VIC_AUTO_PTR(made_source) made = make_source(MADE_FIELDS, 2);
    made->source.list_scans = list_scans;
    made->bands->rest_frequency = 1.05e9;
    strcpy(made->stations[1].name, "ea01");
    strcpy(made->stations[2].name, "4");
    strcpy(made->stations[3].pad, "N08");
    bool is_read = read_planes(&made->source, &request);
    free(made->source.observation.scans);
    return is_read;
}
