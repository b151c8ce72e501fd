#include "ms_io/columns.h"

#include <algorithm>
#include <cstring>

using namespace casacore;

namespace vic::ms {
namespace {

/* A column that was added but never written has no cells, or only zeros. */
bool is_written(const Table &main, const char *name) {
    if (!has_column(main, name))
        return false;
    ArrayColumn<float> column(main, name);
    Array<float> cell;
    for (rownr_t row = 0; row < column.nrow(); row++) {
        if (!column.isDefined(row))
            continue;
        column.get(row, cell, true);
        if (std::any_of(cell.cbegin(), cell.cend(), [](float weight) { return weight != 0; }))
            return true;
    }
    return false;
}

} // namespace

WeightColumns find_weights(const Table &main) {
    if (is_written(main, "WEIGHT_SPECTRUM"))
        return {"WEIGHT_SPECTRUM", "WEIGHT", false};
    if (is_written(main, "WEIGHT"))
        return {};
    if (is_written(main, "SIGMA_SPECTRUM"))
        return {"SIGMA_SPECTRUM", "SIGMA", true};
    return is_written(main, "SIGMA") ? WeightColumns{nullptr, "SIGMA", true} : WeightColumns{};
}

Columns::Columns(const Table &main, const char *column, const WeightColumns &weights)
    : table(main), data(main, column), weight(main, weights.whole), flag(main, "FLAG"),
      uvw(main, "UVW"), time(main, "TIME"), antenna1(main, "ANTENNA1"), antenna2(main, "ANTENNA2"),
      flag_row(main, "FLAG_ROW"), are_deviations(weights.are_deviations) {
    if (weights.spectrum)
        weight_spectrum.attach(main, weights.spectrum);
}

void Columns::read_rows(const vic_run &run, vic_chunk &chunk) {
    const double *coordinates = uvw.read(run, IPosition(1, 3)), *times = time.read(run);
    const int *first = antenna1.read(run), *second = antenna2.read(run);
    for (size_t i = 0; i < run.count; i++, coordinates += 3)
        chunk.rows[i] = {{coordinates[0], coordinates[1], coordinates[2]},
                         times[i],
                         first[i],
                         second[i],
                         run.field};
}

/* Shortens the run to the rows that have their weights in the same column as its first. */
void Columns::read_weights(vic_run &run, const IPosition &cell, float *to) {
    if (!weight_spectrum.isNull()) {
        bool filled = weight_spectrum.isDefined(run.first);
        size_t alike = 1;
        while (alike < run.count && weight_spectrum.isDefined(run.first + alike) == filled)
            alike++;
        run.count = alike;
        if (filled && weight_spectrum.shape(run.first).isEqual(cell))
            return read_cells(weight_spectrum, run, cell, to);
    }
    size_t correlations = cell[0], size = cell.product();
    const float *weights = weight.read(run, IPosition(1, cell[0]));
    for (size_t row = 0; row < run.count; row++, to += size) {
        std::copy_n(weights + row * correlations, correlations, to);
        for (size_t done = correlations; done < size; done *= 2)
            std::copy_n(to, std::min(done, size - done), to + done);
    }
}

void Columns::apply_flags(const vic_run &run, const IPosition &cell, float *weights) {
    size_t size = cell.product(), count = run.count * size;
    const bool *flags = flag.read(run, cell), *row_flags = flag_row.read(run);
    if (memchr(flags, true, count))
        for (size_t i = 0; i < count; i++)
            weights[i] = flags[i] ? 0 : weights[i];
    for (size_t row = 0; row < run.count; row++)
        if (row_flags[row])
            std::fill_n(weights + row * size, size, 0);
}

void Columns::read(vic_run &run, const IPosition &cell, vic_chunk &chunk) {
    float *weights = chunk.weight;
    read_weights(run, cell, weights);
    if (are_deviations)
        std::transform(weights, weights + run.count * cell.product(), weights,
                       [](float sigma) { return sigma > 0 ? 1 / (sigma * sigma) : 0; });
    apply_flags(run, cell, weights);
    read_cells(data, run, cell, reinterpret_cast<Complex *>(chunk.value));
    read_rows(run, chunk);
}

} // namespace vic::ms
