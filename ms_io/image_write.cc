#include <filesystem>
#include <memory>

#include <casacore/casa/Arrays/Matrix.h>
#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/tables/DataMan/TiledCellStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScaColDesc.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "config.h"
#include "ms_io/bridge.h"
#include "ms_io/image.h"
#include "ms_io/new_table.h"
#include "ms_io/room.h"

using namespace casacore;
using namespace vic::ms;

namespace {

constexpr ssize_t tile_pixels = 16384;
constexpr char mask_name[] = "mask0";

/* For the beams, and the pixels that casacore still holds. */
void demand_room(const std::string &image, const vic_image_axes &axes) {
    const size_t each_beam = 1 << 10;
    Room(std::filesystem::absolute(image).parent_path(),
         each_beam * vic_plane_count(&axes) + 5 * vic_pixel_count(axes.geometry));
}

/* A record that is filled by chaining calls. */
struct Fields : TableRecord {
    template <typename T> Fields &with(const String &key, const T &value) {
        if constexpr (std::is_base_of_v<TableRecord, T>)
            defineRecord(key, value);
        else
            define(key, value);
        return *this;
    }
};

template <typename T> Vector<T> list(std::initializer_list<T> values) {
    return Vector<T>(std::vector<T>(values));
}

Matrix<double> identity(size_t size) {
    return Matrix<double>::identity(size);
}

Fields quantity(double value, const char *unit) {
    return Fields().with("value", value).with("unit", unit);
}

Fields direction_record(const vic_image_axes &axes) {
    const vic_field &field = axes.provenance.field;
    vic_geometry grid = axes.geometry;
    return Fields()
        .with("system", vic_frame_name(&field))
        .with("projection", "SIN")
        .with("projection_parameters", list({0.0, 0.0}))
        .with("crval", list({field.ra, field.dec}))
        .with("crpix", list({double(grid.nx >> 1), double(grid.ny >> 1)}))
        .with("cdelt", list({-grid.cell_x, grid.cell_y}))
        .with("pc", identity(2))
        .with("axes", list<String>({"Right Ascension", "Declination"}))
        .with("units", list<String>({"rad", "rad"}))
        .with("conversionSystem", vic_frame_name(&field))
        .with("longpole", 180.0)
        .with("latpole", field.dec / VIC_DEGREE);
}

Fields stokes_record(const vic_image_axes &axes) {
    Vector<String> names(axes.stokes_count);
    for (int i = 0; i < axes.stokes_count; i++)
        names[i] = vic_correlation_name(axes.stokes[i]);
    return Fields()
        .with("axes", list<String>({"Stokes"}))
        .with("stokes", names)
        .with("crval", list({double(correlation_codes[axes.stokes[0]])}))
        .with("crpix", list({0.0}))
        .with("cdelt", list({1.0}))
        .with("pc", identity(1));
}

Fields spectral_record(const vic_image_axes &axes) {
    const char *system = spectral_frames[topocentric].casacore;
    for (const SpectralFrame &frame : spectral_frames)
        if (String(axes.provenance.spectral_frame) == frame.fits)
            system = frame.casacore;
    return Fields()
        .with("version", 2)
        .with("system", system)
        .with("restfreq", vic_rest_frequency(&axes))
        .with("restfreqs", list({vic_rest_frequency(&axes)}))
        .with("velType", 0)
        .with("nativeType", 0)
        .with("velUnit", "km/s")
        .with("waveUnit", "mm")
        .with("formatUnit", "")
        .with("wcs", Fields()
                         .with("crval", axes.provenance.frequency)
                         .with("crpix", 0.0)
                         .with("cdelt", axes.provenance.bandwidth)
                         .with("pc", 1.0)
                         .with("ctype", "FREQ"))
        .with("unit", "Hz")
        .with("name", "Frequency");
}

void add_coordinate(Fields &all, const String &kind, int index, const Fields &coordinate,
                    const Vector<int> &places, const Vector<double> &reference) {
    String number = std::to_string(index);
    all.with(kind + number, coordinate)
        .with("worldmap" + number, places)
        .with("worldreplace" + number, reference)
        .with("pixelmap" + number, places)
        .with("pixelreplace" + number, Vector<double>(places.size(), 0.0));
}

TableRecord coordinates(const vic_image_description &header) {
    if (header.coordinates_from)
        return Table(literal_path(header.coordinates_from), TableLock(TableLock::NoLocking))
            .keywordSet()
            .subRecord("coords");
    const vic_image_axes &axes = *header.axes;
    const vic_provenance &provenance = axes.provenance;
    Vector<double> centre = list({provenance.field.ra, provenance.field.dec});
    Fields all;
    all.with("telescope", *provenance.telescope ? provenance.telescope : "UNKNOWN")
        .with("observer", *provenance.observer ? provenance.observer : "UNKNOWN")
        .with("obsdate", Fields()
                             .with("type", "epoch")
                             .with("refer", "UTC")
                             .with("m0", quantity(provenance.start_time / VIC_DAY, "d")))
        .with("pointingcenter", Fields().with("value", centre).with("initial", false));
    add_coordinate(all, "direction", 0, direction_record(axes), list({0, 1}), centre);
    add_coordinate(all, "stokes", 1, stokes_record(axes), list({2}),
                   list({double(correlation_codes[axes.stokes[0]])}));
    add_coordinate(all, "spectral", 2, spectral_record(axes), list({3}),
                   list({provenance.frequency}));
    return all;
}

Fields beam_record(vic_beam beam) {
    return Fields()
        .with("major", quantity(beam.major / VIC_ARCSEC, "arcsec"))
        .with("minor", quantity(beam.minor / VIC_ARCSEC, "arcsec"))
        .with("positionangle", quantity(beam.angle / VIC_DEGREE, "deg"));
}

Fields image_info(const vic_image_description &header) {
    Fields info;
    info.with("imagetype", "Intensity").with("objectname", header.axes->provenance.field.name);
    if (!vic_beams_differ(&header))
        return header.beams ? info.with("restoringbeam", beam_record(*header.beams)) : info;
    Fields beams;
    beams.with("nChannels", header.axes->channel_count).with("nStokes", header.axes->stokes_count);
    for (int plane = 0; plane < vic_plane_count(header.axes); plane++)
        beams.with("*" + std::to_string(plane), beam_record(header.beams[plane]));
    return info.with("perplanebeams", beams);
}

/* In small letters, as CASA keeps the keywords of a FITS file. */
Fields miscellany(const vic_image_description &header) {
    Fields all;
    all.with("vicprod", header.product).with("vicfmt", int(VIC_PRODUCT_FORMAT));
    if (header.holds_sums)
        all.with("useweightimage", header.has_weight_image);
    for (const vic_card *card = header.cards; card < header.cards + header.card_count; card++)
        if (card->text)
            all.with(downcase(card->key), card->text);
        else
            all.with(downcase(card->key), card->number);
    return all;
}

void write_log(Table &image, const vic_image_description &header) {
    TableDesc columns;
    columns.addColumn(ScalarColumnDesc<double>("TIME"));
    for (const char *name : {"PRIORITY", "MESSAGE", "LOCATION", "OBJECT_ID"})
        columns.addColumn(ScalarColumnDesc<String>(name));
    SetupNewTable setup(image.tableName() + "/logtable", columns, Table::NewNoReplace);
    NewTable log(setup);
    log.tableInfo() = TableInfo(TableInfo::LOG);
    log.addRow(header.parameter_count, true);
    for (size_t row = 0; row < header.parameter_count; row++) {
        const vic_named_text &parameter = header.parameters[row];
        ScalarColumn<double>(log, "TIME").put(row, header.axes->provenance.start_time);
        ScalarColumn<String>(log, "PRIORITY").put(row, "INFO");
        ScalarColumn<String>(log, "LOCATION").put(row, PACKAGE_STRING);
        ScalarColumn<String>(log, "MESSAGE")
            .put(row, String("viclean: ") + parameter.name + " = " + parameter.value);
    }
    log.finish();
    image.rwKeywordSet().defineTable("logtable", log);
}

/* A table of one cell, in tiles that keep to one plane. */
template <typename T> class Lattice {
  public:
    Lattice(const String &path, const char *name, TableInfo::Type type, const vic_image_axes &axes)
        : shape{axes.geometry.nx, axes.geometry.ny, axes.stokes_count, axes.channel_count},
          plane_shape{shape[0], shape[1], 1, 1} {
        ssize_t tiles = VIC_CEIL_DIV(plane_shape.product(), tile_pixels);
        IPosition tile{shape[0], VIC_CEIL_DIV(shape[1], tiles), 1, 1};
        TableDesc columns;
        columns.addColumn(ArrayColumnDesc<T>(name, "version 4.0", int(shape.size())));
        columns.defineHypercolumn(name, shape.size(), list<String>({name}));
        SetupNewTable setup(path, columns, Table::NewNoReplace);
        setup.bindAll(TiledCellStMan(name, tile));
        table = std::make_unique<NewTable>(setup);
        table->tableInfo() = TableInfo(type);
        table->addRow();
        column.attach(*table, name);
        column.setShape(0, shape, tile);
    }

    void put(int plane, const Array<T> &values) {
        IPosition start{0, 0, plane / shape[3], plane % shape[3]};
        column.putSlice(0, Slicer(start, plane_shape), values);
    }

    const IPosition shape, plane_shape;
    std::unique_ptr<NewTable> table;

  private:
    ArrayColumn<T> column;
};

void attach_mask(Table &image, Lattice<bool> &mask) {
    mask.table->finish();
    Vector<int> shape = mask.shape.asVector();
    Vector<float> last(shape.begin(), shape.end());
    Fields box, region;
    box.with("isRegion", 1).with("name", "LCBox").with("comment", "").with("oneRel", true);
    box.with("blc", Vector<float>(shape.size(), 1)).with("trc", last).with("shape", shape);
    region.with("isRegion", 1).with("name", "LCPagedMask").with("comment", "").with("box", box);
    region.defineTable("mask", *mask.table);
    image.rwKeywordSet().defineRecord("masks", Fields().with(mask_name, region));
    image.rwKeywordSet().define("Image_defaultmask", mask_name);
}

/* Returns whether the plane needs a mask. */
bool split(vic_plane_view view, size_t count, float *values, bool *is_valid) {
    bool all_finite = true;
    for (size_t i = 0; i < count; i++) {
        bool is_finite = std::isfinite(view.pixels[i]);
        values[i] = is_finite ? view.pixels[i] : 0;
        is_valid[i] = is_finite && (!view.is_valid || view.is_valid[i]);
        all_finite &= is_finite;
    }
    return view.is_valid || !all_finite;
}

vic_status write_planes(Lattice<float> &image, const vic_image_axes &axes, vic_plane_source source,
                        vic_error *error) {
    std::unique_ptr<Lattice<bool>> mask;
    Array<float> values(image.plane_shape);
    Array<bool> is_valid(image.plane_shape);
    for (int plane = 0; plane < vic_plane_count(&axes); plane++) {
        vic_plane_view view = {};
        VIC_TRY(source.get(source.context, plane, &view, error));
        if (split(view, values.size(), values.data(), is_valid.data()) && !mask) {
            mask = std::make_unique<Lattice<bool>>(image.table->tableName() + "/" + mask_name,
                                                   "PagedArray", TableInfo::PAGEDARRAY, axes);
            for (int earlier = 0; earlier < plane; earlier++)
                mask->put(earlier, Array<bool>(image.plane_shape, true));
        }
        image.put(plane, values);
        if (mask)
            mask->put(plane, is_valid);
    }
    demand_room(image.table->tableName(), axes);
    if (mask)
        attach_mask(*image.table, *mask);
    return VIC_OK;
}

} // namespace

vic_status vic_check_casa_path(const char *path, vic_error *error) {
    return guarded(path, VIC_CANNOT_WRITE, error, [&] {
        literal_path(path);
        return VIC_OK;
    });
}

vic_status vic_write_casa_image(const char *path, const vic_image_description *header,
                                vic_plane_source source, vic_error *error) {
    return guarded(path, VIC_CANNOT_WRITE, error, [&] {
        vic_image_axes stored = *header->axes;
        if (header->holds_sums)
            stored.geometry.nx = stored.geometry.ny = 1;
        demand_room(path, stored);
        Lattice<float> image(literal_path(path), "map", TableInfo::PAGEDIMAGE, stored);
        write_log(*image.table, *header);
        TableRecord &keywords = image.table->rwKeywordSet();
        keywords.defineRecord("coords", coordinates(*header));
        keywords.defineRecord("imageinfo", image_info(*header));
        keywords.define("units", header->unit);
        keywords.defineRecord("miscinfo", miscellany(*header));
        VIC_TRY(write_planes(image, stored, source, error));
        image.table->finish();
        return VIC_OK;
    });
}
