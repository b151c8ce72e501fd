#include "fits_io/uvfits_cells.h"

#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits_header.h"
#include "visibility/syntax.h"

enum {
    CARD = 80,
    MOST_COLUMNS = 999,
};

static bool holds_count(const char *card, const char *key, double most) {
    char copy[CARD + 1] = "", *end;
    memcpy(copy, card, CARD);
    const char *value = copy + strlen(key);
    double count = (double)strtoll(value, &end, 10);
    return strncmp(copy, key, strlen(key)) == 0 && end > value && count >= 0 && count <= most &&
           strchr("/", end[strspn(end, " ")]);
}

/* CFITSIO overruns a buffer with a column's name that has no quotes and fills its card. */
static bool has_safe_names(fitsfile *file, LONGLONG offset) {
    char card[CARD + 1] = "";
    for (int status = 0; !fits_read_ext(file, offset, CARD, card, &status); offset += CARD) {
        if (strncmp(card, "END     ", 8) == 0)
            return true;
        const char *value = card + strcspn(card, "=");
        if (strncmp(card, "TTYPE", 5) == 0 && memcmp(card + CARD - 3, "   ", 3) != 0 &&
            !strchr("'/", value[strspn(value, "= ")]))
            return false;
    }
    return false;
}

/* On entering a table, CFITSIO allocates by these cards, whatever they hold. */
static bool may_enter_next(fitsfile *file) {
    static const char image[] = "XTENSION= 'IMAGE";
    char cards[8][CARD];
    LONGLONG start = 0, end = 0;
    int status = 0;
    fits_get_hduaddrll(file, NULL, &start, &end, &status);
    double size = (double)file->Fptr->filesize;
    if (end < start || (double)end >= size ||
        fits_read_ext(file, end - start, sizeof cards, cards, &status))
        return false;
    return memcmp(cards[0], image, strlen(image)) == 0 ||
           (holds_count(cards[1], "BITPIX  =", 8) && holds_count(cards[2], "NAXIS   =", 2) &&
            holds_count(cards[3], "NAXIS1  =", 0x1p30) &&
            holds_count(cards[4], "NAXIS2  =", size) && holds_count(cards[5], "PCOUNT  =", size) &&
            holds_count(cards[6], "GCOUNT  =", 1) &&
            holds_count(cards[7], "TFIELDS =", MOST_COLUMNS) && has_safe_names(file, end - start));
}

bool vic_aips_next_table(fitsfile *file, const char *name) {
    char own[VIC_NAME_SIZE];
    int status = 0, type;
    while (may_enter_next(file) && !fits_movrel_hdu(file, 1, &type, &status)) {
        vic_uvfits_text(file, "EXTNAME", own);
        if (type != IMAGE_HDU && strcasecmp(own, name) == 0)
            return true;
    }
    return false;
}

bool vic_aips_first_table(fitsfile *file, const char *name) {
    int status = 0;
    return !fits_movabs_hdu(file, 1, NULL, &status) && vic_aips_next_table(file, name);
}

size_t vic_aips_rows(fitsfile *file) {
    int status = 0;
    LONGLONG rows = 0;
    fits_get_num_rowsll(file, &rows, &status);
    vic_error ignored;
    bool is_whole = !status && vic_fits_check_length(file, "", &ignored) == VIC_OK;
    return is_whole && vic_uvfits_number(file, "NAXIS1", 0) >= 1 ? rows : 0;
}

int vic_aips_column(fitsfile *file, const char *name) {
    int status = 0, column = 0;
    return fits_get_colnum(file, CASEINSEN, (char *)name, &column, &status) ? 0 : column;
}

double vic_aips_cell(fitsfile *file, int column, size_t row, size_t element, double otherwise) {
    int status = 0;
    double value;
    if (!column ||
        fits_read_col_dbl(file, column, row + 1, element + 1, 1, 0, &value, NULL, &status))
        return otherwise;
    return value;
}

double vic_aips_number(fitsfile *file, const char *name, size_t row, size_t element,
                       double otherwise) {
    return vic_aips_cell(file, vic_aips_column(file, name), row, element, otherwise);
}

int vic_aips_id(fitsfile *file, const char *name, size_t row) {
    double id = vic_aips_number(file, name, row, 0, NAN);
    return fabs(id) < INT_MAX ? (int)id : (int)row + 1;
}

void vic_aips_text(fitsfile *file, const char *name, size_t row, char text[VIC_NAME_SIZE]) {
    int status = 0, column = vic_aips_column(file, name), type = 0;
    LONGLONG repeat = 0, width = 0;
    char whole[IOBUFLEN + 1] = "";
    fits_get_coltypell(file, column, &type, &repeat, &width, &status);
    if (!status && type == TSTRING && VIC_MAX(repeat, width) <= IOBUFLEN &&
        !fits_read_col_str(file, column, row + 1, 1, 1, "", &(char *){whole}, NULL, &status))
        snprintf(text, VIC_NAME_SIZE, "%s", vic_trim(whole));
}
