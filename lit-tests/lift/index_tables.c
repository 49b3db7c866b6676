// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s --enters=shown
#include "../Inputs/kernels.h"

#define FILL(next)                                                                                                     \
  if (m < 1) return;                                                                                                   \
  int *next = malloc(m * sizeof *next);                                                                                \
  FOR(j, 0, m) next[j] = j + 1;                                                                                        \
  next[m - 1] = 0

// CHECK: shown Passed IndexSetSplit
// CHECK: shown Analysis Loops: {{.*}} 0 approximated
KERNEL(shown) {
  FILL(next);
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = a[i * m + next[j]] / a[i * m + next[next[j]]];
  free(next);
}

// CHECK: twin Analysis Loops: {{.*}} 2 approximated
KERNEL(twin) {
  FILL(next);
  FOR(i, 0, n) {
    FOR(j, 0, m) b[i * m + j] = a[i * m + next[j]];
    next[m / 2] = 0;
  }
  free(next);
}

RUN_KERNELS(shown, twin)
