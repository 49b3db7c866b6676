// RUN: %remarks %s -sluice-passes=copies | FileCheck %s --implicit-check-not='twin Passed CopyEliminated'
// RUN: %same_output %s --enters -sluice-passes=copies
#include "../Inputs/kernels.h"

// CHECK: shown Passed CopyEliminated
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  t[0] = 1;
  FOR(i, 1, n) t[i] = t[i - 1] * a[i];
  memcpy(b, t, n * sizeof *t);
  free(t);
}

// The destination's old values are needed while the result is built.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  t[0] = 1;
  FOR(i, 1, n) t[i] = t[i - 1] * b[i - 1];
  memcpy(b, t, n * sizeof *t);
  free(t);
}

RUN_KERNELS(shown, twin)
