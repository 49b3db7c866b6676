// RUN: %remarks %s -sluice-passes=prefixes | FileCheck %s --implicit-check-not='twin{{.*}} Passed PrefixReused'
// RUN: %same_output %s --enters -sluice-passes=prefixes
#include "../Inputs/kernels.h"

// CHECK: shown Passed PrefixReused: 'sum' goes on from its value in the last iteration of the loop over 'i'
KERNEL(shown) {
  FOR(i, 0, n) {
    double sum = 0.5, most = 0;
    FOR(k, 0, i + 1) {
      sum += a[k] * c[k];
      if (a[k] > most) most = a[k];
    }
    b[i] = sum / (i + 1) + most;
  }
}

// CHECK: columns Passed PrefixReused
KERNEL(columns) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      b[i * m + j] = 1;
      FOR(k, 0, i) b[i * m + j] *= 1 + a[k * m + j];
    }
}

// The new term comes first.
// CHECK: twin_order Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_order) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, n - 1 - i, n) sum += a[k];
    b[i] = sum;
  }
}

// CHECK: twin_overwritten Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_overwritten) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, i + 1) sum += a[k];
    a[i] = sum / 8;
  }
}

// CHECK: twin_start Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_start) {
  FOR(i, 0, n) {
    double sum = c[i];
    FOR(k, 0, i + 1) sum += a[k];
    b[i] = sum;
  }
}

RUN_KERNELS(shown, columns, twin_order, twin_overwritten, twin_start)
