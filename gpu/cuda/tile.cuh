/* A block's share of a product's input, in shared memory as bf16. Addresses would cost more
   instructions than the products do. So each pixel's is found once and kept in a table, and a
   thread keeps to the same channels. */
#ifndef VIC_GPU_CUDA_TILE_CUH
#define VIC_GPU_CUDA_TILE_CUH

#include "gpu/cuda/product.cuh"

constexpr int WIDE = 16; /* cells along a row of a tile, without its margin */

/* 16 cells by STEP channels. Lane l gives the address of cell l % 16, channel l / 16 * OCTET. */
static __device__ __forceinline__ uint4 load_matrix(unsigned address) {
    uint4 a;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
                 : "r"(address));
    return a;
}

/* Adds a b, of 16 x 8. Lane l has columns l % 4 * 2 and the next, in rows l / 4 and 8 further. */
static __device__ __forceinline__ void add_matrix(float *near, float *far, uint4 a, uint2 b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, "
        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(near[0]), "+f"(near[1]), "+f"(far[0]), "+f"(far[1])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/* It holds channels `first` to `first + count`. */
struct tile {
    bf16 *values;
    unsigned *places; /* [pixel of the cell][cell] */
    int cell_count, pitch, first, count;

    static size_t bytes(int cell_count, int pitch, bool is_folded) {
        return cell_count * (pitch * sizeof(bf16) + (is_folded ? 4 : 1) * sizeof(unsigned));
    }

    template <int SIDE> __device__ void find_places(const cells &in, int x, int y) {
        constexpr int NX = WIDE + SIDE - 1;
        for (int pixel = 0; pixel < (in.is_folded ? 4 : 1); pixel++)
            for (int cell = threadIdx.x; cell < cell_count; cell += blockDim.x)
                places[pixel * cell_count + cell] =
                    in.locate(x + cell % NX - SIDE / 2, y + cell / NX - SIDE / 2,
                              pixel * in.channels, SIDE == 1);
    }

    /* Threads form teams, each of which takes a cell at a time. */
    struct share {
        int channel, first_cell, teams;
    };
    __device__ share share_of(int own_channels, bool lanes_along_cells = false) const {
        unsigned members = count / own_channels, teams = blockDim.x / members;
        unsigned member = lanes_along_cells ? threadIdx.x / teams : threadIdx.x % members;
        unsigned team = lanes_along_cells ? threadIdx.x % teams : threadIdx.x / members;
        return {int(member * own_channels), threadIdx.x < teams * members ? int(team) : cell_count,
                int(teams)};
    }

    /* Where one channel of the input is, for every cell. */
    template <typename T> struct column {
        const T *values;
        const unsigned *places;
        int cell_count; /* 0 for a channel that only pads */
        __device__ unsigned place(int cell) const {
            return cell < cell_count ? places[cell] : NOWHERE;
        }
    };
    template <typename T> __device__ column<T> column_of(const cells &in, int channel) const {
        int k = first + channel, pixel = in.pixel_of(k);
        k -= pixel * in.channels;
        return {in.item<T>() + (k < in.channels ? k * in.step_channel : 0),
                places + pixel * cell_count, k < in.channels ? cell_count : 0};
    }

    /* Calls read(cell) for AHEAD cells before it waits for any. */
    template <int AHEAD, typename Read> __device__ void fill(share own, Read read) {
#pragma unroll 1
        for (int cell = own.first_cell; cell < cell_count; cell += AHEAD * own.teams) {
            quad found[AHEAD];
            EACH(k, AHEAD)
                found[k] = read(cell + k * own.teams);
            bf16 *to = values + cell * pitch + own.channel;
            EACH(k, AHEAD) {
                if (cell + k * own.teams < cell_count)
                    store_quad(to + k * own.teams * pitch, found[k]);
            }
        }
    }

    __device__ void read_quads(const cells &in) {
        const share own = share_of(4);
        const column<float> from = column_of<float>(in, own.channel);
        fill<8>(own, [&](int cell) {
            unsigned at = from.place(cell);
            return load_quad_if(at != NOWHERE, from.values + at);
        });
    }

    __device__ void read_scattered(const cells &in) {
        const share own = share_of(4, true);
        column<float> from[4];
        EACH(c, 4)
            from[c] = column_of<float>(in, own.channel + c);
        fill<4>(own, [&](int cell) {
            quad q;
            EACH(c, 4) {
                unsigned at = from[c].place(cell);
                q.at[c] = load_if(at != NOWHERE, from[c].values + at);
            }
            return q;
        });
    }

    __device__ void read_rounded(const cells &in) {
        const share own = share_of(OCTET);
        const column<bf16> from = column_of<bf16>(in, own.channel);
        const unsigned to = __cvta_generic_to_shared(values + own.channel);
#pragma unroll 4
        for (int cell = own.first_cell; cell < cell_count; cell += own.teams) {
            unsigned at = from.place(cell);
            asm volatile(
                "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + 2 * cell * pitch),
                "l"(from.values + (at == NOWHERE ? 0 : at)), "r"(at == NOWHERE ? 0 : 16));
        }
        asm volatile("cp.async.wait_all;" ::: "memory");
    }

    __device__ void read(const cells &in) {
        if (in.form == cells::ROUNDED)
            read_rounded(in);
        else if (in.form == cells::QUADS)
            read_quads(in);
        else
            read_scattered(in);
    }

    /* Each cell's place gives way to its normalising factor, or to 0 beyond the edge. The sums of
       squares are the diagonal of the cells' product with themselves. */
    __device__ void find_norms() {
        const int lane = threadIdx.x % WARP, row = lane / 4;
        for (int start = threadIdx.x / WARP * 16; start < cell_count; start += blockDim.x / 2) {
            unsigned address = __cvta_generic_to_shared(
                values + min(start + lane % 16, cell_count - 1) * pitch + lane / 16 * OCTET);
            float squares[2][2] = {}, unwanted[2][2] = {};
            for (int k = 0; k < count; k += STEP) {
                uint4 a = load_matrix(address + k * sizeof(bf16));
                add_matrix(squares[0], unwanted[0], a, {a.x, a.z});
                add_matrix(unwanted[1], squares[1], a, {a.y, a.w});
            }
            EACH(far, 2) {
                int cell = start + 8 * far + row;
                float norm = normalising_factor(row % 2 ? squares[far][1] : squares[far][0], count);
                if (lane % 4 == row / 2 && cell < cell_count)
                    places[cell] = places[cell] == NOWHERE ? 0 : __float_as_uint(norm);
            }
        }
    }

    /* The tile holds all the channels. */
    __device__ void modulate(const float *modulation) {
        const share own = share_of(OCTET);
        const int channel = min(own.channel, count - OCTET);
        const modulator low(modulation, count, channel), high(modulation, count, channel + 4);
        __syncthreads();
        find_norms();
        __syncthreads();
#pragma unroll 2
        for (int cell = own.first_cell; cell < cell_count; cell += own.teams) {
            auto *place = reinterpret_cast<uint4 *>(values + cell * pitch + channel);
            uint4 bits = *place;
            float norm = __uint_as_float(places[cell]);
            uint2 lower = rounded(low(widened({bits.x, bits.y}), norm));
            uint2 upper = rounded(high(widened({bits.z, bits.w}), norm));
            if (norm != 0)
                *place = {lower.x, lower.y, upper.x, upper.y};
        }
    }
};

#endif
