/* What the backend asks of cuFFT, cuBLAS and cuDNN. Each starts when it is first needed, and keeps
   its plans. Arrays are whole scratch areas or allocations, and so are aligned. */
#ifndef VIC_GPU_CUDA_LIBRARIES_H
#define VIC_GPU_CUDA_LIBRARIES_H

#include "gpu/cuda/card.h"

typedef enum {
    VIC_REAL_TO_HALF, /* [y][x] to [y][x <= nx / 2], with the sign of VIC_FFT_FORWARD */
    VIC_HALF_TO_REAL, /* it destroys its input */
    VIC_COMPLEX_FORWARD,
    VIC_COMPLEX_BACKWARD,
} vic_transform_kind;

/* Two-dimensional, and not normalised. Only a complex transform may be in place. */
void vic_card_transform(vic_card *card, vic_transform_kind kind, int nx, int ny, int batch,
                        void *in, void *out);

/* A filter relates x, w and y. Each pass finds one of them, or its gradient, from the other two. */
typedef enum {
    VIC_FIND_Y,
    VIC_FIND_X,
    VIC_FIND_W,
} vic_pass;

/* y[rows][out] = x[rows][in] w[out][in]. What is given is bf16, and what is found is float. */
void vic_card_gemm(vic_card *card, vic_pass pass, size_t rows, int in, int out, void *x, void *w,
                   void *y);

/* A 3 x 3 filter with a stride of 1 that reads zeros beyond the edge. */
typedef struct {
    int batch, nx, ny, in, out;
    vic_pass pass;
} vic_convolution_shape;

/* x[item][y][x][in], w[out][y][x][in] and y[item][y][x][out] are all bf16; sums are in float. */
void vic_card_conv3x3(vic_card *card, vic_convolution_shape shape, void *x, void *w, void *y);

#endif
