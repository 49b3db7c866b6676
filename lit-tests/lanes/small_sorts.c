// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %same_output %s --enters -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK: insertion Passed Lanes: {{.*}} over 'i'
KERNEL(insertion) {
  FOR(i, 0, n * m - 5) {
    float window[5];
    FOR(k, 0, 5) window[k] = (float)a[i + k];
    FOR(k, 1, 5) {
      float next = window[k];
      int place = k;
      for (; place > 0 && window[place - 1] > next; place--) window[place] = window[place - 1];
      window[place] = next;
    }
    b[i] = window[2] - window[0] / 8;
  }
}

// CHECK: pivots Passed Lanes: {{.*}} over 's'
KERNEL(pivots) {
  FOR(s, 0, n * m / 16) {
    double rows[4][4];
    FOR(i, 0, 4)
      FOR(j, 0, 4) rows[i][j] = a[16 * s + 4 * i + j];
    FOR(k, 0, 4) {
      int pivot = k;
      FOR(i, k + 1, 4)
        if (fabs(rows[i][k]) > fabs(rows[pivot][k])) pivot = i;
      FOR(j, 0, 4) {
        double kept = rows[k][j];
        rows[k][j] = rows[pivot][j], rows[pivot][j] = kept;
      }
      FOR(i, k + 1, 4) {
        double factor = rows[i][k] / rows[k][k];
        FOR(j, k, 4) rows[i][j] -= factor * rows[k][j];
      }
    }
    b[s] = rows[0][0] * rows[1][1] * rows[2][2] * rows[3][3];
  }
}

// The array keeps its elements from one iteration to the next.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double kept[5] = {0};
  FOR(i, 0, n * m) {
    int least = 0;
    FOR(k, 1, 5)
      if (kept[k] < kept[least]) least = k;
    kept[least] = a[i];
    b[i] = kept[2];
  }
}

RUN_KERNELS(insertion, pivots, twin)
