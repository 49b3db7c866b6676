// RUN: %remarks %s -sluice-passes=dead-dataflow | FileCheck %s --implicit-check-not='twin Passed DeadDataflow'
// RUN: %same_output %s --enters -sluice-passes=dead-dataflow
#include "../Inputs/kernels.h"

// CHECK: shown Passed DeadDataflow
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(k, 0, m)
    FOR(i, 0, n) t[i] = a[i] * b[k];
  if (m > 0)
    FOR(i, 0, n) c[i] = t[i];
  free(t);
}

// A conditional write lets earlier values show through.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 0;
  FOR(k, 0, m)
    FOR(i, 0, n)
      if (b[k] > a[i]) t[i] = a[i] * b[k];
  FOR(i, 0, n) c[i] = t[i];
  free(t);
}

RUN_KERNELS(shown, twin)
