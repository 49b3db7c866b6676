// A register tile calls the library itself, also at its masked edges.
// RUN: %remarks %s -fno-math-errno -sluice-force -sluice-vector-math=libmvec | FileCheck %s --check-prefix=REMARK
// RUN: %sluice -O3 -fno-math-errno -mllvm -sluice-force -mllvm -sluice-vector-math=libmvec %s -o %t -lmvec -lm
// RUN: llvm-nm -u %t | grep _ZGVbN2v_exp
// RUN: %t | FileCheck %s
#include <math.h>
#include <stdio.h>

// REMARK: density Passed RegisterTile
// REMARK: density Passed VectorMath: uses exp from libmvec on vectors
__attribute__((noinline)) void density(int n, int m, const double *x, const double *centre, double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) y[i] += exp(-(x[i] - centre[j]) * (x[i] - centre[j]));
}

// CHECK: 0 sums differ
__attribute__((optnone, noinline)) int main(void) {
  enum { N = 77, M = 50 };
  static double x[N], centre[M], y[N + 1];
  int differing = 0;
  for (int i = 0; i < N; i++) x[i] = centre[i % M] = i / 50.0;
  density(N, M, x, centre, y);
  for (int i = 0; i < N; i++) {
    double sum = 0;
    for (int j = 0; j < M; j++) sum += exp(-(x[i] - centre[j]) * (x[i] - centre[j]));
    differing += !(fabs(y[i] - sum) < 1e-12);
  }
  printf("%d sums differ\n", differing + (y[N] != 0));
}
