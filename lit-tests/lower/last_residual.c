// Only the last step needs its residual. That test is made before the loop over the row, which keeps one exit.
// RUN: %sluice -O3 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-only=relax -Rpass=loop-vectorize 2>&1 \
// RUN:   | FileCheck %s
// RUN: %same_output %s %wide --enters=relax,twin
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define PAIR(k) (c[i + (k)] * a[i + (k)] + c[i + (k) + 1] * a[i + (k) + 1])
#define EIGHT(k) (PAIR(k) + PAIR((k) + 2) + PAIR((k) + 4) + PAIR((k) + 6))
#define CHANGE ((EIGHT(0) + EIGHT(8) + EIGHT(16)) / 64 - a[i])

// CHECK-COUNT-2: last_residual.c:[[@LINE+5]]:{{.*}} vectorized loop
KERNEL(relax) {
  double residual = -1;
  FOR(step, 0, m) {
    residual = 0;
    FOR(i, 0, n * m - 24) {
      double change = CHANGE;
      residual += change * change;
      b[i] = a[i] + 0.5 * change;
    }
    FOR(i, 0, n * m - 24) a[i] = b[i];
  }
  c[0] = residual;
}

// Which elements count depends on the counter too.
KERNEL(twin) {
  double residual = -1;
  FOR(step, 0, m) {
    residual = 0;
    FOR(i, 0, n * m - 24) {
      double change = CHANGE;
      b[i] = a[i] + 0.5 * change;
      if (i > 3 * step) residual += change * change;
    }
    FOR(i, 0, n * m - 24) a[i] = b[i];
  }
  c[0] = residual;
}

RUN_KERNELS(relax, twin)
