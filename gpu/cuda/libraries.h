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

/* The gradient of a filter's weights, w[out][y][x][in], from its input x[item][y][x][in] and the
   gradient of its output, y[item][y][x][out]. Those two are bf16, and sums are in float. */
typedef struct {
    int batch, nx, ny, in, out;
} vic_layer_size;

void vic_card_correlate_1x1(vic_card *card, vic_layer_size shape, void *x, void *y, float *w);

/* It reads zeros beyond the edge, and `w` is bf16. */
void vic_card_correlate_3x3(vic_card *card, vic_layer_size shape, void *x, void *y, void *w);

#endif
