/* The Mish activation as an eager tensor library runs it: one allocation and one loop an operator.
   flags: -fno-math-errno -fveclib=libmvec */
#include <math.h>

#include "kernel.h"

#define OPERATOR(name, value)                                                                                          \
  static inline float *name(const float *x, size_t n) {                                                                \
    float *y = malloc(n * sizeof *y);                                                                                  \
    for (size_t i = 0; i < n; i++) y[i] = (value);                                                                     \
    return y;                                                                                                          \
  }
OPERATOR(tensor_exp, expf(x[i]))
OPERATOR(tensor_add_one, x[i] + 1.0f)
OPERATOR(tensor_log, logf(x[i]))
OPERATOR(tensor_tanh, tanhf(x[i]))

KERNEL void mish(size_t n, const float *x, float *y) {
  float *e = tensor_exp(x, n), *p = tensor_add_one(e, n);
  float *l = tensor_log(p, n), *t = tensor_tanh(l, n);
  for (size_t i = 0; i < n; i++) y[i] = x[i] * t[i];
  free(e), free(p), free(l), free(t);
}

static void run(Trial *trial, const int *size) {
  size_t n = size[0];
  float *x = random_floats(trial, n), *y = random_floats(trial, n);
  TIMED(trial, mish(n, x, y));
  allow_rounding(trial);
  result_floats(trial, y, n);
}

RUN_AT_SIZES(run, {4000000})
