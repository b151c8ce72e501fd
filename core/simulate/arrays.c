#include "simulate/arrays.h"

#include <erfa.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "simulate/simulate.h"

/* The text of share/arrays/FILE.txt, as a string. */
#define EMBED(symbol, file)                                                              \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"share/arrays/" file ".txt\"\n" \
            ".byte 0\n.popsection");                                                     \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(vic_table_eht2017, "eht2017");
EMBED(vic_table_eht_paper, "eht-paper");
EMBED(vic_table_vlba, "vlba");
EMBED(vic_table_vla_a, "vla-a");
EMBED(vic_table_vla_b, "vla-b");
EMBED(vic_table_vla_c, "vla-c");
EMBED(vic_table_vla_d, "vla-d");
EMBED(vic_table_alma, "alma");
EMBED(vic_table_meerkat, "meerkat");

#define HOUR 3600.0
#define M87 .ra = 187.7059308 * VIC_DEGREE, .dec = 12.3911233 * VIC_DEGREE
#define CIRCULAR .hands = {VIC_RR, VIC_LL}
#define LINEAR .hands = {VIC_XX, VIC_YY}
#define ELEVATIONS(low, high) .min_elevation = (low)*VIC_DEGREE, .max_elevation = (high)*VIC_DEGREE

/* 2023-05-23: UT1 was within 0.05 s of UTC, so programs that know both agree with our uvw. */
#define QUIET_DAY 60087

/* The paper's first sample has the sidereal time of MJD 48277.0, and its uvw ignore precession. On
   2000-01-01 there is none, and the sky has turned as far 4760.5 s into the day. */
#define PAPER_START (51544 * VIC_DAY + 4760.5 - 300)

/* clang-format off */
static const vic_array_defaults eht = {
    "EHT", CIRCULAR, M87, .frequency = 230e9, .bandwidth = 2e9, .channels = 1,
    .day = 57854, .duration = 16 * HOUR, .integration = 60, ELEVATIONS(10, 85), .sefd = 5000,
    .sky = "crescent", .flux = 0.6, .fringes = 6.5};
static const vic_array_defaults eht_paper = {
    "EHT", CIRCULAR, M87, .frequency = 230e9, .bandwidth = 4e9, .channels = 1,
    .start = PAPER_START, .duration = 24 * HOUR, .integration = 600, ELEVATIONS(10, 85),
    .sky = "crescent", .flux = 0.6, .fringes = 6.5};
static const vic_array_defaults vlba = {
    "VLBA", CIRCULAR, M87, .frequency = 15.3e9, .bandwidth = 256e6, .channels = 4,
    .day = QUIET_DAY, .duration = 10 * HOUR, .integration = 60, ELEVATIONS(10, 90), .sefd = 550,
    .sky = "jet", .flux = 1, .fringes = 32};
static const vic_array_defaults vla = {
    "VLA", CIRCULAR, .ra = M_PI, .dec = 30 * VIC_DEGREE, .frequency = 1.5e9, .bandwidth = 128e6,
    .channels = 8, .day = QUIET_DAY, .duration = 4 * HOUR, .integration = 120, ELEVATIONS(8, 90),
    .sefd = 420, .sky = "galaxy", .flux = 1, .fringes = 64};
static const vic_array_defaults alma = {
    "ALMA", LINEAR, .ra = M_PI, .dec = -35 * VIC_DEGREE, .frequency = 230e9, .bandwidth = 7.5e9,
    .channels = 4, .day = QUIET_DAY, .duration = HOUR, .integration = 60, ELEVATIONS(20, 88),
    .sefd = 3500, .sky = "disc", .flux = 0.2, .fringes = 40};
static const vic_array_defaults meerkat = {
    "MeerKAT", LINEAR, .ra = M_PI, .dec = -45 * VIC_DEGREE, .frequency = 1.284e9,
    .bandwidth = 214e6, .channels = 4, .day = QUIET_DAY, .duration = 4 * HOUR, .integration = 240,
    ELEVATIONS(15, 88), .sefd = 425, .sky = "galaxy", .flux = 1, .fringes = 64};
/* clang-format on */

static const struct {
    const char *name, *table;
    const vic_array_defaults *defaults;
} arrays[] = {
    {"eht2017", vic_table_eht2017, &eht},
    {"eht", vic_table_eht2017, &eht},
    {"eht-paper", vic_table_eht_paper, &eht_paper},
    {"vlba", vic_table_vlba, &vlba},
    {"vla", vic_table_vla_b, &vla},
    {"vla-a", vic_table_vla_a, &vla},
    {"vla-b", vic_table_vla_b, &vla},
    {"vla-c", vic_table_vla_c, &vla},
    {"vla-d", vic_table_vla_d, &vla},
    {"alma", vic_table_alma, &alma},
    {"meerkat", vic_table_meerkat, &meerkat},
};

static bool spans_a_continent(vic_station_table *table) {
    for (size_t i = 1; i < table->count; i++) {
        double baseline[3];
        eraPmp(table->stations[i].position, table->stations[0].position, baseline);
        if (eraPm(baseline) > 2000e3)
            return true;
    }
    return false;
}

static vic_array_defaults defaults_for(vic_station_table *table) {
    for (size_t i = 0; i < VIC_COUNT(arrays); i++)
        if (strcasecmp(table->observatory, arrays[i].defaults->observatory) == 0)
            return *arrays[i].defaults;
    if (spans_a_continent(table))
        return eht;
    vic_array_defaults defaults = vla;
    defaults.dec = NAN;
    /* Few stations can map only a small field. */
    defaults.fringes = VIC_CLAMP(2.5 * table->count, eht.fringes, vla.fringes);
    return defaults;
}

vic_status vic_open_array(const char *name, vic_station_table **table, vic_array_defaults *defaults,
                          vic_error *error) {
    for (size_t i = 0; i < VIC_COUNT(arrays); i++)
        if (strcasecmp(name, arrays[i].name) == 0) {
            *defaults = *arrays[i].defaults;
            return vic_parse_station_table(arrays[i].table, name, table, error);
        }
    if (access(name, F_OK) != 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the array '%s' is neither a file nor one of " VIC_ARRAY_NAMES, name);
    VIC_TRY(vic_read_station_table(name, table, error));
    *defaults = defaults_for(*table);
    if (!*(*table)->observatory)
        strcpy((*table)->observatory, "SIMULATED");
    return VIC_OK;
}
