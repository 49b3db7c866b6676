// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %remarks %s -sluice-parallel -sluice-passes=privatize,threads,contract | FileCheck %s --check-prefix=ALONE
// RUN: %same_output %s -fopenmp -sluice-parallel -sluice-passes=privatize,threads,contract
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed Threads
// ALONE: shown Passed Threads: runs the loop over 'i' on threads
KERNEL(shown) {
  if (m < 1) return;
  double *t = malloc(m * sizeof *t);
  FOR(i, 0, n) {
    t[0] = a[i];
    FOR(j, 1, m) t[j] = t[j - 1] * 0.5 + a[i * m + j];
    FOR(j, 0, m) b[i * m + j] = t[m - 1 - j] * t[j];
  }
  free(t);
}

// CHECK: product Passed Packed
// CHECK: product Passed Threads: runs the loop over 'j_tile' on threads
KERNEL(product) {
  FOR(i, 0, n)
    FOR(j, 0, n)
      FOR(k, 0, m) c[i * n + j] += a[i * m + k] * b[k * n + j];
}

// Each row begins where the last one ended.
KERNEL(twin) {
  if (m < 1) return;
  double *t = malloc(m * sizeof *t);
  t[m - 1] = 0;
  FOR(i, 0, n) {
    t[0] = t[m - 1] * 0.5;
    FOR(j, 1, m) t[j] = t[j - 1] * 0.5 + a[i * m + j];
    b[i] = t[m / 2];
  }
  free(t);
}

RUN_KERNELS(shown, product, twin)
