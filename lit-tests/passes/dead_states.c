// RUN: %remarks %s -sluice-passes=dead-states | FileCheck %s --implicit-check-not='twin Passed DeadState'
// RUN: %same_output %s --enters -sluice-force -sluice-passes=dead-states
#include "../Inputs/kernels.h"

// CHECK: shown Passed DeadState
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, n + 3, i) a[j] = b[i];
}

// The inner loop runs in the last iteration of the outer one.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, n - 2, i) a[j] = b[i];
}

RUN_KERNELS(shown, twin)
