// Tables that a computed position is looked up in. The guard finds their bounds from the tests, or by an inspector.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s %wide --enters=by_distance
// RUN: %same_output %s -march=native
// RUN: %sluice -O2 -g %s -o %t -lm -mllvm -sluice-force -mllvm -sluice-trace-guards -mllvm -sluice-only=twin
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
// RUN: %sluice -O2 -S -emit-llvm %s -o - -march=skylake-avx512 -mllvm -sluice-only=warped \
// RUN:   | FileCheck %s --check-prefix=CODE
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define BY_DISTANCE(table)                                                                                             \
  FOR(i, 0, n) {                                                                                                       \
    double sum = 0;                                                                                                    \
    FOR(j, 0, n) {                                                                                                     \
      double x = a[i] - a[j], r = sqrt(x * x + 0.001);                                                                 \
      if (r < 0.5) sum += x / r * table[(int)(r * m)];                                                                 \
    }                                                                                                                  \
    b[i] = sum;                                                                                                        \
  }

// CHECK-DAG: by_distance Passed Lanes
KERNEL(by_distance) { BY_DISTANCE(c) }

static UNOPTIMIZED double *moved(double *start, int by) { return start + by; }

// Only the farthest pairs look up what the loop writes.
// TRACE: overlaps
KERNEL(twin) {
  const double *table = b;
  b = moved(b, m * 2 / 5);
  BY_DISTANCE(table)
}

// CODE-NOT: insertelement <{{[0-9]+}} x ptr>
// CODE: @llvm.masked.gather
KERNEL(warped) {
  FOR(y, 0, n)
    FOR(x, 0, m) {
      double u = c[0] * x + c[1] * y, v = c[2] * x + c[3] * y + 3;
      int i = (int)u, j = (int)v;
      if (i < 0 || j < 0 || i >= m - 1 || j >= n - 1) continue;
      const double *at = a + j * m + i;
      b[y * m + x] = (at[0] + (u - i) * at[1]) / (2 + at[m] * at[m]) + (v - j) * at[m + 1] / (2 + at[1] * at[1]);
    }
}

RUN_KERNELS(by_distance, twin, warped)
