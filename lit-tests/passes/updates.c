// RUN: %remarks %s -sluice-passes=updates -sluice-force | FileCheck %s --implicit-check-not='twin Analysis Update: {{.*(any order|rest)}}'
// RUN: %same_output %s --enters -sluice-force -sluice-passes=updates
#include "../Inputs/kernels.h"

// CHECK: shown Analysis Update: 'sum' {{.*}} in any order
KERNEL(shown) {
  long sum = 0;
  FOR(i, 0, n) sum += (long)(100 * a[i]);
  show(sum);
}

// A floating-point sum keeps its order, and what is subtracted from another value is no update.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double sum = 0;
  long rest = 0;
  FOR(i, 0, n) sum += a[i], rest = (long)(100 * a[i]) - rest;
  show(sum), show(rest);
}

RUN_KERNELS(shown, twin)
