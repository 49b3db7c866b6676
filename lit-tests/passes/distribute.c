// RUN: %remarks %s -sluice-passes=distribute | FileCheck %s --implicit-check-not='twin Passed Distributed'
// RUN: %same_output %s --enters -sluice-passes=distribute
#define LARGE_SIZE 20000, 1, 20000
#include "../Inputs/kernels.h"

// CHECK: shown Passed Distributed
KERNEL(shown) {
  FOR(i, 0, n) b[i] = exp(a[i] / (c[i] + 2) + c[i] / (a[i] + 2));
}

// The call and its operand form one recurrence.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 1, n) b[i] = exp(-b[i - 1] / (b[i - 1] + 2) - b[i - 1] / (b[i - 1] + 3));
}

RUN_KERNELS(shown, twin)
