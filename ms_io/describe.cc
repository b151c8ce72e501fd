#include "ms_io/describe.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <erfa.h>

#include "ms_io/ephemeris.h"

extern "C" {
#include "base/quantity.h"
}

using namespace casacore;

namespace vic::ms {
namespace {

constexpr const char *offset_frame = "EPHEMERIS";

template <size_t size> void copy_text(char (&to)[size], const std::string &text) {
    size_t first = std::min(text.find_first_not_of(' '), text.size());
    to[text.copy(to, std::min(size - 1, text.find_last_not_of(' ') + 1 - first), first)] = '\0';
}

/* On a column of an unknown type casacore rethrows, which ends the program unless an exception is
   being handled. */
template <typename Open> Table open_safely(Open open) {
    try {
        throw Refusal("is damaged: a table has a column of an unknown type");
    } catch (const Refusal &) {
        return open();
    }
}

Table subtable(const Table &main, const std::string &name) {
    if (!main.keywordSet().isDefined(name))
        throw Refusal("is not a Measurement Set: it has no " + name + " table");
    return open_safely(
        [&] { return main.keywordSet().asTable(name, TableLock(TableLock::NoLocking)); });
}

template <typename T> T cell(const Table &table, const char *column, rownr_t row) {
    return ScalarColumn<T>(table, column).get(row);
}

template <typename T> T cell_or(const Table &table, const char *column, rownr_t row, T otherwise) {
    return table.tableDesc().isColumn(column) ? cell<T>(table, column, row) : otherwise;
}

/* Empty if the cell or the whole column is. */
template <typename T> std::vector<T> array_cell(const Table &table, const char *name, rownr_t row) {
    if (!table.tableDesc().isColumn(name))
        return {};
    ArrayColumn<T> column(table, name);
    return column.isDefined(row) ? column.get(row).tovector() : std::vector<T>();
}

/* In radians or hertz, which the definition recommends but does not require. */
std::vector<double> quantities(const Table &table, const char *name, rownr_t row) {
    std::vector<double> values = array_cell<double>(table, name, row);
    if (values.empty())
        return values;
    const TableRecord &keywords = table.tableDesc().columnDesc(name).keywordSet();
    vic_quantity unit;
    if (keywords.isDefined("QuantumUnits"))
        for (const String &text : keywords.toArrayString("QuantumUnits").tovector())
            if (vic_parse_quantity(("1" + text).c_str(), &unit)) {
                for (double &value : values)
                    value *= unit.value;
                break;
            }
    return values;
}

void check_row(const Table &table, const char *name, int row) {
    if (row < 0 || rownr_t(row) >= table.nrow())
        throw Refusal("is damaged: its " + std::string(name) + " table has no row " +
                      std::to_string(row));
}

/* The frame is a keyword of the column, or else in a column that the keyword names. */
std::string direction_frame(const Table &fields, rownr_t row) {
    const TableRecord &keywords = fields.tableDesc().columnDesc("PHASE_DIR").keywordSet();
    if (!keywords.isDefined("MEASINFO"))
        return "J2000";
    const TableRecord &measure = keywords.subRecord("MEASINFO");
    if (!measure.isDefined("VarRefCol"))
        return measure.isDefined("Ref") ? measure.asString("Ref") : "J2000";

    TableColumn frames(fields, measure.asString("VarRefCol"));
    if (frames.columnDesc().dataType() == TpString)
        return frames.asString(row);
    int code = frames.asInt(row);
    std::vector<String> names = {"J2000", "B1950", "ICRS"};
    std::vector<uInt> codes = {0, 4, 21};
    if (measure.isDefined("TabRefTypes")) {
        names = measure.asArrayString("TabRefTypes").tovector();
        codes = measure.toArrayuInt("TabRefCodes").tovector();
    }
    size_t found = std::find(codes.begin(), codes.end(), uInt(code)) - codes.begin();
    return found < std::min(codes.size(), names.size()) ? std::string(names[found])
                                                        : "number " + std::to_string(code);
}

void set_frame(vic_field &field, const String &name) {
    String frame = upcase(name);
    field.frame = VIC_FRAME_J2000;
    *field.other_frame = '\0';
    if (frame == "ICRS")
        field.frame = VIC_FRAME_ICRS;
    else if (frame == "B1950" || frame == "B1950_VLA")
        field.frame = VIC_FRAME_B1950;
    else if (frame != "J2000")
        copy_text(field.other_frame, frame.empty() ? "blank" : frame);
}

void describe_fields(const Table &fields, vic_observation &observation) {
    observation.fields = allocated(VIC_NEW_ZEROED(vic_field, fields.nrow()));
    observation.field_count = fields.nrow();
    for (rownr_t row = 0; row < fields.nrow(); row++) {
        vic_field &field = observation.fields[row];
        field.id = int(row);
        copy_text(field.name, cell_or<String>(fields, "NAME", row, ""));
        std::vector<double> direction = quantities(fields, "PHASE_DIR", row);
        direction.resize(2, NAN);
        field.ra = eraAnp(direction[0]);
        field.dec = direction[1];
        /* With an ephemeris, the direction is only an offset from a moving body. */
        bool moving = cell_or<int>(fields, "EPHEMERIS_ID", row, -1) >= 0 &&
                      std::hypot(direction[0], direction[1]) < VIC_DEGREE;
        set_frame(field, moving ? offset_frame : direction_frame(fields, row));
    }
}

void describe_stations(const Table &antennas, vic_observation &observation) {
    observation.stations = allocated(VIC_NEW_ZEROED(vic_station, antennas.nrow()));
    for (rownr_t row = 0; row < antennas.nrow(); row++) {
        vic_station &station = observation.stations[row];
        copy_text(station.name, cell_or<String>(antennas, "NAME", row, ""));
        copy_text(station.pad, cell_or<String>(antennas, "STATION", row, ""));
        station.diameter = cell_or<double>(antennas, "DISH_DIAMETER", row, 0);
        std::vector<double> position = array_cell<double>(antennas, "POSITION", row);
        std::copy_n(position.begin(), std::min<size_t>(position.size(), 3), station.position);
    }
    observation.station_count = antennas.nrow();
}

void describe_window(const Table &windows, int row, vic_band &band) {
    check_row(windows, "SPECTRAL_WINDOW", row);
    std::vector<double> frequency = quantities(windows, "CHAN_FREQ", row);
    std::vector<double> width = quantities(windows, "CHAN_WIDTH", row);
    if (frequency.empty())
        throw Refusal("is damaged: spectral window " + std::to_string(row) + " has no channels");
    width.resize(frequency.size());
    band.window = row;
    band.reference_frequency = cell_or<double>(windows, "REF_FREQUENCY", row, 0);
    band.channel_count = frequency.size();
    band.frequency = allocated(VIC_NEW(double, frequency.size()));
    band.width = allocated(VIC_NEW(double, frequency.size()));
    std::copy(frequency.begin(), frequency.end(), band.frequency);
    std::copy(width.begin(), width.end(), band.width);

    size_t frame = cell_or<int>(windows, "MEAS_FREQ_REF", row, topocentric);
    copy_text(band.spectral_frame,
              spectral_frames[frame < std::size(spectral_frames) ? frame : topocentric].fits);
}

void describe_correlations(const Table &polarizations, int row, vic_band &band) {
    check_row(polarizations, "POLARIZATION", row);
    std::vector<int> codes = array_cell<int>(polarizations, "CORR_TYPE", row);
    if (codes.empty() || codes.size() > VIC_MAX_CORRELATIONS)
        throw Refusal("is damaged: it has " + std::to_string(codes.size()) + " correlations");
    for (int code : codes) {
        const int *found =
            std::find(correlation_codes, correlation_codes + VIC_OTHER_CORRELATION, code);
        band.correlations[band.correlation_count++] = vic_correlation(found - correlation_codes);
    }
}

void describe_lines(const Table &sources, vic_observation &observation) {
    for (rownr_t row = sources.nrow(); row-- > 0;) {
        std::vector<double> lines = array_cell<double>(sources, "REST_FREQUENCY", row);
        int window = cell<int>(sources, "SPECTRAL_WINDOW_ID", row);
        if (lines.empty() || !std::isnormal(lines[0]) || lines[0] < 0)
            continue;
        for (size_t i = 0; i < observation.band_count; i++)
            if (window < 0 || window == observation.bands[i].window)
                observation.bands[i].rest_frequency = lines[0];
    }
}

/* For what the image does not depend on. */
template <typename Work> void if_readable(Work work) {
    try {
        work();
    } catch (const Refusal &) {
    } catch (const AipsError &) {
    }
}

} // namespace

Table open_table(const std::string &path) {
    return open_safely([&] {
        return Table(path, TableLock(TableLock::NoLocking), Table::Old,
                     TSMOption(TSMOption::Cache));
    });
}

void describe_sky_and_array(const Table &main, vic_observation &observation) {
    describe_fields(subtable(main, "FIELD"), observation);
    if_readable([&] { describe_stations(subtable(main, "ANTENNA"), observation); });
    if_readable([&] {
        Table observations = subtable(main, "OBSERVATION");
        check_row(observations, "OBSERVATION", 0);
        copy_text(observation.telescope, cell<String>(observations, "TELESCOPE_NAME", 0));
        copy_text(observation.observer, cell<String>(observations, "OBSERVER", 0));
    });
}

void place_moving_fields(const Table &main, const std::vector<FirstRow> &firsts,
                         vic_observation &observation) {
    Table fields = subtable(main, "FIELD");
    /* The fields of a mosaic share an ephemeris, and those of several days a name. */
    std::map<int, std::optional<Place>> by_id;
    std::map<std::string, std::optional<Place>> by_name;
    for (FirstRow first : firsts) {
        vic_field &field = observation.fields[first.field];
        if (field.other_frame != std::string(offset_frame))
            continue;
        int id = cell<int>(fields, "EPHEMERIS_ID", first.field);
        std::optional<Place> &body = by_id[id], &namesake = by_name[field.name];
        if (!body && *field.name)
            body = namesake;
        if (!body)
            if_readable([&] {
                body = look_up_ephemeris(fields.tableName(), id,
                                         cell<double>(main, "TIME", first.row));
            });
        if (!body)
            continue;
        namesake = body;
        field.ra = eraAnp(body->ra + eraAnpm(field.ra) / std::cos(body->dec));
        field.dec += body->dec;
        set_frame(field, body->frame);
    }
}

void describe_bands(const Table &main, const std::vector<int> &ids, vic_observation &observation) {
    Table descriptions = subtable(main, "DATA_DESCRIPTION");
    Table windows = subtable(main, "SPECTRAL_WINDOW");
    Table polarizations = subtable(main, "POLARIZATION");
    observation.bands = allocated(VIC_NEW_ZEROED(vic_band, ids.size()));
    for (int id : ids) {
        vic_band &band = observation.bands[observation.band_count++];
        check_row(descriptions, "DATA_DESCRIPTION", id);
        describe_window(windows, cell<int>(descriptions, "SPECTRAL_WINDOW_ID", id), band);
        describe_correlations(polarizations, cell<int>(descriptions, "POLARIZATION_ID", id), band);
    }
    if_readable([&] { describe_lines(subtable(main, "SOURCE"), observation); });
}

void describe_intents(const Table &main, vic_observation &observation) {
    if_readable([&] {
        Table states = subtable(main, "STATE");
        for (size_t i = 0; i < observation.scan_count; i++) {
            vic_scan &scan = observation.scans[i];
            if (rownr_t(scan.state) < states.nrow())
                copy_text(scan.intents, cell<String>(states, "OBS_MODE", scan.state));
        }
    });
}

} // namespace vic::ms
