/* The main table of a Measurement Set, read straight into the caller's chunks. */
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>

#include <casacore/tables/DataMan/SSMBase.h>
#include <unistd.h>

#include "ms_io/columns.h"
#include "ms_io/describe.h"
#include "ms_io/update.h"

using namespace casacore;

namespace vic::ms {
namespace {

constexpr size_t index_block = 2048;    /* rows */
constexpr unsigned cached_buckets = 72; /* an index block, at the usual 32 rows each */
constexpr unsigned lock_seconds = 6;

/* Columns may share the standard manager's buckets, which its usual cache of two would read anew
   for each of them. */
void widen_cache(const Table &main, const char *column) {
    auto *manager = dynamic_cast<SSMBase *>(main.findDataManager(column, true));
    if (manager && manager->ncolumn() > 1)
        manager->setCacheSize(cached_buckets, false);
}

class Reader : public vic_source {
  public:
    Reader(const char *path, const char *column);
    Reader(const Reader &) = delete;
    Reader &operator=(const Reader &) = delete;
    ~Reader();

    void describe(const Table &main);
    void attach(const Table &main);
    Columns &columns();

    std::string path, absolute_path;
    std::unique_ptr<Columns> attached;

  private:
    void index_rows(const Table &main);
    vic_status index_scans(vic_error *error);
    void read_chunk(vic_chunk &chunk);

    vic_runs runs = {};
    WeightColumns weights;
};

Reader::Reader(const char *given_path, const char *column)
    : vic_source(), path(given_path), absolute_path(literal_path(given_path)) {
    name = path.c_str();
    snprintf(observation.column, sizeof observation.column, "%s", column);
    runs.span = 1;
    read = [](vic_source *source, vic_chunk *chunk, vic_error *error) {
        return guarded(source->name, VIC_BAD_INPUT, error, [&] {
            static_cast<Reader *>(source)->read_chunk(*chunk);
            return VIC_OK;
        });
    };
    restart = [](vic_source *source, vic_row_filter filter, size_t *band_rows) {
        vic_runs_restart(&static_cast<Reader *>(source)->runs, filter,
                         source->observation.band_count, band_rows);
    };
    list_scans = [](vic_source *source, vic_error *error) {
        return guarded(source->name, VIC_BAD_INPUT, error,
                       [&] { return static_cast<Reader *>(source)->index_scans(error); });
    };
    free = [](vic_source *source) { delete static_cast<Reader *>(source); };
}

Reader::~Reader() {
    vic_runs_release(&runs);
    vic_observation_release(&observation);
}

/* Only the data descriptions that rows use become bands: real files have broken spare ones. */
void Reader::index_rows(const Table &main) {
    Scalars<int> field_ids(main, "FIELD_ID"), description_ids(main, "DATA_DESC_ID");
    vic_error error;
    for (size_t first = 0; first < main.nrow(); first += index_block) {
        vic_run block = {first, std::min<size_t>(index_block, main.nrow() - first), 0, 0, 0};
        const int *fields = field_ids.read(block), *descriptions = description_ids.read(block);
        for (size_t i = 0, end = 0; i < block.count; i = end) {
            while (end < block.count && fields[end] == fields[i] &&
                   descriptions[end] == descriptions[i])
                end++;
            if (vic_runs_add(&runs, end - i, fields[i], descriptions[i], &error) != VIC_OK)
                throw std::bad_alloc();
        }
    }
    std::set<int> used, seen;
    std::vector<FirstRow> firsts;
    for (const vic_run *run = runs.runs; run < runs.runs + runs.count; run++) {
        if (size_t(run->field) >= observation.field_count)
            throw Refusal("is damaged: its FIELD table has no row " + std::to_string(run->field));
        used.insert(run->band);
        if (seen.insert(run->field).second)
            firsts.push_back({run->field, run->first});
    }
    place_moving_fields(main, firsts, observation);
    std::vector<int> ids(used.begin(), used.end());
    for (vic_run *run = runs.runs; run < runs.runs + runs.count; run++)
        run->band = int(std::lower_bound(ids.begin(), ids.end(), run->band) - ids.begin());
    describe_bands(main, ids, observation);
}

vic_status Reader::index_scans(vic_error *error) {
    const Table &table = columns().table;
    struct Finder {
        const char *path;
        size_t row_count;
        Scalars<int> columns[3];
        const int *ids[3];
    } finder = {name,
                table.nrow(),
                {{table, "SCAN_NUMBER"}, {table, "OBSERVATION_ID"}, {table, "STATE_ID"}},
                {}};
    auto scan_of = [](void *context, size_t row, int, vic_scan *scan, vic_error *failure) {
        Finder &f = *static_cast<Finder *>(context);
        return guarded(f.path, VIC_BAD_INPUT, failure, [&] {
            size_t at = row % index_block;
            for (int i = 0; i < 3 && at == 0; i++)
                f.ids[i] =
                    f.columns[i].read({row, std::min(index_block, f.row_count - row), 0, 0, 0});
            scan->number = f.ids[0][at];
            scan->observation = f.ids[1][at];
            scan->state = f.ids[2][at];
            return VIC_OK;
        });
    };
    VIC_TRY(vic_runs_list_scans(&runs, scan_of, &finder, &observation, error));
    describe_intents(table, observation);
    return VIC_OK;
}

void Reader::describe(const Table &main) {
    for (const char *column : {"FIELD_ID", "ANTENNA1", "TIME"})
        widen_cache(main, column);
    describe_sky_and_array(main, observation);
    index_rows(main);
    observation.row_count = main.nrow();
    double interval = has_column(main, "INTERVAL") ? ScalarColumn<double>(main, "INTERVAL")(0) : 0;
    observation.integration = interval > 0 && std::isfinite(interval) ? interval : 0;
    weights = find_weights(main);
    attach(main);
}

void Reader::attach(const Table &main) {
    if (main.nrow() != observation.row_count)
        throw Refusal("has changed since it was first read");
    attached = std::make_unique<Columns>(main, observation.column, weights);
}

Columns &Reader::columns() {
    if (!attached)
        attach(open_table(absolute_path));
    return *attached;
}

void Reader::read_chunk(vic_chunk &chunk) {
    chunk.row_count = 0;
    vic_run run;
    if (!vic_runs_peek(&runs, &run))
        return;
    const vic_band &band = observation.bands[run.band];
    IPosition cell(2, band.correlation_count, band.channel_count);
    Columns &main = columns();
    if (!main.data.isDefined(run.first) || !main.data.shape(run.first).isEqual(cell))
        throw Refusal("is damaged: row " + std::to_string(run.first) + " of " + observation.column +
                      " is empty or does not have the shape of spectral window " +
                      std::to_string(band.window));
    run.count = std::min(run.count, vic_chunk_room(&chunk, &band));
    main.read(run, cell, chunk);
    vic_runs_take(&runs, run.count);
    chunk.band = run.band;
    chunk.first_row = run.first;
    chunk.scan = run.scan;
    chunk.row_count = run.count;
}

/* The column that a user's word stands for, or null. */
const char *column_named(const char *word) {
    if (!word || !*word)
        return "CORRECTED_DATA";
    static const char *const names[][2] = {
        {"data", "DATA"}, {"corrected", "CORRECTED_DATA"}, {"model", "MODEL_DATA"}};
    for (const auto &name : names)
        if (strcasecmp(word, name[0]) == 0 || strcasecmp(word, name[1]) == 0)
            return name[1];
    return nullptr;
}

const char *choose_column(const Table &main, const char *wanted) {
    auto is_filled = [&](const char *name) {
        return has_column(main, name) && TableColumn(main, name).isDefined(0);
    };
    if (strcmp(wanted, "CORRECTED_DATA") == 0 && !is_filled(wanted))
        wanted = "DATA";
    if (!is_filled(wanted))
        throw Refusal("has no " + std::string(wanted) + " column, or an empty one");
    if (main.tableDesc().columnDesc(wanted).dataType() != TpComplex)
        throw Refusal("has a " + std::string(wanted) +
                      " column that is not single-precision complex");
    return wanted;
}

/* Dysco alone reads past the end of its file without complaint, and gives zeros. The file is a
   header and then blocks of one size. */
void check_dysco_length(const Table &main, const char *column) {
    const DataManager *manager = main.findDataManager(column, true);
    if (manager->dataManagerType() != "DyscoStMan")
        return;
    std::string name = manager->fileName();
    std::ifstream file(name, std::ios::binary);
    struct {
        uint32_t header_size, column_offset, column_count, name_length;
    } start = {};
    struct {
        uint32_t row_count, antenna_count, size;
    } block = {};
    file.read(reinterpret_cast<char *>(&start), sizeof start).ignore(start.name_length);
    file.read(reinterpret_cast<char *>(&block), sizeof block);
    if (!file ||
        (block.size && (std::filesystem::file_size(name) - start.header_size) % block.size))
        throw Refusal("is truncated: its compressed data end in the middle of a block");
}

Table open_main_table(const std::string &path) {
    if (!std::filesystem::is_regular_file(path + "/table.dat"))
        throw Refusal("is not a Measurement Set: it has no table.dat");
    Table main = open_table(path);
    if (!has_column(main, "UVW"))
        throw Refusal("is a CASA table, but not a Measurement Set: it has no UVW column");
    if (main.nrow() == 0)
        throw Refusal("holds no visibilities");
    return main;
}

} // namespace

const Table &main_table_of(vic_source &source) {
    return static_cast<Reader &>(source).columns().table;
}

Table begin_update(vic_source &source) {
    Reader &reader = static_cast<Reader &>(source);
    end_update(source);
    Table main(reader.absolute_path, TableLock(TableLock::UserNoReadLocking), Table::Update,
               TSMOption(TSMOption::Cache));
    if (!main.lock(FileLocker::Write, lock_seconds))
        throw Refusal("is locked by another program");
    reader.attach(main);
    return main;
}

void end_update(vic_source &source) {
    static_cast<Reader &>(source).attached.reset();
}

} // namespace vic::ms

vic_status vic_ms_open(const char *path, const char *datacolumn, vic_source **source,
                       vic_error *error) {
    using namespace vic::ms;
    const char *wanted = column_named(datacolumn);
    if (!wanted)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "datacolumn '%.200s' is not one of data, corrected and model", datacolumn);
    if (access(path, R_OK) != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    return guarded(path, VIC_BAD_INPUT, error, [&] {
        Table main = open_main_table(literal_path(path));
        const char *column = choose_column(main, wanted);
        check_dysco_length(main, column);
        auto reader = std::make_unique<Reader>(path, column);
        reader->describe(main);
        *source = reader.release();
        return VIC_OK;
    });
}
