// RUN: %remarks %s -sluice-passes=forward | FileCheck %s --implicit-check-not='twin Passed Forwarded'
// RUN: %same_output %s --enters -sluice-passes=forward
#include "../Inputs/kernels.h"

// CHECK: shown Passed Forwarded
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 1, n) b[i] = t[i] + t[i - 1];
  free(t);
}

// The operand is overwritten before its product is used.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 1, n) a[i] = t[i] + t[i - 1];
  free(t);
}

RUN_KERNELS(shown, twin)
