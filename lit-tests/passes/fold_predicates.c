// RUN: %remarks %s -sluice-passes=forward,fold-predicates | FileCheck %s --implicit-check-not='twin Passed FoldedPredicate'
// RUN: %same_output %s --enters -sluice-passes=forward,fold-predicates
#include "../Inputs/kernels.h"

// CHECK: shown Passed FoldedPredicate
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 0;
  FOR(i, 0, n) {
    b[i] = 1;
    if (t[i] > 0) a[i] = b[i];
  }
  free(t);
}

// Some flags are set.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 0;
  FOR(i, 0, n)
    if (c[i] > 0) t[i] = 1;
  FOR(i, 0, n)
    if (t[i] > 0) a[i] = b[i];
  free(t);
}

RUN_KERNELS(shown, twin)
