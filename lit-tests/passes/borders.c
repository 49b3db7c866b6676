// RUN: %remarks %s -sluice-passes=borders -sluice-force | FileCheck %s --implicit-check-not='twin{{.*}} Passed IndexSetSplit'
// RUN: %same_output %s --enters -sluice-passes=borders
#include "../Inputs/kernels.h"

// CHECK: shown Passed IndexSetSplit
KERNEL(shown) {
  FOR(i, 0, n) b[i] = a[i > 0 ? i - 1 : 0] + a[i < n - 1 ? i + 1 : n - 1];
}

// CHECK: window Passed IndexSetSplit: split the loop over 'j'
KERNEL(window) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, -n / 16, n / 16 + 1) sum += a[i * m + (j + k < 0 ? 0 : j + k >= m ? m - 1 : j + k)];
      b[i * m + j] = sum;
    }
}

// CHECK: periodic Passed IndexSetSplit
KERNEL(periodic) {
  FOR(i, 0, n) b[i] = a[(i + 1) % n] - a[(i + n - 1) % n];
}

// The subscript may wrap many times.
KERNEL(twin_repeating) {
  FOR(i, 0, n) b[i] = a[i % (m + 1)];
}

// Every iteration depends on the one before, so no part can be vectorized.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n) a[i] = a[i > 0 ? i - 1 : 0] * 0.5 + a[i];
}

RUN_KERNELS(shown, window, periodic, twin_repeating, twin)
