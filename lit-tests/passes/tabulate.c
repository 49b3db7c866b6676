// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed Tabulated'
// RUN: %same_output %s --enters=weights,planes,failing,spared,spared_twice,two_errors
// RUN: %same_output %s -march=native -fno-math-errno -DWITHOUT_ERRORS
#include "../Inputs/kernels.h"

// CHECK: weights Passed Tabulated: makes the math calls that the loop over 'i' repeats once
KERNEL(weights) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, m) sum += a[i + k] * exp(k * -0.01);
    b[i] = sum;
  }
}

// Each call misses another counter.
// CHECK: planes Passed Tabulated
KERNEL(planes) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = a[i * m + j] + sin(i * 0.1) * cos(j * 0.2);
}

// The argument changes.
// CHECK: moving_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(moving_twin) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = sin(i * 0.1 + j);
}

// The loop overwrites the arguments.
// CHECK: written_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(written_twin) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[j] = a[i] + sin(b[j]);
}

#ifndef WITHOUT_ERRORS
// There is one kind of error, so the order of the calls does not show.
// CHECK: failing Passed Tabulated
KERNEL(failing) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = a[i * m + j] / (1 + exp(j * 8.0));
}

// With 64 columns the call would fail, but the original never makes it.
// CHECK: spared Passed Tabulated
KERNEL(spared) {
  FOR(i, 0, n)
    FOR(j, 0, m)
      if (a[i * m + j] > (m == 64 ? 9 : 0)) b[i * m + j] = log(j + (m == 64 ? -3.0 : 1.0));
}

// The call leaves one loop with its condition, and then another without.
// CHECK: spared_twice Passed Tabulated
KERNEL(spared_twice) {
  FOR(t, 0, 9)
    FOR(i, 0, n)
      FOR(j, 0, m)
        if (a[i * m + j] > (i < 2 ? 9 : 0)) b[t] += log(i - 1.5);
}

// With 64 columns both calls fail, and errno shows which came last.
// CHECK: two_errors Passed Tabulated
KERNEL(two_errors) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = exp((i + j) * (i < 2 ? 20.0 : 0.1)) + acos(j * (m == 64 ? 0.1 : 0.001));
}

RUN_KERNELS(weights, planes, moving_twin, written_twin, failing, spared, spared_twice, two_errors)
#else
RUN_KERNELS(weights, planes, moving_twin, written_twin)
#endif
