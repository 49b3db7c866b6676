// A sum that is recorded in every third step is computed in those steps alone.
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 \
// RUN:   -mllvm -sluice-print-after=distribute 2>&1 | FileCheck %s
// RUN: %same_output %s %wide --enters=sampled,twin
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define SMOOTHED ((a[i] + a[i + 1] + c[i]) / (3 + a[i] * a[i]))

// CHECK-LABEL: sdfg sampled
// CHECK: energy{{.*}} = {{.*}} where {{.*}}3*floor(
KERNEL(sampled) {
  FOR(step, 0, m) {
    double energy = 0;
    FOR(i, 0, n * m - 1) {
      double value = SMOOTHED;
      c[i] = value;
      energy += value * value;
    }
    if (step % 3 == 0) b[step / 3] = energy;
  }
}

// The sum goes on from step to step.
// CHECK-LABEL: sdfg twin
// CHECK-NOT: energy{{.*}} = {{.*}} where {{.*}}3*floor(
// CHECK: b[{{.*}}] = energy
KERNEL(twin) {
  double energy = 0;
  FOR(step, 0, m) {
    FOR(i, 0, n * m - 1) {
      double value = SMOOTHED;
      c[i] = value;
      energy += value * value;
    }
    if (step % 3 == 0) b[step / 3] = energy;
  }
}

RUN_KERNELS(sampled, twin)
