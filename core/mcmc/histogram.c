#include "mcmc/histogram.h"

#include "base/elementary.h"

#define BIN_WIDTH 0.125f /* in asinh(value / spread); the last bins end at 27 spreads */

void vic_histograms_add(const vic_histograms *h, const float *values, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        float place = vic_asinh(values[i] / h->spreads[i]) / BIN_WIDTH + 0.5f * VIC_BINS;
        h->counts[i * VIC_BINS + (int)VIC_CLAMP(place, 0, VIC_BINS - 1)]++;
    }
}

static double edge(const vic_histograms *h, size_t quantity, int bin) {
    return h->spreads[quantity] * sinh(BIN_WIDTH * (bin - 0.5 * VIC_BINS));
}

double vic_histogram_quantile(const vic_histograms *h, size_t quantity, double fraction,
                              double least) {
    const float *counts = h->counts + quantity * VIC_BINS;
    double wanted = 0;
    for (int bin = 0; bin < VIC_BINS; bin++)
        wanted += fraction * counts[bin];
    int bin = 0;
    for (; bin < VIC_BINS - 1 && counts[bin] < wanted; bin++)
        wanted -= counts[bin];
    double low = fmax(edge(h, quantity, bin), least), high = fmax(edge(h, quantity, bin + 1), low);
    return low + (high - low) * wanted / fmax(counts[bin], 1);
}
