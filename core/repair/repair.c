#include "repair/repair.h"

#include "repair/remedies.h"

/* Of the visibilities, with the work on them, that a repair may hold at once. */
#define COPIES 8

typedef struct {
    vic_remedy *apply;
    const char *figure; /* counts its uses in the summary */
    int most_uses;
} remedy;

/* The cheapest first. Weaker spikes, and fainter sources, show once the strongest are gone. */
static const remedy remedies[] = {
    {vic_drop_aliases, "repairs_of_coarse_cells", 1},
    {vic_drop_spikes, "repairs_of_interference", 3},
    {vic_subtract_outside, "repairs_of_outside_sources", 2},
};

typedef struct {
    vic_dataset *current, *next; /* NULL until a remedy has made one */
    int uses[VIC_COUNT(remedies)];
} history;

static void clear_history(history *h) {
    vic_dataset_free(h->current);
    vic_dataset_free(h->next);
}

static vic_status try_remedies(void *context, const vic_misfit *misfit, vic_error *error) {
    history *h = context;
    const vic_dataset *data = misfit->data;
    double bytes = 12.0 * (double)data->sample_count + 40.0 * (double)data->row_count;
    double lacks_room = !data->is_streamed && COPIES * bytes + vic_imaging_bytes(misfit->settings) >
                                                  (double)vic_physical_memory();
    vic_sum_doubles_over_ranks(data->ranks, &lacks_room, 1);
    if (lacks_room > 0) {
        vic_note(misfit->progress,
                 "there is not enough memory to look for faults in the data: lower --max-memory");
        return VIC_OK;
    }
    for (size_t k = 0; k < VIC_COUNT(remedies); k++) {
        if (h->uses[k] < remedies[k].most_uses)
            VIC_TRY(remedies[k].apply(misfit, &h->next, error));
        if (h->next) {
            h->uses[k]++;
            return VIC_FAIL(error, VIC_CANCELLED, "starting again on repaired data");
        }
    }
    return VIC_OK;
}

vic_status vic_make_repaired_images(const vic_dataset *data, const vic_imager_settings *settings,
                                    const vic_progress *progress, vic_images **images,
                                    vic_error *error) {
    __attribute__((cleanup(clear_history))) history h = {0};
    vic_imager_settings own = *settings;
    if (settings->allows_repairs)
        own.inquiry = (vic_inquiry){try_remedies, &h};
    vic_status status;
    while (status = vic_make_images(h.current ? h.current : data, &own, progress, images, error),
           h.next) {
        vic_dataset_free(h.current);
        h.current = vic_steal(&h.next);
        own.skip_phase_check = true;
    }
    for (size_t k = 0; status == VIC_OK && k < VIC_COUNT(remedies); k++)
        if (h.uses[k])
            vic_add_figure(&(*images)->findings,
                           (vic_found_figure){remedies[k].figure, .value = h.uses[k]});
    return status;
}
