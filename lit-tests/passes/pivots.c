// RUN: %remarks %s -sluice-passes=pivots | FileCheck %s --implicit-check-not='twin Passed PivotsBlocked'
// RUN: %same_output %s --enters -sluice-passes=pivots
// RUN: %same_output %s
#define LARGE_SIZE 400, 1, 400 * 400
#include "../Inputs/kernels.h"

// The diagonal may be negative, so a step changes its own pivot row, and the rows after it must see that.
// CHECK: paths Passed PivotsBlocked
KERNEL(paths) {
  FOR(k, 0, n)
    FOR(i, 0, n)
      FOR(j, 0, n) a[i * n + j] = fmin(a[i * n + j], 0.25 * (a[i * n + k] + a[k * n + j]));
}

// CHECK: backwards Passed PivotsBlocked
KERNEL(backwards) {
  for (int k = n - 1; k >= 0; k--)
    FOR(i, 0, n) {
      if (i == k) continue;
      double factor = a[i * n + k] / (a[k * n + k] + 40);
      FOR(j, 0, k + 1) a[i * n + j] -= factor * a[k * n + j];
      b[i] -= factor * b[k];
    }
}

// The pivot row is read only under a condition, but every element of it is certainly read as some a[i][k].
// CHECK: skipping Passed PivotsBlocked
KERNEL(skipping) {
  FOR(k, 0, n)
    FOR(i, 0, n) {
      double first = a[i * n + k];
      if (first > 0.5) continue;
      FOR(j, 0, n)
        if (a[i * n + j] > 0.25 * (first + a[k * n + j]))
          a[i * n + j] = 0.25 * (first + a[k * n + j]), b[i * n + j] = k;
    }
}

// Here the original may never touch the pivot row, so it must not be copied.
// CHECK: guarded_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(guarded_twin) {
  FOR(k, 0, n)
    FOR(i, 0, n)
      if (b[i] > 0)
        FOR(j, 0, n) a[i * n + j] -= 0.01 * a[k * n + j];
}

// The next pivot row depends on a row outside its block.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(k, 0, n)
    FOR(i, 0, n)
      FOR(j, 0, n) a[i * n + j] = 0.25 * (a[(n - 1 - i) * n + k] + a[k * n + j]) + 0.5 * a[i * n + j];
}

RUN_KERNELS(paths, backwards, skipping, guarded_twin, twin)
