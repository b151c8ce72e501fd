#include "net/design.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION "1"

const char *vic_recipe_name(vic_recipe recipe) {
    return recipe == VIC_RECIPE_PAPER ? "paper" : "general";
}

static bool is_paper_width(long width) {
    return width >= VIC_PAPER_LEAST_WIDTH && width <= VIC_PAPER_MOST_WIDTH &&
           width % VIC_PAPER_LEAST_WIDTH == 0;
}

vic_status vic_net_check_design(const vic_net_design *design, vic_error *error) {
    if (design->recipe == VIC_RECIPE_PAPER && !is_paper_width(design->width))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "the network's width must be a multiple of %d, up to %d, not %d",
                        VIC_PAPER_LEAST_WIDTH, VIC_PAPER_MOST_WIDTH, design->width);
    return VIC_OK;
}

void vic_net_describe_design(const vic_net_design *design, vic_design_text *text) {
    *text = (vic_design_text){
        .entries = {{"viclean_format", FORMAT_VERSION},
                    {"recipe", vic_recipe_name(design->recipe)},
                    {"width", text->width},
                    {"dirty_image", design->no_dirty_image ? "no" : "yes"},
                    {"visibilities", design->no_visibilities ? "no" : "yes"}},
        .count = design->recipe == VIC_RECIPE_PAPER ? VIC_DESIGN_ENTRIES : 2,
    };
    snprintf(text->width, sizeof text->width, "%d", design->width);
}

static bool says(const vic_safetensors *file, const char *key, const char *value) {
    const char *text = vic_safetensors_metadata(file, key);
    return text && strcmp(text, value) == 0;
}

static vic_status read_switch(const vic_safetensors *file, const char *path, const char *key,
                              bool *off, vic_error *error) {
    *off = says(file, key, "no");
    if (!*off && !says(file, key, "yes"))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its entry %s is neither yes nor no",
                        path, key);
    return VIC_OK;
}

static vic_status read_paper_options(const vic_safetensors *file, const char *path,
                                     vic_net_design *design, vic_error *error) {
    const char *text = vic_safetensors_metadata(file, "width");
    char *end = NULL;
    long width = text ? strtol(text, &end, 10) : 0;
    if (!is_paper_width(width) || *end)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s gives the width \"%s\", not a multiple of %d up to %d", path,
                        text ? text : "", VIC_PAPER_LEAST_WIDTH, VIC_PAPER_MOST_WIDTH);
    *design = (vic_net_design){.recipe = VIC_RECIPE_PAPER, .width = (int)width};
    VIC_TRY(read_switch(file, path, "dirty_image", &design->no_dirty_image, error));
    return read_switch(file, path, "visibilities", &design->no_visibilities, error);
}

vic_status vic_net_read_design(const vic_safetensors *file, const char *path,
                               vic_net_design *design, vic_error *error) {
    const char *version = vic_safetensors_metadata(file, "viclean_format");
    const char *recipe = vic_safetensors_metadata(file, "recipe");
    if (version && strcmp(version, FORMAT_VERSION) != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is in weights format %s, and this viclean reads format " FORMAT_VERSION,
                        path, version);
    if (says(file, "recipe", "paper"))
        return read_paper_options(file, path, design, error);
    if (recipe && strcmp(recipe, "general") != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is of the recipe \"%s\", and this viclean knows only \"general\" and "
                        "\"paper\"",
                        path, recipe);
    *design = (vic_net_design){.recipe = VIC_RECIPE_GENERAL};
    return VIC_OK;
}
