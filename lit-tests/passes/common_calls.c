// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed CommonCalls'
// RUN: %same_output %s --enters=softmax,rotation,two_errors
#include "../Inputs/kernels.h"

// CHECK: softmax Passed CommonCalls: 1 math call takes the result of an earlier one
KERNEL(softmax) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) sum += exp(a[i * m + j]);
    FOR(j, 0, m) b[i * m + j] = exp(a[i * m + j]) / sum;
  }
}

// CHECK: rotation Passed CommonCalls: 2 math calls take
KERNEL(rotation) {
  FOR(i, 0, n * m) {
    double x = b[i], y = c[i];
    b[i] = x * cos(a[i]) - y * sin(a[i]);
    c[i] = x * sin(a[i]) + y * cos(a[i]);
  }
}

// Each call fails at times, and errno shows which came last.
// CHECK: two_errors Passed CommonCalls
KERNEL(two_errors) {
  FOR(i, 0, n * m) {
    double first = exp(a[i] * 9000), other = log(c[i] - 0.7);
    b[i] = first + other + exp(a[i] * 9000);
  }
}

// CHECK: changed_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(changed_twin) {
  FOR(i, 0, n * m) a[i] = exp(a[i]);
  FOR(i, 0, n * m) b[i] = exp(a[i]);
}

// The first call is not always made.
// CHECK: spared_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(spared_twin) {
  FOR(i, 0, n * m)
    if (c[i] > 0) c[i] = exp(a[i]);
  FOR(i, 0, n * m) b[i] = exp(a[i]);
}

// CHECK: longer_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(longer_twin) {
  FOR(i, 0, n) c[i] = exp(a[i]);
  FOR(i, 0, m) b[i] = exp(a[i]);
}

RUN_KERNELS(softmax, rotation, two_errors, changed_twin, spared_twin, longer_twin)
