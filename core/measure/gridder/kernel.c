#include "measure/gridder/kernel.h"

#include "base/numbers.h"

static double bessel_i0(double x) {
    double term = 1, sum = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

vic_kaiser vic_make_kaiser(int width, double band) {
    /* Beatty, Nishimura and Pauly (2005): the transform's first null falls near the nearest alias.
     */
    double reach = width * (1 - band);
    double beta = M_PI * sqrt(reach * reach - 0.8);
    return (vic_kaiser){width, band, beta, bessel_i0(beta)};
}

static double shape(const vic_kaiser *window, double frequency) {
    double spread = M_PI * window->width * frequency;
    double square = window->beta * window->beta - spread * spread;
    double root = fmax(sqrt(fabs(square)), 1e-6);
    if (square < 0)
        return sin(root) / root;
    double growth = exp(root);
    return (growth - 1 / growth) / (2 * root);
}

double vic_kaiser_transform(const vic_kaiser *window, double frequency) {
    return window->width / window->peak * shape(window, frequency);
}

double vic_kaiser_error(const vic_kaiser *window) {
    enum {
        ALIASES = 3,
        PROBES = 4
    };
    /* The envelope of the farther aliases falls as 1 / (pi width k). */
    double tail = 2 / (pow(M_PI * window->width, 2) * (ALIASES + 0.5));
    double worst = 0;
    /* The transform falls so steeply that the worst lies within one sidelobe of the edge. */
    for (int probe = 0; probe < PROBES; probe++) {
        double frequency = fmax(0, window->band - 0.06 * probe / window->width);
        double power = tail;
        for (int k = 1; k <= ALIASES; k++)
            power += pow(shape(window, k - frequency), 2) + pow(shape(window, k + frequency), 2);
        worst = fmax(worst, sqrt(power) / shape(window, frequency));
    }
    return worst;
}

double vic_kaiser_gain(const vic_kaiser *window) {
    return shape(window, 0) / shape(window, window->band);
}

double vic_chebyshev_node(int index, int count) {
    return -cos(M_PI * (index + 0.5) / count);
}

/* The polynomial that is 1 at node `index` and 0 at the others, highest power first. */
static void lagrange_basis(int index, int count, double *coefficient) {
    coefficient[0] = 1;
    for (int other = 0, terms = 1; other < count; other++) {
        if (other == index)
            continue;
        double root = vic_chebyshev_node(other, count);
        double gap = vic_chebyshev_node(index, count) - root;
        coefficient[terms++] = 0;
        for (int k = terms - 1; k >= 0; k--)
            coefficient[k] = (coefficient[k] - (k ? root * coefficient[k - 1] : 0)) / gap;
    }
}

vic_taps vic_lagrange_taps(int count) {
    vic_taps taps = {.count = count, .terms = count};
    for (int tap = 0; tap < count; tap++) {
        double basis[VIC_MAX_TAP_TERMS] = {0};
        lagrange_basis(tap, count, basis);
        for (int k = 0; k < count; k++)
            taps.coefficient[k][tap] = (float)basis[k];
    }
    return taps;
}

double vic_lagrange_error(int count, double reach) {
    /* The polynomials' coefficients grow as those of Chebyshev's do, and their rounding with them.
     */
    double rounding = 3e-9 * pow(1 + M_SQRT2, count);
    return 2 * pow(reach / 2, count) / tgamma(count + 1) + rounding;
}

vic_transform_fit vic_fit_transform(const vic_kaiser *window) {
    vic_transform_fit fit = {0};
    for (int node = 0; node < VIC_MAX_TAP_TERMS; node++) {
        double basis[VIC_MAX_TAP_TERMS] = {0};
        lagrange_basis(node, VIC_MAX_TAP_TERMS, basis);
        double share = sqrt((vic_chebyshev_node(node, VIC_MAX_TAP_TERMS) + 1) / 2);
        double value = vic_kaiser_transform(window, share * window->band);
        for (int k = 0; k < VIC_MAX_TAP_TERMS; k++)
            fit.coefficient[k] += value * basis[k];
    }
    return fit;
}

static double tap_weight(const vic_kaiser *window, int tap, double place) {
    double offset = (tap + vic_kaiser_lead(window) - (place + 1) / 2) * 2 / window->width;
    return bessel_i0(window->beta * sqrt(fmax(0, 1 - offset * offset))) / window->peak;
}

static vic_taps fit_taps(const vic_kaiser *window, int terms) {
    double sum[VIC_MAX_TAP_TERMS][VIC_MAX_TAPS] = {0};
    for (int node = 0; node < terms; node++) {
        double basis[VIC_MAX_TAP_TERMS] = {0};
        lagrange_basis(node, terms, basis);
        for (int tap = 0; tap < window->width; tap++) {
            double weight = tap_weight(window, tap, vic_chebyshev_node(node, terms));
            for (int k = 0; k < terms; k++)
                sum[k][tap] += weight * basis[k];
        }
    }
    vic_taps taps = {.count = window->width, .terms = terms};
    for (int k = 0; k < terms; k++)
        for (int tap = 0; tap < window->width; tap++)
            taps.coefficient[k][tap] = (float)sum[k][tap];
    return taps;
}

vic_taps vic_kaiser_taps(const vic_kaiser *window) {
    /* The highest power's share of the Chebyshev series is what a fit with one term less misses. */
    double allowed = 0.2 * vic_kaiser_error(window) * vic_kaiser_transform(window, window->band);
    vic_taps taps = fit_taps(window, 4);
    while (taps.terms < VIC_MAX_TAP_TERMS) {
        vic_taps finer = fit_taps(window, taps.terms + 1);
        double missed = 0;
        for (int tap = 0; tap < taps.count; tap++)
            missed = hypot(missed, ldexp(finer.coefficient[0][tap], 1 - taps.terms));
        if (missed < allowed)
            break;
        taps = finer;
    }
    return taps;
}
