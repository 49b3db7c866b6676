// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-passes=windows -mllvm -sluice-print-after=windows 2>&1 | FileCheck %s
// RUN: %same_output %s --enters -sluice-passes=windows -sluice-force
// RUN: %same_output %s %wide --enters=window,tiles
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg window
// CHECK: a[i + k{{.*}}], c[k
KERNEL(window) {
  FOR(i, m, n * m - m) {
    double sum = 0;
    FOR(k, i - m, i + m + 1) sum += a[k] * c[k - i + m];
    b[i] = sum;
  }
}

// Only one end moves.
// CHECK-LABEL: sdfg triangle_twin
// CHECK: a[k], c[
KERNEL(triangle_twin) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, i) sum += a[k] * c[i - k];
    b[i] = sum;
  }
}

#define TILES(t, n) for (int t = 0; t < (n); t += 16)
#define POINTS(i, t, n) for (int i = t; i < (t + 16 < (n) ? t + 16 : (n)); i++)

// CHECK-LABEL: sdfg tiles
// CHECK: b[i, j] = fmuladd(a[i, k], c[k, j], b[i, j])
KERNEL(tiles) {
  TILES(ii, n) TILES(jj, n) TILES(kk, m) POINTS(i, ii, n) POINTS(j, jj, n) POINTS(k, kk, m) {
    b[i * n + j] += a[i * m + k] * c[k * n + j];
  }
}

// The tiles give the order of the sum.
// CHECK-LABEL: sdfg sum_twin
// CHECK: {{loop|map}} jj =
KERNEL(sum_twin) {
  double sum = 0;
  TILES(jj, m) FOR(i, 0, n) POINTS(j, jj, m) sum += a[i * m + j];
  b[0] = sum;
}

// Neighbouring tiles share an element.
// CHECK-LABEL: sdfg overlap_twin
// CHECK: {{loop|map}} t =
KERNEL(overlap_twin) { TILES(t, n) FOR(i, t, t + 17) b[i] += a[i]; }

RUN_KERNELS(window, triangle_twin, tiles, sum_twin, overlap_twin)
