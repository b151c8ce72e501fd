/* The tables and columns that version 2 of the Measurement Set requires. casacore's own class for
   this would bring in its measures, and with them BLAS and a slow start. */
#ifndef VIC_MS_IO_SCHEMA_H
#define VIC_MS_IO_SCHEMA_H

#include <string>
#include <vector>

#include <casacore/tables/Tables/TableDesc.h>

namespace vic::ms {

inline constexpr const char *main_table = "MAIN";

std::vector<std::string> subtable_names();

/* `frame` is that of directions and of uvw. The main table also gets DATA and WEIGHT_SPECTRUM. */
casacore::TableDesc table_description(const std::string &table, const char *frame);

} // namespace vic::ms

#endif
