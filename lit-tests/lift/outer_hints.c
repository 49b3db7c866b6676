// LLVM cannot follow a request for vectors around a loop of unknown length, so it reorders no sum there.
// RUN: %remarks %s -fopenmp-simd -Wno-pass-failed | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s -fopenmp-simd -Wno-pass-failed --enters=shown
#include "../Inputs/kernels.h"

// CHECK: shown Passed
__attribute__((noinline)) void shown(int n, int m, const double *a, double *b) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    double sum = 0;
    FOR(j, 0, m) sum += a[j * n + i];
    b[i] = sum;
  }
}

// The pragma promises that the arrays are apart.
UNOPTIMIZED void shown_if_apart(int n, int m, double *a, double *b, double *c) {
  if (b == a + ELEMENTS) shown(n, m, a, b);
}

// The inner loop can be unrolled.
// CHECK: twin Missed UserPragma
double twin(int n, const double *a) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < n; i++)
    FOR(j, 0, 3) sum += a[j * n + i];
  return sum;
}

RUN_KERNELS(shown_if_apart)
