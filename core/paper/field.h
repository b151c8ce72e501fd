/* The image that a network of the `paper` recipe was trained for, as kept in its file. */
#ifndef VIC_PAPER_FIELD_H
#define VIC_PAPER_FIELD_H

#include "net/safetensors.h"

typedef struct {
    int side;
    double pixels_per_fringe; /* of the longest baseline, so that it holds at any frequency */
} vic_paper_field;

enum {
    VIC_FIELD_NOTES = 2
};

typedef struct {
    char side[16], pixels_per_fringe[32];
} vic_field_text;

/* Fills VIC_FIELD_NOTES notes, which point into `text`. */
void vic_describe_paper_field(vic_paper_field field, vic_field_text *text, vic_metadata *notes);

/* All zeros if the file does not say. */
vic_status vic_read_paper_field(const char *path, vic_paper_field *field, vic_error *error);

#endif
