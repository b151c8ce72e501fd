/* Lets MODEL_DATA be written while a source from vic_ms_open goes on reading. casacore keeps one
   object for each table, so the source's own must be the one that holds the lock. */
#ifndef VIC_MS_IO_UPDATE_H
#define VIC_MS_IO_UPDATE_H

#include <casacore/tables/Tables/Table.h>

#include "ms_io/bridge.h"

namespace vic::ms {

const casacore::Table &main_table_of(vic_source &source);

/* Opens the table anew, for writing and with the lock. */
casacore::Table begin_update(vic_source &source);

/* Lets go of that table. The next read opens it read-only again. */
void end_update(vic_source &source);

} // namespace vic::ms

#endif
