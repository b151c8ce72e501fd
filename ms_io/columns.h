/* The columns of a Measurement Set's main table, read a run of rows at a time. */
#ifndef VIC_MS_IO_COLUMNS_H
#define VIC_MS_IO_COLUMNS_H

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>

#include "ms_io/bridge.h"

extern "C" {
#include "visibility/runs.h"
}

namespace vic::ms {

inline casacore::Slicer rows_of(const vic_run &run) {
    return {casacore::IPosition(1, run.first), casacore::IPosition(1, run.count)};
}

/* Reads the run's cells, each of shape `cell`, into memory that is not casacore's. */
template <typename T>
void read_cells(const casacore::ArrayColumn<T> &column, const vic_run &run,
                const casacore::IPosition &cell, T *to) {
    casacore::Array<T> view(cell.concatenate(casacore::IPosition(1, run.count)), to,
                            casacore::SHARE);
    column.getColumnRange(rows_of(run), view);
}

/* A column with the room to read a run of it. */
template <typename T> class Scalars {
  public:
    Scalars(const casacore::Table &table, const char *name) : column(table, name) {
    }

    const T *read(const vic_run &run) {
        column.getColumnRange(rows_of(run), values, true);
        return values.data();
    }

  private:
    casacore::ScalarColumn<T> column;
    casacore::Vector<T> values;
};

template <typename T> class Arrays {
  public:
    Arrays(const casacore::Table &table, const char *name) : column(table, name) {
    }

    const T *read(const vic_run &run, const casacore::IPosition &cell) {
        size_t count = run.count * cell.product();
        if (values.size() < count)
            values.resize(count);
        read_cells(column, run, cell, values.data());
        return values.data();
    }

  private:
    casacore::ArrayColumn<T> column;
    casacore::Vector<T> values;
};

inline bool has_column(const casacore::Table &table, const char *name) {
    return table.tableDesc().isColumn(name);
}

/* Where the weights are. A file that has only deviations gives those. */
struct WeightColumns {
    const char *spectrum = nullptr, *whole = "WEIGHT"; /* the first may be null */
    bool are_deviations = false;
};

WeightColumns find_weights(const casacore::Table &main);

class Columns {
  public:
    Columns(const casacore::Table &main, const char *column, const WeightColumns &weights);

    /* Fills the chunk's arrays from cells of shape `cell`. It may shorten the run. */
    void read(vic_run &run, const casacore::IPosition &cell, vic_chunk &chunk);

    casacore::Table table; /* columns do not keep it open */
    casacore::ArrayColumn<casacore::Complex> data;

  private:
    void read_rows(const vic_run &run, vic_chunk &chunk);
    void read_weights(vic_run &run, const casacore::IPosition &cell, float *to);
    void apply_flags(const vic_run &run, const casacore::IPosition &cell, float *weights);

    casacore::ArrayColumn<float> weight_spectrum; /* null if it has nothing to give */
    Arrays<float> weight;
    Arrays<bool> flag;
    Arrays<double> uvw;
    Scalars<double> time;
    Scalars<int> antenna1, antenna2;
    Scalars<bool> flag_row;
    bool are_deviations;
};

} // namespace vic::ms

#endif
