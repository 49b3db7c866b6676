// Data picks a neighbour that is clamped or wraps around. Each way gets a load, whose subscript is affine in pieces.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed IndexSetSplit'
// RUN: %same_output %s %wide --enters=clamped,periodic
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK: clamped Passed IndexSetSplit
KERNEL(clamped) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      int from = c[j * n + i] > 0.25 ? (i > 0 ? i - 1 : 0) : (i + 1 < n ? i + 1 : n - 1);
      b[j * n + i] = a[j * n + from] * c[j * n + i];
    }
}

// CHECK: periodic Passed IndexSetSplit
KERNEL(periodic) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      int from;
      if (c[j * n + i] > 0.25)
        from = (i + n - 1) % n;
      else
        from = (i + 1) % n;
      b[j * n + i] = a[j * n + from] * c[j * n + i];
    }
}

// The choice keeps the value that it was made by.
// CHECK: overwritten Analysis Loops: {{.*}} 0 opaque
KERNEL(overwritten) {
  FOR(i, 0, n) {
    int from = c[i] > 0.25 ? (i + n - 1) % n : (i + 1) % n;
    c[i] = -c[i];
    b[i] = a[from];
  }
}

// One way is the last choice.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  int from = 0;
  FOR(i, 0, n) {
    from = c[i] > 0.25 ? (from + 1) % n : from;
    b[i] = a[from];
  }
}

// The remainder is the same for a whole row. Its load must not become a masked one in the code that Sluice leaves.
__attribute__((noinline)) void rows(size_t n, double a[][n + 3]) {
  for (unsigned i = 0; i < n; i++)
    for (unsigned char j = n; j-- > 0;) {
      size_t from = i;
      if (a[i][j] < 0.25) from = (i + 2 * n - 2) % n;
      a[i][j] = a[from][j] / 3;
    }
  for (size_t j = 0; j < n; j++)
    for (unsigned char i = n; i-- > 0;) a[i][j] += 1;
}

UNOPTIMIZED void row_twin(int n, int m, double *a, double *b, double *c) { rows(abs(n), (void *)a); }

RUN_KERNELS(clamped, periodic, overwritten, twin, row_twin)
