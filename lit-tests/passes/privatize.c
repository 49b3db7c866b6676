// RUN: %remarks %s -sluice-passes=privatize -sluice-print-after=privatize 2>&1 | FileCheck %s
// RUN: %same_output %s --enters -sluice-force -sluice-passes=privatize,interchange
#include "../Inputs/kernels.h"

// With a buffer for each column, the columns can run side by side.
// CHECK-LABEL: sdfg shown after privatize
// CHECK: map j
// CHECK: t[j, i] =
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(j, 0, m) {
    FOR(i, 0, n) t[i] = a[i * m + j] * 2;
    FOR(i, 1, n) b[i * m + j] = t[i] + t[i - 1];
  }
  free(t);
}

// Each column reads what the last one left in the buffer.
// CHECK-LABEL: sdfg twin after privatize
// CHECK: loop j
// CHECK-NOT: t[j
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 0;
  FOR(j, 0, m) {
    FOR(i, 1, n - 1) b[i * m + j] = t[i + 1] + t[i - 1];
    FOR(i, 0, n) t[i] = a[i * m + j] * 2 + b[i * m + j];
  }
  free(t);
}

RUN_KERNELS(shown, twin)
