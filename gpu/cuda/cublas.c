#include <cublas_v2.h>
#include <limits.h>

#include "gpu/cuda/libraries.h"
#include "gpu/cuda/operations.h"

enum {
    WORK_BYTES = 32 << 20 /* what NVIDIA advises for Hopper */
};

static bool check(vic_card *card, cublasStatus_t status, const char *call) {
    return status == CUBLAS_STATUS_SUCCESS ||
           vic_card_fail(card, status == CUBLAS_STATUS_ALLOC_FAILED, call,
                         cublasGetStatusString(status));
}

#define CUBLAS(card, function, ...) \
    (vic_card_works(card) && check(card, function(__VA_ARGS__), #function))

static void release_handle(void *handle) {
    cublasDestroy(handle);
}

/* With work space of ours it allocates none in a recording. Setting the stream would undo that. */
static bool start(vic_card *card) {
    if (card->cublas)
        return true;
    void *work = vic_card_keep(card, NULL, WORK_BYTES);
    return CUBLAS(card, cublasCreate, &card->cublas) &&
           vic_card_own(card, card->cublas, release_handle) &&
           CUBLAS(card, cublasSetStream, card->cublas, card->stream) &&
           CUBLAS(card, cublasSetWorkspace, card->cublas, work, WORK_BYTES);
}

/* c[m x n] = a[m x k] b[k x n] by columns, as cuBLAS has it, where a or b may be stored turned. */
static void product(vic_card *card, int m, int n, int k, const void *a, bool a_turned,
                    const void *b, bool b_turned, void *c) {
    const float one = 1, zero = 0;
    (void)CUBLAS(card, cublasGemmEx, card->cublas, a_turned ? CUBLAS_OP_T : CUBLAS_OP_N,
                 b_turned ? CUBLAS_OP_T : CUBLAS_OP_N, m, n, k, &one, a, CUDA_R_16BF,
                 a_turned ? k : m, b, CUDA_R_16BF, b_turned ? n : k, &zero, c, CUDA_R_32F, m,
                 CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

/* By columns, x is in x rows, w is in x out and y is out x rows. */
void vic_card_gemm(vic_card *card, vic_pass pass, size_t rows, int in, int out, void *x, void *w,
                   void *y) {
    if (rows > INT_MAX)
        vic_card_fail(card, true, NULL, NULL);
    if (!start(card))
        return;
    switch (pass) {
    case VIC_FIND_Y:
        product(card, out, (int)rows, in, w, true, x, false, y);
        break;
    case VIC_FIND_X:
        product(card, in, (int)rows, out, w, false, y, false, x);
        break;
    case VIC_FIND_W:
        product(card, in, out, (int)rows, x, false, y, true, w);
        break;
    }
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
