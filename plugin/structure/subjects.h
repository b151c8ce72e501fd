/* The regions that test-structure is asked about. */
#ifndef VIC_STRUCTURE_SUBJECTS_H
#define VIC_STRUCTURE_SUBJECTS_H

#include "fits_io/image_header.h"
#include "plugin/parameters/value.h"
#include "prox/structure.h"

enum {
    VIC_MAX_SUBJECTS = 1000
};

typedef struct {
    char label[VIC_NAME_SIZE];
    vic_patch *patch; /* NULL if the region holds none of the image's pixels */
    vic_verdict verdict;
} vic_subject;

typedef struct {
    size_t count;
    vic_subject each[VIC_MAX_SUBJECTS];
} vic_subjects;

/* Each region of the sources in `names`, and each island of the images among them. At least one
   has pixels. */
vic_status vic_read_subjects(const vic_setting *names, const vic_image_axes *axes, int plane,
                             const vic_progress *progress, vic_subjects **result, vic_error *error);
void vic_subjects_free(vic_subjects *subjects);
VIC_DEFINE_AUTO(vic_subjects)

#endif
