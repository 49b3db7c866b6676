// RUN: %remarks %s -sluice-passes=jam | FileCheck %s --implicit-check-not='twin Passed Jammed'
// RUN: %same_output %s --enters -sluice-passes=jam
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

// A loop whose end is data stands beside the recurrence.
KERNEL(beside_while) {
  FOR(i, 1, n) {
    double count = 1;
    for (int k = 0; k < m && c[k] < 0.7; k++) count += 1;
    FOR(j, 1, m) a[i * m + j] = a[i * m + j - 1] - (b[j] + count);
  }
}

RUN_KERNELS(shown, twin, beside_while)
