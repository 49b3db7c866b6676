// A body that is one long chain runs two vectors in step, if there are registers for that.
// RUN: %remarks %s -march=znver4 | FileCheck %s
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define PICK(array) array[i + (c[i] > 0 ? 0 : 2)]

// CHECK: chain Passed Lanes: runs 16 iterations
KERNEL(chain) {
  FOR(i, 0, n * m) {
    double x = a[i];
    x = (x * x + 1) / (PICK(a) + 2);
    x = (x * x + 2) / (x + 3);
    x = (x * x + 3) / (x + 4);
    b[i] = (x * x + 4) / (x + 5);
  }
}

// CHECK: side_by_side Passed Lanes: runs 8 iterations
KERNEL(side_by_side) {
  FOR(i, 0, n * m) {
    double x = a[i];
    b[i] = (x * x + 1) / (PICK(a) + 2) + (x * x + 2) / (x + 3) + (x * x + 3) / (x + 4) + (x * x + 4) / (x + 5);
  }
}

RUN_KERNELS(chain, side_by_side)
