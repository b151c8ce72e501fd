/* Where the selected fields lie from the image's centre, and how to bring their rows to it. */
#ifndef VIC_VISIBILITY_POINTINGS_H
#define VIC_VISIBILITY_POINTINGS_H

#include "visibility/dataset.h"
#include "visibility/direction.h"
#include "visibility/intake.h"

/* Of one selected field. */
typedef struct {
    size_t target;     /* fields that point the same way share this number */
    vic_shift shift;   /* to the image's centre */
    double towards[3]; /* unit vector, ICRS */
} vic_aim;

/* A mosaic has a pointing for each target, telescope and size of dish; any other image has one. */
typedef struct {
    vic_field centre;
    double towards[3];
    bool is_mosaic;
    size_t count;
    vic_dataset_pointing *each;
    size_t *target_of; /* one for each pointing */
    size_t target_count;
    vic_field *targets;
    double smallest_dish; /* metres; 0 if unknown */
    size_t source_count;
    vic_aim **aims; /* [source][field] */
} vic_pointings;

/* `leader` is the source whose first selected field names the image. */
vic_status vic_pointings_create(const vic_intakes *intakes, size_t leader,
                                const vic_request *request, vic_pointings **result,
                                vic_error *error);
void vic_pointings_free(vic_pointings *pointings);
VIC_DEFINE_AUTO(vic_pointings)

/* The size of dish whose beam a baseline has: the geometric mean of its two. A dish of unknown size
   counts as `otherwise`. */
double vic_baseline_dish(const vic_observation *observation, size_t antenna1, size_t antenna2,
                         double otherwise);

enum {
    VIC_MOST_DISH_SIZES = 32, /* in one file of a mosaic */
};

/* Lists the sizes, in metres, as far as one too many; an unknown one counts as the smallest. */
size_t vic_dish_sizes(const vic_observation *observation, double sizes[VIC_MOST_DISH_SIZES + 1]);

/* 0 if none is known. */
double vic_smallest_dish(const vic_observation *observation);

#endif
