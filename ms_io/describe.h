/* What a Measurement Set's subtables say of the observation. Whatever is put into it belongs to the
   caller, also if an exception follows. */
#ifndef VIC_MS_IO_DESCRIBE_H
#define VIC_MS_IO_DESCRIBE_H

#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "ms_io/bridge.h"

namespace vic::ms {

/* Read-only, and with no lock file touched. */
casacore::Table open_table(const std::string &path);

/* The fields, and what there is of the stations, the telescope and the observer. */
void describe_sky_and_array(const casacore::Table &main, vic_observation &observation);

/* Puts the fields that follow an ephemeris where their body was when it was first observed.
   `firsts` has the first row of each field that has any, in their order. */
struct FirstRow {
    int field;
    casacore::rownr_t row;
};
void place_moving_fields(const casacore::Table &main, const std::vector<FirstRow> &firsts,
                         vic_observation &observation);

/* One band for each of these values of DATA_DESC_ID. */
void describe_bands(const casacore::Table &main, const std::vector<int> &ids,
                    vic_observation &observation);

/* Of the scans that are listed. */
void describe_intents(const casacore::Table &main, vic_observation &observation);

} // namespace vic::ms

#endif
