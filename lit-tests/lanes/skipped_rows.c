// Rows under a condition of their own. A gang transposes them where all lanes pass, and skips them where none does.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='picked Passed Interchanged'
// RUN: %same_output %s %wide --enters=rows,picked,rotated,near
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#define LARGE_SIZE 500, 500, 260000
#include "../Inputs/kernels.h"

// CHECK: rows Passed Lanes
KERNEL(rows) {
  FOR(i, 0, n)
    if (c[i] > -0.2 && c[i + 1] < 0.7) {
      double sum = 0;
      FOR(j, 0, m) sum += a[i * m + j] * c[j];
      b[i] = sum;
    }
}

// The guard cannot tell how many columns pass, so each is not made to wait for all others.
// CHECK: picked Passed Lanes
KERNEL(picked) {
  FOR(i, 0, n)
    if (exp(c[i]) > 1.9) {
      double sum = 0;
      FOR(j, 0, m) sum += a[j * n + i] / (c[j] + 2);
      b[i] = sum;
    }
}

// The condition is the same in all lanes.
// CHECK: rotated Passed Lanes
KERNEL(rotated) {
  FOR(k, 0, n / 16)
    if (c[k] > 0)
      FOR(i, 0, n) {
        double sum = b[i];
        FOR(j, 0, m) sum += a[i * m + j] * b[n + j];
        b[i] = sum * c[k];
      }
}

// No statement of the branch is worth a test, but all of them together are.
// CHECK: near Passed Lanes
KERNEL(near) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) {
      double x = a[i] - c[j], y = a[n + i] - c[m + j];
      if (fabs(x) > 0.05) continue;
      double q = sqrt(x * x + y * y) / c[2 * m + j];
      sum += q < 1 ? (1 - q) / c[j] : q;
    }
    b[i] = sum;
  }
}

// Only the rows that pass exist.
KERNEL(twin) {
  double *row = malloc(sizeof *row * (abs(m) + 1));
  memcpy(row, a, sizeof *row * abs(m));
  FOR(i, 0, n) c[i] = i;
  show(0);
  FOR(i, 0, n)
    if (c[i] < 1) {
      double sum = 0;
      FOR(j, 0, m) sum += row[i * 100000000L + j];
      b[i] = sum;
    }
  free(row);
}

RUN_KERNELS(rows, picked, rotated, near, twin)
