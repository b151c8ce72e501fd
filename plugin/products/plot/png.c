/* Cairo's own PNG writer would take longer than all the other products together. One byte a pixel
   and run-length coding are ten times as quick, and give a smaller file. */
#include <errno.h>
#include <limits.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "plugin/products/plot/canvas.h"
#include "plugin/products/plot/colours.h"

enum {
    PALETTE_SIZE = 256,
    CACHE_BITS = 12,
};

typedef struct {
    png_color colours[PALETTE_SIZE];
    uint32_t cache[1 << CACHE_BITS]; /* 0xRRGGBB above its index; 0 is right as it is, for black */
} palette;

static png_color unpack(uint32_t colour) {
    return (png_color){colour >> 16 & 255, colour >> 8 & 255, colour & 255};
}

static void fill_palette(png_color colours[PALETTE_SIZE]) {
    const int greys = PALETTE_SIZE - VIC_COLOUR_LEVELS;
    uint32_t map[VIC_COLOUR_LEVELS];
    vic_colour_map(map);
    for (int i = 0; i < PALETTE_SIZE; i++)
        colours[i] = unpack(i < greys ? 0x010101U * (255 * i / (greys - 1)) : map[i - greys]);
}

static uint32_t nearest_index(const png_color colours[PALETTE_SIZE], png_color wanted) {
    int best = 0, least = INT_MAX;
    for (int i = 0; i < PALETTE_SIZE; i++) {
        int red = colours[i].red - wanted.red, green = colours[i].green - wanted.green;
        int blue = colours[i].blue - wanted.blue,
            distance = red * red + green * green + blue * blue;
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static png_byte index_of(palette *table, uint32_t pixel) {
    uint32_t colour = pixel & 0xffffff;
    uint32_t *slot = &table->cache[colour * 2654435761U >> (32 - CACHE_BITS)];
    if (*slot >> 8 != colour)
        *slot = colour << 8 | nearest_index(table->colours, unpack(colour));
    return *slot & 255;
}

static void write_rows(png_structp png, png_infop info, cairo_surface_t *surface, png_byte *row) {
    int width = cairo_image_surface_get_width(surface);
    int height = cairo_image_surface_get_height(surface);
    palette table = {0};
    fill_palette(table.colours);
    png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, table.colours, PALETTE_SIZE);
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < height; y++) {
        const uint32_t *pixels = vic_canvas_row(surface, y);
        for (int x = 0; x < width; x++)
            row[x] = index_of(&table, pixels[x]);
        png_write_row(png, row);
    }
    png_write_end(png, info);
}

/* libpng's own handler prints. */
static void give_up(png_structp png, const char *message) {
    (void)message;
    png_longjmp(png, 1);
}

static bool try_writing(png_structp png, png_infop info, cairo_surface_t *surface, png_byte *row) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_rows(png, info, surface, row);
    return true;
}

static bool encode(cairo_surface_t *surface, FILE *file) {
    VIC_AUTO png_byte *row = VIC_NEW(png_byte, cairo_image_surface_get_width(surface));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    bool written = row && info && try_writing(png, info, surface, row);
    png_destroy_write_struct(&png, &info);
    return written;
}

vic_status vic_save_png(vic_canvas *canvas, const char *path, vic_error *error) {
    if (cairo_status(canvas) != CAIRO_STATUS_SUCCESS)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot draw %s: %s", path,
                        cairo_status_to_string(cairo_status(canvas)));
    cairo_surface_flush(cairo_get_target(canvas));
    FILE *file = fopen(path, "we");
    bool written = file && encode(cairo_get_target(canvas), file);
    if (!file || fclose(file) != 0 || !written)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    return VIC_OK;
}
