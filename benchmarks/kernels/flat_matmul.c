/* A matrix product as people write it: flat arrays, int subscripts, a scalar sum, no restrict. */
#include "kernel.h"

#ifdef WITH_OPENBLAS
#include <cblas.h>

KERNEL void multiply(int n, int m, int depth, const double *a, const double *b, double *c) {
  openblas_set_num_threads(1);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, m, depth, 1, a, depth, b, m, 0, c, m);
}
#else
KERNEL void multiply(int n, int m, int depth, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}
#endif

static void run(Trial *trial, const int *size) {
  int n = size[0], m = size[1], depth = size[2];
  double *a = random_doubles(trial, (size_t)n * depth), *b = random_doubles(trial, (size_t)depth * m);
  double *c = random_doubles(trial, (size_t)n * m);
  TIMED(trial, multiply(n, m, depth, a, b, c));
  report_rate(trial, 2.0 * n * m * depth, "FLOP");
  result_doubles(trial, c, (size_t)n * m);
}

RUN_AT_SIZES(run, {600, 680, 700})
