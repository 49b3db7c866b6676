// Recurrences keep their last values in registers, when rows are jammed and when their array is contracted.
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-print-after=flatten -mllvm -sluice-only='shown|twin' \
// RUN:   -mllvm -sluice-passes=jam,contract 2>&1 | FileCheck %s
// RUN: %same_output %s --enters -sluice-passes=jam,contract
// RUN: %same_output %s
// RUN: %same_output %s -march=native
#define LARGE_SIZE 20000, 8, 20000 * 8
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg shown_rows
// CHECK: vector {{.*}}
// CHECK: b.carried0[{{.*}}] = {{.*}}b.carried2
KERNEL(shown_rows) {
  FOR(i, 0, n)
    FOR(j, 2, m) b[i * m + j] = (a[i * m + j] - b[i * m + j - 2]) / (4 + b[i * m + j - 1]);
}

// CHECK-LABEL: sdfg shown_table
// CHECK: t.carried0 = {{.*}}t.carried1
KERNEL(shown_table) {
  if (n < 2) return;
  double *t = malloc(n * sizeof *t);
  t[0] = a[0];
  FOR(i, 1, n) t[i] = t[i - 1] * 0.5 + a[i];
  b[0] = t[n - 1];
  free(t);
}

// The element may keep its old value.
// CHECK-LABEL: sdfg twin
// CHECK-NOT: carried
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 1, m)
      if (a[i * m + j] > 0) b[i * m + j] = a[i * m + j] / (4 + b[i * m + j - 1]);
}

RUN_KERNELS(shown_rows, shown_table, twin)
