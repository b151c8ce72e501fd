#ifndef VIC_MS_IO_NEW_TABLE_H
#define VIC_MS_IO_NEW_TABLE_H

#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/Table.h>

namespace vic::ms {

/* A table that is dropped unless it is finished. Left to itself, casacore would write it in its
   destructor, where a full disk ends the program. */
class NewTable : public casacore::Table {
  public:
    explicit NewTable(casacore::SetupNewTable &setup)
        : Table(setup, casacore::TableLock(casacore::TableLock::NoLocking)) {
        markForDelete();
    }

    void finish() {
        flush();
        unmarkForDelete();
    }
};

} // namespace vic::ms

#endif
