/* A neural network's linear layer: tensors in structs, weights stored by output, and a bias that may be absent. */
#include "kernel.h"

typedef struct {
  int rows, columns;
  float *data;
} Tensor;

KERNEL void forward(const Tensor *in, const Tensor *weight, const float *bias, Tensor *out) {
  for (int t = 0; t < in->rows; t++)
    for (int o = 0; o < weight->rows; o++) {
      const float *x = in->data + t * in->columns, *w = weight->data + o * in->columns;
      float sum = bias ? bias[o] : 0;
      for (int k = 0; k < in->columns; k++) sum += x[k] * w[k];
      out->data[t * out->columns + o] = sum;
    }
}

static void run(Trial *trial, const int *size) {
  int tokens = size[0], depth = size[1], outputs = size[2];
  Tensor in = {tokens, depth, random_floats(trial, (size_t)tokens * depth)};
  Tensor weight = {outputs, depth, random_floats(trial, (size_t)outputs * depth)};
  Tensor out = {tokens, outputs, random_floats(trial, (size_t)tokens * outputs)};
  float *bias = random_floats(trial, outputs);
  TIMED(trial, forward(&in, &weight, bias, &out));
  result_floats(trial, out.data, (size_t)tokens * outputs);
}

RUN_AT_SIZES(run, {256, 768, 1024})
