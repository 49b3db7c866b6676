// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not='twin{{.*}} Passed NeighbourChoice'
// RUN: %same_output %s --enters=shown -sluice-force
#include "../Inputs/kernels.h"

// CHECK: shown Passed NeighbourChoice
// CHECK: shown Passed Lanes
KERNEL(shown) {
  FOR(i, 1, n - 2) {
    int near, far;
    if (c[i] > 0.25)
      near = i, far = i - 1;
    else
      near = i + 1, far = i + 2;
    b[i] = a[near] / (2 + a[far]);
  }
}

// CHECK: rows Passed NeighbourChoice
KERNEL(rows) {
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = a[(i - (c[i * m + j] > 0.25)) * m + j];
}

// The condition is overwritten before the read.
// CHECK: overwritten Analysis Loops: {{.*}} 0 opaque
KERNEL(overwritten) {
  FOR(i, 1, n) {
    int from = c[i] > 0.25 ? i - 1 : i;
    c[i] = a[i];
    b[i] = a[from];
  }
}

// The index is no neighbour.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  int from = 0;
  FOR(i, 0, n) {
    from = c[i] > 0.25 ? i : from;
    b[i] = a[from];
  }
}

RUN_KERNELS(shown, rows, overwritten, twin)
