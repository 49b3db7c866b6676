// RUN: %remarks %s -sluice-passes=cache-tiles | FileCheck %s --implicit-check-not='twin Passed CacheTile'
// RUN: %same_output %s --enters -sluice-passes=cache-tiles
#define LARGE_SIZE 1100, 1100, 1100 * 1100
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

// CHECK: channels Passed CacheTile: moved the loop over 'k' inside that over 'i'
KERNEL(channels) {
  FOR(k, 0, 3)
    FOR(i, 0, n / 3)
      FOR(j, 0, m) b[(3 * i + k) * m + j] += a[i * m + j] * c[k];
}

// Each pass needs the row below as the pass before has left it.
// CHECK: passes_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(passes_twin) {
  FOR(k, 0, 3)
    FOR(i, 0, n - 1)
      FOR(j, 0, m) b[i * m + j] = a[i * m + j] + b[(i + 1) * m + j];
}

RUN_KERNELS(shown, twin, channels, passes_twin)
