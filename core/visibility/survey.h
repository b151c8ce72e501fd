/* How much of a file can be imaged, field by field and scan by scan. */
#ifndef VIC_VISIBILITY_SURVEY_H
#define VIC_VISIBILITY_SURVEY_H

#include "base/progress.h"
#include "visibility/source.h"

/* Of cross-correlations only. A sample is one channel of one row; it is usable if it gives Stokes
   I. The flagged share is 1 - usable_count / sample_count. */
typedef struct {
    size_t row_count, sample_count, usable_count;
    double start_time, end_time; /* seconds since MJD 0, UTC; 0 without rows */
} vic_tally;

typedef struct {
    vic_tally total;
    vic_tally *fields, *scans; /* one for each of the observation's */
    int *scan_fields;          /* index of each scan's field, or -1 if it has several */
} vic_survey;

/* Lists the scans of `source`, and reads all of it but keeps none. A file's source can still be
 * loaded afterwards. */
vic_status vic_survey_source(vic_source *source, const vic_progress *progress, vic_survey **result,
                             vic_error *error);
void vic_survey_free(vic_survey *survey);
VIC_DEFINE_AUTO(vic_survey)

#endif
