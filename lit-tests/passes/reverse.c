// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-passes=reverse -mllvm -sluice-print-after=reverse 2>&1 | FileCheck %s
// RUN: %same_output %s --enters -sluice-passes=reverse -sluice-force
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg shown
// CHECK: b[i, j] = a[{{.*}}] * 2
KERNEL(shown) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = m - 1; j >= i; j--) b[i * m + j] = a[i * m + j] * 2;
}

// Each element is read before it is overwritten.
// CHECK-LABEL: sdfg twin
// CHECK: b[i, m - j - 1] = b[i, m - j - 2] * 2
KERNEL(twin) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = m - 1; j > 0; j--) b[i * m + j] = b[i * m + j - 1] * 2;
}

RUN_KERNELS(shown, twin)
