// RUN: %remarks %s -sluice-passes=distribute | FileCheck %s --implicit-check-not='twin Passed Distributed'
// RUN: %same_output %s --enters -sluice-passes=distribute
// RUN: %sluice -O3 -g -c %s -o %t -mllvm -sluice-only=integral -mllvm -sluice-print-after=distribute 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHORT
#define LARGE_SIZE 20000, 1, 20000
#include "../Inputs/kernels.h"

// CHECK: shown Passed Distributed
KERNEL(shown) {
  FOR(i, 0, n) b[i] = exp(a[i] / (c[i] + 2) + c[i] / (a[i] + 2));
}

// The divisions of one strip run while the sum of the last waits for itself.
// CHECK: integral Passed Distributed
// SHORT: loop i_tile = 0:floor((n + 15)/16)
KERNEL(integral) {
  double sum = 0;
  FOR(i, 0, n) sum += 4 / (1 + a[i] * a[i]) / (2 + a[i]);
  show(sum);
}

// The call and its operand form one recurrence.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 1, n) b[i] = exp(-b[i - 1] / (b[i - 1] + 2) - b[i - 1] / (b[i - 1] + 3));
}

RUN_KERNELS(shown, integral, twin)
