/* Convolution in three kernels: rows, columns there and back, and rows again. The padding never
   reaches memory, and two real rows make one complex transform.

   The same three make an iteration of conjugate gradients. The first turns the direction, the
   second finds the curvature by Parseval's theorem, and the third advances. Each block leaves its
   share of a sum, and every block of the next kernel adds the shares up for itself. */
#include "gpu/cuda/convolve.cuh"
#include "gpu/cuda/fft.cuh"

#include "device/formula.h"

namespace {

constexpr int SHORTEST = 128, LONGEST = 8192;

struct job {
    padding shape;
    vic_view transfers, in, out;
    float4 *spectra; /* [item][pair of rows][x], each of both rows */

    vic_solve_operands solve;
    int iteration;
    float *sums; /* null in a plain convolution */
    int row_blocks, column_blocks;

    __host__ __device__ int pairs() const {
        return VIC_CEIL_DIV(shape.ny, 2);
    }
    __host__ __device__ int pitch() const {
        return shape.half_x() + 1;
    }
    __device__ float4 *spectrum(int pair) const {
        return spectra + (size_t{blockIdx.y} * pairs() + pair) * pitch();
    }
    /* An item's sums: r r in this iteration and the last, then shares of r r and the curvature. */
    __host__ __device__ int sum_count() const {
        return 2 + 2 * row_blocks + column_blocks;
    }
    __device__ float *squares(int of_iteration) const {
        return sums + blockIdx.y * sum_count() + of_iteration % 2;
    }
    __device__ float *square_shares() const {
        return squares(0) + 2;
    }
    __device__ float *curvature_shares() const {
        return square_shares() + row_blocks;
    }
};

__device__ float total_of(const float *shares, int count) {
    constexpr int AHEAD = 6;
    float sum = 0;
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += AHEAD * blockDim.x)
        EACH(k, AHEAD)
            sum += load_if(first + k * blockDim.x < count, shares + first + k * blockDim.x);
    return across_block(sum);
}

__device__ void leave_share(float *shares, float own) {
    own = across_block(own);
    if (threadIdx.x == 0)
        shares[blockIdx.x] = own;
}

/* A thread's pixels in its team's two rows. They lie in the first half of the transform. */
template <typename Fft> struct pixels {
    float at[Fft::OWN];

    static __device__ int width(const job &j, int row) {
        return 2 * Fft::line() + row < j.shape.ny ? j.shape.nx : 0;
    }
    static __device__ bool has(const job &j, int k) {
        return k / 2 * Fft::TEAM < width(j, k % 2) - int(Fft::point(0));
    }
    static __device__ float *start(const job &j, vic_view image, int row) {
        return floats(image, blockIdx.y) + (2 * Fft::line() + row) * j.shape.nx;
    }
    static __device__ void prefetch(const job &j, vic_view image) {
        int at = Fft::point(0) * Fft::OWN;
        if (at < width(j, 0) + width(j, 1))
            prefetch_line(start(j, image, 0) + at);
    }
    pixels() = default;
    __device__ pixels(const job &j, vic_view image) {
        const float *rows[] = {start(j, image, 0) + Fft::point(0),
                               start(j, image, 1) + Fft::point(0)};
        EACH(k, Fft::OWN)
            at[k] = load_if(has(j, k), rows[k % 2] + k / 2 * Fft::TEAM);
    }
    __device__ void store(const job &j, vic_view image) const {
        float *rows[] = {start(j, image, 0) + Fft::point(0), start(j, image, 1) + Fft::point(0)};
        EACH(k, Fft::OWN) {
            if (has(j, k))
                rows[k % 2][k / 2 * Fft::TEAM] = at[k];
        }
    }
    __device__ void add(float factor, const pixels &other) {
        EACH(k, Fft::OWN)
            at[k] += factor * other.at[k];
    }
    __device__ float squares() const {
        float sum = 0;
        EACH(k, Fft::OWN)
            sum += at[k] * at[k];
        return sum;
    }
};

/* The formula solve_turn. Returns the probe. */
template <typename Fft> __device__ __forceinline__ pixels<Fft> turn(const job &j) {
    const vic_solve_operands &o = j.solve;
    pixels<Fft> direction(j, o.r), probe(j, o.s);
    float rr;
    if (j.iteration) {
        pixels<Fft> previous(j, o.direction);
        float previous_rr = *j.squares(j.iteration - 1);
        rr = total_of(j.square_shares(), j.row_blocks);
        direction.add(rr / VIC_MAX(previous_rr, VIC_TINY), previous);
        direction.store(j, o.direction);
    } else {
        rr = reinterpret_cast<double *>(o.registers)[blockIdx.y * VIC_REGISTER_COUNT + o.squares];
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *j.squares(j.iteration) = rr;
    leave_share(j.curvature_shares(), direction.squares());
    EACH(k, Fft::OWN)
        probe.at[k] *= direction.at[k];
    return probe;
}

/* The formula solve_advance. */
template <typename Fft>
__device__ __forceinline__ void advance(const job &j, float alpha, pixels<Fft> response) {
    const vic_solve_operands &o = j.solve;
    pixels<Fft> hy(j, o.hy), s(j, o.s), r(j, o.r);
    hy.add(alpha, response);
    EACH(k, Fft::OWN)
        r.at[k] -= alpha * s.at[k] * response.at[k];
    pixels<Fft> direction(j, o.direction), y(j, o.y);
    hy.store(j, o.hy);
    r.add(-alpha, direction);
    y.add(alpha, direction);
    r.store(j, o.r);
    y.store(j, o.y);
    leave_share(j.square_shares(), r.squares());
}

/* `resident` threads share a processor's registers. */
#define FFT_KERNEL(name, resident)                                                       \
    template <int LENGTH>                                                                \
    __global__ void __launch_bounds__(fft<LENGTH>::BLOCK, resident / fft<LENGTH>::BLOCK) \
        name(const __grid_constant__ job j)

FFT_KERNEL(transform_rows, 512) {
    using Fft = fft<LENGTH>;
    constexpr int HALF = Fft::OWN / 2;
    await_turn();
    const pixels<Fft> rows = j.sums ? turn<Fft>(j) : pixels<Fft>(j, j.in);
    Fft f = {};
    EACH(i, HALF)
        f.v[i] = {rows.at[2 * i], rows.at[2 * i + 1]};
    f.run();
    f.meet();
    EACH(i, HALF)
        f.shared(f.point(0), (HALF + i) * Fft::TEAM) = f.v[HALF + i];
    f.meet();
    if (f.line() >= j.pairs())
        return;
    float4 *to = j.spectrum(f.line());
    EACH(i, HALF) {
        float2 z = f.v[i],
               mirror =
                   f.point(i) ? f.shared(Fft::TEAM - f.point(0), LENGTH - (i + 1) * Fft::TEAM) : z;
        to[f.point(i)] = {(z.x + mirror.x) / 2, (z.y - mirror.y) / 2, (z.y + mirror.y) / 2,
                          (mirror.x - z.x) / 2};
    }
    if (f.point(0) == 0)
        to[LENGTH / 2] = {f.v[HALF].x, 0, f.v[HALF].y, 0};
}

/* The way back is the same transform between two conjugations. The next kernel does the second. */
FFT_KERNEL(filter_columns, 768) {
    using Fft = fft<LENGTH>;
    await_turn();
    Fft f = {};
    const int x = min(f.line(), j.shape.half_x() - 1);
    const int rows = x == f.line() ? 2 * j.pairs() : 0;
    float2 *column = reinterpret_cast<float2 *>(j.spectrum(f.point(0) / 2) + x) + f.point(0) % 2;
    const int step = Fft::TEAM * j.pitch();
    EACH(i, Fft::OWN / 2) {
        if (f.point(i) < rows)
            f.v[i] = __ldcg(column + i * step);
    }
    float gain[Fft::OWN], curvature = 0;
    const float *transfer = floats(j.transfers, blockIdx.y) + x * LENGTH + f.point(0);
    EACH(i, Fft::OWN)
        gain[i] = transfer[i * Fft::TEAM];
    f.run();
    EACH(i, Fft::OWN) {
        float2 z = f.v[i];
        f.v[i] = {gain[i] * z.x, -gain[i] * z.y};
        curvature += f.v[i].x * z.x - f.v[i].y * z.y;
    }
    f.run();
    EACH(i, Fft::OWN / 2) {
        if (f.point(i) < rows)
            column[i * step] = f.v[i];
    }
    bool is_own_mirror = x == 0 || x == j.shape.half_x() - 1;
    if (j.sums)
        leave_share(j.curvature_shares() + j.row_blocks, is_own_mirror ? curvature : 2 * curvature);
}

FFT_KERNEL(restore_rows, 512) {
    using Fft = fft<LENGTH>;
    await_turn();
    Fft f;
    const float4 *from = j.spectrum(min(f.line(), j.pairs() - 1));
    EACH(i, Fft::OWN) {
        bool is_mirrored = i >= Fft::OWN / 2;
        float4 z = is_mirrored ? (from - f.point(0))[LENGTH - i * Fft::TEAM]
                               : (from + f.point(0))[i * Fft::TEAM];
        f.v[i] = is_mirrored ? float2{z.x - z.w, -z.y - z.z} : float2{z.x + z.w, z.y - z.z};
    }
    float alpha = 0;
    if (j.sums) {
        float rr = *j.squares(j.iteration);
        float curvature = total_of(j.curvature_shares(), j.row_blocks + j.column_blocks);
        alpha = rr / fmaxf(curvature, fmaxf(rr, VIC_TINY));
        const vic_view later[] = {j.solve.hy, j.solve.s, j.solve.r, j.solve.direction, j.solve.y};
        if (LENGTH > 512)
            EACH(k, 5)
                pixels<Fft>::prefetch(j, later[k]);
    }
    f.run();
    pixels<Fft> rows;
    EACH(k, Fft::OWN)
        rows.at[k] = !rows.has(j, k) ? 0 : k % 2 ? -f.v[k / 2].y : f.v[k / 2].x;
    if (j.sums)
        advance(j, alpha, rows);
    else
        rows.store(j, j.out);
}

struct kernels {
    void (*transform_rows)(job), (*filter_columns)(job), (*restore_rows)(job);
    int teams, threads;
    size_t shared_bytes;

    extent over(int lines, int batch) const {
        return {size_t(VIC_CEIL_DIV(lines, teams)), batch, threads, shared_bytes};
    }
};

template <int LENGTH = SHORTEST> kernels kernels_for(int length) {
    using Fft = fft<LENGTH>;
    if constexpr (LENGTH < LONGEST)
        if (length > LENGTH)
            return kernels_for<2 * LENGTH>(length);
    return {transform_rows<LENGTH>,
            filter_columns<LENGTH>,
            restore_rows<LENGTH>,
            Fft::TEAMS,
            Fft::BLOCK,
            Fft::SHARED_BYTES};
}

void run(vic_card *card, int batch, job j, bool solves) {
    const kernels x = kernels_for(j.shape.length_x), y = kernels_for(j.shape.length_y);
    const extent rows = x.over(j.pairs(), batch), columns = y.over(j.shape.half_x(), batch);
    j.row_blocks = rows.blocks;
    j.column_blocks = columns.blocks;
    j.spectra = scratch<float4>(card, VIC_SCRATCH_OUT, size_t(batch) * j.pairs() * j.pitch());
    if (solves)
        j.sums = scratch<float>(card, VIC_SCRATCH_SUMS, size_t(batch) * j.sum_count());
    for (; j.iteration < (solves ? j.solve.iterations : 1); j.iteration++) {
        launch(card, x.transform_rows, rows, j);
        launch(card, y.filter_columns, columns, j);
        launch(card, x.restore_rows, rows, j);
    }
}

} // namespace

int vic_card_fused_length(int side) {
    int length = SHORTEST;
    while (length < 2 * side)
        length *= 2;
    return length <= LONGEST ? length : 0;
}

void vic_card_convolve_fused(vic_card *card, int batch, padding shape, vic_view transfers,
                             vic_view in, vic_view out) {
    run(card, batch, {shape, transfers, in, out}, false);
}

bool vic_card_solve(vic_device *device, int batch, vic_device_convolver *convolver,
                    const vic_solve_operands *o) {
    vic_view transfers = o->transfers.buffer ? o->transfers : convolver->transfer;
    if (convolver->is_fused)
        run(card_of(device), batch, {convolver->shape, transfers, {}, {}, nullptr, *o}, true);
    return convolver->is_fused;
}
