// RUN: %remarks %s -sluice-passes=flatten | FileCheck %s --implicit-check-not='twin Passed Flattened'
// RUN: %same_output %s --enters -sluice-passes=flatten
#include "../Inputs/kernels.h"

// CHECK: shown Passed Flattened
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] += 2 * a[i * m + j];
}

// There is a gap at the end of each row.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 0, m - 1) b[i * m + j] += 2 * a[i * m + j];
}

RUN_KERNELS(shown, twin)
