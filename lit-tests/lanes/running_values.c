// A variable that runs along with a loop goes ahead by itself, with the same roundings, and the rest runs in vectors.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed {{Lanes|Distributed}}'
// RUN: %same_output %s %wide --enters=samples,integral
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK: samples Passed {{Lanes|Distributed}}
KERNEL(samples) {
  double x = 0.1;
  FOR(i, 0, n * m) {
    b[i] = a[i] / (1 + x * x) / (2 + x) / (3 + x);
    x += 0.001;
  }
  c[0] = x;
}

// It is read before and after its step, and there is no array.
// CHECK: integral Passed {{Lanes|Distributed}}
KERNEL(integral) {
  double x = 0, sum = 0, h = 1.0 / (n + 2);
  FOR(i, 0, n * m) {
    double left = 4 / (1 + x * x) / (2 + x);
    x += h;
    sum += left / (3 + x) + 4 / (1 + x * x);
  }
  show(sum);
}

// The step needs the body's result.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double x = 0.1;
  FOR(i, 0, n * m) {
    b[i] = a[i] / (1 + x * x) / (2 + x * x);
    x += b[i];
  }
}

RUN_KERNELS(samples, integral, twin)
