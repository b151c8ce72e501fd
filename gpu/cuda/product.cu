/* One kernel for a whole filter. A block reads a tile of the input into shared memory as bf16,
   modulates it there, multiplies, and finishes the output in its registers. Each warp makes a slice
   of channels for ROWS rows of 16 cells. Weights go straight from the cache to registers. */
#include "gpu/cuda/tile.cuh"

namespace {

constexpr int MOST_WARPS = THREADS / WARP, MOST_TILE_BYTES = 48 << 10;
constexpr int MOST_DOWN = 4;       /* warps, each below the last */
constexpr int TALL = 4, SHORT = 2; /* ROWS; only short tiles split their sums among warps */

/* How a block's warps share its work. */
struct arrangement {
    int rows, down, slices, parts;
    int chunk; /* input channels that the tile holds at a time */

    __host__ __device__ int pitch() const {
        return chunk + OCTET; /* an odd number of octets keeps the banks apart */
    }
    __host__ __device__ int tile_cells(int side) const {
        return (WIDE + side - 1) * (rows * down + side - 1);
    }
    int threads() const {
        return down * slices * parts * WARP;
    }
};

/* A lane's sums. Its four columns are a quad from each half of the slice, at two cells. */
template <int ROWS> struct sums {
    quad at[4][ROWS];
    int x, y, k;

    __device__ int channel(int column) const {
        return k + column % 2 * 16;
    }
    __device__ cells::run run_of(const cells &out, int column, int c = 0) const {
        return out.run_from(x + column / 2 * 8, y, channel(column) + c);
    }

    /* Two instructions make a half of the slice: the first and last two channels of each quad. */
    __device__ void add(int row, int half, uint4 a, uint4 b) {
        add_matrix(at[half][row].at, at[2 + half][row].at, a, {b.x, b.y});
        add_matrix(at[half][row].at + 2, at[2 + half][row].at + 2, a, {b.z, b.w});
    }
    __device__ void add(int column, int row, quad q) {
        EACH(c, 4)
            at[column][row].at[c] += q.at[c];
    }

    __device__ void prefetch(const cells &out, const float *addend) const {
        EACH(far, 2) {
            cells::run run = run_of(out, 2 * far + threadIdx.x % 2);
            EACH(row, ROWS) {
                if (row < run.rows)
                    prefetch_line(addend + run.first + row * out.step_row());
            }
        }
    }
    __device__ void add(const cells &out, const cells::run *runs, const float *addend) {
        EACH(far, 2) {
            quad found[2][ROWS];
            EACH(half, 2)
                EACH(row, ROWS) {
                    cells::run run = runs[2 * far + half];
                    found[half][row] =
                        load_quad_if(row < run.rows, addend + (run.first + row * out.step_row()));
                }
            EACH(half, 2)
                EACH(row, ROWS)
                    add(2 * far + half, row, found[half][row]);
        }
    }
    template <typename T>
    __device__ void store(const cells &out, const cells::run *runs, T *to) const {
        EACH(column, 4)
            EACH(row, ROWS) {
                T *place = to + (runs[column].first + row * out.step_row());
                if (row < runs[column].rows)
                    store_quad(place, at[column][row]);
            }
    }
    __device__ void scatter(const cells &out) const {
        EACH(column, 4) {
            if (channel(column) >= out.depth())
                continue;
            EACH(c, 4) {
                cells::run run = run_of(out, column, c);
                EACH(row, ROWS) {
                    if (row < run.rows)
                        out.item<float>()[run.first + row * out.step_row()] = at[column][row].at[c];
                }
            }
        }
    }

    /* The warps of part 0 get the totals. */
    __device__ void join(int parts, quad *exchange) {
        const int team = blockDim.x / parts;
        auto place = [&](int column, int row) {
            return exchange + (column * ROWS + row) * THREADS + threadIdx.x;
        };
        __syncthreads();
        EACH(column, 4)
            EACH(row, ROWS)
                *place(column, row) = at[column][row];
        __syncthreads();
        for (int other = team; threadIdx.x < team && other < blockDim.x; other += team)
            EACH(column, 4)
                EACH(row, ROWS)
                    add(column, row, place(column, row)[other]);
    }

    __device__ void finish(const product &p) {
        cells::run runs[4];
        EACH(column, 4)
            runs[column] = run_of(p.out, column);
        if (p.bias)
            EACH(half, 2) {
                quad bias = *reinterpret_cast<const quad *>(p.bias + channel(half));
                EACH(far, 2)
                    EACH(row, ROWS)
                        add(2 * far + half, row, bias);
            }
        if (p.addend.buffer)
            add(p.out, runs, floats(p.addend, blockIdx.y));
        if (p.before_silu)
            store(p.out, runs, p.before_silu + blockIdx.y * size_t(p.nx) * p.ny * p.out.channels);
        if (p.silu)
            EACH(column, 4)
                EACH(row, ROWS)
                    EACH(c, 4) {
                        at[column][row].at[c] = rough_silu_of_twice(at[column][row].at[c] / 2);
                    }
        if (p.out.form == cells::ROUNDED)
            store(p.out, runs, p.out.item<bf16>());
        else if (p.out.form == cells::QUADS)
            store(p.out, runs, p.out.item<float>());
        else
            scatter(p.out);
    }
};

/* A turn is one step of the channels at one dx, in which a row of the tile serves every dy. The
   weights of the next turn are fetched as each is used up; without the warp's barriers, the
   compiler would put those loads last. */
template <int SIDE, int ROWS>
__device__ __forceinline__ void add_products(const tile &t, int top, const uint4 *weights,
                                             int first_turn, int stride, sums<ROWS> &s) {
    const int lane = threadIdx.x % WARP, turns = t.count / STEP * SIDE;
    const unsigned cell_bytes = t.pitch * sizeof(bf16), row_bytes = (WIDE + SIDE - 1) * cell_bytes;
    const unsigned corner = __cvta_generic_to_shared(t.values + lane / 16 * OCTET) +
                            top * row_bytes + lane % 16 * cell_bytes;
    auto weights_of = [&](int turn) { return weights + min(turn, turns - 1) * SIDE * 2 * WARP; };
    uint4 b[SIDE][2];
    EACH(dy, SIDE)
        EACH(half, 2)
            b[dy][half] = weights_of(first_turn)[(2 * dy + half) * WARP];
    __syncthreads();
#pragma unroll 1
    for (unsigned turn = first_turn; turn < turns; turn += stride) {
        unsigned start = corner + turn % SIDE * cell_bytes + turn / SIDE * STEP * sizeof(bf16);
        const uint4 *next = weights_of(turn + stride);
        uint4 a[ROWS + SIDE - 1];
        EACH(row, ROWS - 1)
            a[row] = load_matrix(start + row * row_bytes);
        EACH(dy, SIDE) {
            a[ROWS - 1 + dy] = load_matrix(start + (ROWS - 1 + dy) * row_bytes);
            EACH(row, ROWS)
                EACH(half, 2)
                    s.add(row, half, a[row + dy], b[dy][half]);
            EACH(half, 2)
                b[dy][half] = next[(2 * dy + half) * WARP];
            __syncwarp();
        }
    }
}

template <int SIDE, int ROWS>
__global__ void __launch_bounds__(THREADS, 2)
    multiply(const __grid_constant__ product p, const __grid_constant__ arrangement a) {
    extern __shared__ quad shared[];
    const unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const unsigned shares = VIC_CEIL_DIV(unsigned(p.weights.slices), a.slices);
    const unsigned across = VIC_CEIL_DIV(unsigned(p.nx), WIDE);
    const int x = blockIdx.x / shares % across * WIDE;
    const int y = blockIdx.x / shares / across * a.down * ROWS;
    const int slice = blockIdx.x % shares * a.slices + warp % a.slices;
    const int top = warp / a.slices % a.down * ROWS;
    const int part = ROWS == SHORT ? warp / a.slices / a.down : 0;
    const int depth = p.weights.steps * STEP, per_step = SIDE * SIDE * 2 * WARP;
    const uint4 *weights = p.weights.values + lane +
                           size_t(min(slice, p.weights.slices - 1)) * p.weights.steps * per_step;
    tile t = {reinterpret_cast<bf16 *>(shared), nullptr, a.tile_cells(SIDE), a.pitch()};
    t.places = reinterpret_cast<unsigned *>(t.values + t.cell_count * t.pitch);
    t.find_places<SIDE>(p.in, x, y);
    sums<ROWS> s = {{}, int(x + lane / 4), y + top, int(slice * SLICE + lane % 4 * 4)};
    await_turn();

#pragma unroll 1
    for (t.first = 0; t.first < depth; t.first += a.chunk) {
        t.count = min(a.chunk, depth - t.first);
        __syncthreads();
        t.read(p.in);
        if (SIDE > 1 && p.modulation.buffer)
            t.modulate(floats(p.modulation, blockIdx.y));
        if (ROWS == TALL && p.addend.buffer && !t.first)
            s.prefetch(p.out, floats(p.addend, blockIdx.y));
        add_products<SIDE>(t, top, weights + t.first / STEP * per_step, part,
                           ROWS == SHORT ? a.parts : 1, s);
    }
    if (ROWS == SHORT && a.parts > 1)
        s.join(a.parts, shared);
    if (!part && slice < p.weights.slices)
        s.finish(p);
}

size_t block_count(const product &p, const arrangement &a) {
    return size_t(VIC_CEIL_DIV(p.nx, WIDE)) * VIC_CEIL_DIV(p.ny, a.rows * a.down) *
           VIC_CEIL_DIV(p.weights.slices, a.slices);
}

/* The largest blocks of which there are enough to fill the card. */
arrangement arrange(const vic_card *card, int batch, const product &p) {
    int slices = VIC_CEIL_DIV(p.weights.slices, VIC_CEIL_DIV(p.weights.slices, MOST_WARPS));
    int spare = MOST_WARPS / slices, down = VIC_MIN(spare, MOST_DOWN);
    const arrangement choices[] = {
        {TALL, VIC_MIN(down, VIC_CEIL_DIV(p.ny, TALL)), slices, 1},
        {SHORT, 1, slices, spare},
        {SHORT, 1, 1, MOST_WARPS},
    };
    arrangement a = {};
    for (const arrangement &choice : choices) {
        a = choice;
        double enough = (a.rows == TALL ? 1.4 : 0.7) * card->processors;
        if (p.ny >= a.rows && block_count(p, a) * batch >= enough)
            break;
    }
    int depth = p.weights.steps * STEP, room = MOST_TILE_BYTES / sizeof(bf16);
    int most = VIC_MIN(room / a.tile_cells(p.weights.side) - OCTET, 4 * a.threads()) / STEP * STEP;
    a.chunk = VIC_ROUND_UP(VIC_CEIL_DIV(depth, VIC_CEIL_DIV(depth, most)), STEP);
    return a;
}

/* To a linear layer a batch is just so many cells, which fill tiles best as one narrow image. */
void join_items(int *batch, product *p) {
    size_t count = size_t(p->nx) * p->ny, rows = *batch * count / WIDE;
    auto is_plain = [&](const cells &c) {
        return !c.is_folded && c.step_channel == 1 && c.stride == count * c.channels &&
               *batch * c.stride < INT32_MAX;
    };
    if (p->weights.side > 1 || *batch * count % WIDE || !is_plain(p->in) || !is_plain(p->out) ||
        (p->addend.buffer && p->addend.stride != p->out.stride))
        return;
    *batch = 1;
    p->nx = p->in.nx = p->out.nx = WIDE;
    p->ny = p->in.ny = p->out.ny = rows;
}

} // namespace

void vic_card_product(vic_card *card, int batch, product p) {
    join_items(&batch, &p);
    const arrangement a = arrange(card, batch, p);
    if (p.modulation.buffer && a.chunk < p.in.channels) {
        vic_tensor in = {{p.nx, p.ny, p.in.channels, false},
                         {static_cast<vic_buffer *>(p.in.values), 0, p.in.stride}};
        p.in = rounded_cells(nullptr, p.nx, p.ny, p.in.channels);
        bf16 *modulated = scratch<bf16>(card, VIC_SCRATCH_IN, batch * p.in.stride);
        vic_card_modulate(card, batch, in, p.modulation, modulated);
        p.in.values = modulated;
        p.modulation = {};
    }
    int side = p.weights.side;
    size_t bytes = tile::bytes(a.tile_cells(side), a.pitch(), p.in.is_folded);
    if (a.parts > 1)
        bytes = VIC_MAX(bytes, THREADS * sizeof(sums<SHORT>::at));
    auto kernel = a.rows == TALL ? (side == 1 ? multiply<1, TALL> : multiply<3, TALL>)
                                 : (side == 1 ? multiply<1, SHORT> : multiply<3, SHORT>);
    launch(card, kernel, {block_count(p, a), batch, a.threads(), bytes}, p, a);
}
