// A factorization that can fail only on its diagonal.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s %wide --enters=first,last
// REQUIRES: x86_64
#define LARGE_SIZE 400, 400, 170000
#include "../Inputs/kernels.h"

// The last pivots are bad at some sizes.
static UNOPTIMIZED void strengthen(int n, int m, double *a) {
  FOR(i, 0, n < m ? n : m) a[i * n + i] = n;
}

// CHECK: first Passed Lanes
KERNEL(first) {
  strengthen(n, m, a);
  FOR(i, 0, n)
    FOR(j, i, n) {
      double sum = a[i * n + j];
      FOR(k, 0, i) sum -= a[i * n + k] * a[j * n + k];
      if (i == j) {
        if (sum <= 0) return show(i);
        b[i] = sqrt(sum);
      } else {
        a[j * n + i] = sum / b[i];
      }
    }
}

// CHECK: last Passed {{Jammed|Lanes}}
KERNEL(last) {
  strengthen(n, m, a);
  FOR(i, 0, n)
    FOR(j, 0, i + 1) {
      double sum = a[i * n + j];
      FOR(k, 0, j) sum -= b[i * n + k] * b[j * n + k];
      if (i == j && sum <= 0) return show(i);
      if (i == j)
        b[i * n + j] = sqrt(sum);
      else
        b[i * n + j] = sum / b[j * n + j];
    }
}

// Any iteration may fail.
KERNEL(twin) {
  strengthen(n, m, a);
  FOR(i, 0, n)
    FOR(j, i, n) {
      double sum = a[i * n + j];
      FOR(k, 0, i) sum -= a[i * n + k] * a[j * n + k];
      if (i == j) b[i] = sqrt(sum);
      if (sum <= -0.2) return show(j);
      a[j * n + i] = sum / b[i];
    }
}

RUN_KERNELS(first, last, twin)
