#include "ms_io/parts.h"

#include <casacore/tables/Tables/Table.h>

#include "ms_io/bridge.h"

using namespace casacore;
using namespace vic::ms;

void vic_visit_table_parts(const char *path, void (*visit)(void *context, const char *part),
                           void *context) {
    vic_error no_table;
    guarded(path, VIC_BAD_INPUT, &no_table, [&] {
        Table table(literal_path(path), TableLock(TableLock::NoLocking));
        for (const String &part : table.getPartNames(true))
            if (part != table.tableName())
                visit(context, part.c_str());
        return VIC_OK;
    });
}
