// Arithmetic on one operand of a product is done once, while it is packed.
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-print-after=flatten -mllvm -sluice-only='shown|twin' 2>&1 | FileCheck %s
// RUN: %same_output %s --enters
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg shown
// CHECK: a.panel[{{.*}}] = a[{{.*}}] * 0.3
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(k, 0, m)
      FOR(j, 0, n) c[i * n + j] += 0.3 * a[i * m + k] * b[k * n + j];
}

// The nest changes the operand as it goes.
// CHECK-LABEL: sdfg twin
// CHECK-NOT: a.panel[{{.*}}] = a[{{.*}}] * 0.3
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 0, n)
      FOR(k, 0, j) a[i * n + j] += 0.3 * a[i * n + k] * b[k * n + j];
}

// Seven sums fill no whole vector.
KERNEL(short_tile) {
  FOR(j, 0, 7) {
    float sum = 1;
    FOR(k, 0, 29) sum += (float)a[k * 7 + j];
    b[j] = sum;
  }
}

RUN_KERNELS(shown, twin, short_tile)
