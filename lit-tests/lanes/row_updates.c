// The sums along the rows run in lanes. The updates of those rows stay loops of their own, which LLVM vectorizes.
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-print-after=lanes 2>&1 | FileCheck %s
// RUN: %same_output %s %wide --enters=normalize,orthogonalize
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg normalize
// CHECK:       i_tile = 0:
// CHECK-NEXT:    lanes({{[0-9]+}}) i =
// CHECK:       {{^    }}map i.2 =
// CHECK-NEXT:      map j
// CHECK-NEXT:  {{^ *}}b[
KERNEL(normalize) {
  FOR(i, 0, n) {
    double mean = 0, spread = 1;
    FOR(j, 0, m) mean += a[i * m + j];
    FOR(j, 0, m) spread += (a[i * m + j] - mean / m) * (a[i * m + j] - mean / m);
    FOR(j, 0, m) b[i * m + j] = (a[i * m + j] - mean) * spread + c[j];
  }
}

// CHECK-LABEL: sdfg orthogonalize
// CHECK:       k_tile =
// CHECK-NEXT:    lanes({{[0-9]+}}) k =
KERNEL(orthogonalize) {
  FOR(j, 0, n)
    FOR(k, j + 1, n) {
      double along = 0;
      FOR(i, 0, m) along += a[j * m + i] * a[k * m + i];
      FOR(i, 0, m) a[k * m + i] -= along / 64 * a[j * m + i];
    }
}

// The sum reads the row that the last iteration has updated.
// CHECK-LABEL: sdfg twin
// CHECK-NOT:   lanes(
KERNEL(twin) {
  FOR(k, 1, n) {
    double along = 0;
    FOR(i, 0, m) along += a[(k - 1) * m + i] * a[k * m + i];
    FOR(i, 0, m) a[k * m + i] -= along / 64 * c[i];
  }
}

RUN_KERNELS(normalize, orthogonalize, twin)
