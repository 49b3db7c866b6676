// RUN: %remarks %s -sluice-passes=jam | FileCheck %s --implicit-check-not='twin Passed Jammed'
// RUN: %same_output %s -sluice-passes=jam
#include "../Inputs/kernels.h"

// CHECK: shown Passed Jammed
KERNEL(shown) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) sum += a[i * m + j] * b[j];
    c[i] = sum;
  }
}

// One sum runs through all rows.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double sum = 0;
  FOR(i, 0, n) {
    FOR(j, 0, m) sum += a[i * m + j] * b[j];
    c[i] = sum;
  }
}

RUN_KERNELS(shown, twin)
