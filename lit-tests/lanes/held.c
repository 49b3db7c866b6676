// The fields that a gang writes again and again stay in vectors.
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-print-after=lanes 2>&1 | FileCheck %s
// RUN: %same_output %s %wide --enters=orbits
// RUN: %same_output %s -march=native
// RUN: %same_output %s -march=x86-64
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg orbits
// CHECK:       lanes({{[0-9]+}}) i
// CHECK:         held[i, {{.*}}] = b[
// CHECK:         loop t
// CHECK:         b[{{.*}}] = {{.*}}held[i,
KERNEL(orbits) {
  FOR(i, 0, n)
    FOR(t, 0, m) {
      double *body = b + 3 * i;
      body[1] -= body[2] * body[0] / (1 + body[0] * body[0]);
      body[0] += 0.1 * body[1] + c[t];
    }
}

// A copy back would be a store that the original does not make.
// CHECK-LABEL: sdfg twin
// CHECK-NOT:   held
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(t, 0, m)
      if (a[i] > c[t]) b[3 * i] = 1 / (2 + b[3 * i] * b[3 * i]);
}

RUN_KERNELS(orbits, twin)
