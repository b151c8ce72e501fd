#include "ms_io/model_column_headers.h"

#include <filesystem>
#include <map>

#include <casacore/tables/DataMan/TiledStMan.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableDesc.h>

using namespace casacore;
namespace fs = std::filesystem;

namespace {

bool rewrites_its_file(DataManager &manager) {
    return !manager.multiFile() &&
           (dynamic_cast<TiledStMan *>(&manager) || manager.dataManagerType() == "StManAipsIO");
}

/* A manager asks its table for the folder each time that it writes its header. For as long as this
   lives, it asks a stand-in. */
class Detour {
  public:
    Detour(const Table &table, fs::path to) : folder(std::move(to)) {
        SetupNewTable setup(folder.string(), TableDesc(), Table::New);
        Table stand_in(setup, Table::Memory);
        for (const String &column : table.tableDesc().columnNames()) {
            DataManager *manager = table.findDataManager(column, true);
            if (rewrites_its_file(*manager))
                own_tables.emplace(manager, manager->table());
        }
        for (auto &[manager, own] : own_tables)
            manager->table() = stand_in;
    }
    Detour(const Detour &) = delete;
    Detour &operator=(const Detour &) = delete;

    ~Detour() {
        for (auto &[manager, own] : own_tables)
            manager->table() = own;
        std::error_code ignored;
        fs::remove_all(folder, ignored);
    }

  private:
    fs::path folder;
    std::map<DataManager *, Table> own_tables;
};

} // namespace

void vic::ms::flush_with_new_headers(Table &table) {
    fs::path home = table.tableName().c_str(), aside = home / ".viclean-headers";
    fs::remove_all(aside); /* a killed run's */
    Detour detour(table, aside);
    std::error_code unmade;
    fs::create_directory(aside, unmade);
    try {
        table.flush(); /* even without the folder, so that it is not tried again on closing */
    } catch (const AipsError &) {
        if (unmade)
            throw AipsError(unmade.message());
        throw;
    }
    for (const fs::path &header :
         std::vector<fs::path>(fs::directory_iterator(aside, unmade), {})) {
        fs::permissions(header, fs::status(home / header.filename()).permissions());
        fs::rename(header, home / header.filename());
    }
}
