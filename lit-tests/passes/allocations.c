// RUN: %remarks %s -sluice-passes=contract,allocations | FileCheck %s --implicit-check-not='twin Passed AllocationHoisted'
// RUN: %same_output %s --enters -sluice-passes=contract,allocations
#include "../Inputs/kernels.h"

// CHECK: shown Passed AllocationHoisted
KERNEL(shown) {
  if (m < 1) return;
  FOR(i, 0, n) {
    double *t = malloc(m * sizeof *t);
    FOR(j, 0, m) t[j] = a[i + j] * 2;
    FOR(j, 1, m) t[j] += t[j - 1];
    b[i] = t[m - 1];
    free(t);
  }
}

// CHECK: small Passed HeapToStack
KERNEL(small) {
  double *t = malloc(32 * sizeof *t);
  FOR(j, 0, 32) t[j] = a[j];
  FOR(j, 1, 32) t[j] += t[j - 1];
  FOR(j, 0, 32) b[j] = t[31 - j];
  free(t);
}

// The array outlives its iteration.
// CHECK: twin Missed EscapingAllocation
KERNEL(twin) {
  if (m < 1) return;
  double *rows[MAX_SIZE];
  FOR(i, 0, n) {
    rows[i] = malloc(m * sizeof(double));
    FOR(j, 0, m) rows[i][j] = a[i + j] * 2;
  }
  FOR(i, 0, n) show(rows[i][i % m]), free(rows[i]);
}

RUN_KERNELS(shown, small, twin)
