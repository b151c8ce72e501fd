#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static contents *shipped_file(void) {
    contents *file = VIC_NEW(contents, 1);
    FILE *stream = fopen(source_path("share/general.safetensors"), "rb");
    if (!stream)
        fail_now("the shipped weights are missing");
    file->size = fread(file->bytes, 1, ROOM, stream);
    fclose(stream);
    return file;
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
        cmocka_unit_test(no_value_is_overwritten_before_its_last_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
