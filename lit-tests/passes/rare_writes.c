// RUN: %remarks %s -sluice-passes=rare-writes | FileCheck %s --implicit-check-not='twin Passed RareWrite'
// With two lanes, the second test of each vector costs more than it saves.
// RUN: %same_output %s --enters=shown -sluice-passes=rare-writes
// RUN: %same_output %s --enters -sluice-passes=rare-writes %wide
// RUN: %same_output %s -march=native
#define LARGE_SIZE 1024, 1024, 1024 * 1024
#include "../Inputs/kernels.h"

// CHECK: shown Passed RareWrite: {{.*}}'b'
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 3, m)
      if (a[i * m + j] > b[j]) b[j] = a[i * m + j];
}

// CHECK: with_place Passed RareWrite: {{.*}}'b'
KERNEL(with_place) {
  FOR(i, 0, n)
    FOR(j, 0, m)
      if (a[i * m + j] < b[j]) b[j] = a[i * m + j], c[j] = i;
}

// Each lane would need the record of the one before it.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 1, m)
      if (b[j - 1] + a[i * m + j] < b[j]) b[j] = b[j - 1] + a[i * m + j];
}

RUN_KERNELS(shown, with_place, twin)
