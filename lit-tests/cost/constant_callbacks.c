// A call that passes a known function gets a copy of its callee, which can then inline it.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s %wide --enters=ensemble
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

typedef void Slope(const double *y, double *slope);

void midpoint(int size, double *y, Slope *f) {
  double slope[size], half[size];
  f(y, slope);
  FOR(i, 0, size) half[i] = y[i] + 0.005 * slope[i];
  f(half, slope);
  FOR(i, 0, size) y[i] += 0.01 * slope[i];
}

static void oscillator(const double *y, double *slope) { slope[0] = y[1], slope[1] = y[1] / (2 + y[0] * y[0]) - y[0]; }

__attribute__((weak)) void replaceable(const double *y, double *slope) { slope[0] = y[1], slope[1] = -y[0]; }

// CHECK: ensemble Passed Lanes
KERNEL(ensemble) {
  FOR(i, 0, n)
    FOR(t, 0, m) midpoint(2, a + 2 * i, oscillator);
}

__attribute__((noinline)) void weak_body(int n, int m, double *a) {
  FOR(i, 0, n)
    FOR(t, 0, m) midpoint(2, a + 2 * i, replaceable);
}

// CHECK-NOT: weak_body Passed Lanes
KERNEL(twin) { weak_body(n, m, a); }

RUN_KERNELS(ensemble, twin)
