// Without restrict, the guard reads the index arrays to find what the kernel touches.
// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s
// RUN: %sluice -O2 -g -mllvm -sluice-force -mllvm -sluice-trace-guards -mllvm -sluice-only=product %s -o %t -lm
// RUN: %t 2>&1 >/dev/null | FileCheck %s --check-prefix TRACE
#include "../Inputs/kernels.h"

// CHECK: product Passed Contracted
// TRACE: the rows of a sparse array are out of order
__attribute__((noinline)) void product(int n, const int *start, const int *column, const double *value, const double *x,
                                       double *y) {
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, start[i], start[i + 1]) sum += value[k] * x[column[k]];
    t[i] = sum;
  }
  FOR(i, 0, n) y[i] += t[i];
  free(t);
}

UNOPTIMIZED KERNEL(all) {
  static int start[MAX_SIZE + 1], column[4 * MAX_SIZE];
  if (n < 7) return;
  FOR(k, 0, 4 * n) column[k] = k * k * 5 % n;
  FOR(is_ordered, 0, 2) {
    FOR(i, 0, n + 1) start[i] = is_ordered ? 2 * i + i % 3 - (i % 3 == 2) : i * 7 % (3 * n);
    product(n, start, column, c, a, b);
    // The first element of y is the last that x may use.
    product(n, start, column, c, a, a + n - 1);
  }
}

RUN_KERNELS(all)
