// The interior is the part in which no tap meets an edge, whatever the mode.
// RUN: %remarks %s -sluice-passes=borders -sluice-force | FileCheck %s
// RUN: %same_output %s --enters=filter -sluice-passes=borders -sluice-force
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK: filter Passed IndexSetSplit: split the loop over 'j'
__attribute__((noinline)) void filter(int n, int m, int reach, int mode, const double *a, double *b) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, -reach, reach + 1) {
        int at = j + k;
        if (at < 0 || at >= m) at = mode == 0 ? (at + m) % m : mode == 1 ? (at < 0 ? -at : 2 * m - 2 - at) : -1;
        if (at >= 0) sum += a[i * m + at];
      }
      b[i * m + j] = sum;
    }
}

UNOPTIMIZED KERNEL(modes) {
  FOR(mode, 0, 3) filter(n, m, m > 8 ? 2 : 0, mode, a, b + mode);
}

RUN_KERNELS(modes)
