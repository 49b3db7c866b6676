// RUN: %remarks %s -sluice-passes=interchange | FileCheck %s --implicit-check-not='twin Passed Interchanged'
// RUN: %same_output %s --enters -sluice-passes=interchange
#include "../Inputs/kernels.h"

// CHECK: shown Passed Interchanged
KERNEL(shown) {
  FOR(j, 0, m)
    FOR(i, 1, n) a[i * m + j] = a[(i - 1) * m + j] + b[i * m + j];
}

// An element needs one from the column before and the row after.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(j, 1, m)
    FOR(i, 0, n - 1) a[i * m + j] = a[(i + 1) * m + j - 1] + b[i * m + j];
}

RUN_KERNELS(shown, twin)
