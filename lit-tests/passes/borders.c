// RUN: %remarks %s -sluice-passes=borders -sluice-force | FileCheck %s --implicit-check-not='twin Passed IndexSetSplit'
// RUN: %same_output %s -sluice-passes=borders
#include "../Inputs/kernels.h"

// CHECK: shown Passed IndexSetSplit
KERNEL(shown) {
  FOR(i, 0, n) b[i] = a[i > 0 ? i - 1 : 0] + a[i < n - 1 ? i + 1 : n - 1];
}

// Every iteration depends on the one before, so no part can be vectorized.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n) a[i] = a[i > 0 ? i - 1 : 0] * 0.5 + a[i];
}

RUN_KERNELS(shown, twin)
