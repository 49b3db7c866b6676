// Where the original skips whole loops and the new code cannot, the guard samples the data.
// RUN: %sluice -O3 -g %wide -ffp-contract=off %s -o %t -mllvm -sluice-trace-guards -mllvm -sluice-trace-entries
// RUN: %t dense 2>&1 | FileCheck %s --check-prefix=DENSE --implicit-check-not=skips
// RUN: %t 2>&1 | FileCheck %s --check-prefix=SPARSE
// REQUIRES: x86_64
#include <stdlib.h>

#define FOR(i, from, to) for (int i = (from); i < (to); i++)
#define KERNEL(name) __attribute__((noinline)) void name(int n, const double *on, double *a, const double *x, double *y)

// DENSE: columns: the new code runs
// SPARSE: density.c:[[@LINE+2]]: the original skips most of this work
KERNEL(columns) {
  FOR(i, 0, n)
    if (on[i] != 0) {
      double sum = 0;
      FOR(j, 0, n) sum += a[j * n + i] * x[j];
      y[i] = sum;
    }
}

// The condition's data is only there once the first loop has run.
// DENSE: computed: the new code runs
// SPARSE: density.c:[[@LINE+3]]: the original skips most of this work
KERNEL(computed) {
  FOR(i, 0, n) y[i] = on[i] * 2;
  FOR(i, 0, n)
    if (y[i] > 1) {
      double sum = 0;
      FOR(j, 0, n) sum += a[i * n + j] * x[j];
      y[i] = sum;
    }
}

// Each row has work one way or the other.
// DENSE: twin: the new code runs
// SPARSE: twin: the new code runs
KERNEL(twin) {
  FOR(i, 0, n)
    if (on[i] != 0)
      FOR(j, 0, n) a[j * n + i] = x[j];
    else
      FOR(j, 0, n) a[j * n + i] = y[j];
}

__attribute__((optnone, noinline)) int main(int count, char **arguments) {
  int n = 1000;
  double *on = calloc(n, sizeof *on), *a = calloc(n * n, sizeof *a), *x = calloc(n, sizeof *x),
         *y = calloc(n, sizeof *y);
  FOR(i, 0, n) on[i] = count > 1 || i % 100 == 1;
  columns(n, on, a, x, y), computed(n, on, a, x, y), twin(n, on, a, x, y);
}
