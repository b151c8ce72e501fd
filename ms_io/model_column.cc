/* MODEL_DATA, the only column that viclean writes in a Measurement Set that exists. A new column
   has files of its own, and the table names it only once it is whole. */
#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <set>

#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/DataMan/StArrayFile.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <unistd.h>

#include "ms_io/model_column_headers.h"
#include "ms_io/room.h"
#include "ms_io/update.h"

using namespace casacore;
using namespace vic::ms;

namespace {

constexpr const char *model_data = "MODEL_DATA";
constexpr ssize_t tile_values = 1 << 15;
/* The most that a flush writes. */
constexpr size_t cached_bytes = 4 << 20, index_bytes_per_row = 12;

IPosition cell_of(const vic_band &band) {
    return {band.correlation_count, ssize_t(band.channel_count)};
}

/* What CASA takes the model to be where there is none: an unpolarised point of 1 Jy. */
Array<Complex> unit_model(const vic_band &band, size_t rows) {
    Array<Complex> cells(cell_of(band).concatenate(IPosition(1, rows)));
    for (size_t k = 0; k < cells.size(); k++) {
        vic_correlation hand = band.correlations[k % band.correlation_count];
        cells.data()[k] = hand == VIC_STOKES_I || hand == VIC_RR || hand == VIC_LL ||
                          hand == VIC_XX || hand == VIC_YY;
    }
    return cells;
}

Slicer rows_from(size_t first, size_t count) {
    return {IPosition(1, first), IPosition(1, count)};
}

std::string unused_manager_name(const Table &main) {
    std::set<std::string> used;
    Record managers = main.dataManagerInfo();
    for (uInt i = 0; i < managers.nfields(); i++)
        used.insert(managers.subRecord(Int(i)).asString("NAME"));
    std::string name = "TiledModel";
    while (used.count(name) || main.tableDesc().isHypercolumn(name))
        name += "_";
    return name;
}

/* CASA would use a virtual model in place of the column. */
void forget_virtual_models(Table table, const std::set<int> &fields) {
    for (int field : fields) {
        std::string key = "definedmodel_field_" + std::to_string(field);
        if (!table.keywordSet().isDefined(key))
            continue;
        table.reopenRW();
        table.lock();
        table.tableInfo().flush("/dev/null");
        table.rwKeywordSet().removeField(key);
    }
}

std::vector<Table> parts_of(const Table &main) {
    std::vector<Table> parts;
    for (const String &name : main.getPartNames(true))
        parts.emplace_back(name, TableLock(TableLock::UserNoReadLocking), Table::Update);
    return parts;
}

/* casacore replaces table.dat in one step, but three other things in two, and a kill or a full disk
   in between would leave a table that does not open or lock. This leaves it none of those to do. */
void flush_safely(const Table &main, bool has_new_column) {
    const off_t lock_requests = 260; /* bytes, before the count of columns that it can do without */
    for (Table &part : parts_of(main)) {
        part.tableInfo().flush("/dev/null");
        if (has_new_column &&
            truncate((part.tableName() + "/table.lock").c_str(), lock_requests) != 0 &&
            errno != ENOENT)
            throw AipsError(strerror(errno));
        if (has_new_column) /* whose header must be there when table.dat names it */
            part.flush();
        else
            flush_with_new_headers(part);
    }
}

/* The standard manager may write where a new cell is before it writes the cell. */
std::vector<StManArrayFile *> array_files_of(const Table &main) {
    std::vector<StManArrayFile *> files;
    for (const Table &part : parts_of(main))
        if (auto *manager = dynamic_cast<SSMBase *>(part.findDataManager(model_data, true)))
            files.push_back(manager->openArrayFile(ByteIO::Update));
    return files;
}

} // namespace

struct vic_model_column {
    explicit vic_model_column(vic_source &of) : source(of), main(begin_update(of)) {
    }
    vic_model_column(const vic_model_column &) = delete;
    vic_model_column &operator=(const vic_model_column &) = delete;
    ~vic_model_column();

    vic_status add(vic_error *error);
    void put(const vic_chunk &chunk);

    vic_source &source;
    Table main;
    std::optional<Room> room;
    bool is_new = false;
    std::set<int> fields;
    std::optional<std::vector<StManArrayFile *>> array_files;
};

vic_model_column::~vic_model_column() {
    room.reset();
    try {
        if (is_new) {
            main.tableInfo().flush("/dev/null");
            main.removeColumn(model_data);
        } else if (main.tableDesc().isColumn(model_data)) {
            flush_safely(main, false);
        }
        main.unlock(); /* which in its own destructor could not fail without ending the program */
    } catch (const std::exception &) {
    }
    end_update(source);
}

vic_status vic_model_column::add(vic_error *error) {
    const vic_observation &observation = source.observation;
    IPosition cell = cell_of(*observation.bands);
    cell[1] = std::min(cell[1], tile_values / cell[0]);
    main.addColumn(ArrayColumnDesc<Complex>(model_data, "The model data column", 2),
                   TiledShapeStMan(unused_manager_name(main),
                                   {cell[0], cell[1], tile_values / ssize_t(cell.product())}));
    is_new = true;
    ArrayColumn<Complex> column(main, model_data);
    vic_chunk *chunk = nullptr;
    VIC_TRY(vic_chunk_create(&observation, &chunk, error));
    std::unique_ptr<vic_chunk, decltype(&vic_chunk_free)> owner(chunk, vic_chunk_free);
    source.restart(&source, {}, nullptr);
    for (;;) {
        VIC_TRY(source.read(&source, chunk, error));
        if (!chunk->row_count)
            return VIC_OK;
        column.putColumnRange(rows_from(chunk->first_row, chunk->row_count),
                              unit_model(observation.bands[chunk->band], chunk->row_count));
    }
}

void vic_model_column::put(const vic_chunk &chunk) {
    const vic_band &band = source.observation.bands[chunk.band];
    ArrayColumn<Complex> column(main, model_data);
    Slicer rows = rows_from(chunk.first_row, chunk.row_count);
    for (size_t r = 0; r < chunk.row_count; r++) {
        fields.insert(source.observation.fields[chunk.rows[r].field].id);
        if (column.isDefined(chunk.first_row + r))
            continue;
        column.put(chunk.first_row + r, unit_model(band, 1).reform(cell_of(band)));
        if (!array_files)
            array_files = array_files_of(main);
        for (StManArrayFile *file : *array_files)
            file->flush(false);
    }
    Array<Complex> cells(cell_of(band).concatenate(IPosition(1, chunk.row_count)));
    if (std::count(chunk.weight, chunk.weight + cells.size(), 0.0F))
        column.getColumnRange(rows, cells);
    Complex *values = cells.data();
    for (size_t k = 0; k < cells.size(); k++)
        if (chunk.weight[k] > 0)
            values[k] = {chunk.value[k].re, chunk.value[k].im};
    column.putColumnRange(rows, cells);
}

vic_status vic_model_column_check(vic_source *source, vic_error *error) {
    return guarded(source->name, VIC_CANNOT_WRITE, error, [&] {
        const Table &main = main_table_of(*source);
        for (const String &part : main.getPartNames(true))
            if (access(part.c_str(), W_OK) != 0 || access((part + "/table.dat").c_str(), W_OK) != 0)
                return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot save the model in %s: %s",
                                source->name, strerror(errno));
        bool has_column = main.tableDesc().isColumn(model_data);
        if (!has_column && !main.isRootTable())
            throw Refusal("is a selection from another table, which has no MODEL_DATA to write in");
        if (has_column && main.isRootTable() && main.getPartNames().size() == 1 &&
            main.findDataManager(model_data, true)->dataManagerType() == "DyscoStMan")
            throw Refusal(
                "has its MODEL_DATA compressed by Dysco, which cannot be rewritten in part");
        return VIC_OK;
    });
}

vic_status vic_model_column_open(vic_source *source, vic_model_column **result, vic_error *error) {
    return guarded(source->name, VIC_CANNOT_WRITE, error, [&] {
        auto column = std::make_unique<vic_model_column>(*source);
        column->room.emplace(column->main.getPartNames(true)[0],
                             cached_bytes + index_bytes_per_row * column->main.nrow());
        if (!column->main.tableDesc().isColumn(model_data))
            VIC_TRY(column->add(error));
        *result = column.release();
        return VIC_OK;
    });
}

vic_status vic_model_column_put(vic_model_column *column, const vic_chunk *chunk,
                                vic_error *error) {
    return guarded(column->source.name, VIC_CANNOT_WRITE, error, [&] {
        column->put(*chunk);
        return VIC_OK;
    });
}

vic_status vic_model_column_finish(vic_model_column *column, vic_error *error) {
    return guarded(column->source.name, VIC_CANNOT_WRITE, error, [&] {
        Table &main = column->main;
        column->room.reset();
        forget_virtual_models(main, column->fields);
        if (main.keywordSet().isDefined("SOURCE"))
            forget_virtual_models(main.keywordSet().asTable("SOURCE"), column->fields);
        flush_safely(main, column->is_new);
        column->is_new = false;
        return VIC_OK;
    });
}

void vic_model_column_free(vic_model_column *column) {
    delete column;
}
