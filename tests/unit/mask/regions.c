/* Region files. The counts and sums that are expected are of the pixels that CASA 6.7's region
   manager selects, or astropy's regions for DS9's format. */
#include "mask/regions.h"

#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "tests/support/testing.h"

enum {
    SIDE = 64,
    PIXELS = SIDE * SIDE,
};

static const vic_field field = {.ra = M_PI, .dec = 40 * VIC_DEGREE};

static vic_region_grid grid_at(int channel, vic_correlation stokes) {
    return (vic_region_grid){{SIDE, SIDE, VIC_ARCSEC, VIC_ARCSEC},
                             &field,
                             stokes,
                             channel,
                             1e9 + 1e6 * channel,
                             1e6,
                             1e9,
                             .spectral_frame = "LSRK"};
}

typedef struct {
    int count;
    long moment; /* the sum of the pixels' squared indices, modulo a prime */
} footprint;

static footprint footprint_of(const uint8_t *pixels) {
    footprint found = {0};
    for (long i = 0; i < PIXELS; i++)
        found = (footprint){found.count + pixels[i], (found.moment + pixels[i] * i * i) % 9973};
    return found;
}

static footprint draw(const char *text, vic_region_grid grid) {
    VIC_AUTO_PTR(vic_regions) regions = NULL;
    uint8_t pixels[PIXELS];
    assert_true(vic_looks_like_regions(text));
    assert_ok(vic_regions_read(text, &regions, &error));
    assert_ok(vic_regions_draw(regions, &grid, pixels, &error));
    return footprint_of(pixels);
}

static void assert_selects(const char *text, footprint expected) {
    footprint found = draw(text, grid_at(0, VIC_STOKES_I));
    if (found.count != expected.count || found.moment != expected.moment)
        fail_now("%s selects {%d, %ld}", text, found.count, found.moment);
}

static void shapes_select_the_pixels_that_other_programs_do(void **state) {
    (void)state;
    static const struct {
        const char *text;
        footprint expected;
    } cases[] = {
        {"box[[10pix,12pix],[20pix,30pix]]", {209, 6672}},
        {"box[[20.4pix,30.6pix],[10.5pix,12.2pix]]", {180, 2909}},
        {"centerbox[[32pix,30pix],[10pix,7pix]]", {77, 3461}},
        {"centerbox[[12:00:00.3,+40.00.05],[10.3arcsec,7.2arcsec]]", {70, 3817}},
        {"rotbox[[32pix,30pix],[20pix,7pix],30deg]", {141, 9659}},
        {"rotbox[[12h00m00.3s,40d00m05s],[20arcsec,7arcsec],30deg]", {140, 33}},
        {"circle[[30pix,31pix],5pix]", {81, 2218}},
        {"circle[[180.001deg,40.001deg],0.1arcmin]", {115, 771}},
        {"annulus[[30pix,31pix],[5pix,10pix]]", {236, 2382}},
        {"ellipse[[30pix,31pix],[15pix,5pix],30deg]", {239, 6919}},
        {"ellipse[[30pix,31pix],[5pix,15pix],30deg]", {239, 1602}},
        {"ellipse [[12:00:00.3, +040.00.05.0], [15.0000arcsec, 5.0000arcsec], 120.00000000deg] "
         "coord=J2000, corr=[I], linewidth=1, linestyle=-, symsize=1, symthick=1, color=magenta, "
         "font=\"DejaVu Sans\", fontsize=11, fontstyle=normal, usetex=false",
         {237, 4258}},
        {"poly[[10pix,10pix],[40pix,12pix],[25pix,25pix],[30pix,50pix],[5pix,30pix]]", {670, 2103}},
        {"box[[12:00:01,39.59.50],[11:59:59.5,40.00.20]]", {510, 1140}},
        {"circle[[30pix,31pix],15pix]\n-circle[[34pix,31pix],5pix]\ncircle[[34pix,31pix],2pix]",
         {641, 7068}},
        {"box[[30pix,31pix],[30pix,31pix]]", {1, 7158}},
        {"circle[[2pix,60pix],9pix]", {124, 5302}},
        {"icrs;ellipse(180.0005,40.001,15\",4.5\",30)", {211, 2704}},
        {"icrs;box(180.0005,40.001,30.3\",9.1\",30)", {275, 8818}},
        {"image;annulus(20.2,30.1,4,9)", {202, 2239}},
        {"image;ellipse(30.1,30.2,5,2.5,15,10,20)", {431, 4467}},
        {"image;box(30.1,30.2,5,4,25,15,20)", {357, 9586}},
        {"image;polygon(3.1,4.2,50.3,9.9,20.4,20.6,30.2,70.1)", {686, 4515}},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_selects(cases[i].text, cases[i].expected);
}

static void one_region_may_be_spelt_in_many_ways(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "circle [ [ 12h00m00s , +40d00m05s ] , 5.2 arcsec ]  # a comment",
        "CIRCLE[[12:00:00, 40:00:05], 5.2\"], coord=icrs, font=DejaVu Sans, restfreq=1.4 GHz",
        "+circle[[12:00:00.0, +040.00.05.0], 5200mas] label='a, b]', color=2ee6d6",
        "\xEF\xBB\xBF#CRTFv0\r\nglobal coord=J2000\r\n\r\ncircle[[32pix,37pix],5.2pix]\r\n",
        "ann box[[0pix,0pix],[9pix,9pix]]\ntext[[1pix,1pix],'a]']\ncircle[[32pix,37pix],5.2pix]",
        "circle[[32pix,37pix],2pix], ellipse[[32pix,37pix],[5.2pix,5.2arcsec],1rad]",
        "circle(33,38,5.2)",
        "circle(33,38,5.2) # text=\"core; north\"",
        "circle[[12h00m00s,\u00a0+40\u00b000\u203205\u2033], 5.2\u201d] label=\u2018a b\u2019",
        "# Region file format: DS9\nglobal color=green dashlist=8 3\nimage\ncircle 33 38 5.2",
        "fk5; point(180,40) # point=x; circle(12:00:00,+40:00:05,5.2\") # text={a;b}",
        "icrs\n# composite(180,40,0) || composite=1\ncircle(180d,40.0013889,0.0866667') ||",
        "image;panda(33,38,0,360,4,0,5.2,1)",
    };
    footprint expected = draw("circle[[32pix,37pix],5.2pix]", grid_at(0, VIC_STOKES_I));
    assert_int_equal(expected.count, 89);
    for (size_t i = 0; i < VIC_COUNT(spellings); i++)
        assert_selects(spellings[i], expected);
}

/* The positions are astropy's, and the angles DS9's way of giving them. */
static void frames_move_and_turn_a_region(void **state) {
    (void)state;
    static const char *const same[] = {
        "galactic;box(159.29527365,73.28938800,30.3\",9.1\",253.539)",
        "fk4;box(179.35854509,40.27933284,30.3\",9.1\",29.998)",
        "ecliptic;box(161.54210655,36.14006045,30.3\",9.1\",0.491)",
    };
    footprint expected = draw("icrs;box(180.0005,40.001,30.3\",9.1\",30)", grid_at(0, 0));
    for (size_t i = 0; i < VIC_COUNT(same); i++)
        assert_selects(same[i], expected);
}

static void ranges_select_planes(void **state) {
    (void)state;
    static const struct {
        const char *properties;
        unsigned channels, stokes; /* a bit for each */
    } cases[] = {
        {"range=[2chan, 4chan]", 0x1c, 3},
        {"range=[1.0014GHz,1004.6MHz], corr=[Q]", 0x3e, 2},
        {"range=[-400km/s,-1000000m/s] frame=LSRK corr=[I, V]", 0x0e, 1},
        {"veltype=OPTICAL, range=[-1000km/s,-400km/s], restfreq=1.001GHz", 0x1c, 3},
        /* Towards this field, the barycentre's frequencies are 20 kHz above the LSRK's. */
        {"range=[1002.51MHz,1004.53MHz], frame=BARY", 0x3c, 3},
    };
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        for (int plane = 0; plane < 16; plane++) {
            char text[200];
            snprintf(text, sizeof text, "circle[[30pix,31pix],5pix], %s", cases[i].properties);
            bool is_on = cases[i].channels >> plane % 8 & cases[i].stokes >> plane / 8 & 1;
            assert_int_equal(draw(text, grid_at(plane % 8, plane / 8)).count, is_on ? 81 : 0);
        }
}

static void regions_keep_their_labels_and_lose_what_is_excluded(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int counts[2];
    } cases[] = {
        {"box[[0pix,0pix],[9pix,9pix]] label=\"west knot\"\n-box[[8pix,0pix],[11pix,9pix]]\n"
         "box[[10pix,0pix],[19pix,9pix]]",
         {80, 100}},
        {"box(5.5,5.5,9,9) # text={west knot}\n-box(10.5,5.5,3,9)\nbox(15.5,5.5,9,9)", {80, 80}},
    };
    vic_region_grid grid = grid_at(0, VIC_STOKES_I);
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_regions) regions = NULL;
        assert_ok(vic_regions_parse(cases[i].text, "text", &regions, &error));
        assert_int_equal(vic_regions_count(regions), 2);
        assert_string_equal(vic_region_label(regions, 0), "west knot");
        assert_string_equal(vic_region_label(regions, 1), "region 2");
        for (int r = 0; r < 2; r++) {
            uint8_t pixels[PIXELS];
            assert_ok(vic_region_draw(regions, r, &grid, pixels, &error));
            assert_int_equal(footprint_of(pixels).count, cases[i].counts[r]);
        }
    }
    assert_int_equal(draw("-circle[[34pix,31pix],5pix]", grid).count, PIXELS - 81);
    assert_int_equal(draw("circle[[30.3pix,31.4pix],0.2pix]", grid).count, 1);
    assert_int_equal(draw("circle[[0deg,-40deg],1deg]", grid).count, 0);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"circle[[1pix,1pix],5]", "'5' is not a size"},
        {"circle[[1pix,1pix],-5pix]", "'-5pix'"},
        {"#CRTF\n\ncircle[[1pix,1pix]]", "line 3: expected circle[[x, y], radius]"},
        {"circle[[1pix,1pix],5pix", "expected circle"},
        {"circel[[1pix,1pix],5pix]", "'circel"},
        {"circle[[1pix,1deg],5pix]", "mixes pixels"},
        {"circle[[1deg,91deg],5pix]", "beyond the pole"},
        {"circle[[12:61:00,1deg],5pix]", "'12:61:00'"},
        {"circle[[1pix,1pix],5pix] coord=AZEL", "coord=AZEL"},
        {"circle[[1pix,1pix],5pix] rnage=[1chan,2chan]", "'rnage'"},
        {"circle[[1pix,1pix],5pix] range=[1chan,2GHz]", "range must"},
        {"symbol[[1pix,1pix],.]", "no region with an area"},
        {"detector;circle(1,1,5)", "'detector'"},
        {"polygon(1,1,5,5,3)", "expected polygon"},
        {"", "no region"},
    };
    vic_regions *regions;
    for (size_t i = 0; i < VIC_COUNT(cases); i++)
        assert_refused(vic_regions_parse(cases[i][0], "text", &regions, &error), VIC_BAD_INPUT,
                       cases[i][1]);
    assert_refused(vic_regions_read("absent.crtf", &regions, &error), VIC_BAD_INPUT, "absent.crtf");
}

static void damaged_text_is_drawn_or_refused(void **state) {
    (void)state;
    static const char *const texts[] = {
        "poly[[1pix,1pix],[40pix,2e1pix],[12:00:00,40.00.05]] range=[1GHz,2GHz], label='a'\n"
        "-annulus[[180deg,40deg],[5arcsec,9pix]] corr=[I]",
        "fk5;epanda(180,40,0,90,4,1\",2\",8\",9\",1,20) # text={a}\nimage;polygon(1,1,9,3,5,70)"};
    static const char marks[] = "[](),;#{}='\"-.:e9 \n";
    for (uint32_t trial = 0; trial < 3000; trial++) {
        char text[200];
        size_t length = snprintf(text, sizeof text, "%s", texts[trial % 2]);
        for (int i = 0; i < 2; i++) {
            philox4x32_ctr_t bits = vic_random_bits((vic_random_key){1, trial, 0}, i);
            text[bits.v[0] % length] = marks[bits.v[1] % sizeof marks];
        }
        VIC_AUTO_PTR(vic_regions) regions = NULL;
        vic_region_grid grid = grid_at(0, VIC_STOKES_I);
        vic_error error;
        vic_status status = vic_regions_parse(text, "text", &regions, &error);
        if (status == VIC_OK)
            status = vic_regions_draw(regions, &grid, (uint8_t[PIXELS]){0}, &error);
        assert_true(status == VIC_OK || status == VIC_BAD_INPUT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_select_the_pixels_that_other_programs_do),
        cmocka_unit_test(one_region_may_be_spelt_in_many_ways),
        cmocka_unit_test(frames_move_and_turn_a_region),
        cmocka_unit_test(ranges_select_planes),
        cmocka_unit_test(regions_keep_their_labels_and_lose_what_is_excluded),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(damaged_text_is_drawn_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
