// RUN: %remarks %s -sluice-passes=index-sets | FileCheck %s --implicit-check-not='twin Passed IndexSetSplit'
// RUN: %same_output %s --enters -sluice-passes=index-sets
#include "../Inputs/kernels.h"

// CHECK: shown Passed IndexSetSplit: {{.*}} around the one iteration
KERNEL(shown) {
  FOR(k, 0, n)
    FOR(j, 0, n) a[j] = a[j] * 0.5 + a[k] * 0.25;
}

// Every iteration depends on the one before, so no part can be vectorized.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(k, 0, n)
    FOR(j, 1, n) a[j] = a[j - 1] * 0.5 + a[k] * 0.25;
}

RUN_KERNELS(shown, twin)
