// Products that skip their zero factors. A version takes the matrix to have none.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed {{.*}}no factor'
// RUN: %same_output %s %wide --enters=skipping
// REQUIRES: x86_64
#define LARGE_SIZE 200, 300, 70000
#include "../Inputs/kernels.h"

// A zero must not meet the infinity.
static UNOPTIMIZED void plant_zero(int m, double *a, double *c) {
  if (m == 64) a[6] = 0, c[6 * m + 3] = INFINITY;
}

// CHECK: skipping Passed RegisterTile: if no factor is zero: runs
KERNEL(skipping) {
  plant_zero(m, a, c);
  FOR(i, 0, 40)
    FOR(k, 0, n) {
      double factor = a[i * n + k];
      if (factor == 0) continue;
      FOR(j, 0, m) b[i * m + j] += factor * c[k * m + j];
    }
}

// Its own steps make the zeros.
// CHECK: twin Analysis Loops
KERNEL(twin) {
  FOR(k, 0, n)
    FOR(i, k + 1, n)
      if (a[i * n + k] != 0)
        FOR(j, k + 1, n) a[i * n + j] = a[k * n + j] > 0.5 ? 0 : a[i * n + j] - a[k * n + j];
}

RUN_KERNELS(skipping, twin)
