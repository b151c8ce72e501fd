#include <cublas_v2.h>
#include <limits.h>

#include "gpu/cuda/libraries.h"
#include "gpu/cuda/operations.h"

enum {
    WORK_BYTES = 32 << 20 /* for each lane: what cuBLAS asks for on Hopper */
};

static bool check(vic_card *card, cublasStatus_t status, const char *call) {
    return status == CUBLAS_STATUS_SUCCESS ||
           vic_card_fail(card, status == CUBLAS_STATUS_ALLOC_FAILED, call,
                         cublasGetStatusString(status));
}

#define CUBLAS(card, function, ...) \
    (vic_card_works(card) && check(card, function(__VA_ARGS__), #function))

static void release_handle(vic_card *card, void *handle) {
    (void)card;
    cublasDestroy(handle);
}

/* With work space of ours it allocates none in a recording. Setting the stream undoes that. */
static bool start(vic_card *card) {
    void *work = vic_card_scratch(card, VIC_SCRATCH_LIBRARY, WORK_BYTES);
    return (card->cublas || (CUBLAS(card, cublasCreate, &card->cublas) &&
                             vic_card_own(card, &card->fixtures, card->cublas, release_handle))) &&
           CUBLAS(card, cublasSetStream, card->cublas, card->lane->stream) &&
           CUBLAS(card, cublasSetWorkspace, card->cublas, work, WORK_BYTES);
}

/* By columns, as cuBLAS has it, x is in x rows, y is out x rows and w is in x out. */
void vic_card_correlate_1x1(vic_card *card, vic_layer_size shape, void *x, void *y, float *w) {
    const float one = 1, zero = 0;
    size_t rows = (size_t)shape.batch * shape.nx * shape.ny;
    if (rows > INT_MAX)
        vic_card_fail(card, true, NULL, NULL);
    if (start(card))
        (void)CUBLAS(card, cublasGemmEx, card->cublas, CUBLAS_OP_N, CUBLAS_OP_T, shape.in,
                     shape.out, (int)rows, &one, x, CUDA_R_16BF, shape.in, y, CUDA_R_16BF,
                     shape.out, &zero, w, CUDA_R_32F, shape.in, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT);
}

/* By columns every matrix is turned, so the factors change places. They are rounded to TF32. */
void vic_card_multiply(vic_device *device, int batch, const vic_product_operands *p) {
    vic_card *card = (vic_card *)device;
    if (!start(card))
        return;
    (void)CUBLAS(card, cublasGemmStridedBatchedEx, card->cublas,
                 p->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                 p->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, p->columns, p->rows, p->depth,
                 &p->alpha, floats(p->b, 0), CUDA_R_32F, p->transpose_b ? p->depth : p->columns,
                 p->b.stride, floats(p->a, 0), CUDA_R_32F, p->transpose_a ? p->rows : p->depth,
                 p->a.stride, &p->beta, floats(p->out, 0), CUDA_R_32F, p->columns,
                 VIC_MAX(p->out.stride, (size_t)p->rows * p->columns), batch,
                 CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
}
