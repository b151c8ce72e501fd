#include "clean/shape.h"

#include "base/numbers.h"
#include "base/statistics.h"

/* Schwab's rational approximation (1984) for m = 6 and alpha = 1, from 0 to 1. */
static double spheroidal(double x) {
    static const struct {
        double end, p[5], q[2];
    } pieces[] = {
        {0.75,
         {8.203343e-2, -3.644705e-1, 6.278660e-1, -5.335581e-1, 2.312756e-1},
         {8.212018e-1, 2.078043e-1}},
        {1,
         {4.028559e-3, -3.697768e-2, 1.021332e-1, -1.201436e-1, 6.412774e-2},
         {9.599102e-1, 2.918724e-1}},
    };
    int piece = x >= pieces[0].end;
    const double *p = pieces[piece].p, *q = pieces[piece].q;
    double t = x * x - pieces[piece].end * pieces[piece].end;
    return (p[0] + t * (p[1] + t * (p[2] + t * (p[3] + t * p[4])))) / (1 + t * (q[0] + t * q[1]));
}

vic_status vic_make_shape(double size, vic_plane *shape, vic_error *error) {
    size = VIC_MAX(size, 1);
    int radius = (int)ceil(size) - 1;
    VIC_TRY(vic_plane_allocate(shape, vic_square(radius), error));
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++) {
            double square = (x * x + y * y) / (size * size);
            *vic_plane_at(shape, x, y) = square < 1 ? (1 - square) * spheroidal(sqrt(square)) : 0;
        }
    double sum = vic_sum(shape->values, vic_plane_size(shape));
    for (size_t i = 0; i < vic_plane_size(shape); i++)
        shape->values[i] /= sum;
    return VIC_OK;
}
