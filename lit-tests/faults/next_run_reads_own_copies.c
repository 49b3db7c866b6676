// Each iteration of the inner loop gets its own copy of 't'. Only later runs of that loop read what it leaves.
// RUN: %same_output %s -O2 -fno-unroll-loops -march=native
#include "../Inputs/kernels.h"

KERNEL(mirrored) {
  if (n < 0) return;
  for (long step = 0; step < m / 4; step++) {
    double *old = malloc((size_t)n * n * sizeof *old);
    for (long i = n; i-- > 0;)
      for (short j = 0; j < n; j++) old[i * n + j] = a[i * (n + 2) + j];
    for (short i = 0; i < n; i++)
      for (long j = 0; j <= n + 1; j++) a[i * (n + 2) + j] += c[j];
    double *t = calloc((size_t)n * n, sizeof *t);
    for (short i = 2; i + 2 <= n; i++)
      for (short j = 1; j < n - 1; j++) {
        int mirror = (n - i) * n + (n - 1 - j);
        t[i * n + j] = -t[mirror] + old[mirror - 2 * n - 1] * (old[mirror + n] - old[mirror - 1]) + old[mirror];
      }
    memcpy(b, t, (size_t)n * n * sizeof *t);
    free(old), free(t);
  }
}

RUN_KERNELS(mirrored)
