#include "diffusion/search.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"

enum {
    STEPS_AFTER_CHANGE = 6
};

float *vic_fetch(const vic_search *s, vic_view image) {
    vic_download(s->chains->device, s->exact->image, image, s->chains->pixels);
    return s->exact->image;
}

void vic_fetch_in_jy(const vic_search *s, float *to, vic_view image) {
    vic_download(s->chains->device, to, image, s->chains->pixels);
    vic_multiply(to, s->chains->pixels, s->noise);
}

void vic_fetch_model(const vic_search *s) {
    vic_fetch_in_jy(s, s->problem->model, s->chains->x);
    for (size_t i = 0; s->bright && i < s->chains->pixels; i++)
        s->problem->model[i] += s->bright[i];
}

double vic_level_of(const vic_search *s, vic_view image) {
    return vic_robust_sigma_within(vic_fetch(s, image), s->problem->observed, s->chains->pixels);
}

void vic_measure_left(vic_search *s) {
    s->left = vic_mark_residual(vic_fetch(s, s->chains->left), s->problem);
}

void vic_set_exact(const vic_search *s, bool is_exact) {
    s->exact->is_quick = !is_exact && s->problem->quick_response;
    s->chains->solver.exact = is_exact || s->exact->is_quick ? s->exact : NULL;
}

void vic_restart_chain(vic_search *s) {
    s->exact_steps_left = s->exact_steps;
    vic_set_exact(s, s->exact_steps > 0);
    vic_clear_focus(s->chains);
    vic_chains_start(s->chains);
    s->step = 0;
    s->settled_step = VIC_SETTLING_STEPS;
}

void vic_start_afresh(vic_search *s) {
    memcpy(s->problem->residual, s->dirty, s->chains->pixels * sizeof *s->dirty);
    vic_chains_upload(s->chains, s->chains->dirty, s->dirty, s->noise);
    if (s->spectral)
        memset(s->spectral, 0, s->chains->pixels * sizeof *s->spectral);
    free(vic_steal(&s->bright));
    vic_restart_chain(s);
}

void vic_step_back(vic_search *s) {
    s->step = VIC_MIN(s->step, VIC_MAX(s->steps - STEPS_AFTER_CHANGE, 0));
}

vic_status vic_follow_spectrum(vic_search *s, vic_spectrum_step step, vic_error *error) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    if (!p->follow_spectrum)
        return VIC_OK;
    vic_fetch_model(s);
    VIC_MAP(c->device, 1, c->pixels, NULL, step_confine, {c->d, c->sd, c->allowed});
    float *change = vic_fetch(s, c->d);
    step.freedom = step.response = change;
    step.model = p->model;
    step.noise = s->noise;
    step.distrusts_psf = vic_solves_exactly(&c->solver);
    int before = s->terms;
    VIC_TRY(p->follow_spectrum(p->context, &step, &s->terms, error));
    if (s->terms == 1)
        return VIC_OK;
    if (s->terms > before) {
        vic_step_back(s);
        s->settled_step = s->step + VIC_SETTLING_STEPS;
    }
    for (size_t i = 0; i < c->pixels; i++) {
        float response = change[i];
        change[i] -= s->spectral[i];
        s->spectral[i] = response;
    }
    vic_chains_upload(c, c->d, change, s->noise);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, -1, c->d);
    return VIC_OK;
}
