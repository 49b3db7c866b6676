// RUN: %remarks %s -sluice-passes=register-tiles | FileCheck %s --implicit-check-not='twin Passed RegisterTile'
// RUN: %same_output %s --enters -sluice-passes=register-tiles
#include "../Inputs/kernels.h"

// CHECK: shown Passed RegisterTile
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m)
      FOR(k, 0, n) c[i * m + j] += a[i * n + k] * b[k * m + j];
}

// Each sum needs the finished ones before it, in its row and in the row above.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 1, n)
    FOR(j, 1, m - 1)
      FOR(k, 0, n) c[i * m + j] += a[k] * (c[i * m + j - 1] - c[(i - 1) * m + j + 1]) / 256;
}

RUN_KERNELS(shown, twin)
