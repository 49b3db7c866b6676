// REQUIRES: openmp
// RUN: %remarks %s -fopenmp | FileCheck %s
// RUN: export OMP_NUM_THREADS=3 KMP_BLOCKTIME=0 && %same_output %s -fopenmp
#include "../Inputs/kernels.h"

// The user's threads stay, and Sluice works inside them.
// CHECK: omp_outlined{{.*}} Passed
KERNEL(rows) {
  if (m < 2 || b != a + ELEMENTS) return;
#pragma omp parallel for
  FOR(i, 0, n) {
    double *t = malloc(m * sizeof *t);
    FOR(j, 0, m) t[j] = 2 * a[i * m + j];
    FOR(j, 1, m) b[i * m + j] = t[j - 1] + t[j];
    free(t);
  }
}

RUN_KERNELS(rows)
