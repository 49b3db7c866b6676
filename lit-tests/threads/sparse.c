// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: multiply Passed Threads: runs the loop over 'i' on threads
__attribute__((noinline)) void multiply(int rows, const int *start, const int *column, const double *value,
                                        const double *x, double *restrict y) {
  FOR(i, 0, rows) {
    double sum = 0;
    FOR(k, start[i], start[i + 1]) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

// Two rows may add to one element.
__attribute__((noinline)) void twin(int rows, const int *start, const int *column, const double *value, const double *x,
                                    double *restrict y) {
  FOR(i, 0, rows)
    FOR(k, start[i], start[i + 1]) y[column[k]] += value[k] * x[i];
}

static int start[MAX_SIZE * 16 + 1], column[ELEMENTS];

UNOPTIMIZED KERNEL(both) {
  static double y[MAX_SIZE * 16];
  FOR(i, 0, 16 * n) start[i + 1] = start[i] + i * 7 % 11;
  FOR(k, 0, ELEMENTS) column[k] = k * 13 % MAX_SIZE;
  multiply(16 * n, start, column, a, b, y);
  twin(16 * n, start, column, a, b, y);
  FOR(i, 0, 16 * n) c[i] = y[i];
}

RUN_KERNELS(both)
