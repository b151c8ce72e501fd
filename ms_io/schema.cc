#include "ms_io/schema.h"

#include <sstream>

#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ScaColDesc.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "ms_io/bridge.h"

using namespace casacore;

namespace vic::ms {
namespace {

/* What columns of one type and meaning have in common. */
struct Kind {
    ColumnDesc (*make)(const std::string &name, const Kind &kind);
    int dimensions = 0; /* 0 for a scalar, -1 for any */
    int length = 0;     /* of a vector whose length is fixed */
    const char *unit = nullptr;
    int unit_count = 1;
    const char *measure = nullptr;
    const char *frame = nullptr; /* null: the sky's */
};

template <typename T> ColumnDesc of(const std::string &name, const Kind &kind) {
    if (kind.length)
        return ArrayColumnDesc<T>(name, IPosition(1, kind.length), ColumnDesc::Direct);
    if (kind.dimensions)
        return ArrayColumnDesc<T>(name, kind.dimensions);
    return ScalarColumnDesc<T>(name);
}

constexpr Kind flag{of<bool>}, integer{of<int>}, text{of<String>}, texts{of<String>, 1};
constexpr Kind seconds{of<double>, 0, 0, "s"}, epoch{of<double>, 0, 0, "s", 1, "epoch", "UTC"};
constexpr Kind position{of<double>, 1, 3, "m", 3, "position", "ITRF"};
constexpr Kind direction{of<double>, 2, 0, "rad", 2, "direction"};

struct Columns {
    const char *table;
    Kind kind;
    const char *names;
};

constexpr Columns schema[] = {
    {main_table, {of<double>, 1, 3, "m", 3, "uvw"}, "UVW"},
    {main_table, {of<Complex>, 2}, "DATA"},
    {main_table, {of<bool>, 2}, "FLAG"},
    {main_table, {of<bool>, 3}, "FLAG_CATEGORY"},
    {main_table, {of<float>, 1}, "WEIGHT SIGMA"},
    {main_table, {of<float>, 2}, "WEIGHT_SPECTRUM"},
    {main_table, integer, "ANTENNA1 ANTENNA2 ARRAY_ID DATA_DESC_ID FEED1 FEED2 FIELD_ID"},
    {main_table, integer, "OBSERVATION_ID PROCESSOR_ID SCAN_NUMBER STATE_ID"},
    {main_table, flag, "FLAG_ROW"},
    {main_table, seconds, "EXPOSURE INTERVAL"},
    {main_table, epoch, "TIME TIME_CENTROID"},

    {"ANTENNA", position, "OFFSET POSITION"},
    {"ANTENNA", {of<double>, 0, 0, "m"}, "DISH_DIAMETER"},
    {"ANTENNA", text, "TYPE MOUNT NAME STATION"},
    {"ANTENNA", flag, "FLAG_ROW"},

    {"DATA_DESCRIPTION", integer, "POLARIZATION_ID SPECTRAL_WINDOW_ID"},
    {"DATA_DESCRIPTION", flag, "FLAG_ROW"},

    {"FEED", position, "POSITION"},
    {"FEED", direction, "BEAM_OFFSET"},
    {"FEED", texts, "POLARIZATION_TYPE"},
    {"FEED", {of<Complex>, 2}, "POL_RESPONSE"},
    {"FEED", {of<double>, 1, 0, "rad"}, "RECEPTOR_ANGLE"},
    {"FEED", integer, "ANTENNA_ID BEAM_ID FEED_ID NUM_RECEPTORS SPECTRAL_WINDOW_ID"},
    {"FEED", seconds, "INTERVAL"},
    {"FEED", epoch, "TIME"},

    {"FIELD", direction, "DELAY_DIR PHASE_DIR REFERENCE_DIR"},
    {"FIELD", text, "CODE NAME"},
    {"FIELD", integer, "NUM_POLY SOURCE_ID"},
    {"FIELD", epoch, "TIME"},
    {"FIELD", flag, "FLAG_ROW"},

    {"FLAG_CMD", text, "COMMAND REASON TYPE"},
    {"FLAG_CMD", integer, "LEVEL SEVERITY"},
    {"FLAG_CMD", seconds, "INTERVAL"},
    {"FLAG_CMD", epoch, "TIME"},
    {"FLAG_CMD", flag, "APPLIED"},

    {"HISTORY", texts, "APP_PARAMS CLI_COMMAND"},
    {"HISTORY", text, "APPLICATION MESSAGE ORIGIN PRIORITY"},
    {"HISTORY", integer, "OBJECT_ID OBSERVATION_ID"},
    {"HISTORY", epoch, "TIME"},

    {"OBSERVATION", {of<double>, 1, 2, "s", 1, "epoch", "UTC"}, "TIME_RANGE"},
    /* Not required, but without it pyuvdata looks the telescope up on the internet. */
    {"OBSERVATION", position, "TELESCOPE_LOCATION"},
    {"OBSERVATION", texts, "LOG SCHEDULE"},
    {"OBSERVATION", text, "OBSERVER PROJECT SCHEDULE_TYPE TELESCOPE_NAME"},
    {"OBSERVATION", epoch, "RELEASE_DATE"},
    {"OBSERVATION", flag, "FLAG_ROW"},

    {"POINTING", direction, "DIRECTION TARGET"},
    {"POINTING", integer, "ANTENNA_ID NUM_POLY"},
    {"POINTING", text, "NAME"},
    {"POINTING", seconds, "INTERVAL"},
    {"POINTING", epoch, "TIME TIME_ORIGIN"},
    {"POINTING", flag, "TRACKING"},

    {"POLARIZATION", {of<int>, 1}, "CORR_TYPE"},
    {"POLARIZATION", {of<int>, 2}, "CORR_PRODUCT"},
    {"POLARIZATION", integer, "NUM_CORR"},
    {"POLARIZATION", flag, "FLAG_ROW"},

    {"PROCESSOR", integer, "MODE_ID TYPE_ID"},
    {"PROCESSOR", text, "TYPE SUB_TYPE"},
    {"PROCESSOR", flag, "FLAG_ROW"},

    {"SPECTRAL_WINDOW", integer, "MEAS_FREQ_REF FREQ_GROUP IF_CONV_CHAIN NET_SIDEBAND NUM_CHAN"},
    {"SPECTRAL_WINDOW", {of<double>, 1, 0, "Hz", 1, "frequency"}, "CHAN_FREQ"},
    {"SPECTRAL_WINDOW", {of<double>, 0, 0, "Hz", 1, "frequency"}, "REF_FREQUENCY"},
    {"SPECTRAL_WINDOW", {of<double>, 1, 0, "Hz"}, "CHAN_WIDTH EFFECTIVE_BW RESOLUTION"},
    {"SPECTRAL_WINDOW", {of<double>, 0, 0, "Hz"}, "TOTAL_BANDWIDTH"},
    {"SPECTRAL_WINDOW", text, "FREQ_GROUP_NAME NAME"},
    {"SPECTRAL_WINDOW", flag, "FLAG_ROW"},

    {"STATE", {of<double>, 0, 0, "K"}, "CAL LOAD"},
    {"STATE", text, "OBS_MODE"},
    {"STATE", integer, "SUB_SCAN"},
    {"STATE", flag, "FLAG_ROW REF SIG"},
};

TableRecord measure_keywords(const Kind &kind, const char *sky_frame) {
    TableRecord keywords;
    keywords.define("type", kind.measure);
    if (std::string(kind.measure) != "frequency") {
        keywords.define("Ref", kind.frame ? kind.frame : sky_frame);
        return keywords;
    }
    Vector<String> names(std::size(spectral_frames));
    Vector<uInt> codes(names.size());
    for (uInt code = 0; code < names.size(); code++) {
        names[code] = spectral_frames[code].casacore;
        codes[code] = code;
    }
    keywords.define("VarRefCol", "MEAS_FREQ_REF");
    keywords.define("TabRefTypes", names);
    keywords.define("TabRefCodes", codes);
    return keywords;
}

} // namespace

std::vector<std::string> subtable_names() {
    std::vector<std::string> names;
    for (const Columns &columns : schema)
        if (columns.table != std::string(main_table) &&
            (names.empty() || names.back() != columns.table))
            names.emplace_back(columns.table);
    return names;
}

TableDesc table_description(const std::string &table, const char *frame) {
    TableDesc description;
    for (const auto &[owner, kind, names] : schema) {
        std::istringstream list(table == owner ? names : "");
        for (std::string name; list >> name;) {
            TableRecord &keywords = description.addColumn(kind.make(name, kind)).rwKeywordSet();
            if (kind.unit)
                keywords.define("QuantumUnits", Vector<String>(kind.unit_count, kind.unit));
            if (kind.measure)
                keywords.defineRecord("MEASINFO", measure_keywords(kind, frame));
        }
    }
    if (table == main_table) {
        description.rwKeywordSet().define("MS_VERSION", 2.0F);
        description.rwColumnDesc("DATA").rwKeywordSet().define("QuantumUnits",
                                                               Vector<String>(1, "Jy"));
        description.rwColumnDesc("FLAG_CATEGORY")
            .rwKeywordSet()
            .define("CATEGORY", Vector<String>());
    }
    return {description, TableDesc::Scratch};
}

} // namespace vic::ms
