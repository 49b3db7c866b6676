// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed Threads: runs strips of 64 iterations of the loop over 'i' on threads
// CHECK: shown Passed Contracted: 't' {{.*}} became 3 rows
KERNEL(shown) {
  if (n < 3 || m < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = 1 / (a[i * m + j] + 2) / (c[j] + 3);
  FOR(i, 1, n - 1)
    FOR(j, 0, m) b[i * m + j] = t[(i - 1) * m + j] + t[i * m + j] + t[(i + 1) * m + j];
  free(t);
}

// In place, the halo of a strip would be computed from rows that its neighbour has overwritten.
// CHECK-NOT: in_place Passed Threads: runs strips
KERNEL(in_place) {
  if (n < 3 || m < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = 1 / (a[i * m + j] + 2) / (c[j] + 3);
  FOR(i, 1, n - 1)
    FOR(j, 0, m) a[i * m + j] = t[(i - 1) * m + j] + t[i * m + j] + t[(i + 1) * m + j];
  free(t);
}

// Each row needs all rows before it, so no halo is wide enough.
// CHECK-NOT: recurrence Passed Threads: runs strips
KERNEL(recurrence) {
  if (n < 3 || m < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(j, 0, m) t[j] = 0;
  FOR(i, 1, n)
    FOR(j, 0, m) t[i * m + j] = t[(i - 1) * m + j] * 0.5 + a[i * m + j];
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = t[i * m + j] - t[(i - 1) * m + j];
  free(t);
}

RUN_KERNELS(shown, in_place, recurrence)
