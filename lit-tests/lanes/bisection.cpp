// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %same_output %s --enters -march=native
// REQUIRES: x86_64
// Nothing here is restrict, so the guard must bound what each search may read. Some runs store into that table.
#include "../Inputs/kernels.h"
#include <algorithm>

// CHECK: between Passed Lanes: {{.*}} over 'i'
KERNEL(between) {
  if (m < 2) return;
  FOR(i, 0, n * m) {
    int low = 0, high = m - 1;
    while (high - low > 1) {
      int middle = (low + high) / 2;
      if (a[middle] > c[i])
        high = middle;
      else
        low = middle;
    }
    b[i] = a[high] - a[low] * c[i];
  }
}

// Its keys rise, so that the lanes often look at one element.
// CHECK: first_above Passed Lanes: {{.*}} over 'i'
KERNEL(first_above) {
  if (m < 0) return;
  FOR(i, 0, n * m) b[i] = a[std::upper_bound(a, a + m, i / 20000.0 - 0.25) - a];
}

// CHECK: with_exit Passed Lanes: {{.*}} over 'i'
KERNEL(with_exit) {
  FOR(i, 0, n * m) {
    int low = 0, high = m - 1, found = -1;
    while (low <= high) {
      int middle = low + (high - low) / 2;
      if (a[middle] == c[i]) {
        found = middle;
        break;
      }
      if (a[middle] < c[i])
        low = middle + 1;
      else
        high = middle - 1;
    }
    b[i] = found + low;
  }
}

// A search can run far past the range with which it began, here into what the loop writes.
KERNEL(gallops) {
  FOR(i, 0, n * m) {
    int low = 0, high = m;
    while (low < high && high < 9000) {
      if (a[high] < c[i] + 0.2)
        low = high, high = 2 * high + 1;
      else
        high = (low + high) / 2;
    }
    b[i] = high / 9000.0;
  }
}

// Each search begins where the last one ended.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  int low = 0;
  FOR(i, 0, n * m) {
    int high = m;
    for (low /= 2; low < high;) {
      int middle = (low + high) / 2;
      if (a[middle] < c[i])
        low = middle + 1;
      else
        high = middle;
    }
    b[i] = low;
  }
}

RUN_KERNELS(between, first_above, with_exit, gallops, twin)
