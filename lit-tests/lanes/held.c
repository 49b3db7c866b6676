// The fields that a gang writes again and again stay in vectors.
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-print-after=lanes 2>&1 | FileCheck %s
// RUN: %same_output %s %wide --enters=orbits,counted,pairs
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

// A field that only some steps write stays in memory, and the others are held all the same.
// CHECK-LABEL: sdfg counted
// CHECK:       loop t
// CHECK:         held[i, {{.*}}] = {{.*}}held[i,
KERNEL(counted) {
  FOR(i, 0, n)
    FOR(t, 0, m) {
      double *cell = b + 4 * i;
      cell[0] += 0.1 * (c[t] - cell[0] * cell[2]) / (1 + cell[0] * cell[0]);
      if (cell[0] > 0.7) cell[0] = cell[1], cell[3] += 1;
    }
}

// Other records are read too, but only in fields that nothing writes.
// CHECK-LABEL: sdfg pairs
// CHECK:       held[i, 0, 1] = {{.*}}held[i, 0, 1]
KERNEL(pairs) {
  FOR(i, 0, n)
    FOR(j, 0, n)
      if (j != i) {
        double pull = b[4 * j + 2] / (1 + (b[4 * j] - b[4 * i]) * (b[4 * j] - b[4 * i]));
        b[4 * i + 1] += pull, b[4 * i + 3] += pull * pull;
      }
}

// CHECK-LABEL: sdfg twin_of_pairs
// CHECK-NOT:   held
KERNEL(twin_of_pairs) {
  FOR(i, 0, n)
    FOR(j, 0, n)
      if (j != i) b[4 * i + 1] += b[4 * j + 1] / (1 + (b[4 * j] - b[4 * i]) * (b[4 * j] - b[4 * i]));
}

// A copy back would be a store that the original does not make.
// CHECK-LABEL: sdfg twin
// CHECK-NOT:   held
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(t, 0, m)
      if (a[i] > c[t]) b[3 * i] = 1 / (2 + b[3 * i] * b[3 * i]);
}

RUN_KERNELS(orbits, counted, pairs, twin_of_pairs, twin)
