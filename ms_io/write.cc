#include <algorithm>
#include <memory>
#include <optional>

#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "ms_io/bridge.h"
#include "ms_io/new_table.h"
#include "ms_io/room.h"
#include "ms_io/schema.h"

extern "C" {
#include "visibility/export.h"
}

using namespace casacore;

namespace vic::ms {
namespace {

constexpr size_t tile_values = 16384, tile_rows = 1024, scalar_bucket_bytes = 32768;

/* A new row at the end of a table, filled by chaining calls. */
class Row {
  public:
    explicit Row(Table &owner) : table(owner), index(owner.nrow()) {
        table.addRow(1, true);
    }

    template <typename T> Row &scalar(const char *column, const T &value) {
        ScalarColumn<T>(table, column).put(index, value);
        return *this;
    }

    Row &text(const char *column, const String &value) {
        return scalar(column, value);
    }

    template <typename T> Row &array(const char *column, const IPosition &shape, const T *values) {
        Array<T> cell(shape);
        std::copy_n(values, cell.size(), cell.data());
        ArrayColumn<T>(table, column).put(index, cell);
        return *this;
    }

  private:
    Table &table;
    rownr_t index;
};

struct Span {
    double start = INFINITY, end = -INFINITY;
};

constexpr double zeros[4] = {};

void add_antenna(Table &table, const vic_station &station) {
    Row(table)
        .text("NAME", station.name)
        .text("STATION", station.name)
        .text("TYPE", "GROUND-BASED")
        .text("MOUNT", "ALT-AZ")
        .scalar("DISH_DIAMETER", station.diameter)
        .array("POSITION", {3}, station.position)
        .array("OFFSET", {3}, zeros);
}

void add_feed(Table &table, const char *receptors, Span times) {
    const String types[] = {String(receptors[0]), String(receptors[1])};
    const Complex identity[] = {1, 0, 0, 1};
    int antenna = int(table.nrow());
    Row(table)
        .scalar("ANTENNA_ID", antenna)
        .scalar("BEAM_ID", -1)
        .scalar("SPECTRAL_WINDOW_ID", -1)
        .scalar("NUM_RECEPTORS", 2)
        .scalar("TIME", (times.start + times.end) / 2)
        .scalar("INTERVAL", times.end - times.start)
        .array("POLARIZATION_TYPE", {2}, types)
        .array("POL_RESPONSE", {2, 2}, identity)
        .array("BEAM_OFFSET", {2, 2}, zeros)
        .array("RECEPTOR_ANGLE", {2}, zeros)
        .array("POSITION", {3}, zeros);
}

void add_field(Table &table, const vic_field &field, Span times) {
    const double centre[] = {field.ra, field.dec};
    Row row(table);
    row.text("NAME", field.name).scalar("TIME", times.start).scalar("SOURCE_ID", -1);
    for (const char *column : {"DELAY_DIR", "PHASE_DIR", "REFERENCE_DIR"})
        row.array(column, {2, 1}, centre);
}

void add_window(Table &table, const vic_band &band) {
    std::vector<double> breadth(band.width, band.width + band.channel_count);
    double total = 0;
    for (double &width : breadth)
        total += width = std::abs(width);
    int frame = topocentric, count = int(band.channel_count);
    for (int code = 0; code < int(std::size(spectral_frames)); code++)
        if (std::string(band.spectral_frame) == spectral_frames[code].fits)
            frame = code;
    Row(table)
        .scalar("NUM_CHAN", count)
        .scalar("MEAS_FREQ_REF", frame)
        .scalar("REF_FREQUENCY", band.frequency[0])
        .scalar("TOTAL_BANDWIDTH", total)
        .scalar("NET_SIDEBAND", band.width[0] < 0 ? -1 : 1)
        .array("CHAN_FREQ", {count}, band.frequency)
        .array("CHAN_WIDTH", {count}, band.width)
        .array("EFFECTIVE_BW", {count}, breadth.data())
        .array("RESOLUTION", {count}, breadth.data());
}

void add_polarization(Table &table, const vic_band &band) {
    int codes[VIC_MAX_CORRELATIONS], receptors[VIC_MAX_CORRELATIONS][2];
    for (int i = 0; i < band.correlation_count; i++) {
        codes[i] = correlation_codes[band.correlations[i]];
        /* From RR = 5 on, codes come in fours: pp, pq, qp, qq. */
        int product = band.correlations[i] < VIC_RR ? 0 : (codes[i] + 3) % 4;
        receptors[i][0] = product / 2;
        receptors[i][1] = product % 2;
    }
    Row(table)
        .scalar("NUM_CORR", band.correlation_count)
        .array("CORR_TYPE", {band.correlation_count}, codes)
        .array("CORR_PRODUCT", {2, band.correlation_count}, receptors[0]);
}

/* Band i is row i of the three tables that describe bands. */
void fill_subtable(const std::string &name, Table &table, const vic_observation &observation,
                   Span times) {
    for (size_t i = 0; i < observation.station_count; i++)
        if (name == "ANTENNA")
            add_antenna(table, observation.stations[i]);
        else if (name == "FEED")
            add_feed(table, vic_receptors(observation.bands), times);
    for (int i = 0; i < int(observation.band_count); i++)
        if (name == "SPECTRAL_WINDOW")
            add_window(table, observation.bands[i]);
        else if (name == "POLARIZATION")
            add_polarization(table, observation.bands[i]);
        else if (name == "DATA_DESCRIPTION")
            Row(table).scalar("SPECTRAL_WINDOW_ID", i).scalar("POLARIZATION_ID", i);
    for (size_t i = 0; i < observation.field_count && name == "FIELD"; i++)
        add_field(table, observation.fields[i], times);
    const double range[] = {times.start, times.end};
    if (name == "OBSERVATION")
        Row(table)
            .text("TELESCOPE_NAME", observation.telescope)
            .text("OBSERVER", observation.observer)
            .array("TELESCOPE_LOCATION", {3}, observation.stations->position)
            .array("TIME_RANGE", {2}, range);
}

/* Columns that hardly change go to the incremental manager, where a new row repeats the last. */
void bind_storage(SetupNewTable &setup, const vic_band &band) {
    ssize_t hands = band.correlation_count,
            channels = std::min(band.channel_count, tile_values / hands);
    IPosition cube{hands, channels, ssize_t(std::min(tile_values / (hands * channels), tile_rows))};
    setup.bindAll(IncrementalStMan("Steady"));
    StandardStMan scalars("Scalars", scalar_bucket_bytes);
    for (const char *column : {"ANTENNA1", "ANTENNA2", "FLAG_ROW", "FLAG_CATEGORY"})
        setup.bindColumn(column, scalars);
    setup.bindColumn("UVW", TiledColumnStMan("TiledUVW", {3, tile_rows}));
    for (const std::string column : {"DATA", "FLAG", "WEIGHT_SPECTRUM"})
        setup.bindColumn(column, TiledShapeStMan("Tiled" + column, cube));
    for (const std::string column : {"WEIGHT", "SIGMA"})
        setup.bindColumn(column, TiledShapeStMan("Tiled" + column, {hands, tile_rows}));
}

template <typename T> void put_cells(Table &main, const char *column, const Array<T> &cells) {
    rownr_t count = cells.shape().last();
    Slicer rows(IPosition(1, main.nrow() - count), IPosition(1, count));
    ArrayColumn<T>(main, column).putColumnRange(rows, cells);
}

/* Fills the last rows of a scalar column with a member of each of the chunk's rows. */
template <typename T>
void put_member(Table &main, const char *name, const vic_chunk &chunk, T vic_chunk_row::*member) {
    ScalarColumn<T> column(main, name);
    rownr_t first = main.nrow() - chunk.row_count;
    for (size_t i = 0; i < chunk.row_count; i++)
        column.put(first + i, chunk.rows[i].*member);
}

/* WEIGHT is the mean of a row's spectrum over the channels that are not flagged. */
void put_weights(Table &main, const Array<float> &spectrum) {
    ssize_t hands = spectrum.shape()[0], channels = spectrum.shape()[1], rows = spectrum.shape()[2];
    Array<bool> flags(spectrum.shape());
    Array<float> weight(IPosition{hands, rows}), sigma(weight.shape());
    const float *from = spectrum.data();
    std::transform(from, from + spectrum.size(), flags.data(), [](float w) { return w == 0; });
    for (ssize_t i = 0; i < hands * rows; i++) {
        double sum = 0, count = 0;
        for (ssize_t channel = 0; channel < channels; channel++) {
            float w = from[(i / hands * channels + channel) * hands + i % hands];
            sum += w;
            count += w > 0;
        }
        weight.data()[i] = count ? sum / count : 0;
        sigma.data()[i] = count ? std::sqrt(count / sum) : 1;
    }
    put_cells(main, "WEIGHT_SPECTRUM", spectrum);
    put_cells(main, "FLAG", flags);
    put_cells(main, "WEIGHT", weight);
    put_cells(main, "SIGMA", sigma);
}

void append_chunk(Table &main, const vic_observation &observation, const vic_chunk &chunk) {
    const vic_band &band = observation.bands[chunk.band];
    rownr_t first = main.nrow();
    main.addRow(chunk.row_count);
    ScalarColumn<int>(main, "DATA_DESC_ID").put(first, int(chunk.band));
    for (const char *column : {"EXPOSURE", "INTERVAL"})
        ScalarColumn<double>(main, column).put(first, observation.integration);
    for (const char *column : {"PROCESSOR_ID", "STATE_ID"})
        ScalarColumn<int>(main, column).put(first, -1);
    ScalarColumn<int>(main, "SCAN_NUMBER").put(first, 1);
    put_member(main, "TIME", chunk, &vic_chunk_row::time);
    put_member(main, "TIME_CENTROID", chunk, &vic_chunk_row::time);
    put_member(main, "ANTENNA1", chunk, &vic_chunk_row::antenna1);
    put_member(main, "ANTENNA2", chunk, &vic_chunk_row::antenna2);
    put_member(main, "FIELD_ID", chunk, &vic_chunk_row::field);

    IPosition cube(3, band.correlation_count, band.channel_count, chunk.row_count);
    Array<double> uvw(IPosition(2, 3, chunk.row_count));
    for (size_t i = 0; i < chunk.row_count; i++)
        std::copy_n(chunk.rows[i].uvw, 3, uvw.data() + 3 * i);
    put_cells(main, "UVW", uvw);
    put_cells(main, "DATA", Array<Complex>(cube, reinterpret_cast<Complex *>(chunk.value), SHARE));
    put_weights(main, Array<float>(cube, chunk.weight, SHARE));
}

const char *common_frame(const vic_observation &observation) {
    const char *frame = vic_frame_name(observation.fields);
    for (size_t i = 0; i < observation.field_count; i++)
        if (*observation.fields[i].other_frame ||
            observation.fields[i].frame != observation.fields->frame)
            throw Refusal("cannot be written: its fields need one frame, of J2000, ICRS and B1950");
    return frame;
}

/* The most that the subtables and the last tiles take. */
size_t closing_bytes(const vic_observation &observation) {
    size_t bytes = (8 << 20) + 1024 * observation.station_count;
    for (size_t band = 0; band < observation.band_count; band++)
        bytes += 32 * observation.bands[band].channel_count;
    return bytes;
}

vic_status write_tables(const std::string &path, vic_source *source, vic_error *error) {
    const vic_observation &observation = source->observation;
    VIC_AUTO_PTR(vic_chunk) chunk = nullptr;
    VIC_TRY(vic_chunk_create(&observation, &chunk, error));
    VIC_TRY(vic_read_for_export(source, chunk, error));
    if (!chunk->row_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s holds no visibilities", source->name);

    const char *frame = common_frame(observation);
    std::string parent = path.substr(0, path.rfind('/'));
    std::optional<Room> room(std::in_place, parent, 0); /* refuses a disk with no room to start */
    room.reset();
    SetupNewTable setup(path, table_description(main_table, frame), Table::NewNoReplace);
    bind_storage(setup, observation.bands[chunk->band]);
    NewTable main(setup);
    room.emplace(parent, closing_bytes(observation));
    main.tableInfo() = TableInfo(TableInfo::MEASUREMENTSET);
    Span times;
    while (chunk->row_count) {
        append_chunk(main, observation, *chunk);
        for (size_t i = 0; i < chunk->row_count; i++)
            times = {std::min(times.start, chunk->rows[i].time - observation.integration / 2),
                     std::max(times.end, chunk->rows[i].time + observation.integration / 2)};
        VIC_TRY(vic_read_for_export(source, chunk, error));
    }
    room.reset();
    std::string folder = path + "/";
    for (const std::string &name : subtable_names()) {
        SetupNewTable part(folder + name, table_description(name, frame), Table::New);
        NewTable subtable(part);
        fill_subtable(name, subtable, observation, times);
        subtable.finish();
        main.rwKeywordSet().defineTable(name, subtable);
    }
    main.finish();
    return VIC_OK;
}

} // namespace
} // namespace vic::ms

vic_status vic_ms_write(const char *path, vic_source *source, vic_error *error) {
    using namespace vic::ms;
    return guarded(path, VIC_CANNOT_WRITE, error,
                   [&] { return write_tables(literal_path(path), source, error); });
}
