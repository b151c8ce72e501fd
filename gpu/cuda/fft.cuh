/* A complex FFT inside a kernel, by Stockham's algorithm, so that work before and after it costs no
   pass over memory. */
#ifndef VIC_GPU_CUDA_FFT_CUH
#define VIC_GPU_CUDA_FFT_CUH

#include "gpu/cuda/launch.cuh"

static __device__ __forceinline__ float2 times(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/* exp(-2 pi i turns) */
static __device__ __forceinline__ float2 root(float turns) {
    float2 w;
    sincospif(-2 * turns, &w.y, &w.x);
    return w;
}

/* a root(k / 16), for a constant k below 8. */
static __device__ __forceinline__ float2 turned(float2 a, int k) {
    const float cosine[] = {1, 0.9238795325112867f, float(M_SQRT1_2), 0.3826834323650898f};
    if (k >= 4)
        a = {a.y, -a.x};
    return k % 4 ? times(a, {cosine[k % 4], -cosine[4 - k % 4]}) : a;
}

template <int N> __device__ __forceinline__ void small_transform(float2 (&v)[N]) {
    if constexpr (N > 1) {
        float2 even[N / 2], odd[N / 2];
        EACH(k, N / 2) {
            even[k] = v[2 * k];
            odd[k] = v[2 * k + 1];
        }
        small_transform(even);
        small_transform(odd);
        EACH(k, N / 2) {
            float2 t = turned(odd[k], k * 16 / N);
            v[k] = {even[k].x + t.x, even[k].y + t.y};
            v[k + N / 2] = {even[k].x - t.x, even[k].y - t.y};
        }
    }
}

/* Multiplies v[k] by root(k turns). Two exact roots keep the chains of products short. */
template <int N> __device__ __forceinline__ void twiddle(float2 (&v)[N], float turns) {
    float2 w[N];
    EACH(k, N) {
        if (k == 1 || (k == 4 && N > 8))
            w[k] = root(float(k) * turns);
        else if (k)
            w[k] = k & (k - 1) ? times(w[k & (k - 1)], w[k & -k]) : times(w[k / 2], w[k / 2]);
        if (k)
            v[k] = times(v[k], w[k]);
    }
}

/* A team of threads transforms LENGTH points, a power of 2. Before and after, a thread's v[i] is
   point(i). Every thread of the block takes part. */
template <int LENGTH> struct fft {
    static constexpr int OWN = LENGTH > 512 ? 16 : 8, TEAM = LENGTH / OWN;
    static constexpr int BLOCK = VIC_MAX(TEAM, 128), TEAMS = BLOCK / TEAM;
    static constexpr int PADDED = LENGTH + LENGTH / 16;
    static constexpr size_t SHARED_BYTES = TEAMS * PADDED * sizeof(float2);
    float2 v[OWN];

    static __device__ int line() {
        return blockIdx.x * TEAMS + threadIdx.x / TEAM;
    }
    static __device__ unsigned point(int i) {
        return threadIdx.x % TEAM + i * TEAM;
    }
    /* The team's point `own` + `step`. The padding of the two adds up for all steps that are used,
       so that a constant one costs no register. */
    static __device__ float2 &shared(unsigned own, int step = 0) {
        extern __shared__ float2 points[];
        return (points + threadIdx.x / TEAM * PADDED + own + own / 16)[step + step / 16];
    }
    static __device__ void meet() {
        if (TEAM > WARP)
            __syncthreads();
        else
            __syncwarp();
    }

    /* Transforms of DONE points become longer ones. The last pass may have a lower radix. */
    template <int DONE = 1> __device__ __forceinline__ void run() {
        constexpr int RADIX = VIC_MIN(OWN, LENGTH / DONE), COUNT = OWN / RADIX;
        EACH(m, COUNT) {
            float2 u[RADIX];
            EACH(r, RADIX)
                u[r] = v[m + r * COUNT];
            if (DONE > 1)
                twiddle(u, float(point(m) % DONE) / (DONE * RADIX));
            small_transform(u);
            EACH(r, RADIX)
                v[m + r * COUNT] = u[r];
        }
        if constexpr (DONE * RADIX < LENGTH) {
            unsigned first = point(0) / DONE * DONE * RADIX + point(0) % DONE;
            meet();
            EACH(r, RADIX)
                shared(first, r * DONE) = v[r];
            meet();
            EACH(i, OWN)
                v[i] = shared(point(0), i * TEAM);
            run<DONE * RADIX>();
        }
    }
};

#endif
