#include "prox/lobes.h"

#include "base/numbers.h"

/* A peak is unresolved if the pixels next to it hold this share of the flux within reach. */
#define LONE_SHARE 0.6

enum {
    REACH = 3
};

typedef struct {
    int left, right, bottom, top;
} square;

static square around(int x, int y, int reach, int nx, int ny) {
    return (square){VIC_MAX(x - reach, 0), VIC_MIN(x + reach + 1, nx), VIC_MAX(y - reach, 0),
                    VIC_MIN(y + reach + 1, ny)};
}

/* NAN if any pixel is above `peak`. */
static double flux_in(const float *image, int nx, square s, float peak) {
    double flux = 0;
    for (int y = s.bottom; y < s.top; y++)
        for (int x = s.left; x < s.right; x++)
            flux += image[(size_t)y * nx + x] > peak ? NAN : image[(size_t)y * nx + x];
    return flux;
}

size_t vic_free_lobes(const float *image, int nx, int ny, double least, float *lowest) {
    size_t freed = 0;
    for (size_t i = 0; i < (size_t)nx * ny; i++) {
        if (9 * image[i] < least)
            continue;
        int x = (int)(i % nx), y = (int)(i / nx);
        square lobes = around(x, y, REACH, nx, ny);
        double core = flux_in(image, nx, around(x, y, 1, nx, ny), image[i]);
        if (!(core > least && core > LONE_SHARE * flux_in(image, nx, lobes, image[i])))
            continue;
        for (y = lobes.bottom; y < lobes.top; y++)
            for (x = lobes.left; x < lobes.right; x++) {
                freed += lowest[(size_t)y * nx + x] == 0;
                lowest[(size_t)y * nx + x] = -INFINITY;
            }
    }
    return freed;
}
