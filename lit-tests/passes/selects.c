// RUN: %remarks %s -sluice-passes=selects -sluice-force | FileCheck %s --implicit-check-not='twin Passed Select'
// RUN: %same_output %s --enters -sluice-force -sluice-passes=selects
#include "../Inputs/kernels.h"

// CHECK: shown Passed Select
KERNEL(shown) {
  FOR(i, 0, n) {
    if (a[i] > 0)
      b[i] = a[i], c[i] = 1;
    else
      c[n + i] = 2, b[i] = a[i + 1] / 3;
  }
}

// Where neither condition holds, nothing may be stored.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n) {
    if (a[i] > 0.5)
      b[i] = a[i], c[i] = 1;
    else if (a[i] < 0)
      c[n + i] = 2, b[i] = a[i + 1] / 3;
  }
}

RUN_KERNELS(shown, twin)
