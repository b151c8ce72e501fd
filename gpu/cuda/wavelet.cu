/* Wavelet transforms: a launch for each level and axis, over all the bases. */
#include "gpu/cuda/launch.cuh"

struct vic_device_wavelets {
    vic_filter_bank bank;
    const vic_filter_bank *on_card;
};

namespace {

/* A row or a column of a block. */
struct line {
    const float *values;
    size_t stride;
    int length;
    __device__ float at(int i) const {
        return values[i * stride];
    }
};

__device__ __forceinline__ int wrap(int i, int period) {
    i %= period;
    return i < 0 ? i + period : i;
}

__device__ __forceinline__ float tap(const float *taps, int order, int i, bool high) {
    return !high ? taps[i] : i % 2 ? -taps[2 * order - 1 - i] : taps[2 * order - 1 - i];
}

/* Element `at` of the line's transform. */
__device__ float split(const float *taps, int order, line in, int at) {
    int half = in.length / 2;
    if (!order || at == 2 * half)
        return in.at(at);
    bool high = at >= half;
    int first = 2 * (high ? at - half : at) - (order - 1);
    float sum = 0;
    for (int i = 0; i < 2 * order; i++)
        sum += tap(taps, order, i, high) * in.at(wrap(first + i, 2 * half));
    return sum;
}

__device__ float merge(const float *taps, int order, line in, int at) {
    int half = in.length / 2;
    if (!order || at == 2 * half)
        return in.at(at);
    float sum = 0;
    for (int i = (at + order - 1) % 2; i < 2 * order; i += 2) {
        int k = wrap((at + order - 1 - i) / 2, half);
        sum += tap(taps, order, i, false) * in.at(k) + tap(taps, order, i, true) * in.at(half + k);
    }
    return sum;
}

/* Planes of the image's size, `apart` floats from one basis to the next. */
struct planes {
    vic_view view;
    size_t apart;
};

/* Filters the rows, or the columns, of each plane's block at this depth. */
void pass(vic_card *card, int batch, const vic_device_wavelets *w, int depth, bool merges,
          bool columns, float scale, planes from, planes to) {
    const vic_filter_bank *bank = w->on_card;
    const size_t stride = w->bank.nx;
    const int nx = w->bank.nx >> depth, ny = w->bank.ny >> depth;
    for_each(card, batch, size_t(ny) * w->bank.basis_count, nx,
             [=] __device__(int item, int row, int x) {
                 int basis = row / ny, y = row % ny, order = bank->bases[basis].order;
                 const float *in = floats(from.view, item) + basis * from.apart;
                 const float *taps = bank->bases[basis].taps;
                 line along = columns ? line{in + x, stride, ny} : line{in + y * stride, 1, nx};
                 int at = columns ? y : x;
                 floats(to.view, item)[basis * to.apart + y * stride + x] =
                     scale *
                     (merges ? merge(taps, order, along, at) : split(taps, order, along, at));
             });
}

planes spare_planes(vic_card *card, vic_scratch which, int batch, const vic_filter_bank &bank) {
    size_t pixels = size_t(bank.nx) * bank.ny, count = pixels * bank.basis_count;
    float *memory = scratch<float>(card, which, batch * count);
    return {{reinterpret_cast<vic_buffer *>(memory), 0, count}, pixels};
}

} // namespace

vic_device_wavelets *vic_card_make_wavelets(vic_device *device, int nx, int ny,
                                            vic_dictionary dictionary) {
    vic_card *card = card_of(device);
    vic_filter_bank bank = vic_filter_bank_of(dictionary, nx, ny);
    auto *on_card = static_cast<const vic_filter_bank *>(vic_card_keep(card, &bank, sizeof bank));
    return keep(card, vic_device_wavelets{bank, on_card});
}

void vic_card_analyse(vic_device *device, int batch, vic_device_wavelets *w, vic_view image,
                      vic_view coefficients) {
    vic_card *card = card_of(device);
    const planes between = spare_planes(card, VIC_SCRATCH_IN, batch, w->bank);
    const planes out = {coefficients, between.apart};
    for (int depth = 0; depth < w->bank.levels; depth++) {
        pass(card, batch, w, depth, false, true, depth ? 1 : w->bank.scale,
             depth ? out : planes{image, 0}, between);
        pass(card, batch, w, depth, false, false, 1, between, out);
    }
}

void vic_card_synthesise(vic_device *device, int batch, vic_device_wavelets *w,
                         vic_view coefficients, vic_view image) {
    vic_card *card = card_of(device);
    const planes between = spare_planes(card, VIC_SCRATCH_IN, batch, w->bank);
    const planes merged = spare_planes(card, VIC_SCRATCH_OUT, batch, w->bank);
    const int nx = w->bank.nx, count = w->bank.basis_count;
    const float scale = w->bank.scale;
    for_each(card, batch, size_t(w->bank.ny) * count, nx, [=] __device__(int item, int y, int x) {
        size_t at = size_t(y) * nx + x;
        floats(merged.view, item)[at] = floats(coefficients, item)[at];
    });
    for (int depth = w->bank.levels - 1; depth >= 0; depth--) {
        pass(card, batch, w, depth, true, false, 1, merged, between);
        pass(card, batch, w, depth, true, true, 1, between, merged);
    }
    for_each(card, batch, w->bank.ny, nx, [=] __device__(int item, int y, int x) {
        size_t at = size_t(y) * nx + x;
        float sum = 0;
        for (int basis = 0; basis < count; basis++)
            sum += floats(merged.view, item)[basis * merged.apart + at];
        floats(image, item)[at] = scale * sum;
    });
}
