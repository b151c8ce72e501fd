#ifndef VIC_MS_IO_MODEL_COLUMN_HEADERS_H
#define VIC_MS_IO_MODEL_COLUMN_HEADERS_H

#include <casacore/tables/Tables/Table.h>

namespace vic::ms {

/* Flushes a plain table whose columns are all on disk. Its managers' headers are replaced in one
   step, where casacore would empty them first, and without one the table does not open. */
void flush_with_new_headers(casacore::Table &table);

} // namespace vic::ms

#endif
