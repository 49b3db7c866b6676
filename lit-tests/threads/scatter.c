// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: rows Passed Threads: runs the loop over 'i' on threads, if its indices have no duplicates
__attribute__((noinline)) void rows(int n, int m, const int *index, const double *x, double *restrict y) {
  FOR(i, 0, n)
    FOR(j, 0, m) y[index[i] * m + j] = y[index[i] * m + j] * 0.5 + x[i * m + j];
}

// An iteration also reads the next one's element.
__attribute__((noinline)) void twin(int n, const int *index, double *restrict y) {
  FOR(i, 0, n - 1) y[index[i]] = cos(y[index[i + 1]]);
}

UNOPTIMIZED KERNEL(all) {
  int index[MAX_SIZE];
  FOR(kind, 0, 4) {
    // Rising, falling, all but the last different, and few different.
    FOR(i, 0, n)
      index[i] = kind == 0 ? i : kind == 1 ? n - 1 - i : kind == 2 ? i % (n > 1 ? n - 1 : 1) : i % 3 * (n / 3);
    static double y[ELEMENTS];
    rows(n, m, index, a, y);
    twin(n, index, y);
    FOR(i, 0, n * m) c[i] += y[i];
  }
}

RUN_KERNELS(all)
