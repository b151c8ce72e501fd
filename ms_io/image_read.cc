#include <climits>
#include <fstream>
#include <memory>

#include <casacore/casa/Arrays/ArrayMath.h>
#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/casa/Quanta/Quantum.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "ms_io/bridge.h"
#include "ms_io/image.h"

using namespace casacore;
using namespace vic::ms;

struct vic_casa_image {
    const char *path;
    Table table, mask; /* the second is null without a pixel mask */
    IPosition shape;
};

namespace {

const TableLock unlocked(TableLock::NoLocking);

template <size_t size>
void read_text(const TableRecord &record, const String &key, char (&to)[size]) {
    snprintf(to, size, "%s", record.isDefined(key) ? record.asString(key).c_str() : "");
}

std::vector<double> numbers(const TableRecord &record, const char *key, size_t least) {
    std::vector<double> values = record.toArrayDouble(key).tovector();
    if (values.size() < least)
        throw Refusal("has malformed coordinates");
    return values;
}

double size_of(const String &unit, const char *in) {
    return Quantity(1, unit).getValue(in, true);
}

double quantity(const TableRecord &record, const char *key, const char *in) {
    const TableRecord &held = record.subRecord(key);
    return held.asDouble("value") * size_of(held.asString("unit"), in);
}

void read_direction(const TableRecord &record, vic_casa_direction *direction) {
    read_text(record, "system", direction->system);
    read_text(record, "projection", direction->projection);
    std::vector<String> units = record.asArrayString("units").tovector();
    std::vector<double> parameters = numbers(record, "projection_parameters", 0);
    for (size_t i = 0; i < 2; i++) {
        double degrees = size_of(units.at(i), "deg");
        direction->crval[i] = numbers(record, "crval", 2)[i] * degrees;
        direction->cdelt[i] = numbers(record, "cdelt", 2)[i] * degrees;
        direction->crpix[i] = numbers(record, "crpix", 2)[i] + 1;
        direction->parameters[i] = i < parameters.size() ? parameters[i] : 0;
    }
    std::copy_n(numbers(record, "pc", 4).begin(), 4, direction->pc);
    direction->lonpole = record.isDefined("longpole") ? record.asDouble("longpole") : 180;
}

/* In the axis's own unit. A table of frequencies is interpolated, and goes on beyond its ends. */
double frequency_at(const TableRecord &record, double pixel) {
    if (record.isDefined("wcs")) {
        const TableRecord &wcs = record.subRecord("wcs");
        return wcs.asDouble("crval") +
               (pixel - wcs.asDouble("crpix")) * wcs.asDouble("cdelt") * wcs.asDouble("pc");
    }
    const TableRecord &table = record.subRecord("tabular");
    std::vector<double> pixels = numbers(table, "pixelvalues", 0);
    if (pixels.size() < 2)
        return numbers(table, "crval", 1)[0] +
               (pixel - numbers(table, "crpix", 1)[0]) * numbers(table, "cdelt", 1)[0];
    std::vector<double> values = numbers(table, "worldvalues", pixels.size());
    size_t i = std::lower_bound(pixels.begin() + 1, pixels.end() - 1, pixel) - pixels.begin();
    return values[i] +
           (pixel - pixels[i]) * (values[i] - values[i - 1]) / (pixels[i] - pixels[i - 1]);
}

void read_channels(const TableRecord &record, int count, vic_image_axes *axes) {
    vic_provenance *provenance = &axes->provenance;
    double hertz = record.isDefined("unit") ? size_of(record.asString("unit"), "Hz") : 1;
    int last = std::max(count - 1, 1);
    axes->channel_count = count;
    axes->rest_frequency = hertz * record.asDouble("restfreq");
    provenance->frequency = hertz * frequency_at(record, 0);
    provenance->bandwidth = (hertz * frequency_at(record, last) - provenance->frequency) / last;
    for (const SpectralFrame &frame : spectral_frames)
        if (record.asString("system") == frame.casacore)
            snprintf(provenance->spectral_frame, sizeof provenance->spectral_frame, "%s",
                     frame.fits);
}

void read_stokes(const TableRecord &record, int count, vic_image_axes *axes) {
    std::vector<String> names = record.asArrayString("stokes").tovector();
    axes->stokes_count = count;
    for (int i = 0; i < count; i++) {
        int code = VIC_STOKES_I;
        while (code < VIC_OTHER_CORRELATION &&
               names.at(i) != vic_correlation_name(vic_correlation(code)))
            code++;
        axes->stokes[i] = vic_correlation(code);
    }
}

void read_coordinates(const TableRecord &all, vic_image_contents *contents,
                      vic_casa_direction *direction) {
    vic_provenance *provenance = &contents->axes.provenance;
    read_text(all, "telescope", provenance->telescope);
    read_text(all, "observer", provenance->observer);
    if (all.isDefined("obsdate"))
        provenance->start_time = quantity(all.subRecord("obsdate"), "m0", "s");
    for (int i = 0; all.isDefined("pixelmap" + std::to_string(i)); i++) {
        String number = std::to_string(i);
        std::vector<int> places = all.asArrayInt("pixelmap" + number).tovector();
        int axis = places.at(0);
        bool is_third_or_later = axis >= 2 && axis < VIC_MAX_IMAGE_AXES;
        if (all.isDefined("direction" + number)) {
            if (places != std::vector{0, 1})
                throw Refusal("does not have the sky on its first two axes: use imtrans");
            read_direction(all.subRecord("direction" + number), direction);
        } else if (is_third_or_later && all.isDefined("spectral" + number)) {
            read_channels(all.subRecord("spectral" + number), int(contents->shape[axis]),
                          &contents->axes);
            contents->channel_axis = axis;
        } else if (is_third_or_later && all.isDefined("stokes" + number) &&
                   contents->shape[axis] <= VIC_MAX_CORRELATIONS) {
            read_stokes(all.subRecord("stokes" + number), int(contents->shape[axis]),
                        &contents->axes);
            contents->stokes_axis = axis;
        }
    }
}

/* Empty if the image has none. */
std::vector<vic_beam> read_beams(const TableRecord &info, int count) {
    bool is_shared = info.isDefined("restoringbeam");
    std::vector<vic_beam> beams;
    for (int plane = 0; plane < count && (is_shared || info.isDefined("perplanebeams")); plane++) {
        const TableRecord &beam =
            is_shared ? info.subRecord("restoringbeam")
                      : info.subRecord("perplanebeams").subRecord("*" + std::to_string(plane));
        beams.push_back({quantity(beam, "major", "rad"), quantity(beam, "minor", "rad"),
                         quantity(beam, "positionangle", "rad")});
    }
    return beams;
}

void read_shape(const IPosition &shape, vic_image_contents *contents) {
    if (shape.size() < 2 || shape.size() > VIC_MAX_IMAGE_AXES || shape.product() == 0)
        throw Refusal("holds no image");
    if (std::max(shape[0], shape[1]) > VIC_MAX_IMAGE_SIDE ||
        shape.product() / shape[0] / shape[1] > INT_MAX)
        throw Refusal("has more than " + std::to_string(VIC_MAX_IMAGE_SIDE) +
                      " pixels a side, or too many planes");
    for (size_t axis = 0; axis < VIC_MAX_IMAGE_AXES; axis++)
        contents->shape[axis] = axis < shape.size() ? shape[axis] : 1;
    vic_provenance unknown = {};
    contents->axes = vic_continuum_axes({int(shape[0]), int(shape[1]), 0, 0}, &unknown);
}

Table default_mask(const TableRecord &keywords) {
    String name =
        keywords.isDefined("Image_defaultmask") ? keywords.asString("Image_defaultmask") : "";
    if (name.empty())
        return {};
    return keywords.subRecord("masks").subRecord(name).asTable("mask", unlocked);
}

void describe(const vic_casa_image &image, vic_image_contents *contents,
              vic_casa_direction *direction) {
    const TableRecord &keywords = image.table.keywordSet();
    read_shape(image.shape, contents);
    read_coordinates(keywords.subRecord("coords"), contents, direction);
    read_text(keywords, "units", contents->unit);
    if (!keywords.isDefined("imageinfo"))
        return;
    const TableRecord &info = keywords.subRecord("imageinfo");
    read_text(info, "objectname", contents->axes.provenance.field.name);
    std::vector<vic_beam> beams = read_beams(info, vic_plane_count(&contents->axes));
    if (beams.empty())
        return;
    contents->beams = allocated(VIC_NEW(vic_beam, beams.size()));
    std::copy(beams.begin(), beams.end(), contents->beams);
}

/* Calls `use` with the miscellaneous information and the field's number, if it is there. */
template <typename Use> void find_entry(const vic_casa_image *image, const char *key, Use use) {
    vic_error ignored;
    guarded(image->path, VIC_BAD_INPUT, &ignored, [&] {
        const TableRecord &keywords = image->table.keywordSet();
        if (keywords.isDefined("miscinfo"))
            for (const String &name : {downcase(key), String(key)})
                if (keywords.subRecord("miscinfo").isDefined(name))
                    use(keywords.subRecord("miscinfo"), name);
        return VIC_OK;
    });
}

} // namespace

bool vic_is_casa_image(const char *path) {
    vic_error ignored;
    std::string line;
    guarded(path, VIC_BAD_INPUT, &ignored, [&] {
        std::ifstream info(std::string(path) + "/table.info");
        std::getline(info, line);
        return VIC_OK;
    });
    return line == "Type = Image";
}

vic_status vic_casa_image_open(const char *path, vic_casa_image **result,
                               vic_image_contents *contents, vic_casa_direction *direction,
                               vic_error *error) {
    *contents = {};
    *direction = {};
    return guarded(path, VIC_BAD_INPUT, error, [&] {
        if (!vic_is_casa_image(path))
            throw Refusal("is a folder, but not a CASA image");
        auto image = std::make_unique<vic_casa_image>();
        image->path = path;
        image->table = Table(literal_path(path), unlocked);
        if (image->table.tableDesc().columnDesc("map").dataType() != TpFloat)
            throw Refusal("does not hold real pixels in single precision");
        image->shape = ArrayColumn<float>(image->table, "map").shape(0);
        image->mask = default_mask(image->table.keywordSet());
        describe(*image, contents, direction);
        *result = image.release();
        return VIC_OK;
    });
}

void vic_casa_image_free(vic_casa_image *image) {
    delete image;
}

vic_status vic_casa_image_read(vic_casa_image *image, long long plane, float blank, float *pixels,
                               vic_error *error) {
    return guarded(image->path, VIC_BAD_INPUT, error, [&] {
        IPosition start(image->shape.size(), 0), length = image->shape;
        for (size_t axis = 2; axis < length.size(); axis++) {
            start[axis] = plane % length[axis];
            plane /= length[axis];
            length[axis] = 1;
        }
        Array<float> values(length, pixels, SHARE);
        Array<bool> is_valid(length, true);
        ArrayColumn<float>(image->table, "map").getSlice(0, Slicer(start, length), values);
        if (!image->mask.isNull())
            ArrayColumn<bool>(image->mask, "PagedArray")
                .getSlice(0, Slicer(start, length), is_valid);
        for (size_t i = 0; i < values.size(); i++)
            if (!is_valid.data()[i] || !std::isfinite(pixels[i]))
                pixels[i] = blank;
        return VIC_OK;
    });
}

double vic_casa_image_number(const vic_casa_image *image, const char *key) {
    double value = NAN;
    find_entry(image, key,
               [&](const TableRecord &all, const String &name) { value = all.asDouble(name); });
    return value;
}

void vic_casa_image_text(const vic_casa_image *image, const char *key, char value[VIC_NAME_SIZE]) {
    *value = '\0';
    find_entry(image, key, [&](const TableRecord &all, const String &name) {
        snprintf(value, VIC_NAME_SIZE, "%s", all.asString(name).c_str());
    });
}
