/* An outer product that walks its result by columns, under a branch that depends on the data. */
#include "kernel.h"

KERNEL void outer(int n, int m, const double *x, const double *y, double a[][n]) {
  for (int i = 0; i < n; i++)
    if (x[i] == 0)
      for (int j = 0; j < m; j++) a[j][i] = 0;
    else
      for (int j = 0; j < m; j++) a[j][i] = x[i] * y[j];
}

static void run(Trial *trial, const int *size) {
  int n = size[0], m = size[1];
  double *x = random_doubles(trial, n), *y = random_doubles(trial, m);
  void *a = random_doubles(trial, (size_t)n * m);
  for (int i = 0; i < n; i++) x[i] = x[i] < 0.3 ? 0 : x[i];
  TIMED(trial, outer(n, m, x, y, a));
  result_doubles(trial, a, (size_t)n * m);
}

RUN_AT_SIZES(run, {3000, 3100})
