#include "ms_io/ephemeris.h"

#include <algorithm>
#include <filesystem>

#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "ms_io/describe.h"

using namespace casacore;

namespace vic::ms {
namespace {

/* A table that names no frame holds apparent places. */
std::string frame_of(const Table &table) {
    const TableRecord &keywords = table.keywordSet();
    String system = keywords.isDefined("posrefsys") ? upcase(keywords.asString("posrefsys")) : "";
    for (const char *frame : {"J2000", "B1950", "ICRS"})
        if (system.contains(frame))
            return frame;
    return "APP";
}

std::optional<Place> interpolate(const Table &table, double day) {
    std::vector<double> days = ScalarColumn<double>(table, "MJD").getColumn().tovector();
    if (days.size() < 2 || !(day >= days.front() && day <= days.back()))
        return {};
    size_t after = std::lower_bound(days.begin() + 1, days.end() - 1, day) - days.begin();
    double share = (day - days[after - 1]) / (days[after] - days[after - 1]);
    auto angle = [&](const char *name) {
        ScalarColumn<double> degrees(table, name);
        double step = std::remainder(degrees(after) - degrees(after - 1), 360);
        return (degrees(after - 1) + share * step) * VIC_DEGREE;
    };
    return Place{angle("RA"), angle("DEC"), frame_of(table)};
}

} // namespace

std::optional<Place> look_up_ephemeris(const std::string &folder, int id, double time) {
    std::string prefix = "EPHEM" + std::to_string(id) + "_";
    std::error_code unreadable;
    for (const auto &entry : std::filesystem::directory_iterator(folder, unreadable))
        if (entry.path().filename().string().rfind(prefix, 0) == 0)
            return interpolate(open_table(entry.path()), time / VIC_DAY);
    return {};
}

} // namespace vic::ms
