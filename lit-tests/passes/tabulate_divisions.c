// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed Tabulated'
// RUN: %same_output %s --enters
#include "../Inputs/kernels.h"

// CHECK: resized Passed Tabulated: makes the divisions that the loop over 'y' repeats once
KERNEL(resized) {
  FOR(y, 0, n)
    FOR(x, 0, m) b[y * m + x] = a[y * 100 / n * 100 + x * 100 / m];
}

// The source never divides by zero, and a table for all columns would.
// CHECK: twin_guarded Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_guarded) {
  FOR(y, 0, n)
    FOR(x, 0, m) {
      int divisor = (int)(c[x] * 8);
      if (a[y * m + x] * divisor > 0) b[y * m + x] = 1000 / divisor;
    }
}

RUN_KERNELS(resized, twin_guarded)
