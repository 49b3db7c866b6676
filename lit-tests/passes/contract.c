// RUN: %remarks %s -sluice-passes=contract | FileCheck %s --implicit-check-not='twin Passed Contracted'
// RUN: %same_output %s --enters -sluice-passes=contract
#include "../Inputs/kernels.h"

// CHECK: shown Passed Contracted
KERNEL(shown) {
  if (n < 4 || m < 4) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(j, 0, m) t[j] = a[j];
  FOR(i, 1, n)
    FOR(j, 0, m) t[i * m + j] = t[(i - 1) * m + j] * 0.5 + a[i * m + j];
  FOR(j, 0, m) b[j] = t[(n - 1) * m + j];
  free(t);
}

// Each of the three rows is needed: a row's first element is written before the same place two rows up is last read.
// CHECK: three_rows Passed Contracted: {{.*}} 3 rows
KERNEL(three_rows) {
  if (n < 4 || m < 4) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n) {
    FOR(j, 0, m) t[i * m + j] = a[i * m + j] * 3;
    if (i >= 2)
      FOR(j, 0, m) b[i * m + j] = t[(i - 2) * m + j] - t[(i - 1) * m + j] * t[i * m + j];
  }
  free(t);
}

// A row is read long after it was written.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4 || m < 4) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(j, 0, m) t[j] = a[j];
  FOR(i, 1, n)
    FOR(j, 0, m) t[i * m + j] = t[i / 2 * m + j] * 0.5 + a[i * m + j];
  FOR(j, 0, m) b[j] = t[(n - 1) * m + j];
  free(t);
}

RUN_KERNELS(shown, three_rows, twin)
