// RUN: %remarks %s -sluice-passes=selects,updates,waves | FileCheck %s --implicit-check-not='twin{{.*}} Passed Wave'
// RUN: %same_output %s --enters -sluice-passes=selects,updates,waves
// RUN: %same_output %s -march=native
#define LARGE_SIZE 300, 400, 301 * 401
#include "../Inputs/kernels.h"

#define MIN(x, y) ((x) < (y) ? (x) : (y))

// CHECK: table Passed Wave: runs {{[0-9]+}} iterations of the loop over 'i' at once
KERNEL(table) {
  FOR(i, 1, n)
    FOR(j, 1, m)
      c[i * m + j] = (a[i] - b[j]) / 3 + MIN(c[i * m + j - 1], MIN(c[(i - 1) * m + j], c[(i - 1) * m + j - 1])) * 0.9;
}

// The cell above and to the right asks for a distance of two columns. The sum keeps its order.
// CHECK: ordered_sum Passed Wave
KERNEL(ordered_sum) {
  double sum = 0;
  FOR(i, 1, n - 1)
    FOR(j, 1, m - 1) {
      double old = a[i * m + j];
      a[i * m + j] = (a[i * m + j - 1] + a[(i - 1) * m + j + 1] + a[(i + 1) * m + j]) / 3;
      sum += a[i * m + j] - old;
    }
  show(sum);
}

// CHECK: one_row Passed Wave
KERNEL(one_row) {
  FOR(i, 0, n) {
    double diagonal = i, left = 0;
    FOR(j, 0, m) {
      double above = c[j];
      c[j] = left = MIN(above, left) * 0.75 + diagonal / 8 + a[i] * b[j];
      diagonal = above;
    }
  }
}

// CHECK: two_rows Passed Wave
KERNEL(two_rows) {
  FOR(i, 0, n) {
    if (m > 0) c[0] = i;
    FOR(j, 1, m) c[j] = MIN(b[j], c[j - 1]) * 0.75 + b[j - 1] / 8 + a[i];
    double *last = b;
    b = c, c = last;
  }
}

// The first lane reads the row above under a condition in the source. The greatest and its place come after each band.
// CHECK: best_cell Passed Wave
KERNEL(best_cell) {
  double best = 0;
  int place = 0;
  FOR(i, 1, n)
    FOR(j, 1, m) {
      double *cell = &c[i * m + j];
      *cell = a[i] < b[j] ? c[(i - 1) * m + j - 1] * 0.5 + 1 : (c[(i - 1) * m + j] + c[i * m + j - 1]) / 3;
      if (*cell > best) best = *cell, place = i * m + j;
    }
  show(best + place);
}

// A row begins with the end of the row above.
// CHECK: twin_wraps Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_wraps) {
  FOR(i, 1, n) {
    if (m > 0) c[i * m] = c[(i - 1) * m + m - 1];
    FOR(j, 1, m) c[i * m + j] = (c[i * m + j - 1] + c[(i - 1) * m + j]) / 3 + a[j];
  }
}

// Each cell needs the sum of all before it.
// CHECK: twin_feeds_back Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_feeds_back) {
  double sum = 0;
  FOR(i, 1, n)
    FOR(j, 1, m) sum = sum / 2 + (c[i * m + j] = (c[i * m + j - 1] + c[(i - 1) * m + j] + sum) / 7);
}

// No distance is enough for a row that reads the one above backwards.
// CHECK: twin_mirrors Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_mirrors) {
  FOR(i, 1, n)
    FOR(j, 1, m) c[i * m + j] = (c[i * m + j - 1] + c[(i - 1) * m + m - j]) / 3 + a[j];
}

RUN_KERNELS(table, ordered_sum, one_row, two_rows, best_cell, twin_wraps, twin_feeds_back, twin_mirrors)
