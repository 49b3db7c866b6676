// The greatest magnitude is found in any order, so a sweep that tracks its largest change can be skewed.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin Passed Peak'
// RUN: %same_output %s -march=native --enters=relax,largest
// REQUIRES: x86_64
#define LARGE_SIZE 500, 500, 500 * 500
#include "../Inputs/kernels.h"

#define RELAXED (1.5 * (a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j - 1] + a[i * m + j + 1]) / 4)

// CHECK-DAG: relax Passed Peak: finds the greatest value, '{{.*}}', in any order
// CHECK-DAG: relax Passed Wave
KERNEL(relax) {
  int sweeps = 0;
  double change;
  do {
    change = 0;
    FOR(i, 1, n - 1)
      FOR(j, 1, m - 1) {
        double old = a[i * m + j];
        a[i * m + j] = RELAXED - old / 2;
        double by = fabs(a[i * m + j] - old);
        if (by > change) change = by;
      }
  } while (change > 0.5 && ++sweeps < 5);
  show(change);
}

// Neither a NaN, nor a zero with a sign, nor a negative number ever wins.
// CHECK-DAG: largest Passed Peak
KERNEL(largest) {
  a[3] = NAN, a[4] = -0.0, a[m + 1] = -NAN, a[m + 2] = -INFINITY;
  double most = 0;
  FOR(j, 0, m)
    FOR(i, 0, n) most = a[i * m + j] > most ? a[i * m + j] : most;
  show(most);
}

// The first zero wins, whatever its sign.
// CHECK-DAG: start_twin Analysis
KERNEL(start_twin) {
  double most = -1;
  FOR(j, 0, m)
    FOR(i, 0, n) most = a[i * m + j] * 0 > most ? a[i * m + j] * 0 : most;
  show(most);
}

// A NaN takes the place of the greatest, and the next number takes that of the NaN.
// CHECK-DAG: order_twin Analysis
KERNEL(order_twin) {
  a[m + 1] = NAN;
  double most = 0;
  FOR(j, 0, m)
    FOR(i, 0, n) most = most > a[i * m + j] ? most : a[i * m + j];
  show(most);
}

RUN_KERNELS(relax, largest, start_twin, order_twin)
