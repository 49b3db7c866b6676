// Ordered sums wait for their additions together.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s --enters=correlation,uneven
#include "../Inputs/kernels.h"

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
  FOR(i, 0, n) sum += x[i] * y[i];
  return sum;
}

// CHECK: correlation Passed Fused
KERNEL(correlation) { show(dot(n, a, b) / sqrt(1 + dot(n, a, a) * dot(n, c, c))); }

// Two names for the length of one array. Where they differ, the original runs.
// CHECK: uneven Passed Fused
__attribute__((noinline)) double uneven(int n, int m, const double *a, const double *b) {
  return dot(n, a, b) - dot(m, b, b);
}

UNOPTIMIZED void either_length(int n, int m, double *a, double *b, double *c) {
  show(uneven(n, n, a, b));
  show(uneven(n, m, a, b));
}

// The second sum needs the whole of the first.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double mean = 0, spread = 0;
  FOR(i, 0, n) mean += a[i];
  FOR(i, 0, n) spread += (a[i] - mean) * (a[i] - mean);
  show(spread);
}

RUN_KERNELS(correlation, either_length, twin)
