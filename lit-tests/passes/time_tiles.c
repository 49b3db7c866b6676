// RUN: %remarks %s -sluice-passes=time-tiles | FileCheck %s --implicit-check-not='twin Passed TimeTile'
// RUN: %same_output %s --enters -sluice-passes=time-tiles
#define LARGE_SIZE 400, 128, 400 * 400
#include "../Inputs/kernels.h"

// CHECK: shown Passed TimeTile
KERNEL(shown) {
  FOR(t, 0, m / 8) {
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1]);
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) a[i * n + j] = 0.5 * (b[(i + 1) * n + j] + b[i * n + j + 1]);
  }
}

// Each step turns the grid upside down, so no wavefront can follow it.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(t, 0, m / 8) {
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1]);
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) a[i * n + j] = 0.5 * (b[(n - 1 - i) * n + j] + b[i * n + j + 1]);
  }
}

RUN_KERNELS(shown, twin)
