/* One line of a text table, cut into cells. */
#ifndef VIC_SIMULATE_TABLE_LINE_H
#define VIC_SIMULATE_TABLE_LINE_H

#include <stdbool.h>

enum {
    VIC_MAX_CELLS = 32, /* further ones are dropped */
};

typedef struct {
    char separator; /* ';', ',', '|', '\t', or ' ' for any run of blanks */
    int count;      /* without empty cells at the end */
    char *cell[VIC_MAX_CELLS];
} vic_table_line;

/* Cuts `text` in place, trimming blanks, quotes and a comment that follows " #". */
vic_table_line vic_split_line(char *text);

/* Reads a number, with a decimal point or a decimal comma. False for "1,400", which may be either
   1.4 or 1400. */
bool vic_cell_number(const char *cell, double *number);

#endif
