/* An input is a safetensors file, or else the JSON index of one, with the number of zero bytes that
   follow it on a second line. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "net/plan.h"
#include "net/weights.h"
#include "tests/fuzz/targets.h"

enum {
    MOST_DATA = 1 << 24,
};

static void spell(const char *text, FILE *file) {
    uint64_t length = strcspn(text, "\n");
    fwrite(&length, sizeof length, 1, file);
    fwrite(text, 1, length, file);
    size_t data = strtoul(text + length, NULL, 10) % MOST_DATA;
    REQUIRE(ftruncate(fileno(file), (off_t)(sizeof length + length + data)) == 0);
}

/* Few inputs have all of a network's arrays, so the graph is built from the design alone. */
static bool build_graph(const char *path) {
    vic_error error = {0};
    vic_net_design design;
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    if (!succeeded(vic_safetensors_open(path, &file, &error), &error) ||
        !succeeded(vic_net_read_design(file, path, &design, &error), &error))
        return false;
    vic_graph graph;
    vic_build_graph(&design, 32, 48, 8, &graph);
    REQUIRE(graph.last < VIC_MAX_NODES && vic_plan_memory(&graph).total > 0);
    float values[6];
    succeeded(vic_safetensors_read(file, "a", 2, VIC_COUNT(values), values, &error), &error);
    return true;
}

bool fuzz_weights(char *text, size_t size) {
    memory_file file = open_memory_file();
    if (*text == '{')
        spell(text, file.stream);
    else
        fwrite(text, 1, size, file.stream);
    fflush(file.stream);
    vic_error error = {0};
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    succeeded(vic_net_weights_open(file.path, &weights, &error), &error);
    bool has_design = build_graph(file.path);
    fclose(file.stream);
    return has_design;
}
