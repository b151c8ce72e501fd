#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "simulate/station_table.h"

static vic_status parse(const char *text, vic_error *error) {
    VIC_AUTO vic_station_table *table = NULL;
    return vic_parse_station_table(text, "t", &table, error);
}

static void every_spelling_gives_the_same_stations(void **state) {
    (void)state;
    const struct {
        const char *text, *name;
        double sefd, diameter;
    } tables[] = {
        {"A 2225061 -5440057 -2481681\nPV 5088967.9 -301681.6 3825015.8", "PV", 0, 0},
        {"A 2225061 -5440057 -2481681\rPico Veleta\t5088967.9  -301681.6 3825015.8 # IRAM\r",
         "Pico Veleta", 0, 0},
        {"\ufeffMy array, 2017\r\n\r\nStation,X (m),Y (m),Z (m),SEFD (Jy),Notes\r\n,,,,,\r\n"
         "A,2225061,-5440057,-2481681,70,\r\n\"Veleta, "
         "Pico\",5088967.9,\u2212301681.6,3825015.8,1400,ok",
         "Veleta, Pico", 1400, 0},
        {"sefd;z;y;x;name\n70;-2481681;-5440057;2225061;A\n1400,0;3825015,8;-301681,6;5088967,9;"
         "PV;",
         "PV", 1400, 0},
        {"name\tx\ty\tz\tdish diameter\nA\t2225061\t-5440057\t-2481681\t12\n"
         "P V\t5,0889679e6\t-301681,6\t3825015,8\t30\n",
         "P V", 0, 30},
        {"id x [m] y [m] z [m]\n-- -- -- --\n1 2225061 -5440057 -2481681\n"
         "2 5088967.9 -301681.6 +3825015.8",
         "2", 0, 0},
        /* ehtim's form, and CASA's. */
        {"#NAME X Y Z SEFDR SEFDL FR_PAR_ANGLE FR_ELEV_ANGLE FR_OFFSET[d] DR_RE DR_IM DL_RE DL_IM\n"
         "A 2225061 -5440057 -2481681 70 70 1 0 0 0 0 0 0\n"
         "PV 5088967.9 -301681.6 3825015.8 1300 1500 1 -1 0 0 0 0 0\n",
         "PV", 1400, 0},
        {"# observatory=X\n# coordsys=XYZ\n# x y z are in metres\n"
         "2225061\t-5440057\t-2481681\t12.  A\n5088967.9\t-301681.6\t3825015.8\t30.  PV\n",
         "PV", 0, 30},
        {"# x y z diam\n2225061 -5440057 -2481681 12\n5088967.9 -301681.6 3825015.8 30\n", "S002",
         0, 30},
    };
    for (size_t i = 0; i < VIC_COUNT(tables); i++) {
        VIC_AUTO vic_station_table *table = NULL;
        assert_ok(vic_parse_station_table(tables[i].text, tables[i].text, &table, &error));
        assert_int_equal(table->count, 2);
        assert_string_equal(table->stations[1].name, tables[i].name);
        assert_near(table->stations[1].position[0], 5088967.9, 1e-6);
        assert_near(table->stations[1].position[1], -301681.6, 1e-6);
        assert_near(table->stations[1].position[2], 3825015.8, 1e-6);
        assert_near(table->stations[1].diameter, tables[i].diameter, 0);
        assert_near(table->sefd[1], tables[i].sefd, 0);
    }
}

static void latitudes_lie_on_the_ellipsoid(void **state) {
    (void)state;
    VIC_AUTO vic_station_table *table = NULL;
    assert_ok(
        vic_parse_station_table("name lat lon height\nA 0 90 100\nB 90 0 0", "t", &table, &error));
    assert_near(table->stations[0].position[1], 6378237, 0.01);
    assert_near(table->stations[1].position[2], 6356752.31, 0.01);
}

static void local_offsets_run_east_north_and_up(void **state) {
    (void)state;
    VIC_AUTO vic_station_table *table = NULL;
    const char *text = "# observatory=VLA\n# coordsys=LOC (local tangent plane)\n"
                       "0 0 0 25\n100 0 0 25\n0 100 0 25\n0 0 100 25\n";
    assert_ok(vic_parse_station_table(text, "t", &table, &error));
    double longitude = -107.6184 * VIC_DEGREE, latitude = 34.0788 * VIC_DEGREE;
    const vic_station *s = table->stations;
    assert_near(s[1].position[0] - s[0].position[0], -100 * sin(longitude), 0.01);
    assert_near(s[2].position[2] - s[0].position[2], 100 * cos(latitude), 0.01);
    assert_near(s[3].position[2] - s[0].position[2], 100 * sin(latitude), 0.01);
}

static void assert_placed_as(const char *text, const double expected[3], double tolerance) {
    VIC_AUTO vic_station_table *table = NULL;
    assert_ok(vic_parse_station_table(text, "t", &table, &error));
    for (int i = 0; i < 3; i++)
        assert_near(table->stations->position[i], expected[i], tolerance);
}

/* The places are those of CASA 6.7's simutil. */
static void other_surveys_agree_with_casa(void **state) {
    (void)state;
    assert_placed_as("# coordsys=UTM\n# datum=SAM56\n# zone=19\n# hemisphere=S\n"
                     "627000 7453000 5000 12\n627100 7453000 5000 12\n",
                     (double[]){2224329.505, -5440394.788, -2481762.516}, 0.02);
    assert_placed_as("# coordsys=UTM\n# datum=NAD27\n# zone=11\n# hemisphere=N\n"
                     "397000 4126000 2200 10\n397100 4126000 2200 10\n",
                     (double[]){-2399149.662, -4481394.403, 3843190.990}, 0.02);
    assert_placed_as("# coordsys=LOC\n# COFA=21.5,-30.7\n100 200 3 12\n0 0 0 12\n",
                     (double[]){5107166.184, 2011873.739, -3237168.920}, 0.02);
}

#define SITE "5088967.9 -301681.6 3825015.8"

static void doubtful_tables_are_refused_by_line(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"", "no stations"},
        {"A " SITE, "only one"},
        {"A " SITE "\r\nB " SITE " 30", "line 2: '30' could be an SEFD or a diameter"},
        {"A " SITE "\nA " SITE, "line 2: the station 'A' is listed twice"},
        {"A 5O88967.9 -301681.6 3825015.8\nB " SITE "\nC " SITE, "line 1: the x '5O88967.9'"},
        {"A " SITE "\nB 5088967.9 -301681.6", "line 2: the z is missing"},
        {"A 5088.9 -301.6 3825.0", "not on its surface"},
        {"name x y z sefd\nA " SITE " 1,400", "line 2: the sefd '1,400'"},
        {"name x y z sefd\nA " SITE " -1", "out of range"},
        {"name x y z sefd\nA " SITE " nan", "the sefd 'nan'"},
        {"name,x,y,z,sefd\nA,5088967.9,-301681.6,3825015.8,1,400", "6 values under 5 titles"},
        {"name x y z sefd\nA " SITE " 1 400", "6 values under 5 titles"},
        {"name x y z sefd(kJy)\nA " SITE " 1", "line 1: cannot read the column 'sefd(kJy)'"},
        {"# coordsys=UTM\n1 2 3", "coordsys=UTM"},
        {"# coordsys=LOC\n1 2 3", "observatory="},
        {"name lat lon\nA 91 0", "latitude"},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(parse(cases[i][0], &error), VIC_BAD_INPUT, cases[i][1]);
    vic_station_table *table = NULL;
    assert_refused(vic_read_station_table(source_path("share"), &table, &error), VIC_BAD_INPUT,
                   "directory");
}

static void damaged_text_gives_stations_on_earth_or_one_line(void **state) {
    (void)state;
    const char sound[] =
        "# x y z diam\n\"name\", x (m), y, z\nA a, 5088967.9, -301681.6, 3825015.8\n"
        "B\t5088967,9\t-301681,6\t3825015,8\nC " SITE " # c\n";
    const char marks[] = " \t,;|\"#\n\r-.(x0\xc2";
    assert_ok(parse(sound, &error));
    for (uint32_t trial = 0; trial < 500; trial++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof text);
        for (int i = 0; i < 3; i++) {
            philox4x32_ctr_t bits = vic_random_bits((vic_random_key){.step = trial}, i);
            text[bits.v[0] % (sizeof text - 1)] = marks[bits.v[1] % sizeof marks];
        }
        vic_error error;
        VIC_AUTO vic_station_table *table = NULL;
        if (vic_parse_station_table(text, "t", &table, &error) != VIC_OK)
            assert_int_equal(error.status, VIC_BAD_INPUT);
        else
            assert_near(table->stations[table->count - 1].position[0], 5.09e6, 1e5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_stations),
        cmocka_unit_test(latitudes_lie_on_the_ellipsoid),
        cmocka_unit_test(local_offsets_run_east_north_and_up),
        cmocka_unit_test(other_surveys_agree_with_casa),
        cmocka_unit_test(doubtful_tables_are_refused_by_line),
        cmocka_unit_test(damaged_text_gives_stations_on_earth_or_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
