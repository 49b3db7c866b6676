// RUN: %remarks %s -sluice-passes=jam,contract | FileCheck %s --implicit-check-not='twin Passed Jammed'
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-only=shown -mllvm -sluice-print-after=contract \
// RUN:   -mllvm -sluice-passes=jam,contract 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: %same_output %s --enters %wide -sluice-passes=jam,contract
// RUN: %same_output %s -march=native -sluice-passes=jam,contract
// RUN: %same_output %s -march=native
#include "../Inputs/kernels.h"

// Tridiagonal systems that take turns on one scratch row. Each lane gets its own, and only those of one tile are stored.
// CHECK: shown Passed Jammed
// GRAPH: transient c.private: double[8][]
KERNEL(shown) {
  FOR(i, 0, n) {
    c[0] = a[i * m];
    FOR(j, 1, m) c[j] = a[i * m + j] / (3 - c[j - 1] * a[i * m + j]);
    for (int j = m - 2; j >= 0; j--) b[i * m + j] -= c[j] * b[i * m + j + 1];
  }
}

// Each system starts from the end of the one before it.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (m < 1) return;
  FOR(i, 0, n) {
    c[0] = c[m - 1];
    FOR(j, 1, m) c[j] = a[i * m + j] / (3 - c[j - 1] * a[i * m + j]);
    for (int j = m - 2; j >= 0; j--) b[i * m + j] -= c[j] * b[i * m + j + 1];
  }
}

RUN_KERNELS(shown, twin)
