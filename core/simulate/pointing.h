/* Where a source is, seen from the turning Earth. UT1 is taken as UTC and the pole as fixed, which
   can turn baselines by up to 7e-5 radians from where they really were. */
#ifndef VIC_SIMULATE_POINTING_H
#define VIC_SIMULATE_POINTING_H

typedef struct {
    double ra, dec;    /* J2000, radians */
    double hour;       /* since MJD 0, for which `axes` hold; start it at NAN */
    double axes[3][3]; /* u, v, w in the celestial intermediate frame */
} vic_pointing;

/* The unit vectors u, v, w in ITRF at `time`, in seconds since MJD 0: w toward the apparent source
   (precession, nutation, aberration), and v toward J2000's north. */
void vic_uvw_axes(vic_pointing *pointing, double time, double axes[3][3]);

/* The first time after `time` at which the source crosses the meridian of `position` (ITRF). */
double vic_next_transit(vic_pointing *pointing, const double position[3], double time);

#endif
