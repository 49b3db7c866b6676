// RUN: %remarks %s -sluice-passes=cache-tiles | FileCheck %s --implicit-check-not='twin Passed CacheTile'
// RUN: %same_output %s -sluice-passes=cache-tiles
#include "../Inputs/kernels.h"

// CHECK: shown Passed CacheTile
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[j * n + i] = a[i * m + j];
}

// An element needs one from the row above and further right, which may lie in a later tile.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 1, n)
    FOR(j, 0, m - 1) b[j * n + i] = b[(j + 1) * n + i - 1] + a[i * m + j];
}

RUN_KERNELS(shown, twin)
