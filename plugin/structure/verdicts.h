/* What test-structure found, as a report, as JSON and as a picture. */
#ifndef VIC_STRUCTURE_VERDICTS_H
#define VIC_STRUCTURE_VERDICTS_H

#include <stdio.h>

#include "plugin/structure/finished_run.h"
#include "plugin/structure/subjects.h"

/* All is borrowed, and fluxes are in janskys. */
typedef struct {
    const vic_finished_run *run;
    const vic_subjects *subjects;
    const float *surrogate; /* the image with every region painted over */
    double confidence;
    double margin; /* of the credible region; NAN if tested by samples */
} vic_verdicts;

/* One line on a subject, without its label. Returns `text`. */
const char *vic_word_verdict(const vic_verdicts *verdicts, const vic_subject *subject,
                             char text[static 256]);

void vic_report_verdicts(const vic_verdicts *verdicts, FILE *out);

/* `suffixes` ends with NULL. The caller frees the text; NULL without memory. */
char *vic_describe_verdicts(const vic_verdicts *verdicts, const char *const *suffixes);

vic_status vic_draw_verdicts(const vic_verdicts *verdicts, const char *path, vic_error *error);

#endif
