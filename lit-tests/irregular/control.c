// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK: branch_around_loops Passed Interchanged
KERNEL(branch_around_loops) {
  FOR(i, 0, n) {
    if (a[i] < 0) continue;
    FOR(j, 0, m) c[j * n + i] = a[i] * b[j];
  }
}

// CHECK: cases Analysis Loops: {{.*}} 0 opaque
KERNEL(cases) {
  FOR(j, 0, m)
    FOR(i, 0, n) switch ((int)(a[i * m + j] * 6)) {
      case 0: b[i * m + j] = 1; break;
      case 1: c[i * m + j] = 2; // Falls through.
      case 3: b[i * m + j] += 3; break;
      }
}

// CHECK: halving Analysis Loops: {{.*}} 0 opaque
KERNEL(halving) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      double rest = a[i * m + j], steps = 0;
      while (rest > 0.01) rest /= 2, steps++;
      b[i * m + j] = steps;
    }
}

// The first match in the source's order is the one that counts.
// CHECK: search Analysis Loops: {{.*}} 0 opaque
KERNEL(search) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      if (a[i * m + j] > 0.745) goto found;
      b[i * m + j] = 0;
    }
  c[0] = -1;
found:
  FOR(j, 0, m)
    FOR(i, 0, n) c[i * m + j] += 1;
}

RUN_KERNELS(branch_around_loops, cases, halving, search)
