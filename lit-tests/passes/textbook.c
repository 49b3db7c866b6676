// Eliminations and shortest paths as textbooks spell them.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='Passed Sifted' --implicit-check-not='twin Passed RareWrite'
// RUN: %same_output %s %wide --enters=pivoted,unless_zero,oblong,unless_infinite,tested_first,staggered
// REQUIRES: x86_64
#define LARGE_SIZE 400, 400, 170000
#include "../Inputs/kernels.h"

// The pivot's row hides the shape of the matrix from any region that also searches for it.
// CHECK: pivoted Passed Interchanged
KERNEL(pivoted) {
  FOR(k, 0, n) {
    int p = k;
    FOR(i, k + 1, n)
      if (fabs(a[i + k * n]) > fabs(a[p + k * n])) p = i;
    if (a[p + k * n] == 0) continue;
    FOR(j, 0, n) {
      double t = a[k + j * n];
      a[k + j * n] = a[p + j * n], a[p + j * n] = t;
    }
    FOR(i, k + 1, n) a[i + k * n] /= a[k + k * n];
    FOR(i, k + 1, n)
      FOR(j, k + 1, n) a[i + j * n] -= a[i + k * n] * a[k + j * n];
  }
}

// What is left of the matrix is a size beside that of a whole row. Vectors without a zero need no mask.
// CHECK: unless_zero Passed RareWrite: tests a whole vector
KERNEL(unless_zero) {
  FOR(k, 0, n) {
    show(k);
    FOR(j, 0, n) c[n + j] = a[k + j * n] / 64;
    FOR(i, k + 1, n)
      if (b[i] > -0.23)
        FOR(j, k + 1, n) a[i + j * n] -= a[i + k * n] * c[n + j];
  }
}

// The number of steps is no size of its own.
// CHECK: oblong Passed RegisterTile
KERNEL(oblong) {
  FOR(k, 0, (m < n ? m : n)) {
    FOR(i, k + 1, m) a[i + k * m] /= a[k + k * m];
    FOR(i, k + 1, m)
      FOR(j, k + 1, n) a[i + j * m] -= a[i + k * m] * a[k + j * m];
  }
}

#define EACH_PATH                                                                                                      \
  FOR(k, 0, n)                                                                                                         \
    FOR(i, 0, n)                                                                                                       \
      FOR(j, 0, n)

// CHECK: unless_infinite Passed RareWrite
KERNEL(unless_infinite) {
  EACH_PATH {
    if (a[i * n + k] < 0 || a[k * n + j] < 0) continue;
    double through = a[i * n + k] + a[k * n + j];
    a[i * n + j] = through < a[i * n + j] ? through : a[i * n + j];
  }
}

// CHECK: tested_first Passed RareWrite
KERNEL(tested_first) {
  EACH_PATH
  if (a[i * n + j] > a[i * n + k] + a[k * n + j] && a[k * n + j] > 0 && a[i * n + k] > 0)
    a[i * n + j] = a[i * n + k] + a[k * n + j];
}

// Either way it stores something new.
KERNEL(twin) {
  EACH_PATH {
    if (a[i * n + k] < 0 || a[k * n + j] < 0) continue;
    double through = a[i * n + k] + a[k * n + j];
    a[i * n + j] = through < a[i * n + j] ? through : a[i * n + j] / 2;
  }
}

// Each loop has another range. Once fused, they share one vector loop where all four have work.
// CHECK: staggered Passed Fused
KERNEL(staggered) {
  int count = n * m, most = count < m * m ? count : m * m;
  FOR(i, 0, count) b[i] = 0;
  FOR(i, 1, most) b[i] += a[i - 1] * 2;
  FOR(i, 0, most) b[i] += a[i] * 3;
  FOR(i, 0, most - 1) b[i] += a[i + 1] * 4;
}

RUN_KERNELS(pivoted, unless_zero, oblong, unless_infinite, tested_first, twin, staggered)
