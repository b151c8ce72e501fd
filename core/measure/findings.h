/* What a method finds beside its model: maps, figures and files. They reach the products by name.
 */
#ifndef VIC_MEASURE_FINDINGS_H
#define VIC_MEASURE_FINDINGS_H

#include <stddef.h>

#include "base/error.h"

enum {
    VIC_MAX_FOUND_MAPS = 24,
    VIC_MAX_FOUND_FIGURES = 48,
    VIC_MAX_ATTACHMENTS = 8,
};

/* Images on the problem's grid, which become NAME.<name>.fits. */
typedef struct {
    char name[32];
    const char *unit; /* static; a map in "Jy/pixel" is in the units of the model */
    int planes;
    float *pixels;
} vic_found_map;

/* A number or a word for the summary, and for the headers if it has a card. Texts are static. */
typedef struct {
    const char *name;
    const char *card, *comment; /* a FITS keyword, or NULL */
    double value;
    const char *text; /* if not NULL, it takes the place of the value */
} vic_found_figure;

/* A file that is written with the other products, as NAME<suffix>. */
typedef struct {
    const char *suffix; /* static */
    vic_status (*write)(const void *context, const char *path, vic_error *error);
    void (*free)(void *context); /* may be NULL */
    void *context;
} vic_attachment;

/* Starts as all zeros, and owns the pixels and the attachments' contexts. */
typedef struct {
    vic_found_map maps[VIC_MAX_FOUND_MAPS];
    vic_found_figure figures[VIC_MAX_FOUND_FIGURES];
    vic_attachment attachments[VIC_MAX_ATTACHMENTS];
    int map_count, figure_count, attachment_count;
} vic_findings;

void vic_findings_clear(vic_findings *findings);

/* Room for `planes` images of `pixels` each, not initialised; NULL if out of memory. */
float *vic_add_map(vic_findings *findings, const char *name, const char *unit, int planes,
                   size_t pixels);
void vic_add_figure(vic_findings *findings, vic_found_figure figure);
void vic_attach(vic_findings *findings, vic_attachment attachment);

/* Removes a map and hands its pixels to the caller; NULL if there is none of that name. */
float *vic_take_map(vic_findings *findings, const char *name);

/* NULL if there is none of that name. */
const vic_found_map *vic_find_map(const vic_findings *findings, const char *name);
const vic_found_figure *vic_find_figure(const vic_findings *findings, const char *name);

#endif
