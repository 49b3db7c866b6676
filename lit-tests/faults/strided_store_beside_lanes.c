// A strided store is compared with an access that lies one loop deeper.
// RUN: %sluice -O2 %wide -fno-unroll-loops -c %s -o %t.o -mllvm -sluice-force -mllvm -sluice-verify
// RUN: %same_output %s -march=native -fno-unroll-loops -sluice-force
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static __attribute__((noinline)) void sweep(int n, int m, int steps, const double *restrict from,
                                            double *restrict weight, double *restrict cube, double *restrict plane,
                                            double *restrict sums) {
  for (short step = 0; step < steps; step++)
    for (short i = 1; i < n - 1; i += 2) {
      for (short j = 0; j < m; j += 2)
        for (long k = 1; k < n; k++) {
          cube[(j * n + k) * n + i] = from[((k - 1) * n + i + 1) * m + j] * weight[i];
          if (j == step || j > 3) plane[j * n + k] = (from[i * n + k] + from[i * m + j + 1]) / 2;
          if (i == k) sums[j * n + k - 1] += cube[(j * n + k) * n + i + 1] * from[(i - 1) * n + k] + k / 64.0;
        }
      weight[i] += (weight[i] + weight[i]) * weight[i];
    }
}

KERNEL(small_cube) {
  static double from[ELEMENTS], weight[32], plane[32 * 32], sums[32 * 32];
  memcpy(from, b, sizeof from);
  memcpy(weight, c, sizeof weight);
  sweep(n % 28, m % 28, m % 5, from, weight, a, plane, sums);
  show(plane[n % 28 + 1] + sums[0] + weight[1]);
}

RUN_KERNELS(small_cube)
