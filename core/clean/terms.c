#include "clean/terms.h"

#include <string.h>

vic_term_basis vic_make_term_basis(const float *responses, int count) {
    double moments[VIC_MAX_PSF_TERMS] = {0};
    for (int m = 0; m < 2 * count - 1; m++)
        moments[m] = responses[m];
    vic_polynomials polynomials = vic_orthonormal_polynomials(moments, count);
    vic_term_basis basis = {.count = count, .measured = polynomials.count};
    for (int k = 0; k < basis.measured; k++)
        for (int i = 0; i <= k; i++)
            basis.rows[k][i] = (float)polynomials.of[k][i];
    return basis;
}

void vic_fit_terms(const vic_term_basis *basis, const float *whitened, int stride, float share,
                   float *fluxes) {
    for (int i = 0; i < basis->count; i++) {
        fluxes[i] = 0;
        for (int k = i; k < basis->count; k++)
            fluxes[i] += basis->rows[k][i] * (share * whitened[k * stride]);
    }
}

void vic_mix_terms(const vic_term_basis *basis, const float *fluxes,
                   float amounts[VIC_MAX_TERMS][VIC_MAX_PSF_TERMS]) {
    memset(amounts, 0, basis->count * sizeof *amounts);
    for (int k = 0; k < basis->count; k++)
        for (int i = 0; i <= k; i++)
            for (int j = 0; j < basis->count; j++)
                amounts[k][i + j] += basis->rows[k][i] * fluxes[j];
}
