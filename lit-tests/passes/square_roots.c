// RUN: %remarks %s -sluice-passes=square-roots | FileCheck %s --implicit-check-not='twin Passed SquareRoot'
// RUN: %same_output %s --enters -sluice-passes=square-roots
#define LARGE_SIZE 20000, 1, 20000
#include "../Inputs/kernels.h"

// CHECK: shown Passed SquareRoot
KERNEL(shown) {
  FOR(i, 0, n) b[i] = sqrt(a[i]);
}

// A range error that comes later must be the one that stays in errno.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n) b[i] = sqrt(a[i]);
  FOR(i, 0, n) c[i] = exp(2000 * a[i]);
}

RUN_KERNELS(shown, twin)
