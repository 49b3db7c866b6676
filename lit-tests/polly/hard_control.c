// Polly is asked about several exits and about a long switch, and not about a counted loop.
// REQUIRES: polly
// RUN: %sluice -O2 -g -mllvm -sluice-force -mllvm -sluice-print-after=dead-states -c %s -o %t 2>&1 | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg two_exits
// CHECK: i = 0:n (exits)
// CHECK: j = {{.*}} (polly)
KERNEL(two_exits) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      b[i * 160 + j] = a[j] + 1;
      if (i + 2 * j > n) break;
      c[i * 160 + j] += 1;
    }
}

// CHECK-LABEL: sdfg long_switch
// CHECK: map i = {{.*}} (polly)
KERNEL(long_switch) {
  FOR(i, n, 160) {
    switch (i) {
    case 3:
    case 4:
    case 5:
    case 6:
    case 7:
    case 40:
    case 41:
    case 42:
    case 43:
    case 100: return;
    default: b[i] = a[i] + 1;
    }
  }
}

// Polly takes an unsigned bound not to have its highest bit set, and the guard must test that.
// CHECK-LABEL: sdfg assumption
// CHECK: falls back if a loop's counter wraps around
// CHECK: i = {{.*}} (polly)
KERNEL(assumption) {
  for (long i = 0; i < 100; i++) {
    b[i] = a[i] + 1;
    if ((unsigned long)i + (i & 6) >= (unsigned long)n) break;
    c[i] = 2;
  }
}

RUN_KERNELS(two_exits, long_switch, assumption)
