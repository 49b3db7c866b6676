// A test of each row's input that ends the loop. A version takes it to pass, and the guard makes it ahead.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s %wide --enters=complains,stops
// REQUIRES: x86_64
#define LARGE_SIZE 400, 400, 170000
#include "../Inputs/kernels.h"

// The call seems to lie in the loop, since the life of `pivot` ends after it.
// CHECK: complains Passed Lanes: if no row ends its loop early
KERNEL(complains) {
  FOR(i, 0, n) {
    double pivot = c[i];
    if (pivot < (m == 64 ? -0.2 : -1)) return show(i);
    double sum = 0;
    FOR(j, 0, m) sum += a[i * m + j] * c[n + j];
    b[i] = sum / pivot;
  }
}

// CHECK: stops Passed Lanes: if no row ends its loop early
KERNEL(stops) {
  int i = 0;
  for (; i < n && c[i] < (m == 64 ? 0.7 : 1); i++) {
    double sum = 0;
    FOR(j, 0, m) sum += a[i * m + j];
    b[i] = sum;
  }
  show(i);
}

// Each row makes the data of the next one's test.
KERNEL(twin) {
  FOR(i, 0, n) {
    if (b[i] > 40) return show(i);
    double sum = 0;
    FOR(j, 0, m) sum += a[i * m + j];
    b[i + 1] = sum;
  }
}

RUN_KERNELS(complains, stops, twin)
