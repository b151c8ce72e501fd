#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/statistics.h"
#include "net/plan.h"
#include "net/safetensors.h"
#include "net/weights.h"

enum {
    ROOM = 9 << 20
};

typedef struct {
    char bytes[ROOM];
    size_t size;
} contents;

static contents *contents_of(const char *path) {
    contents *file = VIC_NEW(contents, 1);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        fail_now("%s is missing", path);
    file->size = fread(file->bytes, 1, ROOM, stream);
    fclose(stream);
    return file;
}

static contents *shipped_file(void) {
    return contents_of(source_path("share/general.safetensors"));
}

static void overwrite(contents *file, const char *old, const char *replacement) {
    size_t length = strlen(old);
    char *at = memmem(file->bytes, file->size, old, length);
    if (!at)
        fail_now("the file lacks %s", old);
    memcpy(at, replacement, length);
}

static vic_status open_as_file(const contents *file, size_t size, vic_error *error) {
    char path[] = "weights-XXXXXX";
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, file->bytes, size), size);
    close(descriptor);
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    vic_status status = vic_net_weights_open(path, &weights, error);
    unlink(path);
    return status;
}

static void assert_refused_after(const char *old, const char *replacement, const char *words) {
    VIC_AUTO contents *file = shipped_file();
    overwrite(file, old, replacement);
    assert_refused(open_as_file(file, file->size, &error), VIC_BAD_INPUT, words);
}

static void the_shipped_file_opens_with_or_without_metadata(void **state) {
    (void)state;
    VIC_AUTO contents *file = shipped_file();
    assert_ok(open_as_file(file, file->size, &error));
    overwrite(file, "viclean_format", "something_else");
    overwrite(file, "crc32", "other");
    assert_ok(open_as_file(file, file->size, &error));
}

static void damaged_files_are_refused_by_cause(void **state) {
    (void)state;
    VIC_AUTO contents *file = shipped_file();
    assert_refused(open_as_file(file, 0, &error), VIC_BAD_INPUT, "not a safetensors");
    assert_refused(open_as_file(file, 100, &error), VIC_BAD_INPUT, "truncated");
    assert_refused(open_as_file(file, file->size - 1, &error), VIC_BAD_INPUT, "truncated");
    memset(file->bytes + file->size - 2, 0x7f, 2); /* a NaN */
    assert_refused(open_as_file(file, file->size, &error), VIC_BAD_INPUT, "checksum");
    overwrite(file, "crc32", "other");
    assert_refused(open_as_file(file, file->size, &error), VIC_BAD_INPUT, "not finite");

    assert_refused_after("\"dtype\":", "\"dtype\";", "not JSON");
    assert_refused_after("data_offsets", "data_offsetz", "malformed");
    assert_refused_after("stem.weight", "stem.height", "lacks stem.weight");
    assert_refused_after("[64,12,4,4]", "[12,64,4,4]", "wrong shape");
    assert_refused_after("F16", "I16", "as I16");
    assert_refused_after("format\":\"1", "format\":\"7", "format 7");
    assert_refused_after("\"general\"", "\"unknown\"", "recipe");

    vic_net_weights *weights;
    assert_refused(vic_net_weights_open("no such file", &weights, &error), VIC_BAD_INPUT,
                   "No such file");
    assert_refused(vic_net_weights_open(".", &weights, &error), VIC_BAD_INPUT, "not a safetensors");
}

static void half_precision_values_are_widened_exactly(void **state) {
    (void)state;
    static const char index[] = "{\"h\":{\"dtype\":\"F16\",\"shape\":[4],\"data_offsets\":[0,8]},"
                                "\"b\":{\"dtype\":\"BF16\",\"shape\":[1],\"data_offsets\":[8,10]}}";
    struct __attribute__((packed)) {
        uint64_t length;
        char index[sizeof index - 1];
        uint16_t values[5];
    } bytes = {sizeof index - 1, "", {0x3c00, 0xc100, 0x0001, 0x7bff, 0xbfc0}};
    memcpy(bytes.index, index, sizeof bytes.index);
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    float values[5], expected[] = {1, -2.5f, 0x1p-24f, 65504, -1.5f};
    assert_ok(vic_safetensors_parse("test", &bytes, sizeof bytes, &file, &error));
    assert_ok(vic_safetensors_read(file, "h", 4, 4, values, &error));
    assert_ok(vic_safetensors_read(file, "b", 1, 1, values + 4, &error));
    assert_memory_equal(values, expected, sizeof expected);
}

#define WRITTEN "weights-written.safetensors"

static void every_half_is_written_exactly_and_ties_go_to_even(void **state) {
    (void)state;
    enum {
        HALVES = 0x7bff
    };
    static float values[2][HALVES], expected[2][HALVES], read[2][HALVES];
    for (int bits = 0; bits < HALVES; bits++) {
        float unit = ldexpf(1, VIC_MAX(bits >> 10, 1) - 25);
        float half = (float)(bits % 1024 + (bits < 1024 ? 0 : 1024)) * unit;
        values[0][bits] = expected[0][bits] = -half;
        values[1][bits] = half + unit / 2;
        expected[1][bits] = half + (float)(bits & 1) * unit;
    }
    vic_named_array arrays[] = {{"narrow", {2, HALVES}, values[0], true},
                                {"wide", {HALVES}, values[1], false}};
    vic_metadata notes[] = {{"quoted", "a \"b\"\n"}, {"latin", "caf\xe9"}};
    assert_ok(vic_safetensors_write(WRITTEN, arrays, 2, notes, 2, &error));
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    assert_ok(vic_safetensors_open(WRITTEN, &file, &error));
    unlink(WRITTEN);
    assert_ok(vic_safetensors_verify(file, &error));
    assert_string_equal(vic_safetensors_metadata(file, "quoted"), notes[0].value);
    assert_string_equal(vic_safetensors_metadata(file, "latin"), "caf?");
    assert_ok(vic_safetensors_read(file, "narrow", 2, 2 * HALVES, (float *)read, &error));
    assert_memory_equal(read, expected, sizeof read);
    assert_ok(vic_safetensors_read(file, "wide", HALVES, HALVES, read[1], &error));
    assert_memory_equal(read[1], values[1], sizeof read[1]);

    assert_refused(vic_safetensors_write("no/such/folder", arrays, 2, NULL, 0, &error),
                   VIC_CANNOT_WRITE, "No such file");
    values[1][5] = 1e5f;
    assert_refused(vic_safetensors_write(WRITTEN, arrays, 1, NULL, 0, &error), VIC_DIVERGED,
                   "narrow");
    values[1][5] = NAN;
    assert_refused(vic_safetensors_write(WRITTEN, arrays + 1, 1, NULL, 0, &error), VIC_DIVERGED,
                   "wide");
    assert_int_not_equal(access(WRITTEN, F_OK), 0);
}

static void a_design_survives_its_file(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        vic_net_design design = {VIC_RECIPE_PAPER, 16, k & 1, k & 2};
        VIC_AUTO_PTR(vic_net_weights) made = NULL;
        VIC_AUTO_PTR(vic_net_weights) read = NULL;
        assert_ok(vic_net_weights_create(&design, k, &made, &error));
        assert_ok(vic_net_weights_write(made, &(vic_metadata){"steps", "0"}, 1, WRITTEN, &error));
        assert_ok(vic_net_weights_open(WRITTEN, &read, &error));
        assert_true(read->design.recipe == design.recipe && read->design.width == design.width &&
                    read->design.no_dirty_image == design.no_dirty_image &&
                    read->design.no_visibilities == design.no_visibilities);
        assert_below(relative_error(read->values, made->values, made->parameters.floats), 3e-4);
    }
    static const char *const damage[][3] = {
        {"width\":\"16", "width\":\"17", "width"},
        {"width\":\"16", "width\":\"32", "wrong shape"},
        {"width", "wodth", "width"},
        {"ities\":\"no", "ities\":\"on", "neither yes nor no"},
    };
    for (size_t k = 0; k < VIC_COUNT(damage); k++) {
        VIC_AUTO contents *file = contents_of(WRITTEN);
        overwrite(file, damage[k][0], damage[k][1]);
        assert_refused(open_as_file(file, file->size, &error), VIC_BAD_INPUT, damage[k][2]);
    }
    unlink(WRITTEN);
    vic_net_weights *weights;
    vic_net_design too_wide = {.recipe = VIC_RECIPE_PAPER, .width = 2 * VIC_PAPER_MOST_WIDTH};
    assert_refused(vic_net_weights_create(&too_wide, 0, &weights, &error), VIC_BAD_PARAMETER,
                   "width");
}

static void new_weights_are_drawn_as_pytorch_draws_them(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    assert_ok(vic_net_weights_create(&(vic_net_design){0}, 5, &weights, &error));
    const vic_parameter_list *list = &weights->parameters;
    assert_int_equal(list->count, 74);
    for (const vic_weight_array *array = list->arrays; array < list->arrays + 74; array++) {
        const float *values = weights->values + array->offset;
        size_t count = (size_t)array->rows * array->columns;
        bool zeroed = strstr(array->name, "film") || strstr(array->name, "conv2") ||
                      strstr(array->name, "head") || strstr(array->name, "fusion.out");
        double bound = zeroed ? 0 : 1 / sqrt((array->is_bias ? array - 1 : array)->columns);
        assert_below(vic_peak(values, count), bound * (1 + 1e-6));
        assert_near(vic_rms(values, count) * sqrt(3), bound, bound * 2 / sqrt(count));
    }
}

static bool overlap(const vic_memory_plan *plan, vic_node_id a, vic_node_id b) {
    return plan->offset[a] < plan->offset[b] + plan->size[b] &&
           plan->offset[b] < plan->offset[a] + plan->size[a];
}

static void no_value_is_overwritten_before_its_last_use(void **state) {
    (void)state;
    for (int side = 2; side < 3000; side = 2 * side + 6) {
        vic_graph graph;
        vic_build_graph(&(vic_net_design){0}, side, 3002 - side, VIC_MAX_TOKENS, &graph);
        vic_memory_plan plan = vic_plan_memory(&graph);
        assert_below(plan.total, 60.0 * side * (3002 - side) + 3e5);
        for (vic_node_id user = 1; user <= graph.last; user++)
            for (int k = 0; k < 3; k++) {
                vic_node_id used = graph.nodes[user].inputs[k];
                bool in_place = k == 2 && graph.nodes[user].kind == VIC_NODE_FILTER;
                for (vic_node_id later = used + 1; used && later <= user - in_place; later++)
                    assert_false(overlap(&plan, used, later));
            }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shipped_file_opens_with_or_without_metadata),
        cmocka_unit_test(damaged_files_are_refused_by_cause),
        cmocka_unit_test(half_precision_values_are_widened_exactly),
        cmocka_unit_test(every_half_is_written_exactly_and_ties_go_to_even),
        cmocka_unit_test(a_design_survives_its_file),
        cmocka_unit_test(new_weights_are_drawn_as_pytorch_draws_them),
        cmocka_unit_test(no_value_is_overwritten_before_its_last_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
