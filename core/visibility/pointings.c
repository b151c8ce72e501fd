#include "visibility/pointings.h"

#include <erfa.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/growth.h"

void vic_pointings_free(vic_pointings *pointings) {
    if (!pointings)
        return;
    for (size_t i = 0; i < pointings->source_count; i++)
        free(pointings->aims[i]);
    free(pointings->aims);
    free(pointings->each);
    free(pointings->target_of);
    free(pointings->targets);
    free(pointings);
}

static double dish_of(const vic_observation *observation, size_t antenna, double otherwise) {
    double size =
        antenna < observation->station_count ? observation->stations[antenna].diameter : 0;
    return size > 1e-3 && size < 1e6 ? size : otherwise;
}

double vic_baseline_dish(const vic_observation *observation, size_t antenna1, size_t antenna2,
                         double otherwise) {
    return sqrt(dish_of(observation, antenna1, otherwise) *
                dish_of(observation, antenna2, otherwise));
}

double vic_smallest_dish(const vic_observation *observation) {
    double smallest = INFINITY;
    for (size_t i = 0; i < observation->station_count; i++)
        smallest = fmin(smallest, dish_of(observation, i, INFINITY));
    return isfinite(smallest) ? smallest : 0;
}

static vic_status check_direction(const vic_field *field, const vic_source *source,
                                  vic_error *error) {
    if (*field->other_frame)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the phase centre of field %d of %s is in the frame '%s'; only J2000, ICRS "
                        "and B1950 can be imaged",
                        field->id, source->name, field->other_frame);
    if (!isfinite(field->ra) || !(fabs(field->dec) <= M_PI_2))
        return VIC_FAIL(error, VIC_BAD_INPUT, "field %d of %s has no valid phase centre", field->id,
                        source->name);
    return VIC_OK;
}

/* The image keeps the name and number of its first field. */
static vic_status find_centre(const vic_intakes *intakes, size_t leader, const vic_request *request,
                              vic_field *centre, vic_error *error) {
    const vic_field *named = NULL;
    *centre = *vic_selected_field(&intakes->fields[leader]);
    VIC_TRY(check_direction(centre, intakes->fields[leader].source, error));
    if (request->centre_field) {
        const vic_source *owner;
        VIC_TRY(vic_find_field(request->centre_field, intakes->fields, intakes->count, &named,
                               &owner, error));
        VIC_TRY(check_direction(named, owner, error));
        centre->ra = named->ra;
        centre->dec = named->dec;
        centre->frame = named->frame;
    } else if (request->centre.is_given) {
        centre->ra = eraAnp(request->centre.ra);
        centre->dec = request->centre.dec;
        centre->frame = request->centre.has_frame ? request->centre.frame : centre->frame;
    }
    return VIC_OK;
}

static vic_status find_target(vic_pointings *p, const vic_field *field, size_t *target,
                              vic_error *error) {
    for (*target = 0; *target < p->target_count; ++*target)
        if (vic_same_pointing(&p->targets[*target], field))
            return VIC_OK;
    VIC_TRY(vic_make_room(&p->targets, p->target_count, sizeof *field, error));
    p->targets[p->target_count++] = *field;
    return VIC_OK;
}

static vic_status add_pointing(vic_pointings *p, size_t target, double dish,
                               const vic_observation *observation, vic_error *error) {
    for (size_t i = 0; i < p->count; i++)
        if (p->target_of[i] == target && p->each[i].dish_diameter == dish &&
            strcmp(p->each[i].telescope, observation->telescope) == 0)
            return VIC_OK;
    VIC_TRY(vic_make_room(&p->each, p->count, sizeof *p->each, error));
    VIC_TRY(vic_make_room(&p->target_of, p->count, sizeof target, error));
    vic_shift shift = vic_shift_between(&p->targets[target], &p->centre);
    vic_dataset_pointing *added = &p->each[p->count];
    *added = (vic_dataset_pointing){.l = shift.is_needed ? shift.turn[0][2] : 0,
                                    .m = shift.is_needed ? shift.turn[1][2] : 0,
                                    .dish_diameter = dish};
    memcpy(added->telescope, observation->telescope, sizeof added->telescope);
    p->target_of[p->count++] = target;
    return VIC_OK;
}

static bool is_new_size(const double *sizes, size_t count, double size) {
    for (size_t i = 0; i < count; i++)
        if (sizes[i] == size)
            return false;
    return true;
}

size_t vic_dish_sizes(const vic_observation *observation, double sizes[VIC_MOST_DISH_SIZES + 1]) {
    double smallest = vic_smallest_dish(observation);
    size_t count = 0;
    for (size_t i = 0; i < VIC_MAX(observation->station_count, 1) && count <= VIC_MOST_DISH_SIZES;
         i++)
        if (is_new_size(sizes, count, sizes[count] = dish_of(observation, i, smallest)))
            count++;
    return count;
}

static vic_status add_dishes(vic_pointings *p, size_t target, const vic_source *source,
                             vic_error *error) {
    double sizes[VIC_MOST_DISH_SIZES + 1];
    size_t count = vic_dish_sizes(&source->observation, sizes);
    if (count > VIC_MOST_DISH_SIZES)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "%s has dishes of over %d sizes, too many for a mosaic", source->name,
                        VIC_MOST_DISH_SIZES);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b <= a; b++)
            VIC_TRY(
                add_pointing(p, target, sqrt(sizes[a] * sizes[b]), &source->observation, error));
    return VIC_OK;
}

static vic_status aim_fields(vic_pointings *p, const vic_field_mask *mask, vic_aim *aims,
                             vic_error *error) {
    const vic_observation *observation = &mask->source->observation;
    for (size_t i = 0; i < observation->field_count; i++) {
        vic_field field = observation->fields[i];
        if (!mask->selected[i])
            continue;
        VIC_TRY(check_direction(&field, mask->source, error));
        VIC_TRY(find_target(p, &field, &aims[i].target, error));
        /* Files that give one position under two names, J2000 and ICRS, mean the same. */
        field.frame = p->targets[aims[i].target].frame;
        aims[i].shift = vic_shift_between(&field, &p->centre);
        double axes[3][3];
        vic_axes_of(&field, axes);
        eraCp(axes[2], aims[i].towards);
        if (p->is_mosaic)
            VIC_TRY(add_dishes(p, aims[i].target, mask->source, error));
    }
    return VIC_OK;
}

vic_status vic_pointings_create(const vic_intakes *intakes, size_t leader,
                                const vic_request *request, vic_pointings **result,
                                vic_error *error) {
    VIC_AUTO_PTR(vic_pointings) p = VIC_NEW_ZEROED(vic_pointings, 1);
    if (!p || !(p->aims = VIC_NEW(vic_aim *, intakes->count)))
        return VIC_OUT_OF_MEMORY(error);
    p->is_mosaic = request->is_mosaic;
    VIC_TRY(find_centre(intakes, leader, request, &p->centre, error));
    double axes[3][3];
    vic_axes_of(&p->centre, axes);
    eraCp(axes[2], p->towards);

    size_t first;
    VIC_TRY(find_target(p, vic_selected_field(&intakes->fields[leader]), &first, error));
    for (size_t i = 0; i < intakes->count; i++) {
        const vic_observation *observation = &intakes->fields[i].source->observation;
        if (!(p->aims[p->source_count++] = VIC_NEW_ZEROED(vic_aim, observation->field_count)))
            return VIC_OUT_OF_MEMORY(error);
        VIC_TRY(aim_fields(p, &intakes->fields[i], p->aims[i], error));
        double dish = vic_smallest_dish(observation);
        if (dish && (!p->smallest_dish || dish < p->smallest_dish))
            p->smallest_dish = dish;
    }
    if (!p->is_mosaic)
        VIC_TRY(add_pointing(p, first, p->smallest_dish,
                             &intakes->fields[leader].source->observation, error));
    *result = vic_steal(&p);
    return VIC_OK;
}
