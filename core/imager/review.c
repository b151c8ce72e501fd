/* The problem's review_data: an audit of the residual, and an inquiry if that calls for one. */
#include "imager/audit.h"
#include "imager/plane_job.h"
#include "measure/coverage.h"

/* Above these, the audit is a cause for an inquiry. */
#define MOST_NOISE 1.25 /* times the thermal noise */
#define MOST_SPIKE_SHARE 0.2

static vic_status inquire(vic_plane_job *j, const vic_weighted_data *data, vic_model model,
                          vic_error *error) {
    vic_coverage coverage;
    VIC_TRY(vic_dataset_coverage(j->data, &coverage, error));
    vic_misfit misfit = {
        j->data,
        j->settings,
        {vic_optics_of(j), model.planes, model.terms, vic_sensitivity_of(data)->primary_beam},
        coverage.longest,
        j->progress};
    j->has_inquired = true;
    return j->settings->inquiry.make(j->settings->inquiry.context, &misfit, error);
}

vic_status vic_review_data(void *context, const float *model, bool is_suspect, double *noise,
                           vic_error *error) {
    vic_weighted_data *data = context;
    vic_plane_job *j = data->job;
    vic_model sky = vic_weighted_model(data, model);
    vic_audit audit;
    VIC_TRY(vic_audit_residual(j->measurement, sky, j->images->variance_scale, j->observed, &audit,
                               error));
    *noise = audit.noise;
    is_suspect |= audit.noise > MOST_NOISE * data->noise || audit.spike_share > MOST_SPIKE_SHARE;
    if (!is_suspect || !j->settings->inquiry.make || j->has_inquired)
        return VIC_OK;
    return inquire(j, data, sky, error);
}
