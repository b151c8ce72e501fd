/* The ephemerides that CASA keeps in the folder of the FIELD table. */
#ifndef VIC_MS_IO_EPHEMERIS_H
#define VIC_MS_IO_EPHEMERIS_H

#include <optional>
#include <string>

namespace vic::ms {

struct Place {
    double ra, dec;    /* radians */
    std::string frame; /* by casacore's name */
};

/* At `time`, in seconds since MJD 0. Nothing if there is no such table, or it does not cover then.
 */
std::optional<Place> look_up_ephemeris(const std::string &folder, int id, double time);

} // namespace vic::ms

#endif
