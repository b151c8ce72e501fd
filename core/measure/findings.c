#include "measure/findings.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void vic_findings_clear(vic_findings *findings) {
    for (int i = 0; i < findings->map_count; i++)
        free(findings->maps[i].pixels);
    for (int i = 0; i < findings->attachment_count; i++)
        if (findings->attachments[i].free)
            findings->attachments[i].free(findings->attachments[i].context);
    findings->map_count = findings->figure_count = findings->attachment_count = 0;
}

float *vic_add_map(vic_findings *findings, const char *name, const char *unit, int planes,
                   size_t pixels) {
    assert(findings->map_count < VIC_MAX_FOUND_MAPS);
    vic_found_map map = {.unit = unit, .planes = planes, .pixels = VIC_NEW(float, planes *pixels)};
    snprintf(map.name, sizeof map.name, "%s", name);
    if (map.pixels)
        findings->maps[findings->map_count++] = map;
    return map.pixels;
}

void vic_add_figure(vic_findings *findings, vic_found_figure figure) {
    assert(findings->figure_count < VIC_MAX_FOUND_FIGURES);
    findings->figures[findings->figure_count++] = figure;
}

void vic_attach(vic_findings *findings, vic_attachment attachment) {
    assert(findings->attachment_count < VIC_MAX_ATTACHMENTS);
    findings->attachments[findings->attachment_count++] = attachment;
}

const vic_found_map *vic_find_map(const vic_findings *findings, const char *name) {
    for (int i = 0; i < findings->map_count; i++)
        if (strcmp(findings->maps[i].name, name) == 0)
            return &findings->maps[i];
    return NULL;
}

const vic_found_figure *vic_find_figure(const vic_findings *findings, const char *name) {
    for (int i = 0; i < findings->figure_count; i++)
        if (strcmp(findings->figures[i].name, name) == 0)
            return &findings->figures[i];
    return NULL;
}

float *vic_take_map(vic_findings *findings, const char *name) {
    const vic_found_map *map = vic_find_map(findings, name);
    if (!map)
        return NULL;
    float *pixels = map->pixels;
    findings->map_count--;
    for (ptrdiff_t i = map - findings->maps; i < findings->map_count; i++)
        findings->maps[i] = findings->maps[i + 1];
    return pixels;
}
