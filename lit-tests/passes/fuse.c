// RUN: %remarks %s -sluice-passes=fuse,contract | FileCheck %s --implicit-check-not='twin Passed Fused'
// RUN: %same_output %s -sluice-passes=fuse,contract
#include "../Inputs/kernels.h"

// CHECK: shown Passed Fused
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) b[i] = t[i] + 1;
  free(t);
}

// The first iteration of the consumer needs the last of the producer.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) b[i] = t[n - 1 - i] + 1;
  free(t);
}

RUN_KERNELS(shown, twin)
