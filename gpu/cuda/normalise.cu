/* Normalisation, forward and backward. A warp or half of one takes a pixel, and each of its lanes
   holds up to QUADS quads. */
#include "gpu/cuda/channels.cuh"

namespace {

constexpr int MOST_QUADS = VIC_MAX_NORMALISED_CHANNELS / 4 / WARP;
constexpr int ROUNDS = 4; /* pixels of a lane */

struct teams {
    int channels, lanes;
    size_t pixels;

    explicit teams(vic_tensor_shape s)
        : channels(s.channels), lanes(channels > 2 * WARP ? WARP : WARP / 2),
          pixels(size_t(s.nx) * s.ny) {
    }
    __host__ __device__ int count() const {
        return THREADS / lanes;
    }
    size_t blocks() const {
        return VIC_CEIL_DIV(pixels, count() * ROUNDS);
    }
    __device__ size_t pixel(int round) const {
        return (size_t{blockIdx.x} * ROUNDS + round) * count() + threadIdx.x / lanes;
    }
    __device__ int channel(int q) const {
        return 4 * (q * lanes + threadIdx.x % lanes);
    }
    __device__ bool holds(size_t pixel, int q) const {
        return pixel < pixels && channel(q) < channels;
    }
    template <typename T, int QUADS>
    __device__ void load(const T *from, size_t pixel, quad (&to)[QUADS]) const {
        EACH(q, QUADS)
            to[q] = load_quad_if(holds(pixel, q), from + pixel * channels + channel(q));
    }
    template <int QUADS> __device__ void load(vic_view modulation, modulator (&to)[QUADS]) const {
        EACH(q, QUADS) {
            to[q] = {};
            if (modulation.buffer)
                to[q] = {floats(modulation, blockIdx.y), channels, min(channel(q), channels - 4)};
        }
    }
    template <int QUADS> __device__ float norm(const quad (&values)[QUADS]) const {
        float squares = 0;
        EACH(q, QUADS)
            squares += values[q].squares();
        return normalising_factor(across_lanes(squares, lanes), channels);
    }
    template <typename Kernel> Kernel choose(Kernel one, Kernel two, Kernel most) const {
        return channels <= 4 * WARP ? one : channels <= 8 * WARP ? two : most;
    }
};

template <int QUADS>
__global__ void __launch_bounds__(THREADS)
    forward(teams t, vic_view in, vic_view out, vic_view modulation, bf16 *modulated) {
    constexpr int AHEAD = QUADS < MOST_QUADS ? ROUNDS : 1;
    await_turn();
    size_t item = blockIdx.y;
    modulator modulate[QUADS];
    t.load(modulation, modulate);
    for (int done = 0; done < ROUNDS; done += AHEAD) {
        quad values[AHEAD][QUADS];
        EACH(k, AHEAD)
            t.load(floats(in, item), t.pixel(done + k), values[k]);
        EACH(k, AHEAD) {
            size_t pixel = t.pixel(done + k);
            float norm = t.norm(values[k]);
            EACH(q, QUADS) {
                size_t at = pixel * t.channels + t.channel(q);
                quad v = values[k][q];
                if (t.holds(pixel, q) && modulated)
                    store_quad(modulated + item * t.pixels * t.channels + at, modulate[q](v, norm));
                else if (t.holds(pixel, q))
                    store_quad(floats(out, item) + at,
                               {v.at[0] * norm, v.at[1] * norm, v.at[2] * norm, v.at[3] * norm});
            }
        }
    }
}

void run_forward(vic_card *card, int batch, vic_tensor in, vic_view out, vic_view modulation,
                 bf16 *modulated) {
    teams t(in.shape);
    launch(card, t.choose(forward<1>, forward<2>, forward<MOST_QUADS>), {t.blocks(), batch}, t,
           in.values, out, modulation, modulated);
}

/* Adds up the teams' gradients of a quad's modulation. */
__device__ void join_teams(const teams &t, int q, const modulator &own, float *part) {
    __shared__ modulator shares[THREADS];
    __syncthreads();
    shares[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x >= t.lanes || t.channel(q) >= t.channels)
        return;
    modulator sum = own;
    for (int other = threadIdx.x + t.lanes; other < THREADS; other += t.lanes)
        EACH(c, 4) {
            sum.scale.at[c] += shares[other].scale.at[c];
            sum.shift.at[c] += shares[other].shift.at[c];
        }
    store_quad(part + t.channel(q), sum.scale);
    store_quad(part + t.channels + t.channel(q), sum.shift);
}

/* `parts` gets each block's share of the modulation's gradient. */
template <int QUADS>
__global__ void __launch_bounds__(THREADS)
    backward(teams t, vic_normalise_backward_operands o, float *parts) {
    await_turn();
    size_t item = blockIdx.y;
    modulator modulation[QUADS], of_modulation[QUADS] = {};
    t.load(o.modulation, modulation);
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        size_t pixel = t.pixel(round);
        quad values[QUADS], gradient[QUADS], sum[QUADS];
        t.load(floats(o.in.values, item), pixel, values);
        t.load(floats(o.in_gradient, item), pixel, sum);
        if (o.out_gradient_is_hidden)
            t.load(reinterpret_cast<bf16 *>(floats(o.out_gradient, 0)) +
                       item * t.pixels * t.channels,
                   pixel, gradient);
        else
            t.load(floats(o.out_gradient, item), pixel, gradient);
        float norm = t.norm(values), along = 0;
        EACH(q, QUADS)
            EACH(c, 4) {
                float normal = values[q].at[c] *= norm, &g = gradient[q].at[c];
                if (parts) {
                    g *= silu_slope(modulation[q].before_silu(normal, c));
                    of_modulation[q].scale.at[c] += g * normal;
                    of_modulation[q].shift.at[c] += g;
                    g *= 1 + modulation[q].scale.at[c];
                }
                along += normal * g;
            }
        along = across_lanes(along, t.lanes) / float(t.channels);
        EACH(q, QUADS) {
            EACH(c, 4)
                sum[q].at[c] += norm * (gradient[q].at[c] - values[q].at[c] * along);
            if (t.holds(pixel, q))
                store_quad(floats(o.in_gradient, item) + pixel * t.channels + t.channel(q), sum[q]);
        }
    }
    if (parts)
        EACH(q, QUADS)
            join_teams(t, q, of_modulation[q],
                       parts + (item * gridDim.x + blockIdx.x) * 2 * t.channels);
}

} // namespace

void vic_card_normalise(vic_device *device, int batch, vic_tensor in, vic_tensor out) {
    run_forward(card_of(device), batch, in, out.values, {}, nullptr);
}

void vic_card_modulate(vic_card *card, int batch, vic_tensor in, vic_view modulation, bf16 *out) {
    run_forward(card, batch, in, {}, modulation, out);
}

void vic_card_normalise_backward(vic_device *device, int batch,
                                 const vic_normalise_backward_operands *o) {
    vic_card *card = card_of(device);
    teams t(o->in.shape);
    size_t blocks = t.blocks();
    float *parts = o->modulation.buffer
                       ? scratch<float>(card, VIC_SCRATCH_SUMS, batch * blocks * 2 * t.channels)
                       : nullptr;
    launch(card, t.choose(backward<1>, backward<2>, backward<MOST_QUADS>), {blocks, batch}, t, *o,
           parts);
    if (parts)
        join_parts(card, batch, blocks, 2 * t.channels, parts, o->modulation_gradient);
}
