/* One kernel of each main kind, for tests of flags and budgets. */
#include "kernels.h"

KERNEL(product) {
  FOR(i, 0, n)
    FOR(j, 0, m)
      FOR(k, 0, n) c[i * m + j] += a[i * n + k] * b[k * m + j];
}

KERNEL(chain) {
  if (n < 3 || m < 3) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = sqrt(a[i * m + j] + 0.2);
  FOR(i, 1, n - 1)
    FOR(j, 0, m) b[i * m + j] = t[(i - 1) * m + j] + t[(i + 1) * m + j];
  free(t);
}

KERNEL(columns) {
  FOR(j, 0, m)
    if (c[j] > 0)
      FOR(i, 0, n) a[i * m + j] = b[i] * c[j];
}

RUN_KERNELS(product, chain, columns)
