// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Sifted'
// RUN: %sluice -O2 -march=x86-64-v3 -mllvm -sluice-only=pairs -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// RUN: %same_output %s %wide --enters=pairs,seldom,always,nearest
// RUN: %same_output %s
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK: pairs Passed Sifted: tests strips of the loop over 'j' in vectors
// IR: @llvm.cttz.i64
KERNEL(pairs) {
  FOR(i, 0, n)
    FOR(j, i + 1, n) {
      double dx = a[i] - a[j], dy = b[i] - b[j], square = dx * dx + dy * dy;
      if (square >= 0.05) continue;
      double force = exp(-square) * dx;
      c[i] += force, c[j] -= force;
    }
}

// Some calls fail.
// CHECK: seldom Passed Sifted
KERNEL(seldom) {
  FOR(i, 0, n * m)
    if (a[i] > 0.7) b[i] += log(c[i]);
}

// Whole words of the sieve are set.
// CHECK: always Passed Sifted
KERNEL(always) {
  FOR(i, 0, n * m)
    if (a[i] > -0.249) b[i] += exp(c[i]);
}

// Only the first condition can be tested ahead.
// CHECK: nearest Passed Sifted
KERNEL(nearest) {
  double least = 9;
  int found = -1;
  FOR(i, 0, n * m) {
    double square = a[i] * a[i] - b[i] * b[i] - c[i];
    if (square < 0) continue;
    double distance = exp(a[i] - sqrt(square));
    if (distance < least) least = distance, found = i;
  }
  show(found);
}

// The work changes the next condition.
// CHECK: chain_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(chain_twin) {
  FOR(i, 0, n * m)
    if (a[i] > 0.3) a[i + 1] += exp(b[i]) - 1;
}

// CHECK: moving_limit_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(moving_limit_twin) {
  double limit = 0.3;
  FOR(i, 0, n * m)
    if (a[i] > limit) b[i] = limit = sin(a[i] + c[i]);
}

// It would be right, but slower where the branch is predicted.
// CHECK: filter_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(filter_twin) {
  int count = 0;
  FOR(i, 0, n * m)
    if (a[i] > 0) b[count++] = a[i];
}

RUN_KERNELS(pairs, seldom, always, nearest, chain_twin, moving_limit_twin, filter_twin)
